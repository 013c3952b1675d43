"""Every number met on a walk forward over a text and back along one loss's chain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.check.gradient_check import TOLERANCE
from rnnviz.analysis.model import Model
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.step import from_input
from rnnviz.analysis.trace import read_passage
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.bptt import each_loss
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.packing import call_step_back, combine, for_U, for_W
from rnnviz.model.network import read
from rnnviz.model.output import logits, prediction, read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress

_NUDGES = (1e-5, 1e-7, 1e-9)  # a sharply curved loss needs a short one


class WeightIndex(NamedTuple):
    matrix: str  # W or U
    row: int
    column: int


@dataclass(frozen=True)
class EntrySum:
    """One entry of ∂E_t/∂W or ∂E_t/∂U, found twice."""

    terms: tuple[float, ...]  # by k, from 0 to t
    running: tuple[float, ...]  # by k: the sum of the terms k … t
    finite_difference: float
    nudge: float
    rounding: float  # how far rounding alone can move the finite difference

    @property
    def total(self) -> float:
        return self.running[0]

    @property
    def agrees(self) -> bool:
        allowed = TOLERANCE * abs(self.total) + self.rounding
        return abs(self.total - self.finite_difference) <= allowed < np.inf

    @property
    def too_small(self) -> bool:
        """Whether a finite difference cannot give even two digits of this gradient."""
        return 0 < abs(self.total) < 100 * self.rounding


class Walk:
    """The forward pass, and the chain of the loss at step t. Arrays are indexed by step."""

    def __init__(
        self, model: Model, passage: Passage, t: int, progress: Progress = no_progress
    ) -> None:
        if not (0 <= t < len(passage) and passage.scored[t]):
            raise RnnvizError("Step {t} has no loss. Choose a step that has an output.", t=t)
        self.model, self.passage, self.t, self.weights = model, passage, t, model.weights
        self.record, self.reading = read_passage(model, passage)
        self.layer = self.record.chains[model.chain]
        with np.errstate(all="ignore"):
            gradients = each_loss(self.record, np.array([t]), self.reading.gradient[t : t + 1])
            own = gradients[model.chain]
            self.grad = own.state[:, : t + 1, 0]  # s, then c
            self._arrived = np.zeros_like(self.grad)  # at each step from the next
            self._arrived[:, :t] = own.earlier[:, 1 : t + 1, 0]
            self.from_above = np.zeros_like(self.grad[0])  # Uᵀ δ(t,k) of the next layer up, if any
            if not model.at_top:
                above = for_U(model.cell, gradients[model.chain + 1].delta[: t + 1, 0])
                self.from_above = above @ self.weights.chains[model.chain + 1].U
        delta = own.delta[: t + 1, 0]
        # δ(t,k) as each matrix meets it. The two differ only if a block comes apart.
        self.deltas = {"W": for_W(model.cell, delta), "U": for_U(model.cell, delta)}

    def factors(self, matrix: str, steps: slice, columns: Ints) -> Floats:
        """These columns of what the matrix multiplies at these steps: s_{k-1} or x_k."""
        if matrix == "W":
            return self.layer.before[0, steps, 0][:, columns]
        return self.layer.x.entries(columns, steps)[:, 0]

    def x(self, k: int) -> Floats:
        columns = np.arange(self.layer.weights.U.shape[1])
        vector: Floats = self.factors("U", slice(k, k + 1), columns)[0]
        return vector

    def from_input(self, k: int) -> Floats:
        """U x_k."""
        return from_input(self.layer, k)

    def from_state(self, k: int) -> Floats:
        """W s_{k-1}."""
        product: Floats = self.model.matrix("W") @ self.layer.before[0, k, 0]
        return product

    def logits(self, k: int) -> Floats:
        return logits(self.weights, self.record.all_features[k, 0])

    def prediction(self, k: int) -> Floats:
        return prediction(self.weights, self.record.all_features[k, 0])

    def error(self) -> Floats:
        """ô_t - y_t."""
        target = self.passage.target_ids[self.t : self.t + 1]
        error: Floats = self.model.architecture.head.loss_and_error(
            self.logits(self.t)[None], target
        )[1][0]
        return error

    def direct(self, k: int) -> Named:
        """What `step_back` gives at step k, with `s_before` and `c_before` if it has such paths."""
        at_state = self._arrived[:, k : k + 1].copy()
        at_state[0] = self.grad[0, k]
        now, before = self.layer.at(np.array([k]), np.array([0]))
        found = call_step_back(self.layer.cell, now, before, at_state)
        return {name: values[0] for name, values in found.items()}

    def total(self, matrix: str, rows: Ints, columns: Ints) -> Floats:
        """These rows and columns of ∂E_t/∂W or ∂E_t/∂U."""
        return self.deltas[matrix][:, rows].T @ self.factors(matrix, slice(self.t + 1), columns)

    def entry_sum(self, entry: WeightIndex, progress: Progress = no_progress) -> EntrySum:
        matrix, row, column = entry
        rows, columns = self.model.matrix(matrix).shape if matrix in self.deltas else (0, 0)
        if not (0 <= row < rows and 0 <= column < columns):
            raise RnnvizError(
                "{matrix}[{row}, {column}] is not an entry of W or U.", **entry._asdict()
            )
        with np.errstate(all="ignore"):
            factor = self.factors(matrix, slice(self.t + 1), np.array([column]))[:, 0]
            terms = self.deltas[matrix][:, row] * factor
            sums = tuple(terms.tolist()), tuple(np.cumsum(terms[::-1])[::-1].tolist())
            size = self.reading.largest_logit[self.t] + self.reading.loss[self.t]
            tried: list[EntrySum] = []
            for nudge in _NUDGES:
                progress(len(tried) / len(_NUDGES))
                above, below = (self._nudged_loss(entry, factor, by) for by in (nudge, -nudge))
                rounding = float(4 * np.finfo(np.float64).eps * size / nudge)
                tried.append(EntrySum(*sums, (above - below) / (2 * nudge), nudge, rounding))
                if tried[-1].agrees:
                    return tried[-1]
        return tried[0]

    def _nudged_loss(self, entry: WeightIndex, factor: Floats, nudge: float) -> float:
        """E_t from a fresh forward pass, with the entry moved at every step."""
        weights = self.weights
        steps = self.t + 1
        offsets = [np.zeros_like(chain.a[:steps]) for chain in self.record.chains]
        if entry.matrix == "W":
            weights = Weights(weights.architecture, weights.table, weights.dense.copy())
            weights.named[self.model.parameter("W")][entry.row, entry.column] += nudge
        else:  # U itself may be huge, and in float32
            moved = np.zeros((steps, 1, len(self.layer.weights.U)))
            moved[:, 0, entry.row] = nudge * factor
            offsets[self.model.chain] = combine(self.model.cell, moved, 0 * moved, None)
        batch = self.passage.first_steps(steps).as_batch()
        features = read(weights, batch, self.model.hold(0), offsets).features[-1]
        return float(read_out(weights, features, self.passage.target_ids[self.t : steps]).loss[0])


def entry_sum(
    model: Model, passage: Passage, t: int, matrix: str, row: int, column: int
) -> EntrySum:
    """The terms of one entry of ∂E_t/∂W or ∂E_t/∂U, and the central difference of E_t."""
    return Walk(model, passage, t).entry_sum(WeightIndex(matrix, row, column))
