"""What happened during a run, in a fixed amount of memory however long it goes on."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

UPDATE_COLUMNS = ("update", "loss", "norm_U", "norm_W", "norm_V", "norm", "clip")
CAPACITY = 4096  # rows; run files hold up to this many, so it can never shrink
_MOST_EVALUATIONS = 1024
_MOST_MARKS = 256
_RECENT = 20


class HeldOutPoint(NamedTuple):
    update: int
    loss: float
    accuracy: float


class Milestone(NamedTuple):
    """A setting that changed in mid-run, a return to earlier "weights", or a weight "typed" in."""

    update: int
    name: str
    value: Any


@dataclass(frozen=True)
class Curves:
    """A run's history, fixed at one moment."""

    updates: NDArray[np.float64]  # (n, UPDATE_COLUMNS); a row covers `stride` updates
    stride: int
    pending: tuple[float, ...]  # the updates since the last row, merged into one
    pending_count: int
    recent_losses: tuple[float, ...]
    evaluations: tuple[HeldOutPoint, ...]
    marks: tuple[Milestone, ...]

    def column(self, name: str) -> NDArray[np.float64]:
        return self.updates[:, UPDATE_COLUMNS.index(name)]

    @property
    def train_loss(self) -> float | None:
        """The mean over the last few updates."""
        return sum(self.recent_losses) / len(self.recent_losses) if self.recent_losses else None

    @property
    def best(self) -> HeldOutPoint:
        return min(self.evaluations, key=lambda e: math.inf if math.isnan(e.loss) else e.loss)

    def held_out_near(self, update: float) -> HeldOutPoint:
        return min(self.evaluations, key=lambda e: abs(e.update - update))

    def held_out_at(self, update: int) -> HeldOutPoint | None:
        return next((e for e in reversed(self.evaluations) if e.update <= update), None)


class History:
    """When the rows fill up, pairs merge: losses by their mean, and norms by their peak."""

    def __init__(self, earlier: Curves | None = None) -> None:
        self._rows = np.empty((CAPACITY, len(UPDATE_COLUMNS)))
        self._count = 0
        self._stride = 1
        self._pending: tuple[float, ...] = ()
        self._pending_count = 0
        self._recent: tuple[float, ...] = ()
        self.evaluations: tuple[HeldOutPoint, ...] = ()
        self.marks: tuple[Milestone, ...] = ()
        if earlier is not None:
            self._count = len(earlier.updates)
            self._stride = earlier.stride
            self._rows[: self._count] = earlier.updates
            self._pending = earlier.pending
            self._pending_count = earlier.pending_count
            self._recent = earlier.recent_losses
            self.evaluations = earlier.evaluations
            self.marks = earlier.marks

    def add_update(self, update: int, loss: float, *norms: float, clip: float | None) -> None:
        if math.isfinite(loss):
            self._recent = (*self._recent[1 - _RECENT :], loss)
        row = (update, loss, *norms, math.nan if clip is None else clip)
        if self._pending:
            peaks = map(max, self._pending[2:-1], norms)
            row = (update, self._pending[1] + loss, *peaks, row[-1])
        self._pending = row
        self._pending_count += 1
        if self._pending_count == self._stride:
            self._rows[self._count] = row
            self._rows[self._count, 1] /= self._stride
            self._pending = ()
            self._pending_count = 0
            self._count += 1
            if self._count == CAPACITY:
                self._merge_pairs()

    def _merge_pairs(self) -> None:
        first = self._rows[0::2]
        second = self._rows[1::2]
        rows = np.empty_like(self._rows)  # a new array: earlier Curves still read the old one
        self._count = CAPACITY // 2
        self._stride *= 2
        merged = rows[: self._count]
        merged[:] = second
        merged[:, 1] = (first[:, 1] + second[:, 1]) / 2
        merged[:, 2:-1] = np.fmax(first[:, 2:-1], second[:, 2:-1])
        self._rows = rows

    def add_evaluation(self, evaluation: HeldOutPoint) -> None:
        kept = self.evaluations
        if len(kept) >= _MOST_EVALUATIONS:
            # Thin where the points are densest, so that the whole run stays evenly covered.
            gap = 2 * evaluation.update / _MOST_EVALUATIONS
            first_in_each_gap = {point.update // gap: point for point in reversed(kept)}
            kept = tuple(reversed(first_in_each_gap.values()))
        self.evaluations = (*(e for e in kept if e.update != evaluation.update), evaluation)

    def add_return(self, evaluation: HeldOutPoint, earlier: int) -> None:
        """Records a return to the weights of update `earlier`, which score `evaluation`.

        The score of the abandoned weights stays on the curve, to show how far it had risen.
        """
        self.evaluations = (*self.evaluations, evaluation)
        self.add_mark(Milestone(evaluation.update, "weights", earlier))
        self._recent = curves_until(self.curves(), earlier).recent_losses

    def add_mark(self, mark: Milestone) -> None:
        kept = [old for old in self.marks if (old.update, old.name) != (mark.update, mark.name)]
        self.marks = (*kept[1 - _MOST_MARKS :], mark)

    def curves(self) -> Curves:
        """Needs no copy, because a finished row is never written again."""
        rows = self._rows[: self._count]
        rows.flags.writeable = False
        return Curves(
            rows,
            self._stride,
            self._pending,
            self._pending_count,
            self._recent,
            self.evaluations,
            self.marks,
        )


def curves_until(curves: Curves, update: int) -> Curves:
    """The history as far as `update`."""
    rows = curves.updates[: np.searchsorted(curves.column("update"), update, side="right")]
    recent = rows[-max(1, _RECENT // curves.stride) :, 1]
    return Curves(
        rows,
        curves.stride,
        (),
        0,
        tuple(recent[np.isfinite(recent)].tolist()),
        tuple(e for e in curves.evaluations if e.update <= update),
        tuple(m for m in curves.marks if m.update < update),
    )
