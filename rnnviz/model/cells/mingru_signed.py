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
    notes = {
        "state": translatable(
            "U stacks two blocks, for the gate z and the candidate. There is no W, so both come "
            "from the input alone, and every step could work them out at once."
        ),
        "cell": translatable(
            "The old state is scaled by 1 − 2z. With z near 0 a unit keeps its value, and with z "
            "near 1 it flips its sign."
        ),
        "back": translatable(
            "The only way back is the factor 1 − 2z. It lies between −1 and 1, so the gradient "
            "cannot explode, and it lasts while z is near 0 or near 1."
        ),
    }
