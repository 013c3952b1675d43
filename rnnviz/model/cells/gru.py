"""The GRU, with PyTorch's equations and gate order."""

from numpy import tanh

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, sigmoid


class Gru(Cell):
    blocks = ("r", "z", "n")
    apart = True  # a.n is U_n x_t + b alone, and a.recalled is W_n s_{t-1} + b_n

    def step(self, a: Values, before: Values) -> Named:
        r = sigmoid(a.r)
        z = sigmoid(a.z)
        n = tanh(a.n + r * a.recalled)
        s = (1 - z) * n + z * before.s
        return {"s": s, "r": r, "z": z, "n": n}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        r, z, n = now.r, now.z, now.n
        da_n = ds * (1 - z) * (1 - n**2)
        return {
            "a_r": da_n * now.a.recalled * r * (1 - r),
            "a_z": ds * (before.s - n) * z * (1 - z),
            "a_n": da_n,
            "a_recalled": da_n * r,
            "s_before": ds * z,  # this path never meets W
        }

    name = "gru"
    label = "GRU"
    equations = (
        "r = sigmoid(a_r)",
        "z = sigmoid(a_z)",
        "n = tanh(a_n + r * a_recalled)",
        "s = (1 - z) * n + z * s_before",
    )
    signals = {
        "s": (translatable("Hidden state"), -1, 1),
        "r": (translatable("Reset gate"), 0, 1),
        "z": (translatable("Update gate"), 0, 1),
        "n": (translatable("Candidate"), -1, 1),
    }
    keep_gate = "z"
    in_pytorch = True
    notes = {
        "state": translatable(
            "W and U stack three blocks, for the reset gate r, the update gate z and the "
            "candidate n. The two gates come first."
        ),
        "cell": translatable(
            "r decides how much of the old state the candidate n sees. z blends the old state "
            "with the candidate."
        ),
        "term": translatable(
            "Each block's δ is the gradient times that block's slope. W gets δ′, which is δ "
            "with its n block scaled by the reset gate."
        ),
        "back": translatable(
            "Two paths lead back. One goes through W<sup>T</sup>. The other is only scaled by "
            "the update gate, so it lasts while z is near 1."
        ),
    }
