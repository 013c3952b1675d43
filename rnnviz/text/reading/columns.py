"""Chooses the column of a table, or the field of JSON records, that holds the text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rnnviz.errors import RnnvizError

_LISTED = 30
_TAG = re.compile(r"<[^<>]{1,300}>")


def column_amount(cells: Iterable[str]) -> float:
    """How much text a column has. A value that comes again counts for a tenth."""
    return sum(_text_amount(cell) * (0.9 + 0.1 * n) for cell, n in Counter(cells).items())


def _text_amount(cell: str) -> float:
    """About how many letters a cell has. Addresses and identifiers count for little."""
    cell = _TAG.sub("", cell)
    start = cell[:200]
    letters = sum(map(str.isalpha, start)) * len(cell) / max(1, len(start))
    code = start.isascii() and " " not in start and any(c.isdigit() or c in "/@" for c in start)
    return letters / 20 if code else letters


def choose_column(
    name: str, columns: Sequence[str], amounts: Sequence[float], wanted: str | None
) -> int:
    """The index of `wanted`, given by name or by number from 1; else of the most text."""
    candidates = list(range(len(columns)))
    if wanted is not None:
        folded = wanted.strip().casefold()
        candidates = (
            [i for i in candidates if columns[i] == wanted]
            or [i for i in candidates if columns[i].casefold() == folded]
            or [i for i in candidates if columns[i].casefold().endswith("." + folded)]
            or [i for i in candidates if str(i + 1) == folded]
        )
    if not candidates:
        raise RnnvizError(
            "“{name}” has no column or field “{column}”. It has: {columns}.",
            name=name,
            column=wanted,
            columns=", ".join(columns[:_LISTED]) + ", …" * (len(columns) > _LISTED),
        )
    return max(candidates, key=amounts.__getitem__)
