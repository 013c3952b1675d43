"""Reads cells as numbers, with a decimal point or a decimal comma, and finds stand-ins for gaps."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_GAP = re.compile(r"(?i)|[-–—?.*/]+|#?n/?a|<na>|nan|null|none|nil|missing|#.+[!?]|无|缺失|缺测")
_ORNAMENTS = str.maketrans("−–", "--", "$€£¥￥₹%'’ ")
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPELLINGS = {
    "point": re.compile(rf"[-+]?(?:[1-9]\d{{0,2}}(?:,\d\d\d?)*,\d{{3}}|\d*)(?:\.\d*)?{_EXPONENT}"),
    "comma": re.compile(rf"[-+]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d*)(?:,\d*)?{_EXPONENT}"),
}
_USUAL_STAND_IN = re.compile(r"-1|-200|-9+(\.9+)?|9{3,}(\.9+)?|-32768")
_FEW_LEVELS = 5


def is_gap(cell: str) -> bool:
    return bool(_GAP.fullmatch(cell.strip()))


def number(cell: str, decimal: str) -> float | None:
    """`decimal` is “point” or “comma”. The other mark can only part thousands."""
    cell = unicodedata.normalize("NFKC", cell).translate(_ORNAMENTS).strip()
    if cell.startswith("(") and cell.endswith(")"):  # as accountants write a loss
        cell = "-" + cell[1:-1]
    if not _SPELLINGS[decimal].fullmatch(cell):
        return None
    if decimal == "comma":
        cell = cell.replace(".", "").replace(",", ".")
    try:
        value = float(cell.replace(",", ""))
    except ValueError:
        return None
    return value if abs(value) < np.inf else None


def is_number(cell: str) -> bool:
    return any(number(cell, decimal) is not None for decimal in _SPELLINGS)


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether a column holds numbers, apart from its gaps and a few lines of notes."""
    filled = [cell for cell in cells if not is_gap(cell)]
    return sum(map(is_number, filled)) > 0.6 * len(filled)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the cells show, or None if each can be read with both, as 1,234 can."""
    votes = 0
    for cell in cells:
        if "," in cell or "." in cell:
            votes += (number(cell, "point") is not None) - (number(cell, "comma") is not None)
            if abs(votes) > 20:
                break
    if not votes:
        return None
    return "point" if votes > 0 else "comma"


def parse_column(
    cells: Sequence[str], decimal: str, gaps: Collection[str] = ()
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The numbers, with NaN for the rest; and which cells are neither a number nor a gap."""
    if decimal == "point":
        with suppress(ValueError):
            values = np.array(cells, dtype=np.float64)
            infinite = np.isinf(values)
            return np.where(infinite, np.nan, values), infinite
    known = {cell: number(cell, decimal) for cell in set(cells)}
    words = {
        cell
        for cell, value in known.items()
        if value is None and not is_gap(cell) and cell.strip() not in gaps
    }
    values = np.array([known[cell] for cell in cells], dtype=np.float64)
    return values, np.array([cell in words for cell in cells], dtype=bool)


def likely_stand_in(values: NDArray[np.float64]) -> float | None:
    """The lowest or the highest value, if it looks like a code for “not measured”."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(levels) <= _FEW_LEVELS:
        return None
    for end, neighbour, rest in ((0, 1, levels[1:]), (-1, -2, levels[:-1])):
        value = float(levels[end])
        distance = abs(value - levels[neighbour])
        spread = np.ptp(rest)
        if not _USUAL_STAND_IN.fullmatch(f"{value:.10g}"):
            if counts[end] >= 3 and distance > 3 * spread:
                return value
            continue
        # Whole degrees can fall to −1, but then more rarely than to 0.
        is_a_tail = distance <= 1 and counts[end] <= counts[neighbour] and not np.any(rest % 1)
        if distance > spread / 2 or (value < 0 <= rest[0] and not is_a_tail):
            return value
    return None
