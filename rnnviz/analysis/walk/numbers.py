"""Every number met on a walk forward over a text, and back from one loss along one chain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.check.gradient_check import TOLERANCE
from rnnviz.analysis.model import Model
from rnnviz.analysis.step import from_input
from rnnviz.analysis.trace import read_passage
from rnnviz.analysis.track import Track
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.attention import AttentionGradient, attend_back
from rnnviz.model.bptt import each_loss
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.packing import call_step_back, combine, for_U, for_W, split_state
from rnnviz.model.network import read
from rnnviz.model.output import logits, prediction, read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage

_NUDGES = (1e-5, 1e-7, 1e-9)  # a sharply curved loss needs a short one


class WeightIndex(NamedTuple):
    matrix: str  # W or U
    row: int
    column: int


@dataclass(frozen=True)
class EntrySum:
    """One entry of ∂E_t/∂W or ∂E_t/∂U, found twice."""

    steps: range  # those that have a term, in the order in which the gradient meets them
    terms: tuple[float, ...]  # by k, from 0 as far as the rightmost of those steps
    running: tuple[float, ...]  # by k: the sum of the terms that have been met so far
    finite_difference: float
    nudge: float
    rounding: float  # how far rounding alone can move the finite difference

    @property
    def total(self) -> float:
        return self.running[self.steps[-1]]

    @property
    def agrees(self) -> bool:
        allowed = TOLERANCE * abs(self.total) + self.rounding
        return abs(self.total - self.finite_difference) <= allowed < np.inf

    @property
    def too_small(self) -> bool:
        """Whether a finite difference cannot give even two digits of this gradient."""
        return 0 < abs(self.total) < 100 * self.rounding


class Walk:
    """The forward pass, and the gradient of the loss at step t in the inspected chain.

    Methods take steps on the time axis. Arrays are indexed by the chain's own steps.
    """

    def __init__(
        self, model: Model, passage: Passage, t: int, progress: Progress = no_progress
    ) -> None:
        if not (0 <= t < len(passage) and passage.scored[t]):
            raise RnnvizError("Step {t} has no loss. Choose a step that has an output.", t=t)
        self.model = model
        self.passage = passage
        self.t = t
        self.weights = model.weights
        self.track = Track.of(model, passage)
        self.steps_back = self.track.steps_back(t)
        self.record, self.readout = read_passage(model, passage)
        self.chain = self.record.chains[model.chain]
        self._output = t - self.record.first_output
        with np.errstate(all="ignore"):
            at_features = self.readout.gradient[t : t + 1]
            self._gradients = each_loss(self.record, np.array([self._output]), at_features)
            self.attention_gradient = self._back_through_attention()
        self.gradient = self._gradients[model.chain]
        delta = self.gradient.delta[:, 0]
        # δ(t,k) as each matrix meets it. The two differ only if a block comes apart.
        self.deltas = {"U": for_U(model.cell, delta)}
        if model.cell.has_W:
            self.deltas["W"] = for_W(model.cell, delta)

    def factors(self, matrix: str, steps: slice, columns: Ints) -> Floats:
        """These columns of what the matrix multiplies at these of the chain's own steps."""
        if matrix == "W":
            return self.chain.before[0, steps, 0][:, columns]
        return self.chain.x.entries(columns, steps)[:, 0]

    def x(self, k: int) -> Floats:
        own = self.track.own_step(k)
        columns = np.arange(self.chain.weights.U.shape[1])
        vector: Floats = self.factors("U", slice(own, own + 1), columns)[0]
        return vector

    def from_input(self, k: int) -> Floats:
        """U x_k."""
        return from_input(self.chain, self.track.own_step(k))

    def from_state(self, k: int) -> Floats:
        """W times the previous state."""
        product: Floats = self.model.matrix("W") @ self.chain.before[0, self.track.own_step(k), 0]
        return product

    def logits(self, k: int) -> Floats:
        return logits(self.weights, self.record.all_features[k, 0])

    def prediction(self, k: int) -> Floats:
        return prediction(self.weights, self.record.all_features[k, 0])

    def error(self) -> Floats:
        """ô_t - y_t."""
        target = self.passage.y[self.t : self.t + 1]
        _, error = self.model.architecture.head.loss_and_error(self.logits(self.t)[None], target)
        return np.asarray(error[0])

    def by_part(self, state: Floats) -> Named:
        """A state, or its gradient, (P, H), by the names of its parts."""
        return vars(split_state(self.model.cell, state))

    def at_state(self, k: int) -> Named:
        """The gradient at each part of the state that step k left."""
        return self.by_part(self.gradient.state[:, self.track.own_step(k), 0])

    def handed_back(self, k: int) -> Named:
        """What step k hands to each part of the state that it started from."""
        return self.by_part(self.gradient.earlier[:, self.track.own_step(k), 0])

    def from_next_step(self, k: int) -> Floats:
        """What the next step hands back to step k, (P, H). After an encoder comes its decoder."""
        track = self.track
        if k != track.steps[-1]:
            return self.gradient.earlier[:, track.own_step(k + track.direction), 0]
        if track.shape.decoder and not track.is_decoder:
            return self._gradients[track.shape.decoder_chains[track.chain.layer]].earlier[:, 0, 0]
        return np.zeros_like(self.gradient.earlier[:, 0, 0])

    def arrivals(self, k: int) -> Named:
        """By source, what reaches s_k other than from the chain's own next step."""
        track = self.track
        shape = track.shape
        attention = self.attention_gradient
        found = {}
        if track.read_by_head(self.t) == k:
            found["head"] = self.readout.gradient[self.t, self.own_columns(shape.head_chains)]
            if attention is not None:
                found["query"] = attention.s
        for index in track.above:
            if k in track.with_chain(index).steps_back(self.t):
                delta = for_U(shape.cell, self._gradients[index].delta[track.own_step(k), 0])
                U = self.weights.chains[index].U[:, self.own_columns(shape.chains[index].below)]
                found[f"above {index}"] = delta @ U
        if shape.decoder and not track.is_decoder:
            if k == track.steps[-1]:
                found["decoder"] = self.from_next_step(k)[0]
            if attention is not None and track.index in shape.encoder_top:
                found["attention"] = attention.h_as_value[k] + attention.h_as_key[k]
        return found

    def own_columns(self, joined: tuple[int, ...]) -> slice:
        """Where the inspected chain's state lies when those chains' states are joined."""
        H = self.model.architecture.hidden
        first = joined.index(self.track.index) * H
        return slice(first, first + H)

    def direct(self, k: int) -> Named:
        """What `step_back` gives at step k, with `s_before` and the like if it has such paths."""
        at_state = self.from_next_step(k)[:, None].copy()
        at_state[0] = self.at_state(k)["s"]
        now, before = self.chain.at(np.array([self.track.own_step(k)]), np.array([0]))
        found = call_step_back(self.chain.cell, now, before, at_state)
        return {name: values[0] for name, values in found.items()}

    def total(self, matrix: str, rows: Ints, columns: Ints) -> Floats:
        """These rows and columns of ∂E_t/∂W or ∂E_t/∂U."""
        steps = self._steps_with_terms()
        return self.deltas[matrix][steps, rows].T @ self.factors(matrix, steps, columns)

    def entry_sum(self, entry: WeightIndex, progress: Progress = no_progress) -> EntrySum:
        matrix, row, column = entry
        rows, columns = self.model.matrix(matrix).shape if matrix in self.deltas else (0, 0)
        if not (0 <= row < rows and 0 <= column < columns):
            raise RnnvizError(
                "{matrix}[{row}, {column}] is not an entry of {matrices}.",
                matrices=" / ".join(self.deltas),
                **entry._asdict(),
            )
        steps = np.array(self.steps_back)
        own_steps = steps - self.track.columns.start
        terms, running = np.zeros((2, steps.max() + 1))
        with np.errstate(all="ignore"):
            factor = self.factors(matrix, slice(None), np.array([column]))[:, 0]
            terms[steps] = self.deltas[matrix][own_steps, row] * factor[own_steps]
            running[steps] = np.cumsum(terms[steps])
            size = self.readout.largest_logit[self.t] + self.readout.loss[self.t]
            tried: list[EntrySum] = []
            for nudge in _NUDGES:
                progress(len(tried) / len(_NUDGES))
                above, below = (self._nudged_loss(entry, factor, by) for by in (nudge, -nudge))
                found = EntrySum(
                    steps=self.steps_back,
                    terms=tuple(terms.tolist()),
                    running=tuple(running.tolist()),
                    finite_difference=(above - below) / (2 * nudge),
                    nudge=nudge,
                    rounding=float(4 * np.finfo(np.float64).eps * size / nudge),
                )
                if found.agrees:
                    return found
                tried.append(found)
        return tried[0]

    def _steps_with_terms(self) -> slice:
        own_step = self.track.own_step
        return slice(own_step(min(self.steps_back)), own_step(max(self.steps_back)) + 1)

    def _back_through_attention(self) -> AttentionGradient | None:
        """For the decoder's step t alone, so its arrays have no axis for the decoder's steps."""
        if (attention := self.record.attention) is None:
            return None
        at_context = np.zeros_like(attention.context)
        at_context[0, self._output] = self.readout.gradient[self.t, -at_context.shape[-1] :]
        found = attend_back(attention, at_context)
        return AttentionGradient(
            s=found.s[0, self._output],
            h_as_value=found.h_as_value[0],
            h_as_key=found.h_as_key[0],
            scores=found.scores[0, self._output],
            alpha=found.alpha[0, self._output],
        )

    def _nudged_loss(self, entry: WeightIndex, factor: Floats, nudge: float) -> float:
        """E_t from a fresh forward pass, with the entry moved at every step."""
        weights = self.weights
        offsets = [np.zeros_like(chain.a) for chain in self.record.chains]
        if entry.matrix == "W":
            weights = Weights(weights.architecture, weights.table, weights.dense.copy())
            weights.named[self.model.parameter("W")][entry.row, entry.column] += nudge
        else:  # U may be huge and in float32, so move U x instead
            moved = np.zeros((len(factor), 1, len(self.chain.weights.U)))
            moved[:, 0, entry.row] = nudge * factor
            offsets[self.model.chain] = combine(self.model.cell, moved, np.zeros_like(moved), None)
        record = read(weights, self.passage.as_batch(), self.model.hold(0), offsets)
        target = self.passage.y[self.t : self.t + 1]
        return float(read_out(weights, record.features[self._output], target).loss[0])


def entry_sum(
    model: Model, passage: Passage, t: int, matrix: str, row: int, column: int
) -> EntrySum:
    """The terms of one entry of ∂E_t/∂W or ∂E_t/∂U, and the central difference of E_t."""
    return Walk(model, passage, t).entry_sum(WeightIndex(matrix, row, column))
