"""The head: z = V s + b_o, ô = softmax(z), E = -ln ô[y]."""

from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.weights import Weights

LOGITS_AT_ONCE = 1 << 23


def logits(weights: Weights, s: Floats) -> Floats:
    z: Floats = s @ weights.V.T
    if weights.b_o is not None:
        z += weights.b_o
    return z


def softmax(z: Floats) -> Floats:
    exps = np.exp(z - z.max(axis=-1, keepdims=True))
    probabilities: Floats = exps / exps.sum(axis=-1, keepdims=True)
    return probabilities


def log_probability(weights: Weights, s: Floats, y: int) -> Floats:
    """ln ô[y] for each state."""
    pieces, size = [], max(1, LOGITS_AT_ONCE // len(weights.V))
    for first in range(0, len(s), size):
        z = logits(weights, s[first : first + size])
        z -= z.max(axis=1, keepdims=True)
        pieces.append(z[:, y] - np.log(np.exp(z).sum(axis=1)))
    return np.concatenate(pieces)


def losses_and_errors(z: Floats, y: Ints) -> tuple[Floats, Floats]:
    """E_t and ∂E_t/∂z_t = ô_t - y_t, to full precision even when ô_t[y_t] rounds to 1."""
    rows = np.arange(len(y))
    shifted = z - z.max(axis=1, keepdims=True)
    z_target = shifted[rows, y]
    errors = np.exp(shifted, shifted)
    totals = errors.sum(axis=1)
    errors /= totals[:, None]
    errors[rows, y] = 0
    missed = errors.sum(axis=1)
    errors[rows, y] = -missed
    direct = np.log(totals) - z_target
    return np.where(missed < 0.5, -np.log1p(-np.minimum(missed, 0.5)), direct), errors


class Readout(NamedTuple):
    """What the output layer makes of each state, without the (N, C) arrays behind it."""

    surprise: Floats  # -ln ô_t[y_t]
    loss: Floats  # E_t: the same, but zero where the step has no output
    grad_s: Floats  # g(t,t) = Vᵀ (ô_t - y_t), (N, H); likewise zero
    guess_ids: Ints
    guess_probability: Floats
    largest_logit: Floats  # in magnitude, which sets how much rounding there is in E_t


def read_out(
    weights: Weights, s: Floats, y: Ints, scored: Flags | None = None, into: Weights | None = None
) -> Readout:
    """A few steps at a time, as C may be a million. Adds ∂E/∂V and ∂E/∂b_o to `into`."""
    scored = np.ones(len(y), bool) if scored is None else scored
    pieces, size = [], max(1, LOGITS_AT_ONCE // len(weights.V))
    for first in range(0, len(y), size):
        rows = slice(first, first + size)
        z = logits(weights, s[rows])
        surprise, errors = losses_and_errors(z, y[rows])
        errors[~scored[rows]] = 0
        if into is not None:
            into.V += errors.T @ s[rows]
            if into.b_o is not None:
                into.b_o += errors.sum(axis=0)
        highest = z.max(axis=1)
        lead = highest - z[np.arange(len(z)), y[rows]]
        piece = Readout(
            surprise,
            loss=np.where(scored[rows], surprise, 0),
            grad_s=errors @ weights.V,
            guess_ids=z.argmax(axis=1),
            guess_probability=np.exp(np.minimum(lead - surprise, 0)),
            largest_logit=np.maximum(highest, -z.min(axis=1)),
        )
        pieces.append(piece)
    return Readout(*map(np.concatenate, zip(*pieces, strict=True)))
