"""The whole network: tokens in, loss and gradient out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints, Scratch
from rnnviz.model.bptt import summed_deltas
from rnnviz.model.cell import Cell
from rnnviz.model.output import Output
from rnnviz.model.products import product, sum_by_token
from rnnviz.model.weights import Gradient, Weights


@dataclass(frozen=True)
class Batch:
    inputs: Ints  # x, (T, B)
    targets: Ints  # y, (T, B)
    scored: Flags | None = None  # which steps have a loss; None for all
    start: Floats | None = None  # s_{-1}, (parts, B, H); None for zero


@dataclass(frozen=True)
class Dropout:
    rng: np.random.Generator
    output_rate: float = 0.0  # on s_t, on its way to V
    input_rate: float = 0.0  # on U x_t

    def mask(self, rate: float, like: Floats) -> Floats:
        # Sixteen random bits a unit are plenty, and four times as fast to draw as floats.
        bits = self.rng.bit_generator.random_raw(-(-like.size // 4)).view(np.uint16)
        kept = bits[: like.size].reshape(like.shape) >= int(rate * 2**16)
        mask: Floats = kept.astype(like.dtype)
        mask *= 1 / (1 - rate)
        return mask


class Result(NamedTuple):
    loss: float
    gradient: Gradient
    final_state: Floats


def look_up(weights: Weights, ids: Ints, scratch: Scratch) -> Floats:
    """Each token's row of the table: U x_t for one-hot input, or else x_t."""
    rows = scratch("looked_up", ids.size, weights.table.shape[1])
    if weights.table.dtype == rows.dtype:
        return weights.table.take(ids.reshape(-1), axis=0, out=rows, mode="clip")
    rows[:] = weights.table[ids.reshape(-1)]
    return rows


def input_drive(weights: Weights, ids: Ints, scratch: Scratch) -> Floats:
    """U x_t, (N, blocks·H)."""
    rows = look_up(weights, ids, scratch)
    if not weights.architecture.vector_size:
        return rows
    drive: Floats = np.matmul(rows, weights.U.T, scratch("drive", ids.size, len(weights.U)))
    return drive


def run_cell(weights: Weights, drive: Floats, start: Floats, scratch: Scratch) -> Cell:
    if weights.b_s is not None:
        drive += weights.b_s
    return weights.architecture.cell_type(weights.W, weights.b_n, drive, start, scratch)


def forward(
    weights: Weights, inputs: Ints, start: Floats | None = None, scratch: Scratch | None = None
) -> Cell:
    """The states for `inputs`, (T, B), in the precision of the dense weights."""
    scratch = scratch or Scratch(weights.dense.dtype)
    architecture, table = weights.architecture, weights.table
    if start is None:
        start = architecture.zero_state(inputs.shape[1], scratch.dtype)
    if weights.b_s is not None and not architecture.vector_size and len(table) < inputs.size:
        # With fewer tokens than steps, the bias is cheaper to add before the look-up.
        table = np.add(table, weights.b_s, scratch("biased", *table.shape))
        drive = scratch("looked_up", inputs.size, table.shape[1])
        table.take(inputs.reshape(-1), axis=0, out=drive, mode="clip")
        return architecture.cell_type(weights.W, weights.b_n, drive, start, scratch)
    return run_cell(weights, input_drive(weights, inputs, scratch), start, scratch)


def loss_and_gradient(
    weights: Weights,
    batch: Batch,
    *,
    mean: bool,
    truncate: int | None = None,
    dropout: Dropout | None = None,
    scratch: Scratch | None = None,
) -> Result:
    """The mean or the sum of the scored E_t, and its gradient, which lives in `scratch`."""
    scratch = scratch or Scratch(weights.dense.dtype)
    architecture = weights.architecture
    start = batch.start
    if start is None:
        start = architecture.zero_state(batch.inputs.shape[1], scratch.dtype)

    if dropout and dropout.input_rate:
        drive = input_drive(weights, batch.inputs, scratch)
        input_mask = dropout.mask(dropout.input_rate, drive)
        cell = run_cell(weights, np.multiply(drive, input_mask, drive), start, scratch)
    else:
        cell, input_mask = forward(weights, batch.inputs, start, scratch), None

    s, y = cell.after[0], batch.targets.reshape(-1)
    if batch.scored is not None:
        s, y = s[batch.scored.reshape(-1)], y[batch.scored.reshape(-1)]
    output_mask = dropout.mask(dropout.output_rate, s) if dropout and dropout.output_rate else None
    output = Output(weights, s if output_mask is None else s * output_mask, y, scratch)
    scale = 1 / len(y) if mean else 1.0

    dense = Weights(architecture, weights.table[:0], scratch("gradient", weights.dense.size))
    grad_s = output.backward(scale, dense)
    if output_mask is not None:
        grad_s *= output_mask
    if batch.scored is not None:
        scored_only, grad_s = grad_s, scratch("grad_every_s", cell.rows, cell.hidden)
        grad_s.fill(0)
        grad_s[batch.scored.reshape(-1)] = scored_only

    deltas = summed_deltas(cell, grad_s, truncate)
    gradient = spread_deltas(weights, cell, batch.inputs, deltas, dense, input_mask)
    loss = float(output.losses.sum(dtype=np.float64)) * scale
    return Result(loss, gradient, cell.final_state())


def spread_deltas(
    weights: Weights,
    cell: Cell,
    inputs: Ints,
    deltas: Floats,
    into: Weights,
    input_mask: Floats | None = None,
) -> Gradient:
    """Turns each step's δ into the gradients of W, U and the cell's biases."""
    ids, scratch = inputs.reshape(-1), cell.scratch
    # ∂E/∂W = Σ_k δ_k s_{k-1}ᵀ
    product(cell.recurrent_delta(deltas).T, cell.before[0], into.W, scratch)
    if input_mask is None and not weights.architecture.vector_size:
        # The biases need only Σ_k δ_k, so they can start from the much shorter sums too.
        rows, deltas = sum_by_token(ids, deltas, len(weights.table), scratch)
        sums = cell.input_delta(deltas)
    else:
        incoming = cell.input_delta(deltas)
        if input_mask is not None:
            incoming = np.multiply(incoming, input_mask, input_mask)
        if weights.architecture.vector_size:
            np.matmul(incoming.T, look_up(weights, ids, scratch), into.U)  # Σ_k δ_k x_kᵀ
            incoming = incoming @ weights.U
        rows, sums = sum_by_token(ids, incoming, len(weights.table), scratch)
    if into.b_s is not None:
        total = np.ones((1, len(deltas)), deltas.dtype) @ deltas
        into.b_s[:] = cell.input_delta(total)[0]
        if into.b_n is not None:
            into.b_n[:] = cell.recurrent_delta(total)[0, -cell.hidden :]
    return Gradient(rows, Weights(weights.architecture, sums, into.dense))
