"""The output layer: z = V s + b_o, what the head makes of it, and the gradient back through V.

`features` is what the head reads, a row for each step. In a plain network that is just s.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Sequences
from rnnviz.model.heads import log_softmax
from rnnviz.model.weights import Weights

LOGITS_AT_ONCE = 1 << 23


class Readout(NamedTuple):
    """The results for each step. z and ô are not kept, as they have C numbers for each step."""

    surprise: Floats  # what E_t would be if the step were scored
    loss: Floats  # E_t, which is zero where the step is not scored
    gradient: Floats  # at the features: Vᵀ (ô_t - y_t), and likewise zero
    guesses: Sequences
    guess_probability: Floats
    largest_logit: Floats  # in magnitude, which sets how much rounding there is in E_t


def logits(weights: Weights, features: Floats) -> Floats:
    z: Floats = features @ weights.V.T
    if weights.b_o is not None:
        z += weights.b_o
    return z


def prediction(weights: Weights, features: Floats) -> Floats:
    """The prediction ô."""
    return weights.architecture.head.prediction(logits(weights, features))


def read_out(
    weights: Weights,
    features: Floats,
    y: Sequences,
    scored: Flags | None = None,
    into: Weights | None = None,
) -> Readout:
    """Scores each row. If `into` is given, this adds ∂E/∂V and ∂E/∂b_o to it."""
    head = weights.architecture.head
    if scored is None:
        scored = np.ones(len(y), bool)
    pieces = []
    for rows in _few_at_a_time(weights, len(y)):
        z = logits(weights, features[rows])
        surprise, error = head.loss_and_error(z, y[rows])
        error[~scored[rows]] = 0
        if into is not None:
            into.V += error.T @ features[rows]  # ∂E/∂V = Σ_t (ô_t - y_t) s_tᵀ
            if into.b_o is not None:
                into.b_o += error.sum(axis=0)
        guesses, guess_probability = head.guess(z, y[rows], surprise)
        piece = Readout(
            surprise=surprise,
            loss=np.where(scored[rows], surprise, 0),
            gradient=error @ weights.V,
            guesses=guesses,
            guess_probability=guess_probability,
            largest_logit=np.maximum(z.max(axis=1), -z.min(axis=1)),
        )
        pieces.append(piece)
    return Readout(*map(np.concatenate, zip(*pieces, strict=True)))


def log_probability(weights: Weights, features: Floats, y: int) -> Floats:
    """ln ô[y] for each row, under a softmax."""
    pieces = [
        log_softmax(logits(weights, features[rows]))[:, y].copy()
        for rows in _few_at_a_time(weights, len(features))
    ]
    return np.concatenate(pieces)


def _few_at_a_time(weights: Weights, rows: int) -> Iterator[slice]:
    """C may be a million, so z for a whole text might not fit in memory."""
    size = max(1, LOGITS_AT_ONCE // len(weights.V))
    for first in range(0, rows, size):
        yield slice(first, first + size)
