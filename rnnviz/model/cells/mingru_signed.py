"""A minGRU that keeps 1 − 2z of its state, so a unit can flip its sign (Grazzi et al. 2025)."""

import math

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, sigmoid


class SignedMinGru(Cell):
    blocks = ("z", "n")
    has_W = False
    write_gate = "z"

    def step(self, a: Values, before: Values) -> Named:
        z = sigmoid(a.z)
        s = (1 - 2 * z) * before.s + z * a.n
        return {"s": s, "z": z}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        z = now.z
        dz = ds * (now.a.n - 2 * before.s)
        return {
            "a_z": dz * z * (1 - z),
            "a_n": ds * z,
            "s_before": ds * (1 - 2 * z),  # the only way back, between −1 and 1
        }

    name = "mingru-signed"
    label = "minGRU ±"
    equations = ("z = sigmoid(a_z)", "s = (1 - 2 * z) * s_before + z * a_n")
    signals = {
        "s": (translatable("Hidden state"), -math.inf, math.inf),
        "z": (translatable("Update gate"), 0, 1),
    }
