"""The parameters, and gradients in the same layout."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats, Ints, aligned
from rnnviz.model.cell import Cell
from rnnviz.model.cells import CELLS


@dataclass(frozen=True)
class Architecture:
    cell: str
    vocab: int  # C
    hidden: int  # H
    bias: bool = True
    vector_size: int = 0  # D, or 0 for one-hot input

    @property
    def cell_type(self) -> type[Cell]:
        return CELLS[self.cell]

    @property
    def stacked(self) -> int:
        """The height of U and W: H for each gate."""
        return self.cell_type.blocks * self.hidden

    @property
    def table_shape(self) -> tuple[int, int]:
        return self.vocab, self.vector_size or self.stacked

    @cached_property
    def layout(self) -> dict[str, tuple[slice, tuple[int, ...]]]:
        """Where each dense parameter lies in the flat buffer. Matrices come before biases."""
        shapes: dict[str, tuple[int, ...]] = {}
        if self.vector_size:
            shapes["U"] = (self.stacked, self.vector_size)
        shapes |= {"W": (self.stacked, self.hidden), "V": (self.vocab, self.hidden)}
        if self.bias:
            shapes |= {"b_s": (self.stacked,), "b_o": (self.vocab,)}
            if self.cell_type.inner_bias:
                shapes["b_n"] = (self.hidden,)
        places, start = {}, 0
        for name, shape in shapes.items():
            places[name] = (slice(start, start := start + math.prod(shape)), shape)
        return places

    @property
    def dense_size(self) -> int:
        return sum(math.prod(shape) for _, shape in self.layout.values())

    @property
    def size(self) -> int:
        return self.dense_size + math.prod(self.table_shape)

    def zero_state(self, batch: int, dtype: DTypeLike) -> Floats:
        return np.zeros((self.cell_type.parts, batch, self.hidden), dtype)


class Weights:
    """Two arrays, and views of them in the shapes of the equations.

    `table` has a row for each token: Uᵀ for one-hot input, or else the token's vector.
    `dense` holds all the rest, flat, so that an optimizer treats it in one pass.
    """

    def __init__(self, architecture: Architecture, table: Floats, dense: Floats) -> None:
        self.architecture, self.table, self.dense = architecture, table, dense
        views = {
            name: dense[place].reshape(shape)
            for name, (place, shape) in architecture.layout.items()
        }
        inputs = {"vectors": table} if architecture.vector_size else {"U": table.T}
        self.named: dict[str, Floats] = inputs | views
        self.U, self.W, self.V = self.named["U"], views["W"], views["V"]
        self.b_s, self.b_o, self.b_n = views.get("b_s"), views.get("b_o"), views.get("b_n")

    @classmethod
    def zeros(cls, architecture: Architecture, dtype: DTypeLike) -> Self:
        table = aligned(math.prod(architecture.table_shape), dtype)
        dense = aligned(architecture.dense_size, dtype)
        return cls(architecture, table.reshape(architecture.table_shape), dense)

    @property
    def matrices(self) -> Floats:
        """The part of `dense` that is not biases."""
        return self.dense[: self.architecture.layout["V"][0].stop]

    @property
    def biases(self) -> Floats:
        return self.dense[self.matrices.size :]

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.dense).all() and np.isfinite(self.table).all())

    def frozen_copy(self) -> "Weights":
        """A read-only copy, safe to hand to another thread."""
        table, dense = self.table.copy(), self.dense.copy()
        table.flags.writeable = dense.flags.writeable = False
        return Weights(self.architecture, table, dense)

    def in_float64(self) -> "Weights":
        """The same numbers for inspection. The table is shared: look-ups widen what they take."""
        return Weights(self.architecture, self.table, self.dense.astype(np.float64))

    def assign(self, other: "Weights") -> None:
        self.table[:] = other.table
        self.dense[:] = other.dense


@dataclass(frozen=True)
class Gradient:
    """A gradient. Only tokens that were read have one, so `values.table` has just their `rows`."""

    rows: Ints
    values: Weights

    def whole(self) -> Weights:
        """With a table row for every token."""
        architecture = self.values.architecture
        table = np.zeros(architecture.table_shape, self.values.dense.dtype)
        table[self.rows] = self.values.table
        return Weights(architecture, table, self.values.dense.copy())
