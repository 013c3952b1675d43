"""The output layer: z = V s + b_o, ô = softmax(z), E = -ln ô[y], for all steps in one product."""

from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints, Scratch
from rnnviz.model.products import band_height, product
from rnnviz.model.weights import Weights

LOGITS_AT_ONCE = 1 << 23
_SAFE_TOTALS = (1e-12, 1e24)


def logits(weights: Weights, s: Floats, out: Floats | None = None) -> Floats:
    z: Floats = np.matmul(s, weights.V.T, out=out)
    if weights.b_o is not None:
        z += weights.b_o
    return z


def softmax(z: Floats) -> Floats:
    exps = np.exp(z - z.max(axis=-1, keepdims=True))
    probabilities: Floats = exps / exps.sum(axis=-1, keepdims=True)
    return probabilities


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


class Output:
    """The fast form for training. ô is `exps / totals`; the division waits for smaller arrays."""

    def __init__(self, weights: Weights, s: Floats, y: Ints, scratch: Scratch) -> None:
        self.weights, self.s, self.scratch = weights, s, scratch
        N, C = len(y), weights.architecture.vocab
        tall = C > N and band_height(C, s.size, scratch)  # cut the longer side into bands
        self.exps = z = scratch("logits", C, N).T if tall else scratch("logits", N, C)
        self.at_targets = np.arange(N), y
        ones = scratch("ones", C)
        ones.fill(1)
        # Subtracting each row's maximum costs two passes, and only huge logits need it.
        for shift in (False, True):
            self._write_logits(z)
            if shift:
                z -= z.max(axis=1, keepdims=True)
            z_target = z[self.at_targets]
            self.totals = np.exp(z, z) @ ones
            if _SAFE_TOTALS[0] < self.totals.min() and self.totals.max() < _SAFE_TOTALS[1]:
                break
        self.losses: Floats = np.maximum(np.log(self.totals) - z_target, 0)  # despite rounding

    def _write_logits(self, z: Floats) -> None:
        s, V, b_o = self.s, self.weights.V, self.weights.b_o
        if b_o is not None and 2 * (s.size + V.size) < z.size:
            # V s + b_o = [V b_o] [s 1], and these copies are cheaper than a pass over z.
            s, V, b_o = self._widened("s", s, 1), self._widened("V", V, b_o), None
        product(s, V.T, z, self.scratch)
        if b_o is not None:
            z += b_o

    def _widened(self, name: str, matrix: Floats, column: Floats | float) -> Floats:
        wider = self.scratch(name, len(matrix), matrix.shape[1] + 1)
        wider[:, :-1], wider[:, -1] = matrix, column
        return wider

    def backward(self, scale: float, gradient: Weights) -> Floats:
        """Writes the gradient of scale·ΣE_t for V and b_o, and returns it for s."""
        errors, s, scratch = self.exps, self.s, self.scratch
        errors[self.at_targets] -= self.totals  # now (ô - y) · totals
        share = (scale / self.totals)[:, None]
        grad_s = scratch("grad_s", *s.shape)
        if errors.size < 2 * s.size:  # scale whichever is less work
            errors *= share
            share = np.ones_like(share)
        else:
            s = np.multiply(s, share, grad_s)
        product(errors.T, s, gradient.V, scratch)  # ∂E/∂V = Σ_t (ô_t - y_t) s_tᵀ
        if gradient.b_o is not None:
            np.matmul(share[:, 0], errors, gradient.b_o)
        product(errors, self.weights.V, grad_s, scratch)  # g(t,t) = Vᵀ (ô_t - y_t)
        if s is grad_s:
            grad_s *= share
        return grad_s
