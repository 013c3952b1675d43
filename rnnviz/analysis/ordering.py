"""An order of the units that puts similar ones side by side."""

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Ints

_SAMPLE = 600  # held-out tokens


def similar_units_together(model: Model) -> Ints:
    """A chain that goes from each unit to the unused one most correlated with it."""
    with np.errstate(all="ignore"):  # a ReLU state may overflow on so long a text
        chain = model.unroll(model.corpus.valid[:_SAMPLE, None]).chains[model.chain]
    states = np.nan_to_num(chain.s[:, 0]).clip(-1e9, 1e9)
    centred = states - states.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-12
    correlation = centred.T @ centred
    order = [int(correlation.sum(axis=0).argmin())]
    while len(order) < len(correlation):
        correlation[:, order[-1]] = -np.inf
        order.append(int(correlation[order[-1]].argmax()))
    return np.array(order)
