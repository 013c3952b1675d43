"""An order of the units that puts similar ones side by side."""

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.model import Model
from rnnviz.analysis.scan import sample
from rnnviz.analysis.stretch import held_out_states
from rnnviz.analysis.traits import Has
from rnnviz.model.arrays import Ints

_SAMPLE = 600  # held-out tokens


def similar_units_together(model: Model) -> Ints:
    """The inspected chain's units, each followed by the unused one most correlated with it."""
    if Has.NUMBERS in model.has:
        states, _ = held_out_states(model, _SAMPLE)
    else:
        states = sample(ChainText(model, held_out=True), _SAMPLE).chains[model.chain]["s"]
    states = np.nan_to_num(states).clip(-1e9, 1e9)  # a ReLU state may overflow on a long text
    centred = states - states.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-12
    correlation = centred.T @ centred
    order = [int(correlation.sum(axis=0).argmin())]
    while len(order) < len(correlation):
        correlation[:, order[-1]] = -np.inf
        order.append(int(correlation[order[-1]].argmax()))
    return np.array(order)
