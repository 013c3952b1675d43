"""Numbers and tokens as CSV that a spreadsheet reads as they were meant."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnnviz.storage.atomic import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class Table:
    """A `str` cell is text, whatever it looks like; None is an empty cell."""

    columns: tuple[str, ...]
    rows: Sequence[Sequence[object]]


def save_csv(table: Table, path: str | Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, table.columns))
    writer.writerows(map(_cell, row) for row in table.rows)
    with atomic_write(path) as file:
        # Without the byte-order mark, Excel reads the file in the locale's encoding.
        file.write(text.getvalue().encode("utf-8-sig", errors="replace"))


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
