"""Finds the columns of a table that tell the time or count its rows, and reads the times."""

import re
from collections.abc import Sequence

import numpy as np

from rnnviz.i18n import Message
from rnnviz.text.reading import dates, numbers
from rnnviz.text.reading.dates import Times
from rnnviz.text.reading.rows import InputTable, UnsettledError
from rnnviz.text.reading.timeline import Calendar

_PART_NAMES = {
    "year": r"year|yr|yyyy|yy|jahr|年份?|年度",
    "quarter": r"quarter|qtr|季度?",
    "month": r"month|mon?|mm|monat|月份?",
    "day": r"day|dy|dd|tag|日",
    "hour": r"hour|hr|hh|小?时",
    "minute": r"minute|分钟?",
    "second": r"second|秒",
}
_PART_MARKS = {"year": "", "quarter": " Q", "month": "-", "day": "-", "hour": " "}
_DATE_NAME = re.compile(r"(?i)(.*[_ ])?(date|datetime|timestamp|datum|ds)([_ ].*)?|.*日期|年月日?")
_TIME_NAME = re.compile(r"(?i)(t|time|epoch|unix|period|week|step|index|id|no|时间|序号)(\W.*)?")
_CLOCK = re.compile(r"(?i)\d\d?(:\d\d(:\d\d(\.\d+)?)?|\.\d\d\.\d\d)( ?[ap]m)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?|9\d{8}(\d{3})?")
_EXCEL_DAY = re.compile(r"[1-5]\d{4}(\.\d+)?")  # counted from the end of 1899
_EXCEL_1970 = 25_569
_MOST = 0.6


