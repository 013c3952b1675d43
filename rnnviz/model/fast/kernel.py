"""What a cell's tuned form provides."""

from abc import ABC, abstractmethod

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named
from rnnviz.model.cells.packing import block_count
from rnnviz.model.fast.products import product_for
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import ChainWeights

_CACHED_VALUES = 1 << 14


class Kernel(ABC):
    """One chain's forward pass over T steps of B sequences, kept for the backward pass.

    Arrays have one row for each step and sequence, N = T·B in all, step by step.
    `state` is (P, B + N, H) and begins with the start state, so for any slice of rows
    `before[:, rows]` is the state that those steps read and `after[:, rows]` what they wrote.
    """

    own_gradient: Named  # of the cell's own parameters, if it has any: `step_back` adds to it

    def __init__(
        self, cell: Cell, weights: ChainWeights, Ux: Floats, start: Floats, scratch: Scratch
    ) -> None:
        """Runs forward. `Ux` is U x_t + b_s, (N, blocks·H), and `start` is (P, B, H)."""
        self.cell = cell
        self.weights = weights
        self.scratch = scratch
        self.depth, self.batch, self.hidden = start.shape
        self.width = (block_count(cell) + int(cell.apart)) * self.hidden  # of δ
        self.rows = len(Ux)
        self.steps = self.rows // self.batch
        self.state = scratch("state", self.depth, self.batch + self.rows, self.hidden)
        self.state[:, : self.batch] = start
        self.before = self.state[:, : self.rows]
        self.after = self.state[:, self.batch :]
        if weights.W is not None:
            self.W = weights.W
            self.times_W = product_for(self.batch, self.W, scratch)
        self.forward(Ux)

    @abstractmethod
    def forward(self, Ux: Floats) -> None:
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

    def by_step(self, rows: Floats) -> Floats:
        """(…, N, H) seen as (…, T, B, H)."""
        return rows.reshape(*rows.shape[:-2], -1, self.batch, rows.shape[-1])

    def stretches(self) -> list[slice]:
        """The steps, in runs short enough that several passes find them in the cache."""
        steps = max(1, _CACHED_VALUES // (self.batch * self.hidden))
        return [slice(first, first + steps) for first in range(0, self.steps, steps)]

    def by_block(self, stacked: Floats) -> Floats:
        """(n, blocks·H) seen as (blocks, n, H)."""
        return stacked.reshape(len(stacked), -1, self.hidden).transpose(1, 0, 2)
