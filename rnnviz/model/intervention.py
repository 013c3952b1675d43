"""What-ifs: things done to the network for one reading, and not to its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats

# For a layer and a step: which units are held, (B or 1, H), and at what, (parts, B or 1, H).
Hold = Callable[[int, int], tuple[Flags, Floats | float] | None]


class Clamp(NamedTuple):
    """A unit whose whole state is held at one value at every step. At 0 it is silenced."""

    layer: int
    unit: int
    value: float = 0.0


@dataclass(frozen=True, eq=False)
class Patch:
    """A state from another text, which replaces the one after `step`."""

    step: int
    state: Floats  # (layers, parts, 1, H)


@dataclass(frozen=True)
class Intervention:
    w_scale: float = 1.0  # a factor on every W
    clamps: tuple[Clamp, ...] = ()
    patch: Patch | None = None

    def __bool__(self) -> bool:
        return self.w_scale != 1 or bool(self.clamps) or self.patch is not None

    def hold(self, hidden: int, first_step: int | None) -> Hold | None:
        """For a reading that begins at `first_step` of the patched text; None for other texts."""
        patch = None if first_step is None else self.patch
        clamped: dict[int, tuple[Flags, Floats]] = {}
        for layer, unit, value in self.clamps:
            fresh = np.zeros((1, hidden), bool), np.zeros((1, 1, hidden))
            units, values = clamped.setdefault(layer, fresh)
            units[:, unit], values[..., unit] = True, value

        def hold(layer: int, t: int) -> tuple[Flags, Floats] | None:
            if patch is None or patch.step != t + (first_step or 0):
                return clamped.get(layer)
            units, values = clamped.get(layer, (False, 0.0))
            return np.ones((1, hidden), bool), np.where(units, values, patch.state[layer])

        return hold if clamped or patch else None


NO_INTERVENTION = Intervention()
