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


class MinGru(rnnviz.Cell):
    """It has no W."""

    blocks = ("z", "n")
    has_W = False
    equations = ("z = sigmoid(a_z)", "s = (1 - z) * s_before + z * a_n")

    def step(self, a, before):
        z = sigmoid(a.z)
        return {"s": (1 - z) * before.s + z * a.n, "z": z}

    def step_back(self, now, before, ds, dc):
        z = now.z
        da_z = ds * (now.a.n - before.s) * z * (1 - z)
        return {"a_z": da_z, "a_n": ds * z, "s_before": ds * (1 - z)}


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


class Turning(rnnviz.Cell):
    """Each pair of units is a complex number, which every step shrinks and turns."""

    state = ("s", "h")
    has_W = False
    equations = (
        "size = exp(-exp(join(nu, nu)))",
        "angle = exp(join(theta, theta))",
        "turned = cos(angle) * h_before + sin(angle) * join(-second(h_before), first(h_before))",
        "h = size * turned + sqrt(1 - size**2) * a",
        "s = tanh(h)",
    )

    def parameters(self, H, rng):
        return {"nu": rng.uniform(-3, -1, H // 2), "theta": rng.uniform(-2, 0, H // 2)}

    def step(self, a, before):
        size = np.exp(-np.exp(np.tile(self.nu, 2))) * np.ones_like(a)
        angle = np.exp(np.tile(self.theta, 2)) * np.ones_like(a)
        turned = np.cos(angle) * before.h + np.sin(angle) * _times_i(before.h)
        h = size * turned + np.sqrt(1 - size**2) * a
        return {"s": np.tanh(h), "h": h, "size": size, "angle": angle, "turned": turned}

    def step_back(self, now, before, ds, dh):
        dh = dh + ds * (1 - now.s**2)
        gain = np.sqrt(1 - now.size**2)
        dturned = dh * now.size
        dsize = dh * (now.turned - now.size / gain * now.a)
        return {
            "a": dh * gain,
            "h_before": np.cos(now.angle) * dturned - np.sin(now.angle) * _times_i(dturned),
            "h": dh,
            "nu": sum(np.hsplit(dsize * now.size * np.log(now.size), 2)),
            "theta": sum(np.hsplit(dturned * _times_i(now.turned) * now.angle, 2)),
        }


def _times_i(h):
    real, imaginary = np.hsplit(h, 2)
    return np.hstack((-imaginary, real))


class Correcting(rnnviz.Cell):
    """It corrects what its matrix gives for the previous key."""

    blocks = ("q", "k", "v", "beta")
    state = ("s", "S", "k")
    has_W = False
    equations = (
        "q = unit(a_q)",
        "k = unit(a_k)",
        "beta = sigmoid(a_beta)",
        "S = S_before + outer(beta * (a_v - S_before @ k_before), k_before)",
        "s = S @ q",
    )

    def state_shapes(self, H):
        return {"S": (H, H)}

    def step(self, a, before):
        q = a.q / _length(a.q)
        beta = sigmoid(a.beta)
        error = a.v - np.einsum("bij,bj->bi", before.S, before.k)
        S = before.S + np.einsum("bi,bj->bij", beta * error, before.k)
        s = np.einsum("bij,bj->bi", S, q)
        return {"s": s, "S": S, "k": a.k / _length(a.k), "q": q, "beta": beta, "error": error}

    def step_back(self, now, before, ds, dS, dk):
        dS = dS + np.einsum("bi,bj->bij", ds, now.q)
        dq = np.einsum("bij,bi->bj", now.S, ds)
        dwritten = np.einsum("bij,bj->bi", dS, before.k)
        derror = dwritten * now.beta
        as_address = np.einsum("bij,bi->bj", dS, now.beta * now.error)
        return {
            "a_q": (dq - now.q * np.sum(now.q * dq, 1, keepdims=True)) / _length(now.a.q),
            "a_k": (dk - now.k * np.sum(now.k * dk, 1, keepdims=True)) / _length(now.a.k),
            "a_v": derror,
            "a_beta": dwritten * now.error * now.beta * (1 - now.beta),
            "S_before": dS - np.einsum("bi,bj->bij", derror, before.k),
            "k_before": as_address - np.einsum("bij,bi->bj", before.S, derror),
            "S": dS,
        }


def _length(x):
    return np.sqrt(np.sum(x**2, 1, keepdims=True) + 1e-12)


LEAKY = python_blocks("own-cell.md", "leaky")[0]
CLASSES = {
    kind.__name__.lower(): kind
    for kind in (Sigmoid, Minimal, Momentum, Centred, MinGru, Decay, Table)
}
OWN_CELLS = ("leaky", *CLASSES)
MIXING_CELLS = {"turning": Turning, "correcting": Correcting}  # their equations mix the units


def load(name):
    """Makes sure that the cell of that name is known."""
    if name == "leaky":
        exec(compile(LEAKY, "leaky.py", "exec"), names := {})
        return rnnviz.load_cell(names["Leaky"])
    kind = (CLASSES | MIXING_CELLS).get(name)
    return name if kind is None else rnnviz.load_cell(kind)
