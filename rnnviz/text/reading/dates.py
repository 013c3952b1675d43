"""Reads a column of dates, in each order of day, month and year that it could have.

Cells that differ only in their digits have one *shape*, such as 00/00/0000. Each shape is
studied once, and NumPy then reads all its cells together, so a million dates take a second.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.datetime64]
Integers = NDArray[np.int64]

ORDERS = ("dmy", "mdy", "ymd")
_LONGEST = 48
_YEARS_AHEAD = 5  # a two-digit year that is further ahead than this lies in the last century
_ZEROS = str.maketrans("123456789\n", "000000000 ")
_MONTHS = (
    "jan(uary?|v)?|ene|一月",
    "feb(ruary?)?|févr?|二月",
    "mar(ch|s)?|mär(z)?|mrz|三月",
    "apr(il)?|avr|abr|四月",
    "may|mai|五月",
    "jun[ei]?|juin|六月",
    "jul[yi]?|juil|七月",
    "aug(ust)?|août|ago|八月",
    "sep(t|tember)?|九月",
    "o[ck]t(ober)?|十月",
    "nov(ember)?|十一月",
    "de[cz](ember)?|déc|dic|十二月",
)
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)([a-z]*day|s|rs?)?|st|nd|rd|th|of|at|[tzm]|utc|gmt|[ap]m|"
    r"[年月日号时点分秒第]?((星期|周).)?([上下]午|第)?|q|季度"
)
_RUN_TOGETHER = {6: (4, 2), 8: (4, 2, 2), 10: (4, 2, 2, 2), 12: (4, 2, 2, 2, 2)}
_RUN_TOGETHER[14] = (4, 2, 2, 2, 2, 2)
_ZONE = re.compile(r":00(?:\.0+)? ?(?:utc|gmt)?([-+])(00):?(00)?$")


@dataclass
class _Shape:
    """Where the digits of each part stand."""

    date: list[slice] = field(default_factory=list)
    clock: list[slice] = field(default_factory=list)
    month: int | None = None  # if it is named
    quarter: bool = False
    half_day: int | None = None  # 0 before noon and 12 after it
    zone: re.Match[str] | None = None

    def roles(self, order: str) -> str | None:
        """What each number of the date is: y, m or d."""
        widths = [part.stop - part.start for part in self.date]
        count = len(widths) + (self.month is not None)
        if widths[0] == 4:
            order = "ymd"
        elif widths[-1] == 4 and order == "ymd":
            return None
        roles = "".join(role for role in order if role in "ymd"[:count])
        if self.month is not None:
            roles = roles.replace("m", "")
        return roles if widths[roles.index("y")] in (2, 4) else None


@lru_cache(maxsize=4096)
def _shape(text: str) -> _Shape | None:
    shape = _Shape(zone=_ZONE.search(text))
    if len(text) > _LONGEST or not re.match(r"\w", text):
        return None
    if shape.zone:
        text = text[: shape.zone.start(1)]
    for word in re.findall(r"[^\W\d_]+", text):
        named = [n for n, names in enumerate(_MONTHS, 1) if re.fullmatch(names, word)]
        if named:
            shape.month = named[0]
        elif not _FILLER.fullmatch(word):
            return None
    shape.quarter = bool(re.search("q|季度", text))
    if half := re.search("(am|上午)|pm|下午", text):
        shape.half_day = 0 if half[1] else 12
    parts: list[slice] = []
    for digits in re.finditer("0+", text):
        start = digits.start()
        widths = _RUN_TOGETHER.get(len(digits[0])) if not parts else None
        if len(parts) == 3 and len(digits[0]) in (4, 6) and ":" not in text:
            widths = (2,) * (len(digits[0]) // 2)
        for width in widths or (len(digits[0]),):
            parts.append(slice(start, start + width))
            start += width
    hour = re.search("0+[:时点]", text)
    in_date = sum(part.start < hour.start() for part in parts) if hour else len(parts)
    in_date = min(in_date, 3 - (shape.month is not None))
    shape.date = parts[:in_date]
    shape.clock = parts[in_date : in_date + 3]
    fits = all(part.stop - part.start in (1, 2, 4) for part in shape.date + shape.clock)
    return shape if shape.date and fits else None


def looks_like_date(cell: str) -> bool:
    shape = _shape(cell.strip().lower().translate(_ZEROS))
    return shape is not None and any(shape.roles(order) for order in ORDERS)


def readings(cells: Sequence[str], orders: Sequence[str] = ORDERS) -> dict[str, Times]:
    """The times in each order that reads most of the cells. A cell that is no date gives NaT."""
    cells = [cell.strip()[: _LONGEST + 1] for cell in cells]
    rows_by_shape: dict[str, list[int]] = {}
    for row, cell in enumerate(cells):
        rows_by_shape.setdefault(cell.translate(_ZEROS), []).append(row)
    groups = []
    for text, rows in rows_by_shape.items():
        if shape := _shape(text.lower()):
            letters = np.array([cells[row] for row in rows]).view(np.uint32)
            groups.append((shape, np.array(rows), letters.reshape(len(rows), -1)))
    found: dict[str, Times] = {}
    seen = []
    for order in orders:
        roles = [shape.roles(order) for shape, _, _ in groups]
        if roles in seen:
            continue
        seen.append(roles)
        parts = {role: np.zeros(len(cells), np.int64) for role in "ymdsz"}
        short_year = np.zeros(len(cells), bool)
        for (shape, indices, digits), own in zip(groups, roles, strict=True):
            if own:
                for role, values in _parts(shape, own, digits).items():
                    parts[role][indices] = values
                year = shape.date[own.index("y")]
                short_year[indices] = year.stop - year.start == 2
        times = _times(parts, short_year)
        # “5 Jan”, with no year, would pass for January 2005, but then the dates go to and fro.
        dayless = short_year.any() and all("d" not in own for own in roles if own)
        if not (dayless and _goes_to_and_fro(times)):
            found[order] = times
    counts = {order: np.count_nonzero(~np.isnat(times)) for order, times in found.items()}
    return {order: found[order] for order in found if 0 < counts[order] == max(counts.values())}


def _goes_to_and_fro(times: Times) -> bool:
    steps = np.diff(times[~np.isnat(times)].astype(np.int64))
    return bool((steps > 0).any() and (steps < 0).any())


def _parts(shape: _Shape, roles: str, letters: NDArray[np.uint32]) -> dict[str, Integers | int]:
    """Year, month, day, the seconds since midnight, and the seconds ahead of UTC."""

    def read(part: slice) -> Integers:
        digits = letters[:, part].astype(np.int64) - ord("0")
        return digits @ 10 ** np.arange(digits.shape[1])[::-1]

    parts: dict[str, Integers | int] = {"m": shape.month or 1, "d": 1}
    parts.update(zip(roles, map(read, shape.date), strict=True))
    if shape.quarter:
        parts["m"] = 3 * parts["m"] - 2
    clock = [read(part) for part in shape.clock]
    if clock and shape.half_day is not None:
        clock[0] = clock[0] % 12 + shape.half_day
    parts["s"] = sum(part * unit for part, unit in zip(clock, (3600, 60, 1), strict=False))
    if zone := shape.zone:
        ahead = 3600 * read(slice(*zone.span(2)))
        if zone[3]:
            ahead += 60 * read(slice(*zone.span(3)))
        parts["z"] = ahead if zone[1] == "+" else -ahead
    return parts


def _times(parts: dict[str, Integers], short_year: NDArray[np.bool_]) -> Times:
    years = parts["y"]
    valid = (parts["m"] >= 1) & (parts["m"] <= 12) & (parts["s"] <= 86_400)
    if (short := short_year & valid).any():
        running = np.unwrap(years[short], period=100)  # so that 99 is followed by 100
        latest = date.today().year + _YEARS_AHEAD
        years[short] = running + (latest - running.max()) // 100 * 100
    months = ((years - 1970) * 12 + parts["m"] - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (parts["d"] - 1).astype("timedelta64[D]")
    valid &= days.astype("datetime64[M]") == months
    seconds = parts["s"]
    # Across a change to summer time, the latest row's clock is kept, as forecasts go on from it.
    # Rows that are all at one time of day stay so, or midnight would slip into the day before.
    if valid.any() and np.ptp(seconds[valid]):
        seconds = seconds - parts["z"] + parts["z"][valid][days[valid].argmax()]
    return np.where(valid, days + seconds.astype("timedelta64[s]"), np.datetime64("NaT", "s"))
