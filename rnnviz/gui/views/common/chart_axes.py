"""Where a chart's axes end, and where their ticks go."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rnnviz.gui.kit.formatting import decade, tick_text
from rnnviz.gui.kit.scales import LogScale, round_ticks, round_up
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.chart import Axis, Band, Bars, Chart, Heatmap, Mark, SecondAxis
from rnnviz.model.arrays import Floats

Span = tuple[float, float]  # of places
Ticks = list[tuple[float, str]]  # each a place and its text
_HUGE = 1e300


def places(axis: Axis, values: ArrayLike) -> Floats:
    """Where values lie along the axis: on a log axis, at their logarithms."""
    found = np.asarray(values, float)
    if not axis.log:
        return found
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log10(found))


def value_at(axis: Axis, place: float) -> float:
    return 10.0 ** min(place, 308) if axis.log else place


def drawn_values(chart: Chart, side: str) -> Floats:
    """All that the axis "x" or "y" should reach."""
    parts: list[ArrayLike] = [[]]
    for series in chart.series:
        own = getattr(series, side)
        if isinstance(series, Mark):
            if side == "y" and own is not None:
                parts.append([own])
        elif isinstance(series, Heatmap):
            half_cell = 0 if series.smooth else cell_size(own) / 2
            parts.append([own[0] - half_cell, own[-1] + half_cell])
        elif isinstance(series, Bars) and side == "x":
            parts += [series.xs - series.width / 2, series.xs + series.width / 2]
        else:
            parts.append(own)
            if isinstance(series, Bars):
                parts.append([0])
            if isinstance(series, Band) and side == "y":
                parts.append(series.low)
    values = np.concatenate([np.asarray(part, float) for part in parts])
    finite: Floats = values[np.isfinite(values)].clip(-_HUGE, _HUGE)
    return finite


def cell_size(centres: Floats) -> float:
    return float(centres[1] - centres[0]) if len(centres) > 1 else 1.0


def span_of(chart: Chart, side: str, inspection: Inspection, patient: bool) -> Span:
    """The ends of the axis "x" or "y". For `patient`, see `LogScale.include`."""
    axis: Axis = getattr(chart, side)
    first, last = axis.limits
    if first is not None and last is not None:
        low, high = places(axis, [first, last]).tolist()
        return low, high
    values = drawn_values(chart, side)
    if axis.labels:
        low, high = -0.5, len(axis.labels) - 0.5
    elif axis.log:
        scale = inspection.log_scales[axis.held] if axis.held else LogScale()
        scale.include(values, patient)
        low, high = scale.low, scale.high
    elif axis.held:
        below = inspection.ceilings[f"{axis.held}, below 0"]
        above = inspection.ceilings[axis.held]
        low, high = _round_ends(np.append(values, 0))
        if values.any():
            below.raise_to(-low)
            above.raise_to(high)
        if below.top or above.top:
            low, high = -below.top, above.top
    elif (side == "x" or chart.heatmap) and values.size and values.min() < values.max():
        low, high = float(values.min()), float(values.max())
    else:
        low, high = _round_ends(values if first is None else np.append(values, first))
    if first is not None:
        low = float(places(axis, first))
        high = high if high > low else low + 1
    if last is not None:
        high = float(places(axis, last))
        low = low if low < high else high - 1
    return low, high


def _round_ends(values: Floats) -> Span:
    if not values.size:
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-12 * abs(high):
        high = low + (abs(low) or 1)
    step = round_up((high - low) / 12, (1, 2, 5, 10))
    return math.floor(low / step) * step, math.ceil(high / step) * step


def ticks_of(axis: Axis, span: Span, most: int) -> Ticks:
    """About `most` ticks, or fewer, at round values."""
    low, high = span
    if axis.labels:
        shown = [(float(i), text) for i, text in enumerate(axis.labels) if low <= i <= high]
        return shown[:: max(1, math.ceil(len(shown) / most))]
    if not axis.log:
        return _labelled(round_ticks(low, high, most, axis.whole))
    if high - low > 2.5:
        step = math.ceil((high - low) / most)
        exponents = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        return [(exponent, decade(exponent)) for exponent in exponents]
    values = _round_ratios(value_at(axis, low), value_at(axis, high), most)
    return [(math.log10(value), text) for value, text in _labelled(values)]


def second_ticks(axis: SecondAxis, span: Span, most: int) -> Ticks:
    low, high = (min(axis.from_y(end), _HUGE) for end in span)
    values = _round_ratios(low, high, most) if low > 0 else round_ticks(low, high, most)
    return [(axis.to_y(value), text) for value, text in _labelled(values)]


def _round_ratios(low: float, high: float, most: int) -> list[float]:
    """Round numbers that are spread about evenly on a log scale."""
    if high < 4 * low:
        return round_ticks(low, high, most)
    exponents = range(math.floor(math.log10(low)), min(308, math.ceil(math.log10(high)) + 1))
    for firsts in ((1, 2, 5), (1, 3), (1,)):
        candidates = (first * 10.0**exponent for exponent in exponents for first in firsts)
        values = [value for value in candidates if low * 0.9999 <= value <= high * 1.0001]
        if len(values) <= most + 1:
            return values
    return values[:: math.ceil(len(values) / most)]


def _labelled(values: Sequence[float]) -> Ticks:
    return [(value, tick_text(value)) for value in values]
