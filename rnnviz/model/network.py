"""The forward pass: tokens in, and a record of every value out. All the views read this form.

Arrays have a row for each step and sequence, N = T·B in all, step by step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.cells.base import Cell, Named, Values, combine, split
from rnnviz.model.intervention import NO_INTERVENTION, Hold, Intervention
from rnnviz.model.weights import Layer, Weights


@dataclass(frozen=True, eq=False)
class LayerRecord:
    cell: Cell
    weights: Layer
    x: Floats | None  # what it read, (N, D); None for one-hot tokens
    a: Floats  # U x_t + W s_{t-1} + b_s, (N, width)
    signals: Named  # all that the cell computed, each (N, H)
    before: Named  # the state that each step started from, each (N, H)
    computed: Named  # `signals` as they were before any unit was held
    held: Flags | None  # where a what-if set the state, (N, H)

    def at(self, rows: Ints | slice | int) -> tuple[Values, Values]:
        """Those steps as `step_back` takes them: `now` and `before`."""
        now = {symbol: values[rows] for symbol, values in self.computed.items()}
        before = {symbol: values[rows] for symbol, values in self.before.items()}
        return Values(a=split(self.cell, self.a[rows]), **now), Values(**before)


@dataclass(frozen=True, eq=False)
class Record:
    weights: Weights
    inputs: Ints  # (T, B)
    layers: tuple[LayerRecord, ...]

    @property
    def batch(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def s(self) -> Floats:
        """The top layer's states, which the head reads."""
        return self.layers[-1].signals["s"]

    def by_step(self, rows: Floats) -> Floats:
        """(N, H) seen as (T, B, H)."""
        return rows.reshape(*self.inputs.shape, -1)

    def state_before(self, t: int) -> Floats:
        rows = slice(t * self.batch, (t + 1) * self.batch)
        return np.stack([state[rows] for layer in self.layers for state in layer.before.values()])

    def final_state(self) -> Floats:
        last = slice(-self.batch, None)
        return np.stack([one.signals[part][last] for one in self.layers for part in one.before])


@dataclass(frozen=True, eq=False)
class Network:
    """An input, layers and a head. It needs no corpus and no trainer."""

    stored: Weights  # as trained
    intervention: Intervention = NO_INTERVENTION

    @cached_property
    def weights(self) -> Weights:
        """In float64, where a gradient of 1e-30 is still a number."""
        weights = self.stored.in_float64()
        for layer in weights.layers:
            layer.W[:] *= self.intervention.w_scale
        return weights

    def hold(self, first_step: int | None = None) -> Hold | None:
        return self.intervention.hold(self.stored.architecture.hidden, first_step)

    def unroll(
        self, inputs: Ints, start: Floats | None = None, first_step: int | None = None
    ) -> Record:
        """A patch applies only if `first_step` says where in its text this reading begins."""
        return unroll(self.weights, inputs, start, hold=self.hold(first_step))


def unroll(
    weights: Weights,
    inputs: Ints,
    start: Floats | None = None,
    offset: Floats | None = None,
    hold: Hold | None = None,
) -> Record:
    """Reads `inputs`, (T, B), from the state `start`, or else from zero.

    `offset`, (layers, N, width), is added to each layer's `a`.
    """
    shape, (T, B) = weights.architecture, inputs.shape
    start = shape.zero_state(B, np.float64) if start is None else start
    rows = weights.token_rows[inputs.reshape(-1)].astype(np.float64)
    x: Floats | None = rows if shape.vector_size else None
    layers: list[LayerRecord] = []
    for n, (layer, first) in enumerate(
        zip(weights.layers, np.split(start, shape.layers), strict=True)
    ):
        # A one-hot x only picks a column of U, and those columns are the table's rows.
        from_input = rows if x is None else x @ layer.U.T
        from_input += 0 if layer.b_s is None else layer.b_s
        added = None if offset is None else offset[n].reshape(T, B, -1)
        held = hold and partial(hold, n)
        layers.append(run_layer(shape.cell, layer, from_input, first, x, held, added))
        x = layers[-1].signals["s"]
    return Record(weights, inputs, tuple(layers))


def run_layer(
    cell: Cell,
    layer: Layer,
    from_input: Floats,
    start: Floats,
    x: Floats | None,
    hold: Callable[[int], tuple[Flags, Floats | float] | None] | None = None,
    offset: Floats | None = None,
) -> LayerRecord:
    """One layer over all the steps. `from_input` is U x + b_s, and `start` is (parts, B, H)."""
    state, steps = dict(zip(cell.state, start, strict=True)), []
    by_step = from_input.reshape(-1, start.shape[1], from_input.shape[1])
    held = np.zeros((len(by_step), *start.shape[1:]), bool) if hold else None
    for t, from_input_t in enumerate(by_step):
        a = combine(cell, from_input_t, state["s"] @ layer.W.T, layer.b_n)  # (B, width)
        if offset is not None:
            a += offset[t]
        before, now = state, cell.step(split(cell, a), Values(**state))
        state = {part: now[part] for part in state}
        if hold and held is not None and (setting := hold(t)):
            held[t] = setting[0]
            state = dict(zip(state, np.where(*setting, [*state.values()]), strict=True))
        steps.append((a, now, before, state))
    every_a, nows, befores, afters = zip(*steps, strict=True)
    computed = _joined(nows)
    signals = computed if held is None else computed | _joined(afters)
    mask = None if held is None else np.concatenate(held)
    return LayerRecord(
        cell, layer, x, np.concatenate(every_a), signals, _joined(befores), computed, mask
    )


def _joined(steps: tuple[Named, ...]) -> Named:
    return {symbol: np.concatenate([step[symbol] for step in steps]) for symbol in steps[0]}
