"""The built-in corpora of numbers: some series, and problems whose examples are made afresh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnnviz.text.numbers.table import NumberColumns, Values

_ROWS = 3000
_PULSE_CHANCE = 0.2


def waves() -> NumberColumns:
    """Two sine waves whose periods share no rhythm, and a little noise."""
    turns = 2 * np.pi * np.arange(_ROWS)
    noise = np.random.default_rng(0).normal(0, 0.02, _ROWS)
    values = np.sin(turns / 24) + 0.5 * np.sin(turns / 7.3) + noise
    return NumberColumns(("value",), values.round(3)[:, None])


def random_walk() -> NumberColumns:
    """Like a share price: each change is pure chance, apart from a slight upward drift."""
    changes = np.random.default_rng(4).normal(0.1, 1, _ROWS)
    return NumberColumns(("price",), (100 + changes.cumsum()).round(2)[:, None])


def mackey_glass() -> NumberColumns:
    """dv/dt = 0.2 v(t - 17) / (1 + v(t - 17)¹⁰) - 0.1 v(t), sampled at every third t."""
    per_unit = 10  # Euler steps
    delay = 17 * per_unit
    stride = 3 * per_unit
    v = [1.2] * (delay + 1)
    for _ in range((_ROWS + 100) * stride):  # the first hundred samples are left out
        earlier = v[-1 - delay]
        # Only + × ÷, which round alike on every computer. Chaos would magnify any difference.
        fifth = earlier * earlier * earlier * earlier * earlier
        v.append(v[-1] + (0.2 * earlier / (1 + fifth * fifth) - 0.1 * v[-1]) / per_unit)
    return NumberColumns(("value",), np.array(v[::stride][-_ROWS:]).round(4)[:, None])


@dataclass(frozen=True)
class Problem:
    """Arrays are (T, B, columns). A step with no target has NaN."""

    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    draw: Callable[["np.random.Generator", int, int], Values]  # the inputs, given T and B
    answer: Callable[[Values], Values]

    def examples(self, rng: "np.random.Generator", length: int, count: int) -> NumberColumns:
        """One after another."""
        x = self.draw(rng, length, count)
        rows = np.concatenate((self.answer(x), x), axis=2).swapaxes(0, 1)
        return NumberColumns(self.outputs + self.inputs, rows.reshape(length * count, -1))


def _pulses(rng: "np.random.Generator", T: int, B: int) -> Values:
    """The first step sets every bit. Otherwise “not set yet” would be a third value to hold."""
    signs = rng.choice([-1.0, 1.0], (T, B, 3))
    pulsed = rng.random((T, B, 3)) < _PULSE_CHANCE
    pulsed[0] = True
    return np.where(pulsed, signs, 0.0)


def _last_pulses(x: Values) -> Values:
    steps = np.arange(len(x))[:, None, None]
    latest = np.maximum.accumulate(np.where(x != 0, steps, 0), axis=0)
    return np.take_along_axis(x, latest, axis=0)


def _marked_numbers(rng: "np.random.Generator", T: int, B: int) -> Values:
    """One mark lies in each half."""
    x = np.zeros((T, B, 2))
    x[..., 0] = rng.random((T, B)).round(2)
    x[rng.integers(0, T // 2, B), np.arange(B), 1] = 1
    x[rng.integers(T // 2, T, B), np.arange(B), 1] = 1
    return x


def _marked_sum(x: Values) -> Values:
    y = np.full((*x.shape[:2], 1), np.nan)
    y[-1, :, 0] = (x[..., 0] * x[..., 1]).sum(axis=0).round(10)
    return y


SERIES = {"waves": waves, "mackey-glass": mackey_glass, "random-walk": random_walk}
PROBLEMS = {
    "flip-flop": Problem(
        ("bit 1", "bit 2", "bit 3"), ("pulse 1", "pulse 2", "pulse 3"), _pulses, _last_pulses
    ),
    "adding": Problem(("sum",), ("number", "mark"), _marked_numbers, _marked_sum),
}