def time_columns(table: InputTable) -> list[int]:
    """The column of dates, with that of the clock if it is apart; or year, month, day…"""
    indices = range(len(table.columns))
    parts = {_part(table.columns[i]): i for i in reversed(indices) if _holds_a_part(table, i)}
    for index in indices:
        if _holds_dates(table, index):
            cells = table.values(index)
            clocks = [i for i in indices if i != index and _mostly(_CLOCK, table.values(i))]
            if any(":" in cell for cell in cells[: len(cells) // 2 + 1]):
                return [index]
            if not clocks and "hour" in parts and len(set(cells)) < _MOST * len(cells):
                clocks = [parts[part] for part in ("hour", "minute") if part in parts]
                return [index, *clocks]
            return [index, *clocks[:1]]
    if "year" in parts:
        if "month" in parts:
            parts.pop("quarter", None)
        return [parts[part] for part in _PART_NAMES if part in parts]
    return _unnamed_parts(table)


def is_bookkeeping(table: InputTable, index: int) -> bool:
    """Whether a column of numbers counts the rows, or tells the time once more."""
    name = table.columns[index]
    if _holds_a_part(table, index) or _holds_dates(table, index):
        return True
    values = _sample(table, index)
    steps = np.diff(values)
    if len(steps) < 2 or not ((steps >= 0).mean() > 0.99 or (steps <= 0).all()):
        return False
    if _TIME_NAME.fullmatch(name) or (np.abs(steps) == 1).mean() > 0.9:
        return True
    usual = np.median(steps)
    is_even = bool(usual) and (np.abs(steps - usual) < 0.15 * abs(usual)).all()
    is_decimal_year = values.min() > 1000 and values.max() < 2200 and abs(usual) < 1
    return bool(is_even and (is_decimal_year or index == 0 < len(table.columns) - 1))


def read_times(
    names: Sequence[str], columns: Sequence[Sequence[str]], order: str | None, source: str
) -> Times:
    """One time for each row, or NaT. The order is refused unless the dates settle it."""
    if len(columns) == 1 and _mostly(_UNIX_TIME, columns[0][:100]):
        values, _ = numbers.parse_column(columns[0], "point")
        if np.nanmedian(np.abs(np.diff(values))) > 1 or _is_named_time(names[0]):
            return np.where(values > 1e11, values / 1000, values).astype("datetime64[s]")
    if len(columns) == 1 and _mostly(_EXCEL_DAY, columns[0][:100]):
        days, _ = numbers.parse_column(columns[0], "point")
        return np.rint((days - _EXCEL_1970) * 86_400).astype("datetime64[s]")
    cells = _joined(names, columns)
    found = dates.readings(cells, [order] if order else dates.ORDERS)
    if not found:
        return np.full(len(cells), np.datetime64("NaT", "s"))
    ranked = sorted(found, key=lambda one: -_evenness(found[one]))
    best = found[ranked[0]]
    rivals = [one for one in ranked[1:] if not np.array_equal(found[one], best, equal_nan=True)]
    if rivals and _evenness(best) < max(_MOST, 2 * _evenness(found[rivals[0]])):
        differing = np.flatnonzero((best != found[rivals[0]]) & ~np.isnat(best))
        orders = [one for one in dates.ORDERS if one in (ranked[0], *rivals)]
        question = Message(
            "The dates of “{name}”, such as {date}, do not show which number is the day. Give "
            "the order of day, month and year: {flags}.",
            name=source,
            date=cells[differing[0] if len(differing) else 0],
            flags=", ".join(f"--time {one}" for one in orders),
        )
        raise UnsettledError(question, "time", orders)
    return best


def _evenness(times: Times) -> float:
    """The share of the usual steps from first to last that have a row. Disorder lowers it."""
    times = times[~np.isnat(times)]
    timeline = Calendar.of(np.unique(times))
    ticks = times.astype("datetime64[M]") if timeline.unit == "month" else times
    step = 86_400 if timeline.unit == "weekday" else timeline.step
    travelled = np.abs(np.diff(ticks.astype(np.int64))).sum()
    return float(len(timeline.times) / (1 + travelled / step))


def _joined(names: Sequence[str], columns: Sequence[Sequence[str]]) -> Sequence[str]:
    if len(columns) == 1:
        return columns[0]
    marks = [_PART_MARKS.get(_part(name), " ") for name in names[1:]]
    pattern = "{}" + "".join(mark + "{}" for mark in marks)
    return [pattern.format(*map(str.strip, row)) for row in zip(*columns, strict=True)]


def _part(name: str) -> str:
    name = name.casefold()
    return next((part for part, names in _PART_NAMES.items() if re.fullmatch(names, name)), "")


def _is_named_time(name: str) -> bool:
    return bool(_DATE_NAME.fullmatch(name) or _TIME_NAME.fullmatch(name) or _part(name))


def _holds_a_part(table: InputTable, index: int) -> bool:
    """By its name, and by its cells, since “mm” can be rain."""
    return bool(_part(table.columns[index])) and _mostly(re.compile(r"\w+"), table.values(index))


def _holds_dates(table: InputTable, index: int) -> bool:
    name = table.columns[index]
    cells = [cell for cell in table.values(index)[:200] if cell]
    if _DATE_NAME.fullmatch(name) and not numbers.are_numbers(cells):
        return bool(cells) and not _mostly(_CLOCK, cells)
    if not numbers.are_numbers(cells) or _mostly(re.compile(r"\d+\.\d\d?\.\d+"), cells):
        return sum(map(dates.looks_like_date, cells)) > _MOST * len(cells)
    if _mostly(_EXCEL_DAY, cells) and _DATE_NAME.fullmatch(name):
        return True
    if _mostly(_UNIX_TIME, cells) and _is_named_time(name):
        return True
    if not _mostly(re.compile(r"(1[6-9]|2[01])\d\d(\d\d){1,5}"), cells):
        return False
    # Such numbers as 20240131 are dates if all of them can be, and they keep to one direction.
    found = dates.readings([cell for cell in cells if cell.isdigit()], ["ymd"])
    if not found or np.isnat(found["ymd"]).any():
        return False
    steps = np.diff(found["ymd"].astype(np.int64))
    return _is_named_time(name) or bool((steps >= 0).all() or (steps <= 0).all())


def _unnamed_parts(table: InputTable) -> list[int]:
    """Years in the first column, and as many of month, day and hour as tell the rows apart."""
    if len(table.columns) < 2 or not _mostly(re.compile(r"(1\d|2[01])\d\d"), table.values(0)):
        return []
    steps = np.diff(_sample(table, 0))
    if not steps.size or np.isin(np.abs(steps), (0, 1)).mean() < 0.9:
        return []
    if len(table.sample) > 1000 and steps.all():  # a row counter that has reached the thousands
        return []
    found = [0]
    for index, most in zip(range(1, len(table.columns) - 1), (12, 31, 24, 59), strict=False):
        distinct = len({tuple(cells[:index]) for cells in table.sample})
        values = _sample(table, index)
        if distinct > _MOST * len(table.sample) or not np.isin(values, range(most + 1)).all():
            break
        found.append(index)
    return found


def _sample(table: InputTable, index: int) -> np.ndarray:
    cells = table.values(index)
    values, _ = numbers.parse_column(cells, numbers.decimal_mark(cells) or "point")
    return values[~np.isnan(values)]


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return sum(bool(pattern.fullmatch(cell)) for cell in filled) > _MOST * len(filled)
