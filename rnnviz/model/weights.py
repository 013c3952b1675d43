"""The parameters, and gradients in the same layout."""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.architecture import Architecture, Chain
from rnnviz.model.arrays import Floats, aligned
from rnnviz.model.cells.base import Named


class ChainWeights(NamedTuple):
    U: Floats
    W: Floats | None  # None if the cell has no W
    b_s: Floats | None
    b_n: Floats | None  # the GRU's extra bias, which is added to the last block of W s
    vectors: Floats | None  # a row for each token, if the chain reads embedded tokens
    own: Named  # the cell's own parameters


class Weights:
    """Two arrays, and views of them in the shapes of the equations.

    `table` has a row for each token: Uᵀ for one-hot input, or else the token's vector.
    `dense` holds all the rest, flat, so that an optimizer treats it in one pass.
    """

    def __init__(self, architecture: Architecture, table: Floats, dense: Floats) -> None:
        self.architecture = architecture
        self.table = table
        self.dense = dense
        self.V = self._dense_view("V")
        self.b_o = self._dense_view("b_o") if architecture.bias else None
        self.token_rows = self.V if architecture.tied else table  # what a token looks up

    @cached_property
    def named(self) -> Named:
        """Every parameter, by its full name."""
        dense = {name: self._dense_view(name) for name in self.architecture.layout}
        return self._table_views() | dense

    @cached_property
    def chains(self) -> list[ChainWeights]:
        return [self._of_chain(chain) for chain in self.architecture.chains]

    @classmethod
    def zeros(cls, architecture: Architecture, dtype: DTypeLike) -> Self:
        table = aligned(math.prod(architecture.table_shape), dtype)
        dense = aligned(architecture.dense_size, dtype)
        return cls(architecture, table.reshape(architecture.table_shape), dense)

    @property
    def matrices(self) -> Floats:
        """The part of `dense` that holds U, W and V, which weight decay shrinks."""
        return self.dense[: self.architecture.layout["V"][0].stop]

    @property
    def others(self) -> Floats:
        """The rest of `dense`: the biases, and the cell's own parameters."""
        return self.dense[self.matrices.size :]

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.dense).all() and np.isfinite(self.table).all())

    def frozen_copy(self) -> "Weights":
        """A read-only copy, safe to hand to another thread."""
        table = self.table.copy()
        dense = self.dense.copy()
        table.flags.writeable = dense.flags.writeable = False
        return Weights(self.architecture, table, dense)

    def in_float64(self) -> "Weights":
        """The same weights, for the views. The table is shared, and converted at each look-up."""
        return Weights(self.architecture, self.table, self.dense.astype(np.float64))

    def assign(self, other: "Weights") -> None:
        self.table[:] = other.table
        self.dense[:] = other.dense

    def _dense_view(self, name: str) -> Floats:
        place, shape = self.architecture.layout[name]
        return self.dense[place].reshape(shape)

    def _table_views(self) -> Named:
        shape = self.architecture
        views: Named = {}
        if shape.tied or not shape.vocab:
            return views
        for chain in shape.chains:
            if chain.below:
                continue
            rows = self.table[shape.table_rows(chain.role)]
            if not shape.vector_size:
                views[chain.name("U")] = rows.T
            elif chain.role != "reverse":
                views[chain.name("vectors")] = rows
        return views

    def _of_chain(self, chain: Chain) -> ChainWeights:
        shape = self.architecture
        embedded = shape.vocab and shape.vector_size and not chain.below
        return ChainWeights(
            U=self.named[chain.name("U")],
            W=self.named.get(chain.name("W")),
            b_s=self.named.get(chain.name("b_s")),
            b_n=self.named.get(chain.name("b_n")),
            vectors=self.token_rows[shape.table_rows(chain.role)] if embedded else None,
            own={name: self.named[chain.name(name)] for name in shape.own_parameters},
        )
