"""The forward pass for training. Arrays have a row for each step and sequence, N = T·B in all.

A kernel always reads forward. So a reverse chain is given each text turned round within its own
length, which leaves the padding last, where it never touches a real state.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats, Ints, Sequences
from rnnviz.model.attention import Attention, attend
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.delta import Delta
from rnnviz.model.cells.gru import Gru
from rnnviz.model.cells.lru import Lru
from rnnviz.model.cells.lstm import Lstm
from rnnviz.model.cells.mingru import MinGru
from rnnviz.model.cells.mingru_signed import SignedMinGru
from rnnviz.model.cells.vanilla import Relu, Tanh
from rnnviz.model.fast.delta import DeltaKernel
from rnnviz.model.fast.dropout import Dropout
from rnnviz.model.fast.gru import GruKernel
from rnnviz.model.fast.kernel import Inputs, Kernel, StepKernel
from rnnviz.model.fast.lru import LruKernel
from rnnviz.model.fast.lstm import LstmKernel
from rnnviz.model.fast.mingru import MinGruKernel, SignedMinGruKernel
from rnnviz.model.fast.plain import PlainKernel
from rnnviz.model.fast.products import product
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.fast.vanilla import ReluKernel, TanhKernel
from rnnviz.model.weights import ChainWeights, Weights

KERNELS: dict[type[Cell], type[Kernel]] = {
    Tanh: TanhKernel,
    Relu: ReluKernel,
    Lstm: LstmKernel,
    Gru: GruKernel,
    MinGru: MinGruKernel,
    SignedMinGru: SignedMinGruKernel,
    Lru: LruKernel,
    Delta: DeltaKernel,
}
Order = Ints | slice  # turns rows from the text's order into a chain's own, and back again
_AS_WRITTEN = slice(None)


class ChainInput(NamedTuple):
    """What a chain read, in its own order, kept for the backward pass."""

    ids: Ints | None  # if it read tokens
    x: Floats | None  # unless they were one-hot
    x_mask: Floats | None = None  # dropout, above the first layer
    Ux_mask: Floats | None = None  # and in the first


class Pass(NamedTuple):
    """One chain's."""

    kernel: Kernel
    read: ChainInput
    order: Order

    @property
    def s(self) -> Floats:
        """In the text's order."""
        return self.kernel.s[self.order]

    @property
    def stepwise(self) -> StepKernel:
        """Its kernel, for a purpose that `forward` knew would need every step's whole state."""
        assert isinstance(self.kernel, StepKernel)
        return self.kernel


@dataclass(frozen=True, eq=False)
class Forward:
    shape: Architecture
    passes: list[Pass]
    last_rows: Ints | None  # where each sequence ends, unless the network is a stack
    attention: Attention | None
    features: Floats  # what the head reads, (N, F)

    def final_state(self) -> Floats:
        """To carry into the next batch. Only a stack can, as the others read each text whole."""
        kernels = [one.kernel for one in self.passes]
        if not self.shape.is_stack:
            return self.shape.zero_state(kernels[0].batch, self.features.dtype)
        return np.concatenate([kernel.final_state for kernel in kernels])


