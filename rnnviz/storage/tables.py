"""Numbers and tokens as CSV that a spreadsheet reads as they were meant."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.storage.atomic import atomic_write

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx")
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?%?\s*")


@dataclass(frozen=True)
class Table:
    """A `str` cell is text, whatever it looks like; None is an empty cell."""

    columns: tuple[str, ...]
    rows: Sequence[Sequence[object]]
    as_written: bool = False  # the cells are a user's own, so only a formula is marked as text


def save_csv(table: Table, path: str | Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    cell = _own_cell if table.as_written else _cell
    writer.writerow(map(cell, table.columns))
    writer.writerows(map(cell, row) for row in table.rows)
    with atomic_write(path) as file:
        # Without the byte-order mark, Excel reads the file in the locale's encoding.
        file.write(text.getvalue().encode("utf-8-sig", errors="replace"))


def _own_cell(value: object) -> object:
    if isinstance(value, str) and (value.startswith("'") or _NUMBER.fullmatch(value)):
        return value
    return _cell(value)


def _cell(value: object) -> object:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    # An apostrophe marks a cell as text, so one that is part of the token needs a mark too.
    if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("'", "\t", "\r")):
        return "'" + text
    return text


def number_cells(values: Floats) -> list[object]:
    """An unknown value leaves its cell empty."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def forecast_table(
    values: Floats,
    times: list[str] | None,
    lower: Floats,
    upper: Floats,
    baselines: Mapping[str, Floats],
) -> Table:
    columns: dict[str, list[object]] = {"step": list(range(1, len(values) + 1))}
    if times is not None:
        columns["time"] = list(times)
    numbers = {"value": values, "lower": lower, "upper": upper, **baselines}
    columns |= {name: number_cells(column) for name, column in numbers.items()}
    return Table(tuple(columns), list(zip(*columns.values(), strict=True)))
