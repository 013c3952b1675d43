"""A model's answers and mistakes as tables, beside the user's own cells."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.number_answers import NumberAnswers, answer_numbers
from rnnviz.analysis.review import Review
from rnnviz.analysis.traits import Has
from rnnviz.analysis.user_files import FileAnswers, answer_rows
from rnnviz.i18n import Message, plural
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table, number_cells
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.rows import JsonCell
from rnnviz.text.sources import Source


class Answers(NamedTuple):
    table: Table
    answered: int  # how many of its rows
    column: str | None  # of the text that was read
    notices: list[Message]


def answers_for(model: Model, source: Source, options: TextOptions, progress: Progress) -> Answers:
    if Has.NUMBERS in model.has:
        numbers = answer_numbers(model, source, options, progress)
        answered = int((~np.isnan(numbers.values[:, 0])).sum())
        return Answers(_numbers_table(numbers), answered, None, numbers.document.notices)
    found = answer_rows(model, source, options, progress)
    return Answers(
        _texts_table(found), found.answered, found.records.document.column, found.notices
    )


def _numbers_table(found: NumberAnswers) -> Table:
    own = list(found.document.columns)
    width = max(len(own), *map(len, found.rows))
    rows = [
        (*_filled(cells, width), *number_cells(values))
        for cells, values in zip(found.rows, found.values, strict=True)
    ]
    single = len(found.names) == 1
    added = ["prediction" if single else f"prediction {name}" for name in found.names]
    return Table((*_filled(own, width), *added), rows, as_written=True)


def _texts_table(found: FileAnswers) -> Table:
    records = found.records
    # A row with too many cells must not push its answer out of line.
    width = max(len(records.columns), *(len(record.cells) for record in records.rows))
    rows = []
    for record, answer in zip(records.rows, found.answers, strict=True):
        added = (None, None) if answer is None else (answer.text, answer.probability)
        cells = [cell.written if isinstance(cell, JsonCell) else cell for cell in record.cells]
        rows.append((*_filled(cells, width), *added))
    columns = (*_filled(list(records.columns), width), "prediction", "probability")
    return Table(columns, rows, as_written=True)


def answers_saved(count: int, column: str | None, path: str | Path) -> Message:
    if column is None:
        text = plural(
            "Answered {count:,} row, and wrote {path}.",
            "Answered {count:,} rows, and wrote {path}.",
            count,
        )
        return Message(text, path=path)
    text = plural(
        "Answered {count:,} row from the column “{column}”, and wrote {path}.",
        "Answered {count:,} rows from the column “{column}”, and wrote {path}.",
        count,
    )
    return Message(text, column=column, path=path)


def mistakes_table(found: Review) -> Table:
    """In the order of the file. A tagger has a row for each wrong tag."""
    rows = []
    for mistake in sorted(found.mistakes, key=lambda mistake: mistake.case.row or 0):
        row: list[object] = [mistake.case.row, mistake.text]
        if found.by_word:
            row += [mistake.part + 1, mistake.words[mistake.part]]
        rows.append([*row, mistake.truth, mistake.guess, mistake.probability])
    place = ("position", "word") if found.by_word else ()
    columns = ("row", "text", *place, "true", "prediction", "probability")
    return Table(columns, rows, as_written=True)


def _filled(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
