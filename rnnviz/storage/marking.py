"""Marks a folder of handed-in files: lesson answers, or gradients worked out as homework."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from rnnviz.analysis.check.gradient_check import compare_with
from rnnviz.analysis.matrices import shown_parameters
from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.container import read_head
from rnnviz.storage.kinds import NPZ
from rnnviz.storage.lesson_answers import Response, read_sheet
from rnnviz.storage.tables import Table
from rnnviz.tasks.passage import Passage

Homework = tuple[Model, Passage]  # what gradients are checked against
_COLUMNS = ("file", "student", "lesson", "score", "out_of", "first_try", "mistakes", "problem")


@dataclass(frozen=True)
class MarkedFile:
    """One handed-in file. If it has a `problem`, it has no score."""

    file: str  # its path within the folder
    student: str = ""
    lesson: str = ""
    score: int | None = None  # the questions, or the matrices, that are right
    out_of: int | None = None
    first_try: int | None = None
    mistakes: str = ""  # in the gradients
    problem: str = ""
    responses: tuple[Response, ...] = ()


def handed_in(folder: Path, out: Path | None = None) -> list[Path]:
    """Every file, in subfolders too, except the table `out` and its backups."""
    try:
        next(folder.iterdir(), None)
    except OSError as error:
        raise RnnvizError(
            "Cannot open the folder {path}: {cause}.", path=folder, cause=error.strerror
        ) from error
    found: list[Path] = []

    def list_too(error: OSError) -> None:
        """A subfolder that cannot be entered gets a row and a reason."""
        found.append(Path(error.filename))

    for top, folders, names in os.walk(folder, onerror=list_too):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(top, name).is_symlink()]
        found += [Path(top, name) for name in names + links]
    if out is not None:
        ours = re.compile(re.escape(os.path.realpath(out)) + r"(\.\d+\.bak)?")
        found = [path for path in found if not ours.fullmatch(os.path.realpath(path))]
    if not found:
        raise RnnvizError("The folder {path} has no files to mark.", path=folder)
    return sorted(found)


def mark_files(
    folder: Path, files: list[Path], homework: Homework | None, progress: Progress = no_progress
) -> list[MarkedFile]:
    rows = []
    for index, path in enumerate(files):
        progress(index / len(files))
        name = path.relative_to(folder).as_posix()
        try:
            rows.append(_mark(path, name, homework))
        except RnnvizError as error:
            rows.append(MarkedFile(name, problem=str(error).replace(str(path), name)))
        except OSError as error:
            rows.append(
                MarkedFile(name, problem=tr("It cannot be read: {cause}.", cause=error.strerror))
            )
    return rows


def _mark(path: Path, name: str, homework: Homework | None) -> MarkedFile:
    if not path.is_file():
        raise RnnvizError("It is not a file that can be read.")
    if path.suffix.lower() == ".npz" or NPZ.matches(read_head(path)):
        return _mark_gradients(path, name, homework)
    sheet = read_sheet(path)
    return MarkedFile(
        name,
        sheet.student,
        sheet.lesson,
        sheet.score,
        sheet.out_of,
        sheet.count("first try"),
        responses=sheet.responses,
    )


def _mark_gradients(path: Path, name: str, homework: Homework | None) -> MarkedFile:
    if homework is None:
        raise RnnvizError("To mark gradients, give the run and the text that they are for.")
    model, passage = homework
    checks = compare_with(model, passage, path)
    required = shown_parameters(model.architecture)
    wrong = (f"d{c.name}: {c.note or tr('differs')}" for c in checks if not c.passed)
    score = sum(check.passed and check.name in required for check in checks)
    return MarkedFile(name, score=score, out_of=len(required), mistakes=" ".join(wrong))


def marks_table(rows: list[MarkedFile]) -> Table:
    """A row for each file. After the scores come the answers of each step that asks anything."""
    details = [_details(row) for row in rows]
    keys = sorted({key for each in details for key in each})
    return Table(
        (*_COLUMNS, *(f"step_{step}_{part}" for step, part in keys)),
        [
            [*(getattr(row, name) for name in _COLUMNS), *map(each.get, keys)]
            for row, each in zip(rows, details, strict=True)
        ],
    )


def _details(row: MarkedFile) -> dict[tuple[int, str], str]:
    cells = {}
    for response in row.responses:
        if response.mark:
            cells[response.step, "answer"] = " | ".join(response.answers)
            cells[response.step, "mark"] = response.mark
        if response.prompt:
            cells[response.step, "words"] = response.own_words
    return cells


def marks_summary(rows: list[MarkedFile]) -> str:
    failed = sum(bool(row.problem) for row in rows)
    return tr(
        "Files marked: {marked:,}. Files that could not be marked: {failed:,}. Students can edit "
        "their files, so the marks are no proof against cheating.",
        marked=len(rows) - failed,
        failed=failed,
    )
