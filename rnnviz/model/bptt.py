"""Backpropagation through time, in its two forms: one sweep, or every loss's chain apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, flush_tiny
from rnnviz.model.cell import Cell

_FLUSH_EVERY = 4


def single_sweep(cell: Cell, grad_s: Floats) -> Floats:
    """Σ_t δ(t,k) for every k, in one pass from the last step to the first.

    `grad_s` is g(t,t), (N, H). All chains travel together because each step is linear in them.
    """
    B, H = cell.batch, cell.hidden
    cell.prepare_backward()
    deltas = cell.scratch("deltas", cell.rows, cell.delta_blocks * H)
    grad, earlier = cell.scratch("travelling", 2, cell.parts, B, H)
    grad.fill(0)
    # With losses at few steps, the gradient can fade all the way to denormal numbers.
    fading = not np.count_nonzero(grad_s[0])
    arriving, waiting = grad[0], earlier[0]
    for k in reversed(range(cell.steps)):
        rows = slice(k * B, (k + 1) * B)
        arriving += grad_s[rows]
        if fading and k % _FLUSH_EVERY == 0:
            flush_tiny(grad)
        cell.step_back(rows, grad, deltas[rows], earlier)
        grad, earlier, arriving, waiting = earlier, grad, waiting, arriving
    return deltas


class Link(NamedTuple):
    """Every chain at one distance: row k belongs to the loss at t = k + lag."""

    lag: int
    grad: Floats  # g(k + lag, k), (parts, n, H)
    delta: Floats  # δ(k + lag, k)


def chains(cell: Cell, grad_s: Floats, longest: int | None = None) -> Iterator[Link]:
    """Follows each loss back on its own, all of them a lag at a time, up to lag `longest`."""
    B, H = cell.batch, cell.hidden
    cell.prepare_backward()
    grad = np.zeros((cell.parts, cell.rows, H), grad_s.dtype)
    grad[0] = grad_s
    for lag in range(cell.steps if longest is None else min(cell.steps, longest + 1)):
        n = cell.rows - lag * B
        delta = np.empty((n, cell.delta_blocks * H), grad.dtype)
        earlier = np.empty(grad.shape, grad.dtype)
        cell.step_back(slice(0, n), grad, delta, earlier)
        yield Link(lag, grad, delta)
        grad = earlier[:, B:]  # the chains that stood at step 0 have ended
        if lag % _FLUSH_EVERY == _FLUSH_EVERY - 1:
            flush_tiny(grad)


def one_chain(cell: Cell, t: int, grad_s: Floats) -> Iterator[Link]:
    """The chain of the loss at step t alone, for k = t … 0. `grad_s` is g(t,t), (B, H)."""
    B, H = cell.batch, cell.hidden
    cell.prepare_backward()
    grad = np.zeros((cell.parts, B, H), grad_s.dtype)
    grad[0] = grad_s
    for k in range(t, -1, -1):
        delta, earlier = np.empty((B, cell.delta_blocks * H), grad.dtype), np.empty_like(grad)
        cell.step_back(slice(k * B, (k + 1) * B), grad, delta, earlier)
        yield Link(t - k, grad, delta)
        grad = earlier


def summed_deltas(cell: Cell, grad_s: Floats, truncate: int | None) -> Floats:
    """Σ δ(t,k) for every k, over the losses t that are at most `truncate` steps after it."""
    if truncate is None or truncate >= cell.steps - 1:
        return single_sweep(cell, grad_s)
    deltas = cell.scratch("deltas", cell.rows, cell.delta_blocks * cell.hidden)
    deltas.fill(0)
    for link in chains(cell, grad_s, truncate):
        deltas[: len(link.delta)] += link.delta
    return deltas
