"""From a table in its own units to the x and y of each step, and from ô back again."""

from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.text.numbers.table import NumberColumns, Values

METHODS = ("changes", "levels", "none")
MEMORY = 20  # steps, of the running mean of the changes' size
_LEAST_SIZE = 1e-6  # of the usual change, so that a flat stretch is not divided by zero


@dataclass(frozen=True, eq=False)
class Steps:
    """Each array has a row for each step. In own units, an output is offset + unit · ô."""

    x: Values
    y: Values  # zero where there is no target
    scored: NDArray[np.bool_]
    offset: Values
    unit: Values
    read: Values  # the inputs in their own units, with NaN for a gap
    wanted: Values  # and the targets

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> "Steps":
        return Steps(*(getattr(self, each.name)[rows] for each in fields(self)))

    def in_own_units(self, outputs: NDArray[Any]) -> Values:
        return np.asarray(self.offset + self.unit * outputs)


@dataclass(frozen=True, eq=False)
class Scale:
    """All that is fitted before training, for each column. It sees the training rows alone."""

    method: str
    mean: Values
    spread: Values  # the standard deviation
    usual_change: Values  # the mean size of a change from one row to the next

    @classmethod
    def fitted(cls, method: str, train: NumberColumns) -> "Scale":
        columns = [column[~np.isnan(column)] for column in train.values.T]
        mean = np.array([column.mean() for column in columns])
        spread = np.array([column.std() or 1.0 for column in columns])
        change = np.array([np.abs(np.diff(column)).mean() or 1.0 for column in columns])
        if method == "none":
            return cls(method, np.zeros_like(mean), np.ones_like(mean), change)
        return cls(method, mean, spread, change)

    def same_row(self, table: NumberColumns, outputs: int) -> Steps:
        """The first columns are the targets, and the others are read."""
        wanted = table.values[:, :outputs]
        scaled = self.levels(table.filled)
        offset = np.broadcast_to(self.mean[:outputs], wanted.shape)
        unit = np.broadcast_to(self.spread[:outputs], wanted.shape)
        return _steps(scaled[:, outputs:], offset, unit, table.values[:, outputs:], wanted)

    def next_row(self, table: NumberColumns, sizes: Values) -> Steps:
        """Step t reads row t, and its target is the first column of row t + 1."""
        now = table.filled
        before = np.vstack((now[:1], now[:-1]))
        wanted = np.vstack((table.values[1:, :1], [[np.nan]]))
        steps = _steps(*self.reading(now, before, sizes), table.values, wanted)
        if self.method == "changes":
            # A jump after a flat stretch is thousands of sizes, and would drown all other losses.
            np.clip(steps.y, -MEMORY, MEMORY, out=steps.y)
        return steps

    def reading(self, now: Values, before: Values, sizes: Values) -> tuple[Values, Values, Values]:
        """A forecaster's x for these rows, and the offset and the unit of its output."""
        if self.method == "changes":
            return np.nan_to_num((now - before) / sizes), now[:, :1], sizes[:, :1]
        ones = np.ones((len(now), 1))
        return self.levels(now), self.mean[0] * ones, self.spread[0] * ones

    def levels(self, values: Values) -> Values:
        return np.asarray(np.nan_to_num((values - self.mean) / self.spread))

    def sizes(self, table: NumberColumns) -> Values:
        """m at each row: the running mean of the size of the changes so far. A gap leaves it."""
        changes = np.abs(table.values[1:] - table.filled[:-1])
        rates = np.where(np.isnan(changes), 0, rate_at(np.arange(1, len(table)))[:, None])
        changes = np.maximum(np.nan_to_num(changes), self._least_size)
        columns = [
            list(accumulate(zip(change, rate, strict=True), _moved, initial=usual))
            for change, rate, usual in zip(
                changes.T.tolist(), rates.T.tolist(), self.usual_change.tolist(), strict=True
            )
        ]
        return np.array(columns).T

    def next_size(self, size: Values, change: Values, row: NDArray[Any]) -> Values:
        """One more step of `sizes`, for the first column."""
        change = np.maximum(np.abs(change), self._least_size[0])
        return np.asarray(size + (change - size) * rate_at(row))

    @property
    def _least_size(self) -> Values:
        return _LEAST_SIZE * self.usual_change


def rate_at(row: NDArray[Any]) -> Values:
    """At first m is a plain mean, so that it soon suits a series of any size."""
    return np.asarray(1 / np.minimum(row + 1, MEMORY))


def _moved(size: float, step: tuple[float, float]) -> float:
    change, rate = step
    return size + (change - size) * rate


def _steps(x: Values, offset: Values, unit: Values, read: Values, wanted: Values) -> Steps:
    y = (wanted - offset) / unit
    scored = ~np.isnan(y).any(axis=1)
    y[~scored] = 0
    return Steps(x, y, np.asarray(scored), offset, unit, read, wanted)
