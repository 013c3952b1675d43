"""Every number met on a walk forward over a text and back along one loss's chain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.check import TOLERANCE
from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.analysis.trace import read_passage
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints, Scratch
from rnnviz.model.bptt import one_chain
from rnnviz.model.network import input_drive
from rnnviz.model.output import logits, losses_and_errors, softmax
from rnnviz.progress import Progress, no_progress

_NUDGES = (1e-5, 1e-7, 1e-9)  # a sharply curved loss needs a short one


class Entry(NamedTuple):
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
        self, model: LanguageModel, passage: Passage, t: int, progress: Progress = no_progress
    ) -> None:
        if not (0 <= t < len(passage) and passage.scored[t]):
            raise RnnvizError("Step {t} has no loss. Choose a step that has an output.", t=t)
        self.model, self.passage, self.t, self.weights = model, passage, t, model.weights
        cell, self.reading = read_passage(model, passage)
        self.signals, self.before = cell.signals(), cell.before
        self.grad = np.empty((cell.parts, t + 1, cell.hidden))  # g(t,k), then ∂E_t/∂c_k
        delta = np.empty((t + 1, cell.delta_blocks * cell.hidden))
        with np.errstate(all="ignore"):
            for link in one_chain(cell, t, self.reading.grad_s[t : t + 1]):
                progress(link.lag / (t + 1))
                self.grad[:, t - link.lag], delta[t - link.lag] = link.grad[:, 0], link.delta[0]
        # δ(t,k) as each matrix meets it. Only a GRU's two differ.
        self.deltas = {"W": cell.recurrent_delta(delta), "U": cell.input_delta(delta)}

    def factors(self, matrix: str, steps: slice, columns: Ints) -> Floats:
        """These columns of what the matrix multiplies at these steps: s_{k-1} or x_k."""
        if matrix == "W":
            return self.before[0, steps][:, columns]
        ids = self.passage.input_ids[steps]
        if self.weights.architecture.vector_size:
            return np.asarray(self.weights.table[np.ix_(ids, columns)], np.float64)
        one_hot: Floats = (ids[:, None] == columns).astype(np.float64)
        return one_hot

    def x(self, k: int) -> Floats:
        vector: Floats = self.factors("U", slice(k, k + 1), np.arange(self.weights.U.shape[1]))[0]
        return vector

    def from_input(self, k: int) -> Floats:
        """U x_k."""
        ids = self.passage.input_ids[k : k + 1]
        drive: Floats = input_drive(self.weights, ids, Scratch(np.float64))[0]
        return drive

    def from_state(self, k: int) -> Floats:
        """W s_{k-1}."""
        product: Floats = self.weights.W @ self.before[0, k]
        return product

    def logits(self, k: int) -> Floats:
        return logits(self.weights, self.signals["s"][k])

    def prediction(self, k: int) -> Floats:
        return softmax(self.logits(k))

    def error(self) -> Floats:
        """ô_t - y_t."""
        target = self.passage.target_ids[self.t : self.t + 1]
        error: Floats = losses_and_errors(self.logits(self.t)[None], target)[1][0]
        return error

    def slopes(self, k: int) -> Floats:
        """What turns the gradient at step k into δ: f'_k, or the like for each gate."""
        now = {name: values[k] for name, values in self.signals.items()}
        s, cell = now["s"], self.weights.architecture.cell
        if cell == "lstm":
            i, f, g, o, c = (now[name] for name in "ifgoc")
            by_c = (g * i * (1 - i), self.before[1, k] * f * (1 - f), i * (1 - g**2))
            return np.concatenate((*by_c, np.tanh(c) * o * (1 - o)))
        if cell == "gru":
            r, z, n = (now[name] for name in "rzn")
            by_n = (1 - z) * (1 - n**2)
            by_r = by_n * self.recalled(k) * r * (1 - r)
            return np.concatenate((by_r, (self.before[0, k] - n) * z * (1 - z), by_n))
        slope: Floats = 1 - s**2 if cell == "tanh" else np.sign(s)
        return slope

    def recalled(self, k: int) -> Floats:
        """A GRU's W_n s_{k-1} + b_n."""
        b_n = self.weights.b_n
        return np.split(self.from_state(k), 3)[2] + (0 if b_n is None else b_n)

    def state_by_cell(self, k: int) -> Floats:
        """An LSTM's ∂s_k/∂c_k."""
        slope: Floats = self.signals["o"][k] * (1 - np.tanh(self.signals["c"][k]) ** 2)
        return slope

    def along_cell(self, k: int) -> Floats:
        """The part of an LSTM's ∂E_t/∂c_k that comes from c_{k+1}."""
        if k == self.t:
            return np.zeros(self.grad.shape[-1])
        carried: Floats = self.signals["f"][k + 1] * self.grad[1, k + 1]
        return carried

    def total(self, matrix: str, rows: Ints, columns: Ints) -> Floats:
        """These rows and columns of ∂E_t/∂W or ∂E_t/∂U."""
        return self.deltas[matrix][:, rows].T @ self.factors(matrix, slice(self.t + 1), columns)

    def entry_sum(self, entry: Entry, progress: Progress = no_progress) -> EntrySum:
        matrix, row, column = entry
        rows, columns = self.weights.named[matrix].shape if matrix in self.deltas else (0, 0)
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

    def _nudged_loss(self, entry: Entry, factor: Floats, nudge: float) -> float:
        """E_t from a fresh forward pass, with the entry moved at every step."""
        weights, passage, scratch = self.weights, self.passage, Scratch(np.float64)
        W, drive = weights.W, input_drive(weights, passage.input_ids[: self.t + 1], scratch)
        if entry.matrix == "W":
            W = W.copy()
            W[entry.row, entry.column] += nudge
        else:
            drive[:, entry.row] += nudge * factor  # U itself may be huge, and in float32
        if weights.b_s is not None:
            drive += weights.b_s
        cell = weights.architecture.cell_type(W, weights.b_n, drive, self.before[:, :1], scratch)
        z, y = logits(weights, cell.after[0, -1:]), passage.target_ids[self.t : self.t + 1]
        return float(losses_and_errors(z, y)[0][0])


def entry_sum(
    model: LanguageModel, passage: Passage, t: int, matrix: str, row: int, column: int
) -> EntrySum:
    """The terms of one entry of ∂E_t/∂W or ∂E_t/∂U, and the central difference of E_t."""
    return Walk(model, passage, t).entry_sum(Entry(matrix, row, column))
