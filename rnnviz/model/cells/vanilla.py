"""The plain RNN: s_t = f(U x_t + W s_{t-1} + b_s)."""

import math

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values


class Tanh(Cell):
    def step(self, a: Floats, before: Values) -> Named:
        return {"s": np.tanh(a)}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds * (1 - now.s**2)}

    name = "tanh"
    label = translatable("RNN, tanh")
    equations = ("s = tanh(a)",)
    signals = {"s": (translatable("Hidden state"), -1, 1)}
    flat_means = "saturated"
    in_pytorch = True
    notes = {
        "term": translatable(
            "The gradient passes back through tanh, whose slope is f′ = 1 − s². A unit near ±1 "
            "lets almost nothing through."
        )
    }


class Relu(Cell):
    def step(self, a: Floats, before: Values) -> Named:
        return {"s": np.maximum(a, 0)}

    def step_back(self, now: Values, before: Values, ds: Floats, dc: Floats) -> Named:
        return {"a": ds * np.sign(now.s)}

    name = "relu"
    label = translatable("RNN, ReLU")
    equations = ("s = relu(a)",)
    signals = {"s": (translatable("Hidden state"), 0, math.inf)}
    flat_means = "dead"
    in_pytorch = True
    notes = {
        "term": translatable(
            "The gradient passes back through ReLU, whose slope f′ is 1 for an active unit and "
            "0 for the others."
        )
    }
