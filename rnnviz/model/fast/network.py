"""The whole network for training: tokens in, loss and gradient out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import Cell, for_U, for_W
from rnnviz.model.cells.gru import Gru
from rnnviz.model.cells.lstm import Lstm
from rnnviz.model.cells.vanilla import Relu, Tanh
from rnnviz.model.fast.bptt import summed_deltas
from rnnviz.model.fast.gru import GruKernel
from rnnviz.model.fast.head import Output
from rnnviz.model.fast.kernel import Kernel
from rnnviz.model.fast.lstm import LstmKernel
from rnnviz.model.fast.plain import PlainKernel
from rnnviz.model.fast.products import product, sum_by_token
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.fast.vanilla import ReluKernel, TanhKernel
from rnnviz.model.weights import Layer, Weights

KERNELS: dict[type[Cell], type[Kernel]] = {
    Tanh: TanhKernel,
    Relu: ReluKernel,
    Lstm: LstmKernel,
    Gru: GruKernel,
}


@dataclass(frozen=True)
class Dropout:
    rng: np.random.Generator
    output_rate: float = 0.0  # on s_t, on its way to V or to the next layer
    input_rate: float = 0.0  # on the first layer's U x_t

    def mask(self, rate: float, like: Floats) -> Floats | None:
        if not rate:
            return None
        # Sixteen random bits a unit are plenty, and four times as fast to draw as floats.
        bits = self.rng.bit_generator.random_raw(-(-like.size // 4)).view(np.uint16)
        kept = bits[: like.size].reshape(like.shape) >= int(rate * 2**16)
        mask: Floats = kept.astype(like.dtype)
        mask *= 1 / (1 - rate)
        return mask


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


def forward(
    weights: Weights,
    inputs: Ints,
    start: Floats | None,
    scratch: Scratch,
    dropout: Dropout | None = None,
) -> list[Kernel]:
    """Each layer's pass over `inputs`, (T, B), in the precision of the weights."""
    shape, layers = weights.architecture, list[Kernel]()
    kernel, parts = KERNELS.get(type(shape.cell), PlainKernel), len(shape.cell.state)
    if start is None:
        start = shape.zero_state(inputs.shape[1], scratch.dtype)
    for index, layer in enumerate(weights.layers):
        own, x, x_mask, drive_mask, bias = scratch.of_layer(index), None, None, None, layer.b_s
        drive = own("drive", inputs.size, shape.stacked)
        if layers:
            x = layers[-1].after[0]
            x_mask = dropout.mask(dropout.output_rate, x) if dropout else None
            x = x if x_mask is None else x * x_mask
        elif shape.vector_size:
            x = _look_up(weights.token_rows, inputs, own("x", inputs.size, shape.vector_size))
        if dropout and not layers:
            drive_mask = dropout.mask(dropout.input_rate, drive)
        if x is not None:
            product(x, layer.U.T, drive, own)
        elif bias is not None and drive_mask is None and shape.vocab < inputs.size:
            # With fewer tokens than steps, the bias is cheaper to add before the look-up.
            _look_up(
                np.add(weights.table, bias, own("biased", *weights.table.shape)), inputs, drive
            )
            bias = None
        else:
            _look_up(weights.table, inputs, drive)
        if drive_mask is not None:
            drive *= drive_mask
        if bias is not None:
            drive += bias
        first = start[index * parts : (index + 1) * parts]
        layers.append(kernel(shape.cell, layer, drive, first, own, x, x_mask, drive_mask))
    return layers


def final_state(layers: list[Kernel]) -> Floats:
    return np.concatenate([layer.state[:, layer.rows :] for layer in layers])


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
    layers = forward(weights, batch.inputs, batch.start, scratch, dropout)

    s, y = layers[-1].after[0], batch.targets.reshape(-1)
    if batch.scored is not None:
        s, y = s[batch.scored.reshape(-1)], y[batch.scored.reshape(-1)]
    mask = dropout.mask(dropout.output_rate, s) if dropout else None
    output = Output(weights, s if mask is None else s * mask, y, scratch)
    scale = 1 / len(y) if mean else 1.0

    into = Weights(weights.architecture, weights.table[:0], scratch("gradient", weights.dense.size))
    grad_s = output.backward(scale, into)
    if mask is not None:
        grad_s *= mask
    if batch.scored is not None:
        scored_only, grad_s = grad_s, scratch("grad_every_s", *layers[-1].after[0].shape)
        grad_s.fill(0)
        grad_s[batch.scored.reshape(-1)] = scored_only

    deltas = summed_deltas(layers, grad_s, truncate)
    for layer, delta, gradient in zip(layers[1:], deltas[1:], into.layers[1:], strict=True):
        _bias_gradients(layer, delta, gradient)
        _matrix_gradients(layer, delta, gradient)
    loss = float(output.losses.sum(dtype=np.float64)) * scale
    whole = _first_layer_gradient(layers[0], deltas[0], batch.inputs.reshape(-1), into)
    return Result(loss, whole, final_state(layers))


def _look_up(table: Floats, inputs: Ints, out: Floats) -> Floats:
    return table.take(inputs.reshape(-1), axis=0, out=out, mode="clip")


def _matrix_gradients(layer: Kernel, delta: Floats, into: Layer) -> Floats:
    """Of W, and of U if the layer reads vectors. Returns the gradient at U x."""
    product(for_W(layer.cell, delta).T, layer.before[0], into.W, layer.scratch)
    incoming = for_U(layer.cell, delta)
    if layer.drive_mask is not None:
        incoming = np.multiply(incoming, layer.drive_mask, layer.drive_mask)
    if layer.x is not None:
        product(incoming.T, layer.x, into.U, layer.scratch)
    return incoming


def _bias_gradients(layer: Kernel, delta: Floats, into: Layer) -> None:
    if into.b_s is not None:
        total = np.ones(len(delta), delta.dtype) @ delta
        into.b_s[:] = for_U(layer.cell, total)
        if into.b_n is not None:
            into.b_n[:] = for_W(layer.cell, total)[-layer.hidden :]


def _first_layer_gradient(layer: Kernel, delta: Floats, ids: Ints, into: Weights) -> Gradient:
    shape, first = into.architecture, into.layers[0]
    if layer.x is None and layer.drive_mask is None:
        product(for_W(layer.cell, delta).T, layer.before[0], first.W, layer.scratch)
        # The biases need only Σ_k δ_k, so they can start from the much shorter sums too.
        rows, delta = sum_by_token(ids, delta, shape.vocab, layer.scratch)
        sums = for_U(layer.cell, delta)
    else:
        incoming = _matrix_gradients(layer, delta, first)
        by_row = incoming if layer.x is None else incoming @ layer.U
        rows, sums = sum_by_token(ids, by_row, shape.vocab, layer.scratch)
    _bias_gradients(layer, delta, first)
    if shape.tied:
        into.V[rows] += sums
        rows, sums = rows[:0], sums[:0]
    return Gradient(rows, Weights(shape, sums, into.dense))
