"""The times of a series: how far apart they are, which are absent, and which come next."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rnnviz.text.reading.dates import Integers, Times

_DAY = 86_400
_WEEK = 7 * _DAY
_ONE_DAY = np.timedelta64(1, "D")
_ENOUGH_WEEKDAYS = 10  # to tell that weekends are left out


@dataclass(frozen=True, eq=False)
class Calendar:
    times: Times  # in seconds, rising
    unit: Literal["second", "weekday", "month"]
    step: int  # the usual number of units from one row to the next

    @classmethod
    def of(cls, times: Times) -> "Calendar":
        times = times.astype("datetime64[s]")
        usual = _usual(np.diff(times.astype(np.int64)))
        months = times.astype("datetime64[M]")
        month_steps = np.diff(months.astype(np.int64))
        if usual >= 28 * _DAY and month_steps.all():
            return cls(times, "month", _usual(month_steps))
        on_weekdays = np.is_busday(times.astype("datetime64[D]"))
        # Exchanges do open on the odd Saturday.
        if usual == _DAY and len(times) >= _ENOUGH_WEEKDAYS and on_weekdays.mean() > 0.97:
            return cls(times, "weekday", 1)
        return cls(times, "second", usual)

    @property
    def periods(self) -> tuple[int, ...]:
        """The lengths in steps of the seasons that such a series may have, shortest first."""
        if self.unit == "weekday":
            return (5,)
        if self.unit == "second" and self.step in (_DAY, _WEEK):
            return (7, 365) if self.step == _DAY else (52,)
        cycles = (12,) if self.unit == "month" else (_DAY, _WEEK)
        return tuple(c // self.step for c in cycles if c > self.step and c % self.step == 0)

    def places(self) -> Integers | None:
        """How many steps after the first each time lies, or None if they keep to no even steps.

        Trading days count as even, since nothing is missing on a holiday.
        """
        if self.unit == "weekday":
            return np.arange(len(self.times))
        ticks = self.times.astype("datetime64[M]") if self.unit == "month" else self.times
        steps = np.diff(ticks.astype(np.int64)) / self.step
        whole = np.rint(steps).astype(np.int64)
        if (np.abs(steps - whole) > 0.1).any() or not whole.all():
            return None
        places = np.concatenate([[0], np.cumsum(whole)])
        return places if places[-1] < 2 * len(places) else None

    def filled(self, places: Integers) -> "Calendar":
        """With the absent times put in."""
        every = np.arange(places[-1] + 1)
        before = np.searchsorted(places, every, side="right") - 1
        times = self._later(self.times[before], every - places[before])
        times[places] = self.times
        return Calendar(times, self.unit, self.step)

    def following(self, count: int, row: int = -1) -> Times:
        """The times after a row. Trading days skip weekends, but holidays are not known."""
        return self._later(np.full(count, self.times[row]), np.arange(1, count + 1))

    def iso(self, times: Times) -> list[str]:
        has_clock = (self.times[:1000].astype(np.int64) % _DAY).any()
        return list(map(str, np.datetime_as_string(times, "s" if has_clock else "D")))

    def _later(self, times: np.ndarray, steps: Integers) -> np.ndarray:
        if self.unit == "second":
            return np.asarray(times + steps * np.timedelta64(self.step, "s"))
        days = times.astype("datetime64[D]")
        if self.unit == "weekday":
            return np.asarray(np.busday_offset(days, steps, roll="backward") + (times - days))
        months = times.astype("datetime64[M]")
        later = months + steps * np.timedelta64(self.step, "M")
        last_days = (later + np.timedelta64(1, "M")).astype("datetime64[D]") - _ONE_DAY
        own_days = self.times.astype("datetime64[D]")
        if ((own_days + _ONE_DAY).astype("datetime64[M]") > own_days).all():  # the ends of months
            later_days = last_days
        else:
            later_days = np.minimum(later + (days - months), last_days)
        return np.asarray(later_days + (times - days))


def _usual(steps: np.ndarray) -> int:
    """The lower median, so that it is a step that occurs."""
    return int(np.sort(steps)[(len(steps) - 1) // 2]) if len(steps) else _DAY
