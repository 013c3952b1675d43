"""The minGRU (Feng et al. 2024): a GRU whose gate and candidate read only the input."""

import math

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, sigmoid


class MinGru(Cell):
    blocks = ("z", "n")
    has_W = False
    write_gate = "z"

    def step(self, a: Values, before: Values) -> Named:
        z = sigmoid(a.z)
        s = (1 - z) * before.s + z * a.n
        return {"s": s, "z": z}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        z = now.z
        dz = ds * (now.a.n - before.s)
        return {
            "a_z": dz * z * (1 - z),
            "a_n": ds * z,
            "s_before": ds * (1 - z),  # the only way back, and never negative
        }

    name = "mingru"
    label = "minGRU"
    equations = ("z = sigmoid(a_z)", "s = (1 - z) * s_before + z * a_n")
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
            "z blends the old state with the candidate. The old state is only scaled and added "
            "to, which is why a scan can find all the states in parallel."
        ),
        "back": translatable(
            "The only way back is the factor 1 − z. It lies between 0 and 1, so the gradient "
            "cannot explode, and it lasts while z is near 0."
        ),
    }
