"""What a cell's tuned form provides."""

from abc import ABC, abstractmethod

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, block_count
from rnnviz.model.fast.products import product_for
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import Layer

_CACHED_VALUES = 1 << 14


class Kernel(ABC):
    """One layer's forward pass over T steps of B sequences, kept for the backward pass.

    Arrays have one row for each step and sequence, N = T·B in all, step by step.
    `state` is (parts, B + N, H) and begins with the start state, so for any slice of rows
    `before[:, rows]` is the state that those steps read and `after[:, rows]` what they wrote.
    """

    def __init__(
        self,
        cell: Cell,
        weights: Layer,
        drive: Floats,
        start: Floats,
        scratch: Scratch,
        x: Floats | None,
        x_mask: Floats | None,
        drive_mask: Floats | None,
    ) -> None:
        """Runs forward. `drive` is U x_t + b_s, (N, blocks·H); `start` is (parts, B, H).

        `x`, which is None for one-hot input, and the dropout masks are for the backward pass.
        """
        self.cell, self.scratch = cell, scratch
        self.U, self.W, _, self.b_n = weights
        self.x, self.x_mask, self.drive_mask = x, x_mask, drive_mask
        self.parts, self.batch, self.hidden = start.shape
        self.width = (block_count(cell) + cell.apart) * self.hidden  # of δ
        self.rows = len(drive)
        self.steps = self.rows // self.batch
        self.state = scratch("state", self.parts, self.batch + self.rows, self.hidden)
        self.state[:, : self.batch] = start
        self.before = self.state[:, : self.rows]
        self.after = self.state[:, self.batch :]
        self.times_W = product_for(self.batch, self.W, scratch)
        self.forward(drive)

    @abstractmethod
    def forward(self, drive: Floats) -> None:
        """Fills `after`, step by step."""

    @abstractmethod
    def prepare_backward(self) -> None:
        """Works out every step's local derivatives at once, for `step_back` to use."""

    @abstractmethod
    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        """Takes `grad`, the gradient at these rows' states (parts, n, H), one step back.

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
