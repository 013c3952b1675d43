"""Says in words how much a loss's gradient falls or grows on its way back."""

import math

from rnnviz.gui.kit.formatting import number
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common import terms
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

_WORTH_SAYING = 1.5  # a smaller factor counts as no change
_DEEP_DIP = 3


def way_back(frame: Frame, t: int, term: str, reverse: bool) -> range:
    """The steps that the gradient of E_t passes along a row, in order.

    A term of W that is zero only because the chain starts from zero is left out.
    """
    if not reverse:
        first = 1 if term == "W" and terms.first_state_is_zero(frame) else 0
        return range(t, first - 1, -1)
    shape = frame.model.architecture
    end = frame.passage.source or len(frame.passage)
    if term == "W":
        end -= 1
    return range(0 if shape.one_verdict or shape.decoder else t, end)


def describe_fall(values: Floats, steps: range) -> str:
    """The rise to the largest value or the fall from it, whichever is greater."""
    if len(steps) < 2:
        return tr("has no earlier step to reach")
    sizes = values[steps].tolist()
    if not all(map(math.isfinite, sizes)):
        return tr("explodes past the largest number")
    reached = [i for i, size in enumerate(sizes) if size > 0]
    if not reached:
        return tr("is zero at every step")
    if sizes[-1] == 0:
        return tr("falls to zero at k = {k}", k=steps[reached[-1] + 1])
    start = reached[0]
    peak = sizes.index(max(sizes))
    rise = sizes[peak] / sizes[start]
    fall = sizes[peak] / sizes[-1]
    if max(rise, fall) < _WORTH_SAYING:
        return _describe_dip(sizes[start:], steps[start:])
    if rise > fall and min(sizes[start : peak + 1]) * max(rise, _DEEP_DIP) <= sizes[start]:
        return _describe_dip(sizes[start : peak + 1], steps[start : peak + 1])
    if rise > fall:
        text = tr("grows {factor}-fold from k = {start} to {end}")
        return text.format(factor=_factor(rise), start=steps[start], end=steps[peak])
    text = tr("falls {factor}-fold from k = {start} to {end}")
    return text.format(factor=_factor(fall), start=steps[peak], end=steps[-1])


def _describe_dip(sizes: list[float], steps: range) -> str:
    """Attention, for one, takes the gradient round the steps in between."""
    lowest = sizes.index(min(sizes))
    if sizes[lowest] * _DEEP_DIP > max(sizes):
        return tr("stays about the same size")
    return tr("is smallest at k = {k}, and then recovers", k=steps[lowest])


def _factor(value: float) -> str:
    """To two significant figures."""
    if 10 <= value < 1e5:
        return f"{round(value, 1 - int(math.log10(value))):,.0f}"
    return number(value, 2)
