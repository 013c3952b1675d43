"""Chooses the columns of a series: its targets, its further inputs and its time."""

from dataclasses import dataclass

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.reading import numbers
from rnnviz.text.reading.columns import choose_column, listed
from rnnviz.text.reading.dates import ORDERS
from rnnviz.text.reading.rows import InputTable, UnsettledError
from rnnviz.text.reading.time_columns import is_bookkeeping, time_columns


@dataclass(frozen=True)
class SeriesColumns:
    targets: list[int]
    inputs: list[int]
    time: list[int]
    order: str | None  # of day, month and year, if the user gave it
    candidates: list[int]  # those that could be the series
    counters: list[int]

    @property
    def numbers(self) -> list[int]:
        return self.targets + self.inputs


def choose_series_columns(
    table: InputTable,
    name: str,
    column: str | None,
    label: str | None,
    inputs: str | None,
    time: str | None,
) -> SeriesColumns:
    def named(names: str | None) -> list[int]:
        if not names:
            return []
        parts = [names] if names in table.columns else names.split(",")
        amounts = [0] * len(table.columns)
        return [*dict.fromkeys(choose_column(name, table.columns, amounts, p) for p in parts)]

    if not table.sample:
        raise _no_numbers(name)
    time_names, _, order = (time or "").rpartition(":")
    if order not in ORDERS or time in table.columns:
        time_names = time or ""
        order = ""
    targets = named(label or column)
    found = [index for index in time_columns(table) if index not in targets]
    times = [] if time_names == "none" else named(time_names) or found
    numeric = [i for i in range(len(table.columns)) if numbers.are_numbers(table.values(i))]
    counters = [index for index in numeric if is_bookkeeping(table, index)]
    candidates = [index for index in numeric if index not in found + times + counters]
    if time_names and set(times) <= set(counters) - set(found) and len(times) == 1:
        times = times if _are_years(table.values(times[0])) else []  # steps, which need no dates
    further = named(inputs)
    if label and not further:
        further = named(column) or candidates
    if not targets:
        targets = [_only_series(table, [i for i in candidates if i not in further], name)]
    further = [index for index in further if index not in targets]
    return SeriesColumns(targets, further, times, order or None, candidates, counters)


def _are_years(cells: list[str]) -> bool:
    return len(cells[0]) == 4 and cells[0].isdigit()


def _only_series(table: InputTable, candidates: list[int], name: str) -> int:
    varying = [index for index in candidates if len(set(table.values(index)) - {""}) > 1]
    candidates = varying or candidates
    if not candidates:
        raise _no_numbers(name)
    if len(candidates) > 1:
        names = [table.columns[index] for index in candidates]
        question = Message(
            "Several columns of “{name}” could be the series: {columns}. Choose one (--column).",
            name=name,
            columns=listed(names),
        )
        raise UnsettledError(question, "column", names)
    return candidates[0]


def _no_numbers(name: str) -> RnnvizError:
    return RnnvizError(
        "“{name}” has no column of numbers, other than dates and row counters. If one of those "
        "is the series, name it (--column).",
        name=name,
    )
