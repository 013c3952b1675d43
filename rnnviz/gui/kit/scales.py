"""Ranges that hold still: they widen when the data leaves them, and shrink only when asked."""

import math
import time

import numpy as np

from rnnviz.model.arrays import Floats

_PATIENCE = 2.0  # seconds
_RUNAWAY = 2  # a unit has run away if its peak is this many times the upper quartile of peaks


class LogScale:
    """Whole decades, from 10**low to 10**high."""

    def __init__(self) -> None:
        self.low = -2
        self.high = 1
        self.fitted = False
        self._last_in_range = time.monotonic()

    def include(self, values: Floats, patient: bool = False) -> None:
        """With `patient`, only values that stay below the range for a while lower it.

        In its first updates a tanh network saturates for a moment, and a range that kept that
        dip would flatten the rest of the run.
        """
        drawn = values[(values > 0) & (values < np.inf)]
        if not drawn.size:
            return
        low = math.floor(math.log10(drawn.min()) - 0.1)  # so that the shortest bar can be seen
        high = math.ceil(math.log10(drawn.max()))
        if self.fitted:
            low, high = min(low, self.low), max(high, self.high)
        must_wait = patient and self.fitted and low < self.low
        if not must_wait:
            self._last_in_range = time.monotonic()
        elif time.monotonic() - self._last_in_range < _PATIENCE:
            low = self.low
        self.low = low
        self.high = high
        self.fitted = True

    def share(self, values: Floats) -> Floats:
        """From 0 at the bottom of the range to 1 at its top."""
        with np.errstate(divide="ignore", invalid="ignore"):
            shares: Floats = (np.log10(values) - self.low) / (self.high - self.low)
        return np.fmin(np.fmax(shares, 0), 1)

    def decades(self, most: int) -> range:
        """The exponents to label. There are about `most` of them, or fewer."""
        needed = (self.high - self.low) / max(1, most - 1)
        step = next((s for s in (1, 2, 3, 5, 10, 20, 50, 100, 200) if s >= needed), 400)
        return range(self.high // step * step, self.low - 1, -step)


class Ceiling:
    """The top of a linear range: `least`, or a round number above that."""

    def __init__(self) -> None:
        self.top = 0.0

    def raise_to(self, least: float) -> None:
        self.top = max(self.top, least)

    def include(self, values: Floats, least: float = 0.0) -> None:
        self.raise_to(least)
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
        if largest > self.top:
            self.top = round_up(min(largest, 1e300))


def usual_peaks(values: Floats) -> Floats:
    """Each unit's largest magnitude, without any that ran away, as one would wash out the rest."""
    peaks = np.sort(np.fmin(np.abs(values), 1e300).max(axis=0))
    upper_quartile = peaks[(len(peaks) - 1) * 3 // 4]
    typical: Floats = peaks[peaks <= _RUNAWAY * max(1.0, upper_quartile)]
    return typical


def round_up(value: float, steps: tuple[float, ...] = (1, 1.5, 2, 3, 5, 7.5, 10)) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next((step * decade for step in steps if step * decade >= value), 10 * decade)


def round_ticks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """Multiples of a round step, which divide the range into `most` parts or fewer."""
    step = round_up((high - low) / most or 1, (1, 2, 5, 10))
    if whole:
        step = max(step, 1)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    if last <= first and most < 8:  # one tick alone gives no scale
        return round_ticks(low, high, most + 1, whole)
    return [index * step for index in range(first, last + 1)]


def label_every(needed: float) -> int:
    """A round number of steps from one label to the next, at least `needed`."""
    return next((n for n in (1, 2, 5, 10, 20, 50, 100, 200) if n >= needed), 500)
