"""The whole network for training: a batch in, and its loss and gradient out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.cells.packing import for_U, for_W
from rnnviz.model.fast.bptt import summed_deltas
from rnnviz.model.fast.dropout import Dropout
from rnnviz.model.fast.kernel import Kernel
from rnnviz.model.fast.network import Pass, forward
from rnnviz.model.fast.output import output_of
from rnnviz.model.fast.products import product, sum_by_token
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import ChainWeights, Weights


@dataclass(frozen=True)
class Gradient:
    """Only tokens that were read have one, so `values.table` has just their `rows`."""

    rows: Ints
    values: Weights

    def whole(self) -> Weights:
        """With a table row for every token."""
        architecture = self.values.architecture
        table = np.zeros(architecture.table_shape, self.values.dense.dtype)
        table[self.rows] = self.values.table
        return Weights(architecture, table, self.values.dense.copy())


class Result(NamedTuple):
    loss: float
    gradient: Gradient
    final_state: Floats


class _TokenSums(NamedTuple):
    """The tokens that a chain read, and the gradient of each one's row."""

    ids: Ints
    sums: Floats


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
    shape = weights.architecture
    scratch = scratch or Scratch(weights.dense.dtype)
    read = forward(weights, batch, scratch, dropout, truncated=truncate is not None)

    features = read.features
    y = batch.targets.reshape(len(features), *batch.targets.shape[2:])
    scored = None if batch.scored is None else batch.scored.reshape(-1)
    if scored is not None:
        features = features[scored]
        y = y[scored]
    mask = dropout.mask(dropout.output_rate, features) if dropout else None
    output = output_of(weights, features if mask is None else features * mask, y, scratch)
    scale = 1 / len(y) if mean else 1.0
    loss = float(output.losses.sum(dtype=np.float64)) * scale

    into = scratch.gradient_of(weights)
    at_features = output.backward(scale, into)
    if mask is not None:
        at_features *= mask
    if scored is not None:
        at_every_step = scratch("at_every_step", *read.features.shape)
        at_every_step.fill(0)
        at_every_step[scored] = at_features
        at_features = at_every_step

    deltas = summed_deltas(read, at_features, truncate)
    by_token = []
    for chain, one, delta, own in zip(shape.chains, read.passes, deltas, into.chains, strict=True):
        if found := _chain_gradient(one, delta, own):
            first_row = shape.table_rows(chain.role).start
            by_token.append(_TokenSums(found.ids + first_row, found.sums) if first_row else found)
    return Result(loss, _with_table_rows(into, by_token, scratch), read.final_state())


def _chain_gradient(one: Pass, delta: Floats, into: ChainWeights) -> _TokenSums | None:
    """Writes the gradients of the chain's dense weights."""
    kernel, read, _ = one
    weights = kernel.weights
    if into.W is not None:
        product(for_W(kernel.cell, delta).T, one.stepwise.before[0], into.W, kernel.scratch)
    for name, values in into.own.items():
        values[...] = kernel.own_gradient[name]

    if read.ids is not None and read.x is None and read.Ux_mask is None:
        # The biases need only Σ_k δ_k, so they can start from the much shorter sums too.
        ids, sums = sum_by_token(read.ids, delta, weights.U.shape[1], kernel.scratch)
        _bias_gradients(kernel, sums, into)
        return _TokenSums(ids, for_U(kernel.cell, sums))

    _bias_gradients(kernel, delta, into)
    at_Ux = for_U(kernel.cell, delta)
    if read.Ux_mask is not None:
        at_Ux = np.multiply(at_Ux, read.Ux_mask, read.Ux_mask)
    if read.x is not None:
        product(at_Ux.T, read.x, into.U, kernel.scratch)
    if read.ids is None:
        return None
    if weights.vectors is None:
        return _TokenSums(*sum_by_token(read.ids, at_Ux, weights.U.shape[1], kernel.scratch))
    at_x = at_Ux @ weights.U
    return _TokenSums(*sum_by_token(read.ids, at_x, len(weights.vectors), kernel.scratch))


def _bias_gradients(kernel: Kernel, delta: Floats, into: ChainWeights) -> None:
    if into.b_s is not None:
        total = np.ones(len(delta), delta.dtype) @ delta
        into.b_s[:] = for_U(kernel.cell, total)
        if into.b_n is not None:
            into.b_n[:] = for_W(kernel.cell, total)[-kernel.hidden :]


def _with_table_rows(into: Weights, by_token: list[_TokenSums], scratch: Scratch) -> Gradient:
    shape = into.architecture
    if not by_token:
        return Gradient(np.zeros(0, int), into)
    rows, sums = by_token[0]
    if len(by_token) > 1:
        rows, sums = map(np.concatenate, zip(*by_token, strict=True))
    if shape.bidirectional and shape.vector_size:  # the two directions share each token's vector
        rows, sums = sum_by_token(rows, sums, shape.table_shape[0], scratch)
    if shape.tied:
        into.V[rows] += sums
        return Gradient(np.zeros(0, int), into)
    return Gradient(rows, Weights(shape, sums, into.dense))
