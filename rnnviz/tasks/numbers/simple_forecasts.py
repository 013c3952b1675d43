"""The forecasts that a network has to beat. They are fitted on the training rows alone."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Ints
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import NumberColumns, Times, Values
from rnnviz.text.reading.timeline import Calendar

_LAGS = 30
_MOST_FITTED = 100_000  # of the latest training rows
_LONGEST_PERIOD = 400  # that is looked for without a calendar
_NEARLY = 1.5
_fitted: WeakKeyDictionary[Numbers, "SimpleForecasts"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class SimpleForecasts:
    period: int
    mean: float
    coefficients: Values  # of the last values less the mean, oldest first
    constant: float
    noise: float  # linear's squared error on the training rows, as a share of naive's
    level_noise: float  # the same, as a share of the values' variance

    @classmethod
    def of(cls, numbers: Numbers) -> "SimpleForecasts":
        if numbers not in _fitted:
            _fitted[numbers] = cls._fit(numbers.table[: numbers.split])
        return _fitted[numbers]

    @classmethod
    def _fit(cls, train: NumberColumns) -> "SimpleForecasts":
        values = train.filled[-_MOST_FITTED:, 0]
        period = _period(values, train.times)
        # A short series cannot settle thirty coefficients, but one season's are worth having.
        lags = min(_LAGS, max(period + 1, len(values) // 10), len(values) // 4)
        mean = float(values.mean())
        spread = float(values.std()) or 1.0
        rows = sliding_window_view((values - mean) / spread, lags + 1)
        rows = rows[~np.isnan(train.values[-_MOST_FITTED:, 0][lags:])]
        known = np.column_stack((rows[:, :-1], np.ones(len(rows))))
        found = np.linalg.lstsq(known, rows[:, -1], rcond=None)[0]
        unexplained = float(np.square(known @ found - rows[:, -1]).sum())
        noise = unexplained / (float(np.square(rows[:, -1] - rows[:, -2]).sum()) or 1.0)
        level_noise = unexplained / max(1, len(rows))
        coefficients = np.asarray(found[:-1], np.float64)
        return cls(period, mean, coefficients, float(found[-1]) * spread, noise, level_noise)

    @property
    def history(self) -> int:
        """How many values they look back over."""
        return max(self.period, len(self.coefficients))

    @np.errstate(all="ignore")
    def onward(self, table: NumberColumns, origins: Ints, horizon: int) -> dict[str, Values]:
        """The values after each of those rows, (origins, horizon), by a name to translate."""
        values = table.filled[:, 0]
        season_before = np.arange(horizon) % self.period + 1 - self.period
        lags = len(self.coefficients)
        linear = np.zeros((len(origins), lags + horizon))
        latest = origins[:, None] + np.arange(1 - lags, 1)
        linear[:, :lags] = values.take(latest, mode="clip") - self.mean
        for h in range(horizon):
            linear[:, lags + h] = linear[:, h : lags + h] @ self.coefficients + self.constant
        return {
            translatable("naive"): np.repeat(values[origins, None], horizon, axis=1),
            translatable("seasonal"): values.take(origins[:, None] + season_before, mode="clip"),
            translatable("linear"): linear[:, lags:] + self.mean,
        }


def _period(values: Values, times: Times | None) -> int:
    """Of the likely periods, the one after which the series repeats itself best."""

    def mismatch(period: int) -> float:
        return float(np.square(values[period:] - values[:-period]).mean())

    longest = len(values) // 2
    seasons = () if times is None else Calendar.of(times).periods
    likely = [period for period in seasons if period <= longest]
    if not likely:
        # The mismatch is always small at first. A period shows as a dip after that.
        found = np.array([mismatch(p) for p in range(1, min(longest, _LONGEST_PERIOD) + 1)])
        dips = (found[1:-1] < found[:-2]) & (found[1:-1] <= found[2:])
        likely = (np.flatnonzero(dips) + 2).tolist()
    best = min(likely, key=mismatch, default=2)
    # Every multiple of a period fits about as well as the period itself.
    shorter = (p for p in likely if best % p == 0 and mismatch(p) <= _NEARLY * mismatch(best))
    return next(shorter, best)
