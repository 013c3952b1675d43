"""Bidirectional networks and translators for training: model/wiring.py over the tuned kernels."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.fast.head import Output
from rnnviz.model.fast.kernel import Kernel
from rnnviz.model.fast.network import KERNELS, Dropout, Gradient, Result
from rnnviz.model.fast.plain import PlainKernel
from rnnviz.model.fast.products import sum_by_token
from rnnviz.model.fast.scratch import Scratch, flush_tiny
from rnnviz.model.weights import Weights
from rnnviz.model.wiring import Wiring


class _TunedSteps:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.before, self.after = kernel, kernel.before, kernel.after
        self._prepared = False

    def back(self, rows: slice, grad: Floats) -> tuple[Floats, Floats]:
        if not self._prepared:
            self.kernel.prepare_backward()
            self._prepared = True
        delta = np.empty((grad.shape[1], self.kernel.width), grad.dtype)
        earlier = np.empty(grad.shape, grad.dtype)
        self.kernel.step_back(rows, grad, delta, earlier)
        flush_tiny(earlier)
        return delta, earlier


def _mask(dropout: Dropout | None, where: str, like: Floats) -> Floats | float:
    if dropout is None:
        return 1
    mask = dropout.mask(dropout.input_rate if where == "input" else dropout.output_rate, like)
    return 1 if mask is None else mask


def forward(
    weights: Weights, batch: Batch, scratch: Scratch, dropout: Dropout | None = None
) -> Wiring:
    cell = weights.architecture.cell
    kernel = KERNELS.get(type(cell), PlainKernel)

    def run(index: int, drive: Floats, start: Floats) -> _TunedSteps:
        own, layer = scratch.of_layer(index), weights.layers[index]
        return _TunedSteps(kernel(cell, layer, drive, start, own, None, None, None))

    return Wiring(weights, batch, run, lambda where, like: _mask(dropout, where, like))


def loss_and_gradient(
    weights: Weights,
    batch: Batch,
    *,
    mean: bool,
    truncate: int | None = None,
    dropout: Dropout | None = None,
    scratch: Scratch | None = None,
) -> Result:
    """As for one stack. Each example is read whole, so no state is carried."""
    scratch, shape = scratch or Scratch(weights.dense.dtype), weights.architecture
    wiring = forward(weights, batch, scratch, dropout)
    scored = slice(None) if batch.scored is None else batch.scored.ravel()
    s, y = wiring.features[scored], batch.targets.ravel()[scored]
    mask, scale = _mask(dropout, "output", s), 1 / len(y) if mean else 1.0
    output = Output(weights, s * mask, y, scratch)

    into = Weights(shape, weights.table[:0], scratch("gradient", weights.dense.size))
    into.dense.fill(0)
    grad = np.zeros_like(wiring.features)
    grad[scored] = output.backward(scale, into) * mask
    ids, by_row = wiring.add_gradient(wiring.backward(grad[None], truncate), into)
    rows, sums = sum_by_token(ids, by_row, len(weights.table), scratch)
    loss = float(output.losses.sum(dtype=np.float64)) * scale
    state = shape.zero_state(wiring.batch, scratch.dtype)
    return Result(loss, Gradient(rows, Weights(shape, sums, into.dense)), state)
