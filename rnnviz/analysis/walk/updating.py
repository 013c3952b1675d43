"""The last stages of a walk, where the gradient becomes an update of W."""

import numpy as np

from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.blocks import Block, Blocks, Equation
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.analysis.walk.stages import Stage
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.diagram import sub
from rnnviz.model.weights import Weights
from rnnviz.training.optimizers import Adam


def _scalar(name: str, value: float) -> Block:
    return Block(name, np.array([[value]], float), None, None)


class UpdateStages(Blocks):
    """Ē is the mean of the E_t, and G its gradient by W after clipping."""

    def __init__(self, walk: Walk, stage: Stage, entry: WeightIndex, update: Rehearsal) -> None:
        super().__init__(walk, stage, entry)
        self.update, self.settings = update, update.settings
        self.gradient = self._W(update.gradient)

    def clip(self) -> list[Equation]:
        update, length = self.update, _scalar("‖∇Ē‖", self.update.norm)
        scale = _scalar("κ", update.scale)
        applied: Equation = [scale, "·", self._block("∂Ē/∂W", self.gradient), "=", self._clipped()]
        if self.settings.clip is None:
            return [applied]
        ratio = _scalar("θ / ‖∇Ē‖", self.settings.clip / update.norm if update.norm else np.inf)
        return [
            [_scalar("θ", self.settings.clip), "/", length, "=", ratio, "min 1", scale],
            applied,
        ]

    def descend(self) -> list[Equation]:
        step = self.update.rate * self.update.scale * self.gradient
        new = self._block("W′", self._shrink() * self._W(self.walk.weights) - step)
        return [[*self._start(), self._clipped(), "=", new]]

    def adam(self) -> list[Equation]:
        assert self.update.moments is not None
        m, v = map(self._W, self.update.moments)
        root = np.sqrt(v) + Adam.EPSILON
        step, new = self._block("D", m / root), self._block("W′", self._W(self.update.after))
        return [
            [self._block("m̂", m), "/", self._block("√v̂ + ε", root), "=", step],
            [*self._start(), step, "=", new],
        ]

    def after(self) -> list[Equation]:
        before, after = self.walk.reading.loss, self.update.losses_with(self.update.after)
        E = sub("E", self.t)
        return [
            [_scalar(f"{name}′", new), "−", _scalar(name, old), "=", _scalar(f"Δ{name}", new - old)]
            for name, old, new in (
                ("E", before.sum(), after.sum()),
                (E, before[self.t], after[self.t]),
            )
        ]

    def _shrink(self) -> float:
        return max(0.0, 1 - self.update.rate * self.settings.weight_decay)

    def _start(self) -> Equation:
        decay: Equation = [_scalar("1 − ηλ", self._shrink()), "·"] if self._shrink() != 1 else []
        W = self._block("W", self._W(self.walk.weights))
        return [*decay, W, "−", _scalar("η", self.update.rate), "·"]

    def _clipped(self) -> Block:
        return self._block("G", self.update.scale * self.gradient)

    def _W(self, weights: Weights) -> Floats:
        rows, columns = self.axes("W")
        W = weights.named[self.walk.model.parameter("W")]
        return np.asarray(W[np.ix_(rows.picks, columns.picks)])

    def _block(self, name: str, values: Floats) -> Block:
        marked = self.entry[1:] if self.entry.matrix == "W" else None
        return Block(name, values, *self.axes("W"), None, marked, "W")
