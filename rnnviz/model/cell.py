"""What every recurrent cell provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from rnnviz.model.arrays import Floats, Scratch
from rnnviz.model.products import product_for

_CACHED_VALUES = 1 << 14


class Cell(ABC):
    """One forward pass of a cell over T steps of B sequences, kept for the backward pass.

    Arrays have one row for each step and sequence, N = T·B in all, step by step.
    `state` is (parts, B + N, H) and begins with the start state, so for any slice of rows
    `before[:, rows]` is the state that those steps read and `after[:, rows]` what they wrote.
    """

    blocks: ClassVar[int] = 1  # how many H×H blocks W stacks
    block_names: ClassVar[tuple[str, ...]] = ("",)  # their symbols, from the top
    delta_blocks: ClassVar[int] = 1  # how many blocks δ has
    parts: ClassVar[int] = 1  # s alone, or s and c
    inner_bias: ClassVar[bool] = False  # whether the cell has b_n
    keep_gate: ClassVar[int | None] = None  # the block that decides how much is remembered
    write_gate: ClassVar[int | None] = None  # the block that lets new input in, if separate

    def __init__(
        self, W: Floats, b_n: Floats | None, drive: Floats, start: Floats, scratch: Scratch
    ) -> None:
        """Runs forward. `drive` is U x_t + b_s, (N, blocks·H); `start` is (parts, B, H)."""
        self.W, self.b_n, self.scratch = W, b_n, scratch
        _, self.batch, self.hidden = start.shape
        self.rows = len(drive)
        self.steps = self.rows // self.batch
        self.state = scratch("state", self.parts, self.batch + self.rows, self.hidden)
        self.state[:, : self.batch] = start
        self.before = self.state[:, : self.rows]
        self.after = self.state[:, self.batch :]
        self.times_W = product_for(self.batch, W, scratch)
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
        previous states to `earlier`. Leaves the total derivative in `grad`.
        """

    def input_delta(self, delta: Floats) -> Floats:
        """The part of δ that reaches U and b_s."""
        return delta

    def recurrent_delta(self, delta: Floats) -> Floats:
        """The part of δ that reaches W."""
        return delta

    def signals(self) -> dict[str, Floats]:
        """Everything that the cell computed, by its symbol, each (N, H)."""
        return {"s": self.after[0]}

    def final_state(self) -> Floats:
        return self.state[:, self.rows :].copy()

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
