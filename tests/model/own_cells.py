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


class Decay(rnnviz.Cell):
    """It learns how much each unit keeps."""

    equations = ("h = tanh(a)", "s = sigmoid(nu) * s_before + h")

    def parameters(self, H, rng):
        return {"nu": rng.uniform(-2, 0, H)}

    def step(self, a, before):
        h = np.tanh(a)
        return {"s": sigmoid(self.nu) * before.s + h, "h": h}

    def step_back(self, now, before, ds, dc):
        keep = sigmoid(self.nu)
        dnu = ds * before.s * keep * (1 - keep)
        return {"a": ds * (1 - now.h**2), "s_before": ds * keep, "nu": dnu}


class Table(rnnviz.Cell):
    """It has no W, and its state has three parts, of which one is a matrix."""

    blocks = ("q", "k", "v")
    state = ("s", "S", "key")
    has_W = False

    def state_shapes(self, H):
        return {"S": (H, H)}

    def step(self, a, before):
        S = 0.9 * before.S + a.v[:, :, None] * before.key[:, None, :]
        return {"s": np.tanh(np.einsum("bij,bj->bi", S, a.q)), "S": S, "key": np.tanh(a.k)}

    def step_back(self, now, before, ds, dS, dkey):
        dread = ds * (1 - now.s**2)
        dS = dS + dread[:, :, None] * now.a.q[:, None, :]
        return {
            "a_q": np.einsum("bij,bi->bj", now.S, dread),
            "a_k": dkey * (1 - now.key**2),
            "a_v": np.einsum("bij,bj->bi", dS, before.key),
            "S_before": 0.9 * dS,
            "key_before": np.einsum("bij,bi->bj", dS, now.a.v),
            "S": dS,
        }


LEAKY = python_blocks("own-cell.md", "leaky")[0]
CLASSES = {
    kind.__name__.lower(): kind for kind in (Sigmoid, Minimal, Momentum, Centred, Decay, Table)
}
OWN_CELLS = ("leaky", *CLASSES)


def load(name):
    """Makes sure that the cell of that name is known."""
    if name == "leaky":
        exec(compile(LEAKY, "leaky.py", "exec"), names := {})
        return rnnviz.load_cell(names["Leaky"])
    kind = CLASSES.get(name)
    return name if kind is None else rnnviz.load_cell(kind)
