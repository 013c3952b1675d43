"""Columns of numbers in their own units, oldest first."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rnnviz.i18n import tr

Values = NDArray[np.float64]
Times = NDArray[np.datetime64]
_FEWEST_SHARED = 8  # rows; fewer could be alike by chance
_MOST_COMPARED = 1000


@dataclass(frozen=True, eq=False)
class NumberColumns:
    names: tuple[str, ...]
    values: Values  # (rows, columns), with NaN for a gap
    times: Times | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "NumberColumns":
        times = None if self.times is None else self.times[rows]
        return replace(self, values=self.values[rows], times=times)

    @cached_property
    def filled(self) -> Values:
        """Each gap takes the latest value before it. It stays NaN if there is none."""
        rows = np.arange(len(self))[:, None]
        latest = np.maximum.accumulate(np.where(np.isnan(self.values), 0, rows), axis=0)
        return np.take_along_axis(self.values, latest, axis=0)

    @property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    @property
    def last_known(self) -> int:
        """The last row whose first column is no gap."""
        return int(np.flatnonzero(~np.isnan(self.values[:, 0]))[-1])

    def rows_through(self, other: "NumberColumns") -> int:
        """How many rows to pass over, to get beyond any stretch that the other table has too."""
        return _end_within(other, self) or (len(self) if _end_within(self, other) else 0)

    def equals(self, other: "NumberColumns") -> bool:
        return self is other or np.array_equal(self.values, other.values, equal_nan=True)

    def followed_by(self, other: "NumberColumns") -> "NumberColumns":
        times = None
        if self.times is not None and other.times is not None:
            times = np.concatenate((self.times, other.times))
        return NumberColumns(self.names, np.concatenate((self.values, other.values)), times)


def _end_within(one: NumberColumns, other: NumberColumns) -> int:
    """The row of `other` before which `one` ends, if they agree wherever they overlap; else 0."""
    ours = np.nan_to_num(one.values)
    theirs = np.nan_to_num(other.values)
    ends = np.arange(min(_FEWEST_SHARED, len(ours)), len(theirs) + 1)
    # Each row further back rules out more of the ends.
    for back in range(1, min(len(ours), _MOST_COMPARED) + 1):
        ends = ends[(ends < back) | (theirs[np.maximum(ends - back, 0)] == ours[-back]).all(axis=1)]
    # In a series that repeats itself exactly, the true end is the one with the fullest overlap.
    return int(min(ends.tolist(), key=lambda end: abs(end - len(ours)), default=0))


def column_title(name: str) -> str:
    """A file with no header has numbers for names, and those alone would read as values."""
    return tr("column {number}", number=name) if name.isdigit() else name
