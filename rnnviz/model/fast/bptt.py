"""The backward pass for training: one sweep a layer, or with truncation a lag at a time."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import for_U
from rnnviz.model.fast.kernel import Kernel
from rnnviz.model.fast.scratch import flush_tiny

_FLUSH_EVERY = 4


def summed_deltas(layers: list[Kernel], grad_s: Floats, truncate: int | None) -> list[Floats]:
    """As in the plain form. `grad_s` is g(t,t) at the top layer, (N, H)."""
    if truncate is not None and truncate < layers[0].steps - 1:
        return _truncated(layers, grad_s, truncate)
    deltas = [_single_sweep(layers[-1], grad_s)]
    for below, above in zip(layers[-2::-1], layers[:0:-1], strict=True):
        deltas.insert(0, _single_sweep(below, _at_input(above, deltas[0])))
    return deltas


def _single_sweep(layer: Kernel, grad_s: Floats) -> Floats:
    B = layer.batch
    layer.prepare_backward()
    deltas = layer.scratch("deltas", layer.rows, layer.width)
    grad, earlier = layer.scratch("travelling", 2, layer.parts, B, layer.hidden)
    grad.fill(0)
    # With losses at few steps, the gradient can fade all the way to denormal numbers.
    fading = not np.count_nonzero(grad_s[0])
    arriving, waiting = grad[0], earlier[0]
    for k in reversed(range(layer.steps)):
        rows = slice(k * B, (k + 1) * B)
        arriving += grad_s[rows]
        if fading and k % _FLUSH_EVERY == 0:
            flush_tiny(grad)
        layer.step_back(rows, grad, deltas[rows], earlier)
        grad, earlier, arriving, waiting = earlier, grad, waiting, arriving
    return deltas


def _truncated(layers: list[Kernel], grad_s: Floats, truncate: int) -> list[Floats]:
    """Row k of `grads` belongs to the loss at k + lag."""
    sums, grads = [], []
    for layer in layers:
        layer.prepare_backward()
        sums.append(layer.scratch("deltas", layer.rows, layer.width))
        sums[-1].fill(0)
        grads.append(np.zeros((layer.parts, *grad_s.shape), grad_s.dtype))
    grads[-1][0] = grad_s
    for lag in range(truncate + 1):
        for index in reversed(range(len(layers))):
            layer, grad, n = layers[index], grads[index], grads[index].shape[1]
            delta, earlier = (
                np.empty((n, layer.width), grad.dtype),
                np.empty(grad.shape, grad.dtype),
            )
            layer.step_back(slice(0, n), grad, delta, earlier)
            sums[index][:n] += delta
            if index:
                grads[index - 1][0] += _at_input(layer, delta)
            grads[index] = earlier[:, layer.batch :]  # the chains that stood at step 0 have ended
            if lag % _FLUSH_EVERY == _FLUSH_EVERY - 1:
                flush_tiny(grads[index])
    return sums


def _at_input(layer: Kernel, delta: Floats) -> Floats:
    """Uᵀ δ: the gradient at the states of the layer below."""
    grad: Floats = for_U(layer.cell, delta) @ layer.U
    if layer.x_mask is not None:
        grad *= layer.x_mask[: len(grad)]
    return grad
