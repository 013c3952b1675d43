"""A cell's local derivatives, read off its backward step by sending a gradient of 1 through it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, input_names, split

_ROWS, _UNITS = 6, 5


@dataclass(frozen=True)
class Wiring:
    """Which paths a cell has."""

    unit_by_unit: bool  # no unit's step reads another's, so its slopes are vectors
    direct: tuple[str, ...]  # `s_before` and `c_before`, where a path to it bypasses W
    # The part of the state, s or c, through which each block of `a` acts. None if both.
    through: tuple[str | None, ...]

    @property
    def plain(self) -> bool:
        """Whether a step back is just a slope, and then Wᵀ."""
        return self.unit_by_unit and not self.direct and len(self.through) == 1


def slopes(cell: Cell, now: Values, before: Values, of: str) -> Named:
    """The derivatives of `of`, which is s or c. For s, they leave out the paths through c."""
    one = np.ones_like(now.s)
    by_c = cell.step_back(now, before, 0 * one, one) if "c" in cell.state else {}
    if of == "c":
        return by_c
    by_s = cell.step_back(now, before, one, 0 * one)
    through_c = by_s.get("c", 0)
    return {name: v - (name != "c") * through_c * by_c.get(name, 0) for name, v in by_s.items()}


def random_step(cell: Cell, rng: np.random.Generator) -> tuple[Floats, Values]:
    """An `a` and a previous state to try a cell on."""
    low, high = np.array([cell.signals.get(part, ("", -1, 1))[1:] for part in cell.state]).T
    a = rng.normal(0, 1.5, (_ROWS, len(input_names(cell)) * _UNITS))
    state = rng.uniform(np.fmax(low, -1), np.fmin(high, 1), (_ROWS, _UNITS, len(low)))
    return a, Values(**dict(zip(cell.state, state.transpose(2, 0, 1), strict=True)))


@cache
def wiring(cell: Cell) -> Wiring:
    rng = np.random.default_rng(0)
    stacked, before = random_step(cell, rng)
    a = split(cell, stacked)
    now = Values(a=a, **cell.step(a, before))
    ds, dc = rng.normal(size=(2, *now.s.shape))
    first = np.arange(_UNITS) == 0
    found = cell.step_back(now, before, ds * first, dc * first * ("c" in cell.state))
    by = {part: slopes(cell, now, before, part) for part in cell.state}

    def through(name: str) -> str | None:
        parts = [part for part in cell.state if not np.allclose(by[part][name], 0)] or ["s"]
        return parts[0] if len(parts) == 1 else None

    return Wiring(
        unit_by_unit=not any(values[:, 1:].any() for values in found.values()),
        direct=tuple(name for name in ("s_before", "c_before") if name in found),
        through=tuple(map(through, input_names(cell))),
    )
