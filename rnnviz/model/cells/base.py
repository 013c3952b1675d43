"""What a cell is: one step forward, the same step backward, and a description of both."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from rnnviz.model.arrays import Floats

Values = SimpleNamespace  # arrays by their symbols, each (…, H)
Named = dict[str, Floats]


class Cell(ABC):
    """The network works out a = U x_t + W s_{t-1} + b_s, and the cell does the rest.

    docs/own-cell.md describes the methods, and the attributes as far as `write_gate`.
    """

    name: ClassVar[str] = ""  # in settings and run files
    blocks: ClassVar[tuple[str, ...]] = ()  # if `a` has several, their symbols from the top
    state: ClassVar[tuple[str, ...]] = ("s",)  # s, and then any more that it keeps, such as c
    has_W: ClassVar[bool] = True  # if not, a = U x_t + b_s alone
    in_pairs: ClassVar[bool] = False  # whether its units pair up, so that H must be even
    # Whether the last block's W s_{t-1} + b_n comes apart, as `a.recalled`, for a gate to scale.
    apart: ClassVar[bool] = False
    signals: ClassVar[Mapping[str, tuple[str, float, float]]] = {}  # symbol → label, low, high
    equations: ClassVar[tuple[str, ...]] = ()  # `step` again, for the views to print and draw
    keep_gate: ClassVar[str] = ""  # the block, and signal, that decides how much is remembered
    write_gate: ClassVar[str] = ""  # the block that lets new input in, if it is another

    label: ClassVar[str] = ""
    file: ClassVar[str] = ""  # the name of the user's file, if it came from one
    flat_means: ClassVar[str] = ""  # what a slope near zero is called: "saturated" or "dead"
    notes: ClassVar[Mapping[str, str]] = {}  # the step-through's words, by stage
    in_pytorch: ClassVar[bool] = False  # whether one of its modules computes the same
    recall_rate: ClassVar[float] = 0.02  # a learning rate at which it solves `recall`

    @abstractmethod
    def step(self, a: Any, before: Values) -> Named:
        """The new state, and any other signals. `a` is one array, or has one for each block."""

    @abstractmethod
    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        """The gradient at `a`, or at `a_i`, `a_f`…, given that at each part of the state.

        `now` has `a` and all that `step` returned. A path to the previous state that does not
        go through W gives `s_before` or `c_before`. `c` is dc with the path through s added.
        A cell that keeps only s is given a dc of zeros, and one with more parts an argument each.
        """

    def parameters(self, H: int, rng: np.random.Generator) -> Named:
        """The starting values of any learned parameters of its own. They become attributes."""
        return {}

    def state_shapes(self, H: int) -> dict[str, tuple[int, int]]:
        """(H, n) for any part of the state in which each unit keeps n numbers rather than one."""
        return {}


def sigmoid(a: Floats) -> Floats:
    """1 / (1 + exp(-a)), in a form that cannot overflow."""
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * a)
    return result


def signal_range(cell: Cell, symbol: str) -> tuple[float, float]:
    return cell.signals[symbol][1:] if symbol in cell.signals else (-math.inf, math.inf)


def has_memory_gate(cell: Cell) -> bool:
    """Whether some gate's bias sets how long it remembers, as chrono initialisation needs."""
    return bool(cell.keep_gate or cell.write_gate)
