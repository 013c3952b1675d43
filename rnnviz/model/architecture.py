"""The shape of a network: its chains, what feeds each, and the shapes of its parameters."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import block_count, parameter_shapes, state_depth
from rnnviz.model.heads import SOFTMAX, Head

Role = Literal["forward", "reverse", "decoder"]


def in_layer(name: str, layer: int) -> str:
    """A parameter's name: W in the first layer, and W_l1 in the next."""
    return f"{name}_l{layer}" if layer else name


@dataclass(frozen=True)
class Chain:
    """One pass along a text, with a U and a W of its own. A plain layer is one chain."""

    layer: int
    role: Role = "forward"
    below: tuple[int, ...] = ()  # the chains whose states it reads; none if it reads the input
    starts_from: tuple[int, ...] = ()  # a decoder starts from the sum of these chains' last states

    def name(self, parameter: str) -> str:
        """The full name of its U, W or another parameter, such as W_l1_reverse."""
        name = in_layer(parameter, self.layer)
        return name if self.role == "forward" else f"{name}_{self.role}"


@dataclass(frozen=True)
class Architecture:
    cell: Cell
    vocab: int  # how many tokens it can read; 0 if it reads vectors of numbers
    hidden: int  # H
    bias: bool = True
    vector_size: int = 0  # D, the length of x; 0 for one-hot input
    layers: int = 1
    tied: bool = False  # whether the rows of V are the tokens' vectors too
    answers: int = 0  # how many outputs there are, if they are not the vocabulary
    bidirectional: bool = False
    one_verdict: bool = False  # whether the head reads only the state that each direction ends in
    decoder: bool = False
    attention: bool = False
    head: Head = SOFTMAX

    @property
    def outputs(self) -> int:
        """C, the number of outputs."""
        return self.answers or self.vocab

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1

    @cached_property
    def is_stack(self) -> bool:
        """Whether it has only layers that read forward. Such a stack can read a text in pieces."""
        return not (self.bidirectional or self.decoder)

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        """Every chain, after all those that feed it. Other code names a chain by its index here."""
        chains: list[Chain] = []
        below: tuple[int, ...] = ()
        for layer in range(self.layers):
            chains.append(Chain(layer, "forward", below))
            if self.bidirectional:
                chains.append(Chain(layer, "reverse", below))
            below = self.encoder_layer(layer)
        below = ()
        for layer in range(self.layers if self.decoder else 0):
            chains.append(Chain(layer, "decoder", below, self.encoder_layer(layer)))
            below = (len(chains) - 1,)
        return tuple(chains)

    def encoder_layer(self, layer: int) -> tuple[int, ...]:
        """The indices of a layer's one or two chains, leaving out any decoder's."""
        first = layer * self.directions
        return tuple(range(first, first + self.directions))

    @property
    def encoder_top(self) -> tuple[int, ...]:
        return self.encoder_layer(self.layers - 1)

    @property
    def decoder_chains(self) -> range:
        return range(self.layers * self.directions, len(self.chains))

    @cached_property
    def head_chains(self) -> tuple[int, ...]:
        """The chains whose states the head reads."""
        return (len(self.chains) - 1,) if self.decoder else self.encoder_top

    @property
    def feature_size(self) -> int:
        """The length of what the head reads: those states, and any context from attention."""
        return self.hidden * (len(self.head_chains) + int(self.attention))

    @cached_property
    def state_depth(self) -> int:
        """P: how many numbers a unit's state has. That is 1 for s alone, and 2 with c."""
        return state_depth(self.cell, self.hidden)

    @property
    def matrix_state_size(self) -> int:
        """How many numbers one chain keeps in the parts of its state that are matrices."""
        return sum(map(math.prod, self.cell.state_shapes(self.hidden).values()))

    @property
    def stacked(self) -> int:
        """The height of U and W: H for each block, such as each gate of an LSTM."""
        return block_count(self.cell) * self.hidden

    def input_size(self, chain: Chain) -> int:
        """The length of the chain's x, or 0 if it is one-hot."""
        return self.hidden * len(chain.below) if chain.below else self.vector_size

    def table_rows(self, role: Role) -> slice:
        """The rows of `Weights.table` in which a first-layer chain looks up its tokens."""
        # With one-hot input, each direction has its own U. With an embedding, they share the rows.
        encoder_rows = self.vocab if self.vector_size else self.vocab * self.directions
        if role == "decoder":
            return slice(encoder_rows, encoder_rows + self.answers)
        if role == "reverse":
            return slice(encoder_rows - self.vocab, encoder_rows)
        return slice(0, self.vocab)

    @property
    def table_shape(self) -> tuple[int, int]:
        rows = 0 if self.tied else self.table_rows(self.chains[-1].role).stop
        return rows, self.vector_size or self.stacked

    @cached_property
    def layout(self) -> dict[str, tuple[slice, tuple[int, ...]]]:
        """Where each dense parameter lies in the flat buffer. Run files depend on the order."""
        shapes: dict[str, tuple[int, ...]] = {}
        for chain in self.chains:
            if self.input_size(chain):
                shapes[chain.name("U")] = (self.stacked, self.input_size(chain))
            if self.cell.has_W:
                shapes[chain.name("W")] = (self.stacked, self.hidden)
        shapes["V"] = (self.outputs, self.feature_size)
        if self.bias:
            shapes |= {chain.name("b_s"): (self.stacked,) for chain in self.chains}
            shapes["b_o"] = (self.outputs,)
        if self.bias and self.cell.apart:
            shapes |= {chain.name("b_n"): (self.hidden,) for chain in self.chains}
        for name, shape in self.own_parameters.items():
            shapes |= {chain.name(name): shape for chain in self.chains}

        places = {}
        start = 0
        for name, shape in shapes.items():
            end = start + math.prod(shape)
            places[name] = (slice(start, end), shape)
            start = end
        return places

    @cached_property
    def places(self) -> dict[str, list[slice]]:
        """Where each chain's U and W lie in the flat buffer. A one-hot U is not in that buffer."""
        names = {matrix: [chain.name(matrix) for chain in self.chains] for matrix in "UW"}
        return {m: [self.layout[n][0] for n in names[m] if n in self.layout] for m in names}

    @cached_property
    def own_parameters(self) -> dict[str, tuple[int, ...]]:
        """The shapes of the parameters that the cell declares. Each chain has its own copy."""
        return parameter_shapes(self.cell, self.hidden)

    @property
    def dense_size(self) -> int:
        return sum(math.prod(shape) for _, shape in self.layout.values())

    @property
    def size(self) -> int:
        return self.dense_size + math.prod(self.table_shape)

    @property
    def step_cost(self) -> int:
        """Roughly, the multiplications in one step of one chain, for bounding a job's work."""
        return self.stacked * self.hidden

    def zero_state(self, batch: int, dtype: DTypeLike) -> Floats:
        """A state of zeros for B sequences, one layer after another: (layers · P, B, H)."""
        return np.zeros((self.layers * self.state_depth, batch, self.hidden), dtype)
