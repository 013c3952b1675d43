"""Folders of texts with answers: a file or a folder for each class, aligned files, and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading import files, formats, reader, tagged
from rnnviz.text.reading.columns import is_answer_name, listed
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.pairs import records_of
from rnnviz.text.reading.rows import InputTable, TextRecord
from rnnviz.text.reading.tagged import TaggedSentences
from rnnviz.text.tokens.normalise import CHUNK, canonical

_ABOUT = re.compile(r"(?i)(readme|licen[cs]e|copying|citation|changelog)\b.*|unsup")
_PARTS = {
    "train": re.compile(r"(?i)(?<![a-z])train(ing)?(?![a-z])"),
    "valid": re.compile(r"(?i)(?<![a-z])(dev|val|valid|validation)(?![a-z])"),
    "test": re.compile(r"(?i)(?<![a-z])test(ing)?(?![a-z])"),
}
_PARTS_PREFIX = re.compile(r"(?i)^(train|dev|val|valid|test)[-_.]|[-_.](train|dev|val|valid|test)$")
_NAMED_FILES = 5

Files = dict[Path, tuple[str, ...]]  # each file, and the names that lead to it from its part


@dataclass(frozen=True)
class Folder:
    root: Path
    options: TextOptions
    form: AnswerForm | None
    document: Document
    need_answers: bool

    def records(self, progress: Progress) -> Iterator[TextRecord]:
        """Those to train on, and then those of a part that the folder itself holds out."""
        sizes, skipped = reader.text_files(self.root, self.options, self.document.name, progress)
        train, held_out = self._parts(list(sizes))
        unused = [self._name(path) for path in sizes if path not in train and path not in held_out]
        if left_out := unused + skipped:
            self.document.notices.append(
                Message(
                    "Files that were left out ({count:,}): {names}.",
                    count=len(left_out),
                    names=listed(left_out, _NAMED_FILES),
                )
            )
        share = len(train) / max(1, len(train) + len(held_out))
        yield from self._part(train, part_of(progress, 0, share))
        self.document.in_held_out_part = bool(held_out)
        yield from self._part(held_out, part_of(progress, share, 1))

    def _name(self, path: Path) -> str:
        return canonical(path.relative_to(self.root).as_posix())

    def _parts(self, paths: list[Path]) -> tuple[Files, Files]:
        """The files to train on, and those of the part named dev or, failing that, test."""
        found = {path: tuple(self._name(path).split("/")) for path in paths}
        found = {
            path: names
            for path, names in found.items()
            if not any(_ABOUT.fullmatch(name) for name in names)
        }
        parts = {
            part: {
                path: names[1:] or names for path, names in found.items() if word.search(names[0])
            }
            for part, word in _PARTS.items()
        }
        held_out = parts["valid"] or parts["test"]
        if parts["train"] and held_out and not parts["train"].keys() & held_out.keys():
            return parts["train"], held_out
        return found, {}

    def _part(self, found: Files, progress: Progress) -> Iterator[TextRecord]:
        for read in self._tables(found, progress):
            yield from records_of(read, self.options, self.form, self.document, self.need_answers)

    def _tables(self, found: Files, progress: Progress) -> Iterator[InputTable | TaggedSentences]:
        if not found:
            return
        if self.form is AnswerForm.LABEL and len({n[0] for n in found.values() if n[1:]}) > 1:
            yield self._class_folders(found, progress)
        elif len(found) == 2 and (aligned := self._aligned(found)):
            yield aligned
        elif self.form is AnswerForm.LABEL and not any(map(self._has_columns, found)):
            yield self._class_files(found, progress)
        else:
            for index, path in enumerate(found):
                own = part_of(progress, index / len(found), (index + 1) / len(found))
                yield formats.read_file(
                    path, self.options, self.form, self.document, own, self.need_answers
                )

    def _text(self, path: Path) -> str:
        part = Document(files.display_name(path), notices=self.document.notices)
        text = canonical(reader.decoded(path, self.options, part, no_progress))
        self.document.encoding = part.encoding
        return text

    def _has_columns(self, path: Path) -> bool:
        if reader.suffix_of(path) in reader.WORKBOOKS:
            return True
        head = self._text(path)[:CHUNK]
        if self.form is AnswerForm.TAGS and (tagged.is_word_tag(head) or "\n\n" in head.strip()):
            return True
        return formats.has_columns(head, reader.suffix_of(path))

    def _class_folders(self, found: Files, progress: Progress) -> InputTable:
        self.document.format = translatable("a folder for each class")
        if loose := [names[0] for names in found.values() if len(names) == 1]:
            self.document.notices.append(
                Message(
                    "Files that are in no class's folder, left out ({count:,}): {names}.",
                    count=len(loose),
                    names=listed(loose, _NAMED_FILES),
                )
            )

        def rows() -> Iterator[tuple[int, list[str]]]:
            inside = [(path, names[0]) for path, names in found.items() if len(names) > 1]
            for number, (path, label) in enumerate(inside, 1):
                progress(number / len(inside))
                yield number, [self._text(path), label]

        return InputTable.of(("text", "label"), rows())

    def _class_files(self, found: Files, progress: Progress) -> InputTable:
        self.document.format = translatable("a file for each class")

        def rows() -> Iterator[tuple[int, list[str]]]:
            for index, (path, label) in enumerate(zip(found, _short_names(found), strict=True)):
                progress(index / len(found))
                for number, line in enumerate(self._text(path).split("\n"), 1):
                    if line.strip():
                        yield number, [line, label]

        return InputTable.of(("text", "label"), rows())

    def _aligned(self, found: Files) -> InputTable | None:
        """Two files as two columns, if each line of one answers the same line of the other."""
        if self.form is None or any(map(self._has_columns, found)):
            return None
        names = _short_names(found)
        first, second = (self._text(path).rstrip().split("\n") for path in found)
        if self.form is AnswerForm.LABEL:
            named = sum(is_answer_name(name, self.form) for name in names) == 1
            if not named and _are_labels(first) == _are_labels(second):
                return None
        if len(first) != len(second):
            raise RnnvizError(
                "The lines of “{first}” and “{second}” cannot be paired: there are {lines:,} and "
                "{others:,}. Each line of one must answer the same line of the other.",
                first=self._name(next(iter(found))),
                second=self._name(next(reversed(found))),
                lines=len(first),
                others=len(second),
            )
        self.document.format = translatable("two files, line by line")
        return InputTable.of(names, enumerate(map(list, zip(first, second, strict=True)), 1))


def _are_labels(lines: list[str]) -> bool:
    return len(set(lines)) <= len(lines) / 4 and all(len(line.split()) <= 2 for line in lines)


def _short_names(found: Files) -> list[str]:
    """What tells the files apart: pos in pos.txt, in shop.pos and in train.pos.txt."""
    names = [Path(names[-1].removesuffix(".gz")) for names in found.values()]
    if len({name.suffix.lower() for name in names}) == 1:
        names = [Path(name.stem) for name in names]
    elif len({name.stem for name in names}) == len(names) and ".txt" in {n.suffix for n in names}:
        return [name.stem for name in names]
    suffixes = [name.suffix[1:] for name in names]
    if all(suffixes) and len(set(suffixes)) > 1:
        return suffixes
    return [_PARTS_PREFIX.sub("", name.name) for name in names]
