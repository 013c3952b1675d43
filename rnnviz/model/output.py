"""The output layer: z = V s + b_o, ô = softmax(z), E = -ln ô[y], for all steps in one product."""

import numpy as np

from rnnviz.model.arrays import Floats, Ints, Scratch
from rnnviz.model.weights import Weights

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
    errors = softmax(z)
    errors[rows, y] = 0
    missed = errors.sum(axis=1)
    errors[rows, y] = -missed
    shifted = z - z.max(axis=1, keepdims=True)
    direct = np.log(np.exp(shifted).sum(axis=1)) - shifted[rows, y]
    return np.where(missed < 0.5, -np.log1p(-np.minimum(missed, 0.5)), direct), errors


class Output:
    """The fast form for training. ô is `exps / totals`; the division waits for smaller arrays."""

    def __init__(self, weights: Weights, s: Floats, y: Ints, scratch: Scratch) -> None:
        self.weights, self.s, self.scratch = weights, s, scratch
        C = weights.architecture.vocab
        self.exps = scratch("logits", len(y), C)
        self.at_targets = np.arange(0, len(y) * C, C) + y
        ones = scratch("ones", C)
        ones.fill(1)
        # Subtracting each row's maximum costs two passes, and only huge logits need it.
        for shift in (False, True):
            z = logits(weights, s, self.exps)
            if shift:
                z -= z.max(axis=1, keepdims=True)
            z_target = z.take(self.at_targets)
            self.totals = np.exp(z, z) @ ones
            if _SAFE_TOTALS[0] < self.totals.min() and self.totals.max() < _SAFE_TOTALS[1]:
                break
        self.losses: Floats = np.log(self.totals) - z_target

    def backward(self, scale: float, gradient: Weights) -> Floats:
        """Writes the gradient of scale·ΣE_t for V and b_o, and returns it for s."""
        self.exps.reshape(-1)[self.at_targets] -= self.totals  # now (ô - y) · totals
        share = (scale / self.totals)[:, None]
        scaled = np.multiply(self.s, share, self.scratch("grad_s", *self.s.shape))
        np.matmul(self.exps.T, scaled, gradient.V)  # ∂E/∂V = Σ_t (ô_t - y_t) s_tᵀ
        if gradient.b_o is not None:
            np.matmul(share[:, 0], self.exps, gradient.b_o)
        grad_s: Floats = np.matmul(self.exps, self.weights.V, scaled)  # g(t,t) = Vᵀ (ô_t - y_t)
        grad_s *= share
        return grad_s
