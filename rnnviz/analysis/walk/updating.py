"""The last stages of a walk, where the gradient becomes an update of the weights."""

import numpy as np

from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.blocks import Block, Blocks, Equation, scalar
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.diagram import sub
from rnnviz.model.weights import Weights
from rnnviz.training.optimizers import Adam


def updated_matrix(cell: Cell) -> str:
    """The one whose update is written out. U would not do, as its columns may have rules apart."""
    return "W" if cell.has_W else "V"


class UpdateStages(Blocks):
    """Ē is the mean of the E_t, and G is its gradient by the matrix, after clipping."""

    def __init__(self, walk: Walk, step: int, entry: WeightIndex, update: Rehearsal) -> None:
        super().__init__(walk, step, entry)
        self.update = update
        self.settings = update.settings
        self.name = updated_matrix(self.shape.cell)
        self.gradient = self._excerpt(update.gradient)

    def clip(self) -> list[Equation]:
        norm = self.update.norm
        level = self.settings.clip
        scale = scalar("κ", self.update.scale)
        gradient = self._block(f"∂Ē/∂{self.name}", self.gradient)
        applied: Equation = [scale, "·", gradient, "=", self._clipped()]
        if level is None:
            return [applied]
        ratio = scalar("θ / ‖∇Ē‖", level / norm if norm else np.inf)
        return [
            [scalar("θ", level), "/", scalar("‖∇Ē‖", norm), "=", ratio, "min 1", scale],
            applied,
        ]

    def descend(self) -> list[Equation]:
        step = self.update.rate * self.update.scale * self.gradient
        new = self._shrink() * self._excerpt(self.walk.weights) - step
        return [[*self._start(), self._clipped(), "=", self._block(f"{self.name}′", new)]]

    def adam(self) -> list[Equation]:
        assert self.update.moments is not None
        m, v = map(self._excerpt, self.update.moments)
        root = np.sqrt(v) + Adam.EPSILON
        step = self._block("D", m / root)
        new = self._block(f"{self.name}′", self._excerpt(self.update.after))
        return [
            [self._block("m̂", m), "/", self._block("√v̂ + ε", root), "=", step],
            [*self._start(), step, "=", new],
        ]

    def after(self) -> list[Equation]:
        before = self.walk.readout.loss
        after = self.update.losses_with(self.update.after)
        return [
            _change("E", before.sum(), after.sum()),
            _change(sub("E", self.t), before[self.t], after[self.t]),
        ]

    def _shrink(self) -> float:
        return max(0.0, 1 - self.update.rate * self.settings.weight_decay)

    def _start(self) -> Equation:
        decay: Equation = [scalar("1 − ηλ", self._shrink()), "·"] if self._shrink() != 1 else []
        old = self._block(self.name, self._excerpt(self.walk.weights))
        return [*decay, old, "−", scalar("η", self.update.rate), "·"]

    def _clipped(self) -> Block:
        return self._block("G", self.update.scale * self.gradient)

    def _excerpt(self, weights: Weights) -> Floats:
        rows, columns = self.axes(self.name)
        matrix = weights.named[self.walk.model.parameter(self.name)]
        return np.asarray(matrix[np.ix_(rows.picks, columns.picks)])

    def _block(self, name: str, values: Floats) -> Block:
        marked = self.entry[1:] if self.entry.matrix == self.name else None
        can_follow = "W" if self.name == "W" else None
        return Block(name, values, *self.axes(self.name), None, marked, can_follow)


def _change(name: str, old: float, new: float) -> Equation:
    return [scalar(f"{name}′", new), "−", scalar(name, old), "=", scalar(f"Δ{name}", new - old)]
