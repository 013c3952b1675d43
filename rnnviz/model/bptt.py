"""Backpropagation through time: one walk back through a record, and the gradient that it gives."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import for_U, for_W, input_names
from rnnviz.model.network import LayerRecord, Record
from rnnviz.model.weights import Weights


class Link(NamedTuple):
    """Every chain, `lag` steps back from where it began. Each list has an array for each layer."""

    lag: int
    rows: Ints  # the steps k where the chains now stand, (n,)
    grad: list[Floats]  # g(t,k): the total derivative by s_k, and by c_k, (parts, n, H)
    delta: list[Floats]  # δ(t,k): the derivative by a_k, (n, width)
    earlier: list[Floats]  # what goes on to step k - 1, (parts, n, H)


def step_back(layer: LayerRecord, rows: Ints, grad: Floats) -> tuple[Floats, Floats]:
    """δ and the gradient at the previous state. Leaves the total derivative by c in `grad`."""
    # A unit that a what-if holds does not depend on anything, so no gradient passes it.
    passing = grad if layer.held is None else np.where(layer.held[rows], 0, grad)
    cell, dc = layer.cell, passing[1] if len(grad) > 1 else 0 * grad[0]
    found = cell.step_back(*layer.at(rows), passing[0], dc)
    delta = np.concatenate([found[name] for name in input_names(cell)], axis=1)
    earlier = np.zeros_like(grad)
    earlier[0] = for_W(cell, delta) @ layer.weights.W  # g(t,k-1) = Wᵀ δ(t,k) …
    for index, part in enumerate(cell.state):
        earlier[index] += found.get(f"{part}_before", 0)  # … and any path that bypasses W
    if "c" in found:
        grad[1] = (
            found["c"] if layer.held is None else np.where(layer.held[rows], grad[1], found["c"])
        )
    return delta, earlier


def walk_back(
    record: Record, rows: Ints, arriving: list[Floats], joining: Floats | None = None
) -> Iterator[Link]:
    """Follows a chain back from each of `rows`, all of them a step at a time, to step 0.

    `arriving` is the gradient at those rows' states. `joining`, (N, H), adds the gradient of
    each step's own loss to any chain that passes it.
    """
    for lag in range(len(record.inputs)):
        grads, deltas, earlier = [part.copy() for part in arriving], list[Floats](), list[Floats]()
        from_above = None if joining is None else joining[rows]
        for layer, grad in zip(record.layers[::-1], grads[::-1], strict=True):
            if from_above is not None:
                grad[0] += from_above
            delta, previous = step_back(layer, rows, grad)
            deltas.insert(0, delta)
            earlier.insert(0, previous)
            if layer is not record.layers[0]:  # its x is the state of the layer below
                from_above = for_U(layer.cell, delta) @ layer.weights.U
        yield Link(lag, rows, grads, deltas, earlier)
        going_on = rows >= record.batch
        rows, arriving = rows[going_on] - record.batch, [part[:, going_on] for part in earlier]
        if not len(rows):
            return


def chains(record: Record, rows: Ints, grad_s: Floats) -> Iterator[Link]:
    """Each loss on its own. `grad_s` is g(t,t) for the losses at `rows`, (n, H)."""
    return walk_back(record, rows, _at_the_top(record, grad_s))


def single_sweep(record: Record, grad_s: Floats) -> Iterator[Link]:
    """All the losses in one chain, as each step back is linear in it. `grad_s` is (N, H)."""
    last = np.arange(len(grad_s) - record.batch, len(grad_s))
    return walk_back(record, last, _at_the_top(record, np.zeros_like(grad_s[last])), grad_s)


def summed_deltas(record: Record, grad_s: Floats, truncate: int | None = None) -> list[Floats]:
    """Σ δ(t,k) for every k, over the losses t that are at most `truncate` steps after it."""
    links = single_sweep(record, grad_s)
    if truncate is not None and truncate < len(record.inputs) - 1:
        links = islice(chains(record, np.arange(len(grad_s)), grad_s), truncate + 1)
    sums = [np.zeros_like(layer.a) for layer in record.layers]
    for link in links:
        add_link(sums, link)
    return sums


def add_link(sums: list[Floats], link: Link) -> None:
    for total, delta in zip(sums, link.delta, strict=True):
        total[link.rows] += delta


def add_gradient(record: Record, deltas: list[Floats], into: Weights) -> Weights:
    """Adds the gradients of all but the head's weights, given each step's δ."""
    for layer, delta, gradient in zip(record.layers, deltas, into.layers, strict=True):
        by_U, by_W = for_U(layer.cell, delta), for_W(layer.cell, delta)
        gradient.W[:] += by_W.T @ layer.before["s"]  # ∂E/∂W = Σ_k δ_k s_{k-1}ᵀ
        if layer.x is not None:
            gradient.U[:] += by_U.T @ layer.x  # ∂E/∂U = Σ_k δ_k x_kᵀ
        if gradient.b_s is not None:
            gradient.b_s[:] += by_U.sum(axis=0)
        if gradient.b_n is not None:
            gradient.b_n[:] += by_W[:, -len(gradient.b_n) :].sum(axis=0)
        if layer is record.layers[0]:  # each token's row: its column of U, or its vector
            by_row = by_U if layer.x is None else by_U @ layer.weights.U
            np.add.at(into.token_rows, record.inputs.reshape(-1), by_row)
    return into


def _at_the_top(record: Record, grad_s: Floats) -> list[Floats]:
    grads: list[Floats] = [np.zeros((len(layer.before), *grad_s.shape)) for layer in record.layers]
    grads[-1][0] = grad_s
    return grads
