"""The delta rule (Schlag et al. 2021): a matrix S that is written and read like a table.

Each step files a value under the previous step's key, and then looks up a query.
"""

import math

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, sigmoid


class Delta(Cell):
    blocks = ("q", "k", "v", "beta")
    state = ("s", "S", "k")
    has_W = False
    write_gate = "beta"

    def state_shapes(self, H: int) -> dict[str, tuple[int, int]]:
        return {"S": (H, H)}

    def step(self, a: Values, before: Values) -> Named:
        q = a.q / length(a.q)
        k = a.k / length(a.k)
        beta = sigmoid(a.beta)
        error = a.v - _times(before.S, before.k)  # the value, less what S gives for that key now
        S = before.S + _outer(beta * error, before.k)
        return {"s": _times(S, q), "S": S, "k": k, "q": q, "beta": beta, "error": error}

    def step_back(  # type: ignore[override]  # it has a gradient for each part of its state
        self, now: Values, before: Values, ds: Floats, dS: Floats, dk: Floats
    ) -> Named:
        dq = _times(now.S.mT, ds)
        dS = dS + _outer(ds, now.q)
        dwritten = _times(dS, before.k)
        derror = dwritten * now.beta
        return {
            "a_q": back_through_unit(dq, now.a.q),
            "a_k": back_through_unit(dk, now.a.k),
            "a_v": derror,
            "a_beta": dwritten * now.error * now.beta * (1 - now.beta),
            "S": dS,
            "S_before": dS - _outer(derror, before.k),
            # The key was used twice: to say where to write, and to read what was there.
            "k_before": _times(dS.mT, now.beta * now.error) - _times(before.S.mT, derror),
        }

    name = "delta"
    label = translatable("delta rule")
    equations = (
        "q = unit(a_q)",
        "k = unit(a_k)",
        "beta = sigmoid(a_beta)",
        "error = a_v - S_before @ k_before",
        "S = S_before + outer(beta * error, k_before)",
        "s = S @ q",
    )
    signals = {
        "s": (translatable("Hidden state"), -math.inf, math.inf),
        "q": (translatable("Query"), -1, 1),
        "k": (translatable("Key"), -1, 1),
        "beta": (translatable("Write gate"), 0, 1),
    }
    notes = {
        "state": translatable(
            "U stacks four blocks, for the query q, the key k, the value v and the write gate "
            "beta. All four come from the input alone."
        ),
        "cell": translatable(
            "The step asks S what it holds under the previous step's key, and moves that toward "
            "the new value. Then it looks up the query, and the answer is s."
        ),
        "back": translatable(
            "No step reads s, so the gradient goes back along S and the key. A step weakens only "
            "the part that lies along the key that it wrote under."
        ),
    }


def length(x: Floats) -> Floats:
    """Of each row. It is never quite zero, so that a row of zeros can be divided by it."""
    return np.asarray(np.sqrt(np.vecdot(x, x)[..., None] + 1e-12))


def back_through_unit(gradient: Floats, x: Floats) -> Floats:
    """From the gradient at x / length(x) to that at x. Stretching x changes nothing."""
    unit = x / length(x)
    along: Floats = np.vecdot(unit, gradient)[..., None]
    return (gradient - along * unit) / length(x)


def _times(matrix: Floats, x: Floats) -> Floats:
    return (matrix @ x[..., None])[..., 0]


def _outer(x: Floats, y: Floats) -> Floats:
    return x[..., :, None] * y[..., None, :]
