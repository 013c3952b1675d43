"""The forward loop: one cell, stepped along a text, with a record of all that it computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.cells.base import Cell, Named, Values
from rnnviz.model.cells.packing import combine, join_state, split, split_state
from rnnviz.model.inputs import Input
from rnnviz.model.intervention import Held
from rnnviz.model.weights import ChainWeights

ChainHold = Callable[[int], Held | None]  # the units that a what-if holds fixed at a step


@dataclass(frozen=True, eq=False)
class ChainRecord:
    """Arrays are in the order of the text, whichever way the chain read it.

    There are T steps, B sequences and H units. A state has P numbers for each unit: s first, and
    then c or whatever else the cell keeps.
    """

    cell: Cell  # with this chain's own parameters
    weights: ChainWeights
    x: Input
    reverse: bool  # whether it read from the last step to the first
    a: Floats  # U x_t + W s_{t-1} + b_s, (T, B, width)
    before: Floats  # the state that each step started from, (P, T, B, H)
    after: Floats  # and the state that it left
    computed: Named  # what the cell's `step` returned, each (T, B, …)
    held: Flags | None  # the units that were held at a value instead of computed, (T, B, H)

    @property
    def steps(self) -> range:
        """The steps, in the order in which the chain took them."""
        return _steps(len(self.a), self.reverse)

    @property
    def s(self) -> Floats:
        """The hidden state after each step, (T, B, H)."""
        return np.asarray(self.after[0])

    @cached_property
    def signals(self) -> Named:
        """Each signal that has one number for each unit, (T, B, H). Held units show as held."""
        signals = self.computed | vars(split_state(self.cell, self.after))
        return {name: values for name, values in signals.items() if values.ndim == 3}

    def at(self, t: int | Ints, b: Ints) -> tuple[Values, Values]:
        """`now` and `before` for the cell's `step_back`, with a row for each pair of t and b."""
        now = {name: values[t, b] for name, values in self.computed.items()}
        a = split(self.cell, self.a[t, b])
        return Values(a=a, **now), split_state(self.cell, self.before[:, t, b])


def run_chain(
    cell: Cell,
    weights: ChainWeights,
    x: Input,
    start: Floats,
    reverse: bool = False,
    hold: ChainHold | None = None,
    offset: Floats | None = None,
) -> ChainRecord:
    """Reads x from the state `start`, (P, B, H). Any `offset` is added to `a`."""
    Ux = x.times_U(weights.U)
    if weights.b_s is not None:
        Ux += weights.b_s
    T = len(Ux)
    P, B, H = start.shape
    before = np.empty((P, T, B, H))
    after = np.empty((P, T, B, H))
    held = np.zeros((T, B, H), bool) if hold else None
    every_a: dict[int, Floats] = {}
    computed: dict[int, Named] = {}

    state = start
    for t in _steps(T, reverse):
        before[:, t] = state
        a = Ux[t]
        if weights.W is not None:
            a = combine(cell, Ux[t], state[0] @ weights.W.T, weights.b_n)
        if offset is not None:
            a = a + offset[t]
        every_a[t] = a
        computed[t] = cell.step(split(cell, a), split_state(cell, state))
        state = join_state(cell, computed[t])
        if hold and held is not None and (setting := hold(t)):
            held[t] = setting.units
            state = np.where(setting.units, setting.values, state)
        after[:, t] = state

    a = np.array([every_a[t] for t in range(T)])
    signals = {name: np.array([computed[t][name] for t in range(T)]) for name in computed[0]}
    return ChainRecord(cell, weights, x, reverse, a, before, after, signals, held)


def _steps(T: int, reverse: bool) -> range:
    return range(T)[::-1] if reverse else range(T)
