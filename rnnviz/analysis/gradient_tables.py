"""How much of each loss's gradient reaches each step: the t × k tables."""

from typing import NamedTuple

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.bptt import ChainGradient, each_loss
from rnnviz.model.cells.packing import for_U, for_W
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record
from rnnviz.progress import Progress

_VALUES_AT_ONCE = 1 << 22  # a long text's losses are followed a few at a time
_FEWEST_AT_ONCE = 8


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
    values = T * len(shape.chains) * (shape.stacked + 2 * shape.state_depth * shape.hidden)
    at_once = max(_FEWEST_AT_ONCE, _VALUES_AT_ONCE // values)
    for first in range(0, len(losses), at_once):
        progress(first / len(losses))
        t = losses[first : first + at_once]
        gradients = each_loss(record, t - record.first_output, at_features[first : first + at_once])
        for index, (chain, gradient) in enumerate(zip(record.chains, gradients, strict=True)):
            k, g = gradient.reached()
            place = t[g], k + record.columns(index).start
            _fill(tables[model.row_of(index)], place, chain, gradient, k, g)
    return tables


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