def forward(
    weights: Weights,
    batch: Batch,
    scratch: Scratch,
    dropout: Dropout | None = None,
    truncated: bool = False,
) -> Forward:
    """In the precision of the weights. `truncated` says whether the backward pass will be."""
    shape = weights.architecture
    T, B = batch.inputs.shape[:2]
    P = shape.state_depth
    kernel_class = KERNELS.get(type(shape.cell), PlainKernel)
    if (truncated or shape.decoder) and not issubclass(kernel_class, StepKernel):
        kernel_class = PlainKernel
    start = shape.zero_state(B, scratch.dtype) if batch.start is None else batch.start
    lengths = last_rows = None
    if not shape.is_stack:
        lengths = np.full(B, T) if batch.lengths is None else batch.lengths
        last_rows = (lengths - 1) * B + np.arange(B)

    passes: list[Pass] = []
    for index, (chain, own) in enumerate(zip(shape.chains, weights.chains, strict=True)):
        inputs = batch.inputs
        state = start[chain.layer * P : (chain.layer + 1) * P]
        order: Order = _AS_WRITTEN
        if chain.role == "reverse":
            assert lengths is not None
            order = _turned_round(T, lengths)
        elif chain.role == "decoder":
            assert batch.decoder_inputs is not None
            inputs = batch.decoder_inputs
            state = np.sum([passes[i].stepwise.after[:, last_rows] for i in chain.starts_from], 0)
        work = scratch.of_chain(index)
        if chain.below:
            below = _side_by_side([passes[i].s for i in chain.below])
            Ux, read = _from_below(own, below[order], work, dropout)
        else:
            rows = inputs.reshape(-1, *inputs.shape[2:])
            Ux, read = _from_the_data(own, rows[order], work, dropout)
        passes.append(Pass(kernel_class(shape.cell, own, Ux, state, work), read, order))

    # For one verdict, the head reads each direction after the same number of tokens.
    top = [passes[index] for index in shape.head_chains]
    parts = [one.kernel.s if shape.one_verdict else one.s for one in top]
    attention = None
    if shape.attention:
        assert lengths is not None
        h = np.sum([passes[index].s for index in shape.encoder_top], axis=0)
        real = np.arange(T) < lengths[:, None]
        attention = attend(by_sequence(parts[0], B), by_sequence(h, B), real)
        parts.append(by_step(attention.context))
    return Forward(shape, passes, last_rows, attention, _side_by_side(parts))


def by_sequence(rows: Floats, B: int) -> Floats:
    """(N, H) seen as (B, T, H)."""
    return rows.reshape(-1, B, rows.shape[-1]).swapaxes(0, 1)


def by_step(sequences: Floats) -> Floats:
    """(B, T, H) as (N, H)."""
    return sequences.swapaxes(0, 1).reshape(-1, sequences.shape[-1])


def _side_by_side(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def _turned_round(T: int, lengths: Ints) -> Ints:
    t = np.arange(T)[:, None]
    B = len(lengths)
    rows: Ints = np.where(t < lengths, lengths - 1 - t, t) * B + np.arange(B)
    return rows.ravel()


def _from_below(
    weights: ChainWeights, x: Floats, scratch: Scratch, dropout: Dropout | None
) -> tuple[Inputs, ChainInput]:
    """U x + b_s, where x is the states of the layer below."""
    mask = dropout.mask(dropout.output_rate, x) if dropout else None
    if mask is not None:
        x = x * mask
    Ux = product(x, weights.U.T, scratch("Ux", len(x), len(weights.U)), scratch)
    if weights.b_s is not None:
        Ux += weights.b_s
    return Inputs(Ux), ChainInput(None, x, x_mask=mask)


def _from_the_data(
    weights: ChainWeights, inputs: Sequences, scratch: Scratch, dropout: Dropout | None
) -> tuple[Inputs, ChainInput]:
    """U x + b_s, for ids, (N,), or for vectors, (N, D)."""
    Ux = scratch("Ux", len(inputs), len(weights.U))
    mask = dropout.mask(dropout.input_rate, Ux) if dropout else None
    bias = weights.b_s
    ids = x = None
    if inputs.ndim == 2:
        x = scratch.copy("x", inputs)
    else:
        ids = inputs
        if weights.vectors is not None:
            x = _look_up(weights.vectors, ids, scratch("x", len(ids), weights.U.shape[1]))

    if x is not None:
        product(x, weights.U.T, Ux, scratch)
    else:
        table = weights.U.T
        if mask is None and len(table) < len(inputs):
            # With fewer tokens than steps, all that can be is done before the look-up.
            if bias is not None:
                table = np.add(table, bias, scratch("biased", *table.shape))
            return Inputs(table, ids), ChainInput(ids, None)
        _look_up(table, inputs, Ux)
    if mask is not None:
        Ux *= mask
    if bias is not None:
        Ux += bias
    return Inputs(Ux), ChainInput(ids, x, Ux_mask=mask)


def _look_up(table: Floats, ids: Ints, out: Floats) -> Floats:
    return table.take(ids, axis=0, out=out, mode="clip")
