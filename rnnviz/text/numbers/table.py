"""Columns of numbers in their own units, oldest first."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Times = NDArray[np.datetime64]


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

    def equals(self, other: "NumberColumns") -> bool:
        return self is other or np.array_equal(self.values, other.values, equal_nan=True)

    def followed_by(self, other: "NumberColumns") -> "NumberColumns":
        times = None
        if self.times is not None and other.times is not None:
            times = np.concatenate((self.times, other.times))
        return NumberColumns(self.names, np.concatenate((self.values, other.values)), times)
