"""What every format is read into: named columns and numbered rows, and then records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from rnnviz.errors import RnnvizError

SAMPLED_ROWS = 2000

Cells = list[str]
Row = tuple[int, Cells]  # its number in the file, from 1, and its cells
Entry = str | list[str]  # a text or an answer as the file has it; a list is already cut into tokens


@dataclass(frozen=True)
class Table:
    """Each row has at least one cell for each column. The rows can be gone through once."""

    columns: tuple[str, ...]
    sample: list[Cells]  # the first rows, to choose columns by
    rows: Iterator[Row]

    @classmethod
    def of(cls, columns: Sequence[str], rows: Iterator[Row]) -> "Table":
        first = list(islice(rows, SAMPLED_ROWS))
        return cls(tuple(columns), [cells for _, cells in first], chain(first, rows))

    def values(self, column: int) -> list[str]:
        """The sample's cells in one column."""
        return [cells[column].strip() for cells in self.sample]


class Record(NamedTuple):
    """One text and its answer, with the cells that they came from."""

    number: int  # of the row or line where it starts
    cells: Cells
    text: Entry
    answer: Entry | None


class UnsettledError(RnnvizError):
    """The file can be read in two ways, and `setting` says which. The window asks."""

    setting = ""
    columns: tuple[str, ...] = ()

    def about(self, setting: str, columns: Sequence[str] = ()) -> "UnsettledError":
        self.setting = setting
        self.columns = tuple(columns)
        return self


def numbered_columns(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))
