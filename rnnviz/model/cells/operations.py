"""All that a cell's equations can do, each with its derivative.

A vector lies along the last axis and a matrix along the last two, after any axis of sequences.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import sigmoid


class Operation(NamedTuple):
    forward: Callable[..., Any]
    # From the gradient g at the result, and the operands, to the gradient at each operand.
    backward: Callable[..., tuple[Any, ...]]
    mixes_units: bool = False


def _with_slope(function: Callable[..., Any], slope: Callable[..., Any]) -> Operation:
    return Operation(function, lambda g, x: (g * slope(x),))


def _length(x: Floats) -> Floats:
    """Never quite zero, so that a vector of zeros can be divided by it."""
    return np.asarray(np.sqrt(np.sum(x**2, axis=-1, keepdims=True) + 1e-12))


def _unit_back(g: Floats, x: Floats) -> tuple[Floats]:
    unit = x / _length(x)
    return ((g - unit * (unit @ g)) / _length(x),)


def _join(first: Floats, second: Floats) -> Floats:
    return np.concatenate(np.broadcast_arrays(first, second), axis=-1)


FUNCTIONS = {  # of one argument
    "sigmoid": _with_slope(sigmoid, lambda x: sigmoid(x) * (1 - sigmoid(x))),
    "tanh": _with_slope(np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "relu": _with_slope(lambda x: np.maximum(x, 0), lambda x: x > 0),
    "softplus": _with_slope(lambda x: np.logaddexp(x, 0), sigmoid),
    "exp": _with_slope(np.exp, np.exp),
    "log": _with_slope(np.log, np.reciprocal),
    "sqrt": _with_slope(np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "abs": _with_slope(np.abs, np.sign),
    "sin": _with_slope(np.sin, np.cos),
    "cos": _with_slope(np.cos, lambda x: -np.sin(x)),
    "unit": Operation(lambda x: x / _length(x), _unit_back, mixes_units=True),
    "first": Operation(
        lambda x: np.split(np.asarray(x), 2, axis=-1)[0],
        lambda g, x: (_join(g, np.zeros_like(g)),),
        mixes_units=True,
    ),
    "second": Operation(
        lambda x: np.split(np.asarray(x), 2, axis=-1)[1],
        lambda g, x: (_join(np.zeros_like(g), g),),
        mixes_units=True,
    ),
}
OPERATIONS = FUNCTIONS | {
    "negative": Operation(np.negative, lambda g, x: (-g,)),
    "+": Operation(np.add, lambda g, x, y: (g, g)),
    "−": Operation(np.subtract, lambda g, x, y: (g, -g)),
    "⊙": Operation(np.multiply, lambda g, x, y: (g * y, g * x)),
    "/": Operation(np.divide, lambda g, x, y: (g / y, -g * x / y**2)),
    "^": Operation(np.power, lambda g, x, y: (g * y * x ** (y - 1), g * x**y * np.log(x))),
    "·": Operation(
        lambda matrix, x: np.einsum("...ij,...j->...i", matrix, x),
        lambda g, matrix, x: (np.outer(g, x), g @ matrix),
        mixes_units=True,
    ),
    "outer": Operation(
        lambda x, y: np.einsum("...i,...j->...ij", x, y),
        lambda g, x, y: (g @ y, x @ g),
        mixes_units=True,
    ),
    "join": Operation(_join, lambda g, x, y: tuple(np.split(g, 2)), mixes_units=True),
}


def summed_to_fit(gradient: Floats, operand: Floats | float) -> Floats:
    """An operand that was broadcast gets the sum of the gradients of its copies."""
    shape = np.shape(operand)
    gradient = np.sum(gradient, axis=tuple(range(np.ndim(gradient) - len(shape))))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return np.asarray(np.sum(gradient, axis=stretched, keepdims=True))
