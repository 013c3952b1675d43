"""What-ifs: things done to the network for one reading, and not to its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats
from rnnviz.model.weights import Weights


class Held(NamedTuple):
    """Units whose state is set from outside after a step."""

    units: Flags  # (B or 1, H or 1)
    values: Floats | float  # (P or 1, B or 1, H)

    def over(self, other: "Held | None") -> "Held":
        """Both at once. This one wins where they hold the same unit."""
        if other is None:
            return self
        return Held(self.units | other.units, np.where(self.units, self.values, other.values))


Hold = Callable[[int, int], Held | None]  # what is held in a chain at a step


class Clamp(NamedTuple):
    """A unit whose whole state is held at one value at every step. At 0 it is silenced."""

    chain: int
    unit: int
    value: float = 0.0


@dataclass(frozen=True, eq=False)
class Patch:
    """States from another text, which replace those after `step`."""

    step: int
    states: dict[int, Floats]  # by chain, each (P, 1, H)


@dataclass(frozen=True)
class Intervention:
    w_scale: float = 1.0  # a factor on every W
    clamps: tuple[Clamp, ...] = ()
    patch: Patch | None = None

    def __bool__(self) -> bool:
        return self.w_scale != 1 or bool(self.clamps) or self.patch is not None

    def applied_to(self, stored: Weights) -> Weights:
        """A copy in float64, where a gradient of 1e-30 is still a number."""
        weights = stored.in_float64()
        for chain in weights.chains:
            if chain.W is not None:
                chain.W[:] *= self.w_scale
        return weights

    def hold(self, hidden: int, first_step: int | None) -> Hold | None:
        """For a reading that begins at `first_step` of the patched text; None for other texts."""
        patch = None if first_step is None else self.patch
        clamped: dict[int, Held] = {}
        for chain, unit, value in self.clamps:
            held = Held(np.arange(hidden)[None] == unit, value)
            clamped[chain] = held.over(clamped.get(chain))

        def hold(chain: int, t: int) -> Held | None:
            if patch is None or patch.step != t + (first_step or 0) or chain not in patch.states:
                return clamped.get(chain)
            patched = Held(np.ones((1, hidden), bool), patch.states[chain])
            return clamped[chain].over(patched) if chain in clamped else patched

        return hold if clamped or patch else None


NO_INTERVENTION = Intervention()
