"""The parameters, and gradients in the same layout."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats, aligned
from rnnviz.model.cells.base import Cell, block_count


def in_layer(name: str, layer: int) -> str:
    """A parameter's name: W in the first layer, and W_l1 in the next."""
    return f"{name}_l{layer}" if layer else name


class Chain(NamedTuple):
    """One pass along a text, with a U and a W of its own. A plain network has one a layer."""

    layer: int
    part: str = ""  # or "reverse", or "decoder"

    def name(self, parameter: str) -> str:
        return in_layer(parameter, self.layer) + f"_{self.part}" * bool(self.part)


@dataclass(frozen=True)
class Architecture:
    cell: Cell
    vocab: int  # C
    hidden: int  # H
    bias: bool = True
    vector_size: int = 0  # D, or 0 for one-hot input
    layers: int = 1
    tied: bool = False  # whether the rows of V are the tokens' vectors too
    answers: int = 0  # how many outputs there are, if they are not the vocabulary
    bidirectional: bool = False
    one_verdict: bool = False  # the head reads each direction's last state
    decoder: bool = False
    attention: bool = False

    @property
    def outputs(self) -> int:
        return self.answers or self.vocab

    @property
    def wired(self) -> bool:
        """Whether it is more than one stack that reads forward. model/wiring.py runs those."""
        return self.bidirectional or self.decoder

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        """In an order in which they can run."""
        ways, layers = ("", "reverse")[: 1 + self.bidirectional], range(self.layers)
        decoder = (Chain(layer, "decoder") for layer in layers if self.decoder)
        return (*(Chain(layer, way) for layer in layers for way in ways), *decoder)

    def input_size(self, chain: Chain) -> int:
        """The length of its x; 0 for one-hot."""
        joined = self.bidirectional and chain.part != "decoder"
        return self.hidden * (1 + joined) if chain.layer else self.vector_size

    def table_rows(self, part: str) -> slice:
        """Those that this part's tokens look up. The two directions share an embedding."""
        encoder = self.vocab * (2 if self.bidirectional and not self.vector_size else 1)
        if part == "decoder":
            return slice(encoder, encoder + self.answers)
        return slice(encoder - self.vocab, encoder) if part else slice(0, self.vocab)

    @property
    def stacked(self) -> int:
        """The height of U and W: H for each block."""
        return block_count(self.cell) * self.hidden

    @property
    def table_shape(self) -> tuple[int, int]:
        rows = self.table_rows("decoder" if self.decoder else "reverse").stop
        return 0 if self.tied else rows, self.vector_size or self.stacked

    @cached_property
    def layout(self) -> dict[str, tuple[slice, tuple[int, ...]]]:
        """Where each dense parameter lies in the flat buffer. Run files depend on the order."""
        H, shapes = self.hidden, dict[str, tuple[int, ...]]()
        for chain in self.chains:
            if inputs := self.input_size(chain):
                shapes[chain.name("U")] = (self.stacked, inputs)
            shapes[chain.name("W")] = (self.stacked, H)
        joined = self.attention if self.decoder else self.bidirectional
        shapes["V"] = (self.outputs, H * (1 + joined))
        if self.bias:
            shapes |= {chain.name("b_s"): (self.stacked,) for chain in self.chains}
            shapes["b_o"] = (self.outputs,)
        if self.bias and self.cell.apart:
            shapes |= {chain.name("b_n"): (H,) for chain in self.chains}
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
        """(layers · parts, B, H): each layer's s, and its c if it has one."""
        return np.zeros((self.layers * len(self.cell.state), batch, self.hidden), dtype)


class Layer(NamedTuple):
    U: Floats
    W: Floats
    b_s: Floats | None
    b_n: Floats | None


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
        inputs = {}
        for chain in (chain for chain in architecture.chains if not chain.layer):
            rows = table[architecture.table_rows(chain.part)]
            if not architecture.vector_size:
                inputs[chain.name("U")] = rows.T
            elif chain.part != "reverse":
                inputs[chain.name("vectors")] = rows
        self.named: dict[str, Floats] = views if architecture.tied else inputs | views
        self.layers = [self._layer(chain) for chain in architecture.chains]
        self.V, self.b_o = views["V"], views.get("b_o")
        self.token_rows = self.V if architecture.tied else table  # what a token looks up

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

    def _layer(self, chain: Chain) -> Layer:
        U, W = (self.named[chain.name(name)] for name in "UW")
        return Layer(U, W, *(self.named.get(chain.name(name)) for name in ("b_s", "b_n")))
