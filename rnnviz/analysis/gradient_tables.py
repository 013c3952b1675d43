"""How much of each loss's gradient reaches each step: the t × k tables."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import ChainGradient, Gradients, by_distance, each_loss, from_the_head
from rnnviz.model.cells.packing import for_U, for_W
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record
from rnnviz.progress import Progress

_VALUES_AT_ONCE = 1 << 22
_FEWEST_AT_ONCE = 8
_FEW_LOSSES = 48

# Walks back through the record, each with a way to tell which loss is at its step k and gradient g.
Walks = Iterator[tuple[Gradients, Callable[[Ints, Ints], Ints]]]


class GradientTables(NamedTuple):
    """For one row of the network. Each is T × T, indexed [t, k]."""

    state: Floats  # ‖∂E_t/∂s_k‖
    cell: Floats | None  # the same for the rest of the state, such as c
    W: Floats | None  # the norm of step k's term of ∂E_t/∂W
    U: Floats


def gradient_tables(
    model: Model, record: Record, losses: Ints, at_features: Floats, progress: Progress
) -> list[GradientTables]:
    """`losses` are columns of the time axis, and `at_features` has a row for each."""
    shape = model.architecture
    T = len(record.all_features)
    tables = [
        GradientTables(
            state=np.zeros((T, T)),
            cell=np.zeros((T, T)) if shape.state_depth > 1 else None,
            W=np.zeros((T, T)) if shape.cell.has_W else None,
            U=np.zeros((T, T)),
        )
        for _ in range(model.row_count)
    ]
    walks = _loss_by_loss
    if shape.is_stack and len(losses) > _FEW_LOSSES:
        walks = _distance_by_distance
    for gradients, loss_of in walks(record, losses, at_features, progress):
        for index, (chain, gradient) in enumerate(zip(record.chains, gradients, strict=True)):
            k, g = gradient.reached()
            place = loss_of(k, g), k + record.columns(index).start
            _fill(tables[model.row_of(index)], place, chain, gradient, k, g)
    return tables


def _loss_by_loss(record: Record, losses: Ints, at_features: Floats, progress: Progress) -> Walks:
    """A few losses side by side at a time."""
    shape = record.weights.architecture
    per_step = len(shape.chains) * (shape.stacked + 2 * shape.state_depth * shape.hidden)
    at_once = max(_FEWEST_AT_ONCE, _VALUES_AT_ONCE // (per_step * len(record.all_features)))
    for first in range(0, len(losses), at_once):
        progress(first / len(losses))
        t = losses[first : first + at_once]
        gradients = each_loss(record, t - record.first_output, at_features[first : first + at_once])
        yield gradients, partial(lambda t, k, g: t[g], t)


def _distance_by_distance(
    record: Record, losses: Ints, at_features: Floats, progress: Progress
) -> Walks:
    """In a stack, what reaches step k after d steps back can only be from the loss at k + d.

    So the losses need not be kept apart, which makes a long text several times quicker.
    """
    together = np.zeros_like(record.features)
    together[losses, 0] = at_features
    for d, gradients in enumerate(by_distance(record, from_the_head(record, together))):
        progress(1 - (1 - d / len(together)) ** 2)
        yield gradients, partial(lambda d, k, g: k + d, d)


def _fill(
    tables: GradientTables,
    place: tuple[Ints, Ints],
    chain: ChainRecord,
    gradient: ChainGradient,
    k: Ints,
    g: Ints,
) -> None:
    at_state = norms(gradient.state[:, k, g])
    tables.state[place] = at_state[0]
    if tables.cell is not None:
        tables.cell[place] = np.hypot.reduce(at_state[1:])
    # Each term is an outer product, so its norm is the product of two vectors' norms.
    delta = gradient.delta[k, g]
    at_Ux = norms(for_U(chain.cell, delta))
    tables.U[place] = at_Ux * chain.x.norms()[k, 0]
    if tables.W is not None:
        at_Ws = norms(for_W(chain.cell, delta)) if chain.cell.apart else at_Ux
        tables.W[place] = at_Ws * norms(chain.before[0])[k, 0]
