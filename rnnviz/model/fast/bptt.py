"""The backward pass for training: model/bptt.py again, on the tuned kernels."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.attention import attend_back
from rnnviz.model.cells.packing import for_U
from rnnviz.model.fast.kernel import StepKernel, WindowKernel
from rnnviz.model.fast.network import Forward, by_sequence, by_step
from rnnviz.model.fast.scratch import flush_tiny

_FLUSH_EVERY = 4

# By chain, the gradient that has reached its states, in its own order: (P, N, H), or (1, N, H)
# where only s has any.
Arrived = dict[int, Floats]


def summed_deltas(forward: Forward, at_features: Floats, truncate: int | None) -> list[Floats]:
    """For each chain, Σ δ(t,k) over the losses t that are at most `truncate` steps after k."""
    kernels = [one.kernel for one in forward.passes]
    for kernel in kernels:
        if isinstance(kernel, StepKernel):
            kernel.prepare_backward()
    deltas = [kernel.scratch("deltas", kernel.rows, kernel.width) for kernel in kernels]
    arrived = _from_the_head(forward, at_features)
    farthest = kernels[0].steps if forward.shape.is_stack else sum(k.steps for k in kernels)
    if truncate is not None and truncate < farthest - 1:
        _truncated(forward, arrived, deltas, truncate)
        return deltas
    for index in reversed(range(len(kernels))):
        if isinstance(kernel := kernels[index], WindowKernel):
            kernel.backward(arrived[index][0], deltas[index])
        else:
            at_start = _sweep(forward.passes[index].stepwise, arrived[index], deltas[index])
            _hand_to_encoder(forward, index, at_start, arrived)
        _hand_down(forward, index, deltas[index], arrived)
    return deltas


def _sweep(kernel: StepKernel, arrived: Floats, deltas: Floats) -> Floats:
    """Fills in `deltas`, and returns the gradient at the start state."""
    B = kernel.batch
    grad, earlier = kernel.scratch("travelling", 2, kernel.depth, B, kernel.hidden)
    grad.fill(0)
    # With losses at few steps, the gradient can fade all the way to denormal numbers.
    fading = len(arrived) > 1 or not np.count_nonzero(arrived[0, 0])
    parts = 0 if len(arrived) == 1 else slice(None)
    by_step = kernel.by_step(arrived[parts]).swapaxes(0, -3)
    joining, joining_next = grad[parts], earlier[parts]
    for k in reversed(range(kernel.steps)):
        rows = slice(k * B, (k + 1) * B)
        joining += by_step[k]
        if fading and k % _FLUSH_EVERY == 0:
            flush_tiny(grad)
        kernel.step_back(rows, grad, deltas[rows], earlier)
        grad, earlier = earlier, grad
        joining, joining_next = joining_next, joining
    return np.asarray(grad)


def _truncated(forward: Forward, arrived: Arrived, sums: list[Floats], truncate: int) -> None:
    """Takes every step back at once, `truncate` + 1 times over."""
    for total in sums:
        total.fill(0)
    for distance in range(truncate + 1):
        onward: Arrived = {}
        for index in reversed(range(len(sums))):
            kernel = forward.passes[index].stepwise
            if index not in arrived:
                continue
            grad = _whole_state(kernel, arrived[index])
            rows = grad.shape[1]
            delta = np.empty((rows, kernel.width), grad.dtype)
            earlier = np.empty(grad.shape, grad.dtype)
            kernel.step_back(slice(0, rows), grad, delta, earlier)
            sums[index][:rows] += delta
            if distance % _FLUSH_EVERY == _FLUSH_EVERY - 1:
                flush_tiny(earlier)
            _hand_down(forward, index, delta, arrived)
            _hand_to_encoder(forward, index, earlier[:, : kernel.batch], onward)
            moved = earlier[:, kernel.batch :]
            if forward.shape.is_stack:  # nothing can reach its last steps again, so they drop out
                onward[index] = moved
            else:
                _every_row(kernel, onward, index)[:, : moved.shape[1]] += moved
        arrived = onward


def _from_the_head(forward: Forward, at_features: Floats) -> Arrived:
    shape = forward.shape
    H = shape.hidden
    arrived: Arrived = {}
    for place, index in enumerate(shape.head_chains):
        share = at_features[:, place * H : (place + 1) * H]
        if not shape.one_verdict:
            share = share[forward.passes[index].order]
        _add_at_s(arrived, index, share)
    if forward.attention is not None:
        B = len(forward.attention.h)
        found = attend_back(forward.attention, by_sequence(at_features[:, H:], B))
        _add_at_s(arrived, shape.head_chains[0], by_step(found.s))
        at_h = by_step(found.h_as_value + found.h_as_key)
        flush_tiny(at_h)
        for index in shape.encoder_top:
            _add_at_s(arrived, index, at_h[forward.passes[index].order].copy())
    return arrived


def _hand_down(forward: Forward, index: int, delta: Floats, arrived: Arrived) -> None:
    """Uᵀ δ goes to the states of the layer below."""
    below = forward.shape.chains[index].below
    if not below:
        return
    kernel, read, order = forward.passes[index]
    at_x = for_U(kernel.cell, delta) @ kernel.weights.U
    if read.x_mask is not None:
        at_x *= read.x_mask[: len(at_x)]
    at_x = at_x[order]
    H = kernel.hidden
    for place, source in enumerate(below):
        _add_at_s(arrived, source, at_x[forward.passes[source].order, place * H : (place + 1) * H])


def _hand_to_encoder(forward: Forward, index: int, at_start: Floats, arrived: Arrived) -> None:
    for source in forward.shape.chains[index].starts_from:
        at_encoder = _every_row(forward.passes[source].stepwise, arrived, source)
        at_encoder[:, forward.last_rows] += at_start


def _add_at_s(arrived: Arrived, index: int, at_s: Floats) -> None:
    if index in arrived:
        arrived[index][0] += at_s
    else:
        arrived[index] = at_s[None]


def _whole_state(kernel: StepKernel, arrived: Floats) -> Floats:
    """With zeros for the parts after s, if it has none."""
    if len(arrived) == kernel.depth:
        return arrived
    whole = np.zeros((kernel.depth, *arrived.shape[1:]), arrived.dtype)
    whole[0] = arrived[0]
    return whole


def _every_row(kernel: StepKernel, arrived: Arrived, index: int) -> Floats:
    """That chain's entry as a whole (P, N, H), to add to."""
    if index in arrived:
        arrived[index] = _whole_state(kernel, arrived[index])
    else:
        arrived[index] = np.zeros(kernel.after.shape, kernel.after.dtype)
    return arrived[index]
