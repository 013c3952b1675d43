"""A cell's local derivatives, read off its backward step by sending a gradient of 1 through it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rnnviz.model.cells.base import Cell, Named, Values
from rnnviz.model.cells.packing import input_names
from rnnviz.model.cells.trial import UNITS, TrialStep


@dataclass(frozen=True)
class Paths:
    """Which ways the gradient can take through a cell."""

    has_W: bool
    # Whether it keeps only s and c, and no unit reads another. Its slopes are then vectors.
    unit_by_unit: bool
    direct: tuple[str, ...]  # `s_before`, `c_before` and so on, where a path to it bypasses W
    # The part of the state, s or c, through which each block of `a` acts. None if not just one.
    through: tuple[str | None, ...]

    @property
    def plain(self) -> bool:
        """Whether a step back is just a slope, and then Wᵀ."""
        return self.has_W and self.unit_by_unit and not self.direct and len(self.through) == 1


def slopes(cell: Cell, now: Values, before: Values, of: str) -> Named:
    """The derivatives of s or of c, for a cell that works unit by unit.

    Those of s leave out the paths through c.
    """
    one = np.ones_like(now.s)
    zero = np.zeros_like(now.s)
    of_c = cell.step_back(now, before, zero, one) if "c" in cell.state else {}
    if of == "c":
        return of_c
    of_s = cell.step_back(now, before, one, zero)
    if "c" not in of_s:
        return of_s
    # Only the cell's own parameters are left out, as they need not be in the state's shape.
    through_c = {name: of_s["c"] * of_c[name] for name in _inputs(cell) if name in of_c}
    return {name: values - through_c.get(name, 0) for name, values in of_s.items()}


def carried_parts(cell: Cell) -> tuple[str, ...]:
    """The parts of the state that the next step reads. Without W, s may be only an output."""
    read = (*paths(cell).direct, "s_before") if cell.has_W else paths(cell).direct
    return tuple(part for part in cell.state if f"{part}_before" in read)


def s_is_only_output(cell: Cell) -> bool:
    """Whether the memory, and so the gradient's way back, lies wholly in the other parts."""
    return len(cell.state) > 1 and "s" not in carried_parts(cell)


def paths(cell: Cell) -> Paths:
    return _paths(type(cell))


@cache
def _paths(kind: type[Cell]) -> Paths:
    cell = kind()
    rng = np.random.default_rng(0)
    trial = TrialStep.at_random(cell, rng)
    before = trial.before()
    at_first_unit = {part: np.zeros_like(values) for part, values in vars(before).items()}
    for gradient in at_first_unit.values():
        gradient[:, 0] = rng.normal(size=gradient[:, 0].shape)
    found = trial.step_back(at_first_unit)
    direct = tuple(f"{part}_before" for part in cell.state if f"{part}_before" in found)

    usual_state = cell.state in (("s",), ("s", "c")) and not cell.state_shapes(UNITS)
    reaches_others = any(found[name][:, 1:].any() for name in _inputs(cell) if name in found)
    if reaches_others or not usual_state:
        return Paths(cell.has_W, False, direct, (None,) * len(input_names(cell)))

    of = {part: slopes(trial.ready_cell(), trial.now(), before, part) for part in cell.state}

    def through(name: str) -> str | None:
        parts = [part for part in cell.state if not np.allclose(of[part][name], 0)] or ["s"]
        return parts[0] if len(parts) == 1 else None

    return Paths(cell.has_W, True, direct, tuple(map(through, input_names(cell))))


def _inputs(cell: Cell) -> tuple[str, ...]:
    return (*input_names(cell), *(f"{part}_before" for part in cell.state))
