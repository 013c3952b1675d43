"""What a cell is: one step forward, the same step backward, and a description of both."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.diagram import Diagram

Values = SimpleNamespace  # arrays by their symbols, each (…, H)
Named = dict[str, Floats]


class Cell(ABC):
    """The network works out a = U x_t + W s_{t-1} + b_s, and the cell does the rest.

    docs/own-cell.md describes the public part, which ends at `keep_gate`.
    """

    name: ClassVar[str] = ""  # in settings and run files
    blocks: ClassVar[tuple[str, ...]] = ()  # if `a` has several, their symbols from the top
    state: ClassVar[tuple[str, ...]] = ("s",)  # or ("s", "c")
    # Whether the last block's W s_{t-1} + b_n comes apart, as `a.recalled`, for a gate to scale.
    apart: ClassVar[bool] = False
    signals: ClassVar[Mapping[str, tuple[str, float, float]]] = {}  # symbol → label, low, high
    equations: ClassVar[tuple[str, ...]] = ()  # `step` again, for the views to print
    keep_gate: ClassVar[str] = ""  # the block, and signal, that decides how much is remembered

    label: ClassVar[str] = ""
    file: ClassVar[str] = ""  # the name of the user's file, if it came from one
    write_gate: ClassVar[str] = ""  # the block that lets new input in, if it is another
    flat_means: ClassVar[str] = ""  # what a slope near zero is called: "saturated" or "dead"
    notes: ClassVar[Mapping[str, str]] = {}  # the step-through's words, by stage
    in_pytorch: ClassVar[bool] = False  # whether one of its modules computes the same
    recall_rate: ClassVar[float] = 0.02  # a learning rate at which its gates solve `recall`

    @abstractmethod
    def step(self, a: Any, before: Values) -> Named:
        """The new state, and any other signals. `a` is one array, or has one for each block."""

    @abstractmethod
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        """The gradient at `a`, or at `a_i`, `a_f`…, given those at s and c.

        `now` has `a` and all that `step` returned. A path to the previous state that does not
        go through W gives `s_before` or `c_before`. `c` is dc with the path through s added.
        """

    def diagram(self, t: int, bias: bool) -> Diagram | None:
        """Its wiring at step t. None leaves that to a general drawing."""
        return None


def sigmoid(a: Floats) -> Floats:
    """1 / (1 + exp(-a)), in a form that cannot overflow."""
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * a)
    return result


def input_names(cell: Cell) -> tuple[str, ...]:
    """The parts of `a`, and so of δ, from the top. A part that comes apart is last but one."""
    *first, last = [f"a_{block}" for block in cell.blocks] or ["a"]
    return (*first, "a_recalled", last) if cell.apart else (*first, last)


def block_count(cell: Cell) -> int:
    """How many H × H blocks W stacks."""
    return len(cell.blocks) or 1


def split(cell: Cell, a: Floats) -> Floats | Values:
    """(…, width) as `step` takes it."""
    if not cell.blocks:
        return a
    names = input_names(cell)
    H = a.shape[-1] // len(names)
    return Values(**{name[2:]: a[..., i * H : (i + 1) * H] for i, name in enumerate(names)})


def combine(cell: Cell, from_input: Floats, from_state: Floats, b_n: Floats | None) -> Floats:
    """a, from U x + b_s and W s."""
    if not cell.apart:
        return from_input + from_state
    last = from_input.shape[-1] - from_input.shape[-1] // len(cell.blocks)
    recalled = from_state[..., last:] + (0 if b_n is None else b_n)
    added = from_input[..., :last] + from_state[..., :last]
    return np.concatenate((added, recalled, from_input[..., last:]), axis=-1)


def for_U(cell: Cell, delta: Floats) -> Floats:
    """The part of δ that reaches U and b_s."""
    if not cell.apart:
        return delta
    H = delta.shape[-1] // (len(cell.blocks) + 1)
    return np.concatenate((delta[..., : -2 * H], delta[..., -H:]), axis=-1)


def for_W(cell: Cell, delta: Floats) -> Floats:
    """The part of δ that reaches W. Its last block reaches b_n."""
    return delta[..., : -(delta.shape[-1] // (len(cell.blocks) + 1))] if cell.apart else delta


def signal_range(cell: Cell, symbol: str) -> tuple[float, float]:
    return cell.signals[symbol][1:] if symbol in cell.signals else (-math.inf, math.inf)
