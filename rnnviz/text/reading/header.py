"""Decides whether a table's first row names its columns."""

import re
from collections import Counter
from collections.abc import Collection
from enum import Enum, auto
from statistics import median_low

from rnnviz.text.reading.columns import is_number, is_usual_name
from rnnviz.text.reading.rows import Cells

_TITLE_ROWS = 20
_ENOUGH_ROWS = 10  # to tell that a value is foreign to its column


class FirstRow(Enum):
    NAMES = auto()
    LIKELY_NAMES = auto()  # it is unlike the rows below, but has no name that is known
    DATA = auto()
    DOUBTFUL = auto()


def first_full_row(rows: list[Cells], wanted: Collection[str]) -> int:
    """Where a header would be. Titles above it fill fewer cells than the table's rows do."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_low(filled[len(filled) // 2 :])
    for index, cells in enumerate(rows[:_TITLE_ROWS]):
        unnamed_index = filled[index] == usual - 1 and not cells[0] and len(cells) == usual
        named = filled[index] > 1 and any(cell in wanted for cell in cells)
        if filled[index] >= usual or unnamed_index or named:
            return index
    return 0


def judge(first: Cells, body: list[Cells], wanted: Collection[str]) -> FirstRow:
    """`wanted` holds the names of columns that the user gave, in lower case."""
    body = [cells for cells in body if cells != first]  # joined files repeat their header
    columns = [
        (cell, [cells[index] for cells in body if index < len(cells) and cells[index]])
        for index, cell in enumerate(first)
        if cell
    ]
    if any(cell.casefold() in wanted for cell in first):
        return FirstRow.NAMES
    if len(first) > 1 and first == ["", *map(str, range(len(first) - 1))]:  # as pandas writes
        return FirstRow.NAMES
    has_sentence = any(_is_sentence(cell) for cell in first)
    if not has_sentence and any(is_usual_name(cell) and cell not in rest for cell, rest in columns):
        return FirstRow.NAMES
    if any(_belongs(cell, below) for cell, below in columns):
        return FirstRow.DATA
    if len(first) > 1 and any(_is_foreign(cell, below) for cell, below in columns):
        return FirstRow.DOUBTFUL if has_sentence else FirstRow.LIKELY_NAMES
    if has_sentence or any(_is_like_phrases(cell, below) for cell, below in columns):
        return FirstRow.DATA
    if len(first) == 1 and all(_is_like_items(cell, below) for cell, below in columns):
        return FirstRow.DATA
    return FirstRow.DOUBTFUL


def _is_sentence(cell: str) -> bool:
    """A question is not counted, as surveys head their columns with them."""
    return cell.endswith(("。", "！", "!")) or (cell.endswith(".") and cell.lower() != "no.")


def _are_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > 0.8 * len(cells)


def _belongs(cell: str, below: list[str]) -> bool:
    return cell in below or (is_number(cell) and (not below or _are_numbers(below)))


def _is_foreign(cell: str, below: list[str]) -> bool:
    """Whether it is a word above numbers, or the only value of its column that occurs once."""
    if _are_numbers(below):
        return True
    return len(below) >= _ENOUGH_ROWS and min(Counter(below).values()) > 2


def _is_like_phrases(cell: str, below: list[str]) -> bool:
    """Whether it is too long for a name, or is a phrase mostly in the words of those below."""
    words = cell.split()
    known = {word for value in below for word in value.split()}
    shared = sum(word in known for word in words)
    return len(words) > 4 or len(cell) > 40 or (len(words) > 2 and shared > len(words) / 2)


def _is_like_items(cell: str, below: list[str]) -> bool:
    """In a list of names, nothing but a different look sets a heading apart."""
    alike = [value for value in below if _look(value) == _look(cell)]
    return len(alike) >= len(below) / 4


def _look(cell: str) -> tuple[bool, ...]:
    return bool(re.search(r"\s", cell)), cell.islower(), cell.isupper(), cell.isascii()
