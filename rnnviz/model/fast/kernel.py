"""What a cell's tuned form provides."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from numpy.typing import NDArray

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import Cell, Named
from rnnviz.model.cells.packing import block_count
from rnnviz.model.fast.products import product_for
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import ChainWeights

_CACHED_VALUES = 1 << 14


class Inputs(NamedTuple):
    """U x + b_s. A cell without W can work out its gates once for each row of it."""

    Ux: Floats  # a row for each token, if there are `ids`, or else for each step and sequence
    ids: Ints | None = None  # (N,)

    def at(self, rows: slice, values: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
        """Of values that go with the rows of `Ux`, those of some steps."""
        if self.ids is not None:
            return values.take(self.ids[rows], axis=0, out=out, mode="clip")
        out[:] = values[rows]
        return out

    def every_step(self, scratch: Scratch) -> Floats:
        """(N, blocks·H)."""
        if self.ids is None:
            return self.Ux
        return self.at(slice(None), self.Ux, scratch("Ux", len(self.ids), self.Ux.shape[1]))


class Kernel(ABC):
    """One chain's forward pass over T steps of B sequences, kept for the backward pass.

    Arrays have one row for each step and sequence, N = T·B in all, step by step.
    """

    s: Floats  # (N, H)
    final_state: Floats  # (P, B, H)
    own_gradient: Named  # of the cell's own parameters, if it has any, after the backward pass

    def __init__(
        self, cell: Cell, weights: ChainWeights, inputs: Inputs, start: Floats, scratch: Scratch
    ) -> None:
        """Runs forward. `start` is (P, B, H)."""
        self.cell = cell
        self.weights = weights
        self.scratch = scratch
        self.depth, self.batch, self.hidden = start.shape
        self.width = (block_count(cell) + int(cell.apart)) * self.hidden  # of δ
        self.rows = len(inputs.Ux if inputs.ids is None else inputs.ids)
        self.steps = self.rows // self.batch
        self.run(inputs, start)

    @abstractmethod
    def run(self, inputs: Inputs, start: Floats) -> None:
        """Sets `s` and `final_state`."""

    def by_step(self, rows: NDArray[Any]) -> NDArray[Any]:
        """(…, N, H) seen as (…, T, B, H)."""
        return rows.reshape(*rows.shape[:-2], -1, self.batch, rows.shape[-1])

    def stretches(self) -> list[slice]:
        """The steps, in runs short enough that several passes find them in the cache."""
        steps = max(1, _CACHED_VALUES // (self.batch * self.hidden))
        return [slice(first, first + steps) for first in range(0, self.steps, steps)]

    def by_block(self, stacked: Floats) -> Floats:
        """(n, blocks·H) seen as (blocks, n, H)."""
        return stacked.reshape(len(stacked), -1, self.hidden).transpose(1, 0, 2)


class StepKernel(Kernel):
    """It keeps the whole state of every step, and goes back one step at a time.

    `state` is (P, B + N, H) and begins with the start state, so for any slice of rows
    `before[:, rows]` is the state that those steps read and `after[:, rows]` what they wrote.
    """

    def run(self, inputs: Inputs, start: Floats) -> None:
        self.state = self.scratch("state", self.depth, self.batch + self.rows, self.hidden)
        self.state[:, : self.batch] = start
        self.before = self.state[:, : self.rows]
        self.after = self.state[:, self.batch :]
        self.s = self.after[0]
        self.final_state = self.state[:, self.rows :]
        if self.weights.W is not None:
            self.W = self.weights.W
            self.times_W = product_for(self.batch, self.W, self.scratch)
        self.forward(inputs)

    @abstractmethod
    def forward(self, inputs: Inputs) -> None:
        """Fills `after`, step by step."""

    @abstractmethod
    def prepare_backward(self) -> None:
        """Works out every step's local derivatives at once, for `step_back` to use."""

    @abstractmethod
    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        """Takes `grad`, the gradient at these rows' states (P, n, H), one step back.

        Writes δ, the gradient at the pre-activations, to `delta` and the gradient at the
        previous states to `earlier`. It may overwrite `grad`.
        """


class WindowKernel(Kernel):
    """For a cell without W. It takes all the steps together, and keeps only their s.

    Truncation and a decoder both need the whole state at any step, so they cannot use it.
    """

    @abstractmethod
    def backward(self, at_s: Floats, deltas: Floats) -> None:
        """From the gradient that reaches each s from above, (N, H), fills in every step's δ."""
