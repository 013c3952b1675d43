"""The vertical axis of a row over the text."""

import math
from typing import NamedTuple

import numpy as np

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.scales import round_up
from rnnviz.model.arrays import Floats


class LinearScale(NamedTuple):
    """Values from `low` to `high`, drawn from the pixel `bottom` up to the pixel `top`."""

    low: float
    high: float
    top: float
    bottom: float

    def y(self, value: float) -> float:
        return self.bottom - (value - self.low) / self._span * (self.bottom - self.top)

    def heights(self, values: Floats) -> Floats:
        """In pixels. Values outside the range stop at its ends, and NaN is at the top."""
        shares = (np.fmax(np.fmin(values, self.high), self.low) - self.low) / self._span
        return np.asarray(shares * (self.bottom - self.top))

    def ticks(self, least_step: float = 0) -> list[float]:
        """Round values, far enough apart to be labelled. There are at least two if they fit."""
        height = max(1, self.bottom - self.top)
        spacing = max(theme.px(15), height / 6)
        step = round_up(max(least_step, self._span * spacing / height), (1, 2, 5, 10))
        first = math.ceil(self.low / step - 1e-9)
        last = math.floor(self.high / step + 1e-9)
        if last > first:
            return [n * step for n in range(first, last + 1)]
        if self.low == 0:  # so short that only its ends can be labelled
            unit = 10.0 ** math.floor(math.log10(self._span))
            return [0, math.floor(self._span / unit + 1e-9) * unit]
        return [math.ceil(self.low), math.floor(self.high)] if least_step else [self.low, self.high]

    @property
    def _span(self) -> float:
        return (self.high - self.low) or 1
