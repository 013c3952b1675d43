"""The LSTM, with PyTorch's equations and gate order."""

import math

from numpy import tanh

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, sigmoid


class Lstm(Cell):
    blocks = ("i", "f", "g", "o")
    state = ("s", "c")

    def step(self, a: Values, before: Values) -> Named:
        i = sigmoid(a.i)
        f = sigmoid(a.f)
        g = tanh(a.g)
        o = sigmoid(a.o)
        c = f * before.c + i * g
        s = o * tanh(c)
        return {"s": s, "c": c, "i": i, "f": f, "g": g, "o": o}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        i, f, g, o = now.i, now.f, now.g, now.o
        tanh_c = tanh(now.c)
        dc = dc + ds * o * (1 - tanh_c**2)  # what came back along c, and what comes through s
        return {
            "a_i": dc * g * i * (1 - i),
            "a_f": dc * before.c * f * (1 - f),
            "a_g": dc * i * (1 - g**2),
            "a_o": ds * tanh_c * o * (1 - o),
            "c_before": dc * f,  # this path never meets W
            "c": dc,
        }

    name = "lstm"
    label = "LSTM"
    equations = (
        "i = sigmoid(a_i)",
        "f = sigmoid(a_f)",
        "g = tanh(a_g)",
        "o = sigmoid(a_o)",
        "c = f * c_before + i * g",
        "s = o * tanh(c)",
    )
    signals = {
        "s": (translatable("Hidden state"), -1, 1),
        "c": (translatable("Cell state"), -math.inf, math.inf),
        "i": (translatable("Input gate"), 0, 1),
        "f": (translatable("Forget gate"), 0, 1),
        "g": (translatable("Candidate"), -1, 1),
        "o": (translatable("Output gate"), 0, 1),
    }
    keep_gate = "f"
    write_gate = "i"
    in_pytorch = True
    recall_rate = 0.03
    notes = {
        "state": translatable(
            "W and U stack four blocks, for the input gate i, the forget gate f, the candidate "
            "g and the output gate o. The gates go through σ, and g through tanh."
        ),
        "cell": translatable(
            "f decides how much of the old cell is kept, i how much of the candidate is "
            "written, and o how much of the cell the state shows."
        ),
        "term": translatable(
            "The cell's gradient is what came back along c plus what comes through "
            "s<sub>{k}</sub>. It feeds the δ of i, f and g; the state's feeds that of o."
        ),
        "back": translatable(
            "Two paths lead back. The state's goes through W<sup>T</sup>. The cell's never "
            "meets W: it is only scaled by the forget gate, so it lasts while f is near 1."
        ),
    }
