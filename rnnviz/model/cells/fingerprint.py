"""A few numbers that change whenever a cell's shape or its step does. Run files keep them."""

import math

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import (
    input_names,
    join_state,
    parameter_shapes,
    split,
    split_state,
    state_depth,
    with_parameters,
)

_H = 4
_ROWS = 256
_SCALES = (0.01, 0.1, 1, 3, 10, 30, 100, 1e3, 1e6)  # two cells may differ only far from zero


def fingerprint(cell: Cell) -> list[float]:
    """Numbers are only ever added at the end, as a run file may hold fewer of them."""
    blocks = len(input_names(cell))
    depth = state_depth(cell, _H)
    a = 3 * _waves(2, blocks * _H)
    state = 0.5 + 0.4 * np.cos(np.arange(2.0 * _H * depth)).reshape(depth, 2, _H)
    numbers = [blocks, *_step(cell, a, state).ravel().tolist(), int(cell.has_W)]
    for scale in _SCALES:
        a = scale * _scattered(_ROWS, blocks * _H)
        for state_scale in (1, scale):
            state = state_scale * _scattered(depth, _ROWS, _H, shift=0.37)
            after = np.arcsinh(_step(cell, a, state))  # so that no one large value hides the rest
            numbers.append(float(np.sum(after * _waves(*after.shape))))
    return numbers


def matches(cell: Cell, saved: list[float]) -> bool:
    """Whether the cell gives the fingerprint that a run file holds."""
    found = fingerprint(cell)[: len(saved)]
    return len(found) == len(saved) > 1 and bool(np.allclose(found, saved, 1e-7, 1e-8))


def _step(cell: Cell, a: Floats, state: Floats) -> Floats:
    own = {name: 0.5 + 0.4 * _waves(*shape) for name, shape in parameter_shapes(cell, _H).items()}
    with np.errstate(all="ignore"):
        found = with_parameters(cell, own).step(split(cell, a), split_state(cell, state))
    return np.asarray(np.nan_to_num(join_state(cell, found)))


def _waves(*shape: int) -> Floats:
    values: Floats = np.sin(np.arange(1.0, 1 + math.prod(shape)))
    return values.reshape(shape)


def _scattered(*shape: int, shift: float = 0.0) -> Floats:
    """Spread over -1 to 1 with no pattern, and the same under every version of NumPy."""
    n = np.arange(1.0, 1 + math.prod(shape))
    values: Floats = (n * n * math.sqrt(2) + n * shift) % 2 - 1
    return values.reshape(shape)
