"""Facts about a series of numbers and its forecast."""

import numpy as np

from rnnviz.analysis.forecasting import NETWORK, horizon_errors, series_of
from rnnviz.analysis.stretch import Standing
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once
from rnnviz.model.arrays import Floats


@once
def _standing(s: WindowState) -> Standing:
    return Standing.of(s.frame.model)


def _shown_numbers(s: WindowState) -> tuple[Floats, Floats]:
    """The first column's targets at the steps on show, and the outputs, in its own units."""
    steps = s.frame.passage.numbers
    outputs = s.frame.trace.prediction
    if steps is None or outputs is None:
        raise LookupError("no numbers")
    return steps.wanted[steps.scored, 0], steps.in_own_units(outputs)[steps.scored, 0]


def _highest_trained(s: WindowState) -> float:
    numbers = series_of(s.frame.model)
    return float(np.nanmax(numbers.table.values[: numbers.split, 0]))


FACTS: Facts = {
    "rmse": lambda s: _standing(s).rmse[NETWORK],
    "naive_rmse": lambda s: _standing(s).rmse["naive"],
    "linear_rmse": lambda s: _standing(s).rmse["linear"],
    "copying": lambda s: _standing(s).copying is not None,
    "horizon_rmse": lambda s: horizon_errors(s.frame.model, s.options.horizon).rmse[NETWORK][-1],
    "highest_trained": _highest_trained,
    "stretch": lambda s: s.frame.stretch and s.frame.stretch.first,
    "stretch_real": lambda s: _shown_numbers(s)[0].mean(),
    "stretch_output": lambda s: _shown_numbers(s)[1].mean(),
    "stretch_miss": lambda s: np.abs(np.subtract(*_shown_numbers(s))).mean(),
    "changes": lambda s: s.options.changes,
    "horizon": lambda s: s.options.horizon,
}
