"""A network's outputs over any stretch of steps, however long."""

from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.intervention import Hold
from rnnviz.model.network import unroll
from rnnviz.model.output import prediction
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.numbers.batches import Stretches
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import Values

_NONE = np.zeros(0, np.intp)


class NumberReading(NamedTuple):
    outputs: Values  # in their own units, (steps, C)
    states: Floats  # those that the steps asked for started from, (layers · P, steps, H)


@np.errstate(all="ignore")
def read_stretch(
    weights: Weights,
    numbers: Numbers,
    first: int,
    end: int,
    states_before: Ints = _NONE,
    hold: Hold | None = None,
    progress: Progress = no_progress,
) -> NumberReading:
    """The steps from `first` up to `end`. `states_before` are some of them, in rising order."""
    steps = numbers.steps
    outputs = np.zeros((end - first, numbers.outputs))
    states = weights.architecture.zero_state(len(states_before), np.float64)
    asked = np.zeros(end - first, bool)
    asked[states_before - first] = True
    done = 0
    for group in Stretches.over(numbers, first, end).places():
        state = None
        for at, counts in group:
            progress(done / len(outputs))
            record = unroll(weights, steps.x[at], state, hold)
            state = record.final_state()
            outputs[at[counts] - first] = prediction(weights, record.features[counts])
            kept = counts & asked[np.maximum(at - first, 0)]
            before = [chain.before[:, kept] for chain in record.chains]
            states[:, states_before.searchsorted(at[kept])] = np.concatenate(before)
            done += int(counts.sum())
    return NumberReading(steps[first:end].in_own_units(outputs), states)


def root_mean_square(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))
