"""The numbers inside one step: the cell's vectors, and one unit's entries of them."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.analysis.trace import Trace
from rnnviz.model.arrays import Floats, Scratch
from rnnviz.model.network import input_drive


def cell_values(
    model: LanguageModel, passage: Passage, trace: Trace, t: int, units: slice = slice(None)
) -> dict[str, Floats]:
    """The trace's signals, `s_before`, `c_before`, and a plain cell's `Ws`, `Ux`, `b` and `a`."""
    weights = model.weights
    values = {name: signal[t] for name, signal in trace.signals.items()}
    start = (
        weights.architecture.zero_state(1, np.float64) if passage.start is None else passage.start
    )
    for name, part in zip("sc", start, strict=False):
        values[f"{name}_before"] = trace.signals[name][t - 1] if t else part[0]
    if weights.architecture.cell_type.blocks == 1:
        with np.errstate(all="ignore"):
            Ux = input_drive(weights, passage.input_ids[t : t + 1], Scratch(np.float64))[0]
            added = {"Ws": weights.W[units] @ values["s_before"], "Ux": Ux[units]}
            if weights.b_s is not None:
                added["b"] = weights.b_s[units]
            added["a"] = np.sum(list(added.values()), axis=0)
        return {name: vector[units] for name, vector in values.items()} | added
    return {name: vector[units] for name, vector in values.items()}


@dataclass(frozen=True)
class StepNumbers:
    t: int
    unit: int
    values: dict[str, float]  # the unit's entry of each of `cell_values`
    target_logit: float


def step_numbers(
    model: LanguageModel, passage: Passage, trace: Trace, t: int, unit: int
) -> StepNumbers:
    weights, target = model.weights, passage.target_ids[t]
    vectors = cell_values(model, passage, trace, t, slice(unit, unit + 1))
    with np.errstate(all="ignore"):
        logit = weights.V[target] @ trace.state[t]
        logit += 0 if weights.b_o is None else weights.b_o[target]
    return StepNumbers(t, unit, {name: float(v[0]) for name, v in vectors.items()}, float(logit))
