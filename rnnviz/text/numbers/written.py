"""Numbers as typed text. Spaces part the steps, commas part a step's numbers, and ? is a gap."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.text.numbers.table import Values

GAP = "?"
LARGEST = 1e100  # its square must not overflow
_SHORT_DIGITS = 4


def split_steps(text: str, width: int) -> list[str]:
    """The text of each step. If a step is one number, a comma and a space part steps too."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if width == 1:
        return re.sub(r"[,;](\s|$)", " ", text).split()
    return ",".join(part.strip() for part in text.split(",")).split()


def read_steps(steps: Sequence[str], names: Sequence[str]) -> Values:
    rows = []
    for step in steps:
        cells = [GAP] * len(names) if step == GAP else step.split(",")
        if len(cells) != len(names):
            raise RnnvizError(
                "“{step}” does not have one number for each of: {names}. Put spaces between the "
                "steps, and commas only between the numbers of one step.",
                step=step[:40],
                names=", ".join(names),
            )
        rows.append([_number(cell) for cell in cells])
    return np.array(rows, np.float64).reshape(len(rows), len(names))


def _number(cell: str) -> float:
    try:
        value = math.nan if cell == GAP else float(cell)
    except ValueError:
        value = math.inf
    if abs(value) > LARGEST:
        raise RnnvizError(
            "“{cell}” is not a number that this network can read. Type numbers, and ? for a gap.",
            cell=cell[:40],
        )
    return value


def write_steps(values: Values) -> list[str]:
    """With every digit, so that `read_steps` gives the same numbers back."""
    return [_joined([repr(v).removesuffix(".0") for v in row]) for row in values.tolist()]


def label_steps(values: Values) -> tuple[str, ...]:
    """Short enough to stand under a column of the time axis."""
    digits = _SHORT_DIGITS if values.shape[1] == 1 else 2
    return tuple(_joined([_short(v, digits) for v in row]) for row in values.tolist())


def _short(value: float, digits: int) -> str:
    if not abs(value) < 1e7:
        return f"{value:.3g}"
    if 0 < abs(value) < 0.01 and digits == _SHORT_DIGITS:
        return f"{value:.2g}"
    decimals = max(0, digits - len(str(int(abs(value)))))
    return f"{round(value, decimals) + 0.0:.7g}"  # adding zero turns -0 into 0


def _joined(cells: list[str]) -> str:
    if all(cell == "nan" for cell in cells):
        return GAP
    return ",".join(GAP if cell == "nan" else cell for cell in cells)
