"""Lines that start with their label: fastText's format, and “label, space, text”."""

import re
from collections.abc import Iterable, Iterator

from rnnviz.i18n import translatable
from rnnviz.text.reading.rows import InputTable, Row

FIRST_WORD = translatable("label, space, text")
_MARK = "__label__"
_MARKED = re.compile(rf"(?<!\S){_MARK}(\S+?)(?:\s?,)?(?:\s+|$)")
_LABEL = re.compile(
    r"[-+]?\d+(\.0)?|[A-Z]{2,}(:\w+)?|(?i:pos|neg|positive|negative|neutral|spam|ham)"
)
_COLUMNS = ("label", "text")


def is_fasttext(head: str) -> bool:
    lines = [line for line in head.split("\n") if line.strip()]
    return 2 * sum(bool(_MARKED.search(line)) for line in lines) > len(lines)


def fasttext_table(lines: Iterable[str]) -> InputTable:
    """A text with several labels has their combination as its class."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if line.strip():
                labels = sorted(set(_MARKED.findall(line)))
                yield number, ["+".join(labels), _MARKED.sub("", line).strip()]

    return InputTable.of(_COLUMNS, rows())


def starts_with_labels(head: str) -> bool:
    """Whether the lines start with one of a few words that do not belong to their sentences."""
    parts = [line.split(None, 1) for line in head.split("\n") if " " in line.strip()]
    firsts = {first for first, _ in parts}
    if not parts or len(firsts) > max(2, len(parts) / 4):
        return False
    if any(first[-1] in ",;|" for first in firsts):
        return False
    if all(_LABEL.fullmatch(first) for first in firsts):
        return True
    starts_afresh = sum(not first.istitle() and not rest[0].islower() for first, rest in parts)
    return len(firsts) > 1 and starts_afresh > 0.7 * len(parts)


def first_word_table(lines: Iterable[str]) -> InputTable:
    numbered = enumerate(map(str.strip, lines), 1)
    rows = ((number, [*line.split(None, 1), ""][:2]) for number, line in numbered if line)
    return InputTable.of(_COLUMNS, rows)
