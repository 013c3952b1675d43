"""Cells as students might write them, each with some path that no built-in cell has."""

import numpy as np

import rnnviz
from rnnviz.model.cells.base import sigmoid
from tests.docs_examples import python_blocks


class Sigmoid(rnnviz.Cell):
    equations = ("s = sigmoid(a)",)

    def step(self, a, before):
        return {"s": sigmoid(a)}

    def step_back(self, now, before, ds, dc):
        return {"a": ds * now.s * (1 - now.s)}


class Minimal(rnnviz.Cell):
    blocks, apart, keep_gate = ("f", "h"), True, "f"
    equations = (
        "f = sigmoid(a_f)",
        "h = tanh(a_h + (1 - f) * a_recalled)",
        "s = f * s_before + (1 - f) * h",
    )

    def step(self, a, before):
        f = sigmoid(a.f)
        h = np.tanh(a.h + (1 - f) * a.recalled)
        return {"s": f * before.s + (1 - f) * h, "f": f, "h": h}

    def step_back(self, now, before, ds, dc):
        f, da_h = now.f, ds * (1 - now.f) * (1 - now.h**2)
        df = ds * (before.s - now.h) - da_h * now.a.recalled
        return {
            "a_f": df * f * (1 - f),
            "a_h": da_h,
            "a_recalled": da_h * (1 - f),
            "s_before": ds * f,
        }


class Momentum(rnnviz.Cell):
    """No equations, and s reaches its own past through c as well."""

    state = ("s", "c")

    def step(self, a, before):
        c = 0.5 * before.c + np.tanh(a) - 0.2 * before.s
        return {"s": 0.5 * before.s + 0.4 * c, "c": c}

    def step_back(self, now, before, ds, dc):
        dc = dc + 0.4 * ds
        da = dc / np.cosh(now.a) ** 2
        return {"a": da, "c_before": 0.5 * dc, "s_before": 0.5 * ds - 0.2 * dc, "c": dc}


class Centred(rnnviz.Cell):
    """Its units are not independent."""

    def step(self, a, before):
        return {"s": np.tanh(a - a.mean(axis=1, keepdims=True))}

    def step_back(self, now, before, ds, dc):
        da = ds * (1 - now.s**2)
        return {"a": da - da.mean(axis=1, keepdims=True)}


LEAKY = python_blocks("own-cell.md", "leaky")[0]
OWN_CELLS = ("leaky", "sigmoid", "minimal", "momentum", "centred")


def load(name):
    """Makes sure that the cell of that name is known."""
    if name == "leaky":
        exec(compile(LEAKY, "leaky.py", "exec"), names := {})
        return rnnviz.load_cell(names["Leaky"])
    return rnnviz.load_cell(globals()[name.title()]) if name in OWN_CELLS else name
