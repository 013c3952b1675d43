"""What every format is read into: named columns and numbered rows, and then records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message

SAMPLED_ROWS = 2000

Cells = list[str]
Row = tuple[int, Cells]  # its number in the file, from 1, and its cells
Entry = str | list[str]  # a text or an answer as the file has it; a list is already cut into tokens


class JsonCell(str):
    """A JSON list with quotes round its numbers, so that all its items are read alike."""

    written: str  # with the numbers bare, as the file has them


@dataclass(frozen=True)
class InputTable:
    """Each row has at least one cell for each column. The rows can be gone through once."""

    columns: tuple[str, ...]
    sample: list[Cells]  # the first rows, to choose columns by
    rows: Iterator[Row]
    has_gaps: bool = False  # whether there are blank rows among the first

    @classmethod
    def of(cls, columns: Sequence[str], rows: Iterator[Row]) -> "InputTable":
        first = list(islice(rows, SAMPLED_ROWS))
        has_gaps = any(below > above + 1 for (above, _), (below, _) in pairwise(first))
        return cls(tuple(columns), [cells for _, cells in first], chain(first, rows), has_gaps)

    def values(self, column: int) -> list[str]:
        """The sample's cells in one column."""
        return [cells[column].strip() for cells in self.sample]


class TextRecord(NamedTuple):
    """One text and its answer, with the cells that they came from."""

    number: int  # of the row or line where it starts
    cells: Cells
    text: Entry
    answer: Entry | None


class UnsettledError(RnnvizError):
    """The file can be read in two ways, and `setting` says which. The window asks."""

    def __init__(self, question: Message, setting: str, columns: Sequence[str] = ()) -> None:
        super().__init__(question.text, **question.values)
        self.setting = setting
        self.columns = tuple(columns)


def numbered_columns(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))
