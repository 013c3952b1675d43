"""The numbers that fill in one step's equations, for one unit."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.analysis.trace import Trace
from rnnviz.model.arrays import Scratch
from rnnviz.model.network import input_drive


@dataclass(frozen=True)
class StepNumbers:
    t: int
    unit: int
    from_input: float  # (U x_t)[unit], in a plain RNN
    from_state: float  # (W s_{t-1})[unit], likewise
    bias: float | None  # b_s[unit], likewise
    before: dict[str, float]  # s_{t-1}[unit], and c_{t-1}[unit]
    signals: dict[str, float]  # the unit's state and gates at t
    target_logit: float


def step_numbers(
    model: LanguageModel, passage: Passage, trace: Trace, t: int, unit: int
) -> StepNumbers:
    weights = model.weights
    parts = "sc"[: weights.architecture.cell_type.parts]
    if t:
        before = [trace.signals[name][t - 1] for name in parts]
    else:
        zero = weights.architecture.zero_state(1, np.float64)
        before = list((zero if passage.start is None else passage.start)[:, 0])
    target = passage.target_ids[t]
    with np.errstate(all="ignore"):
        drive = input_drive(weights, passage.input_ids[t : t + 1], Scratch(np.float64))
        logit = weights.V[target] @ trace.state[t]
        return StepNumbers(
            t=t,
            unit=unit,
            from_input=float(drive[0, unit]),
            from_state=float(weights.W[unit] @ before[0]),
            bias=None if weights.b_s is None else float(weights.b_s[unit]),
            before={name: float(part[unit]) for name, part in zip(parts, before, strict=True)},
            signals={name: float(values[t, unit]) for name, values in trace.signals.items()},
            target_logit=float(logit + (0 if weights.b_o is None else weights.b_o[target])),
        )
