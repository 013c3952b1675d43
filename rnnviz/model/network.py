"""The forward pass: tokens in, and a record of every value out. All the views read this form.

Arrays have a row for each step and sequence, N = T·B in all, step by step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import Cell, Named, Values, combine, split
from rnnviz.model.weights import Layer, Weights


@dataclass(frozen=True, eq=False)
class Intervention:
    """A what-if: something done to the network for one reading, and not to its weights."""

    w_scale: float = 1.0  # a factor on every W
    offset: Floats | None = None  # added to each layer's `a`, (layers, N, width)


NO_INTERVENTION = Intervention()


@dataclass(frozen=True, eq=False)
class LayerRecord:
    cell: Cell
    weights: Layer
    x: Floats | None  # what it read, (N, D); None for one-hot tokens
    a: Floats  # U x_t + W s_{t-1} + b_s, (N, width)
    signals: Named  # all that the cell computed, each (N, H)
    before: Named  # the state that each step started from, each (N, H)

    def at(self, rows: Ints | slice | int) -> tuple[Values, Values]:
        """Those steps as `step_back` takes them: `now` and `before`."""
        now = {symbol: values[rows] for symbol, values in self.signals.items()}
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

    def unroll(self, inputs: Ints, start: Floats | None = None) -> Record:
        return unroll(self.weights, inputs, start, self.intervention.offset)


def unroll(
    weights: Weights, inputs: Ints, start: Floats | None = None, offset: Floats | None = None
) -> Record:
    """Reads `inputs`, (T, B), from the state `start`, or else from zero."""
    shape, (T, B) = weights.architecture, inputs.shape
    start = shape.zero_state(B, np.float64) if start is None else start
    rows = weights.token_rows[inputs.reshape(-1)].astype(np.float64)
    x: Floats | None = rows if shape.vector_size else None
    layers: list[LayerRecord] = []
    for layer, first in zip(weights.layers, np.split(start, shape.layers), strict=True):
        # A one-hot x only picks a column of U, and those columns are the table's rows.
        from_input = rows if x is None else x @ layer.U.T
        from_input += 0 if layer.b_s is None else layer.b_s
        state = dict(zip(shape.cell.state, first, strict=True))
        steps = []
        for t, from_input_t in enumerate(from_input.reshape(T, B, -1)):
            a = combine(shape.cell, from_input_t, state["s"] @ layer.W.T, layer.b_n)  # (B, width)
            if offset is not None:
                a += offset[len(layers), t * B : (t + 1) * B]
            now = shape.cell.step(split(shape.cell, a), Values(**state))
            steps.append((a, now, state))
            state = {part: now[part] for part in state}
        every_a, nows, befores = zip(*steps, strict=True)
        record = np.concatenate(every_a), _joined(nows), _joined(befores)
        layers.append(LayerRecord(shape.cell, layer, x, *record))
        x = layers[-1].signals["s"]
    return Record(weights, inputs, tuple(layers))


def _joined(steps: tuple[Named, ...]) -> Named:
    return {symbol: np.concatenate([step[symbol] for step in steps]) for symbol in steps[0]}
