"""The output layer for training: all steps in one product, and as few passes over it as can be."""

from abc import ABC, abstractmethod

import numpy as np

from rnnviz.model.arrays import Floats, Ints, Sequences
from rnnviz.model.fast.products import band_height, product
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.heads import SOFTMAX
from rnnviz.model.output import read_out
from rnnviz.model.weights import Weights

_SAFE_TOTALS = (1e-12, 1e24)


class Output(ABC):
    losses: Floats  # E_t

    @abstractmethod
    def guesses(self) -> Sequences:
        """The best guess at each y. Ask before `backward`."""

    @abstractmethod
    def backward(self, scale: float, gradient: Weights) -> Floats:
        """Writes the gradient of scale·ΣE_t for V and b_o, and returns it for s."""


def output_of(weights: Weights, s: Floats, y: Sequences, scratch: Scratch) -> Output:
    if weights.architecture.head == SOFTMAX:
        return _SoftmaxOutput(weights, s, y, scratch)
    return _PlainOutput(weights, s, y, scratch)


class _PlainOutput(Output):
    """For a head with few outputs, which is quick as it stands."""

    def __init__(self, weights: Weights, s: Floats, y: Sequences, scratch: Scratch) -> None:
        self._gradient = scratch.gradient_of(weights)
        self._gradient.V.fill(0)
        if self._gradient.b_o is not None:
            self._gradient.b_o.fill(0)
        self._readout = read_out(weights, s, y.astype(s.dtype), into=self._gradient)
        self.losses = self._readout.loss

    def guesses(self) -> Sequences:
        return self._readout.guesses

    def backward(self, scale: float, gradient: Weights) -> Floats:
        np.multiply(self._gradient.V, scale, gradient.V)
        if self._gradient.b_o is not None:
            np.multiply(self._gradient.b_o, scale, gradient.b_o)
        return self._readout.gradient * scale


class _SoftmaxOutput(Output):
    """ô is `exps / totals`; the division waits for smaller arrays."""

    def __init__(self, weights: Weights, s: Floats, y: Ints, scratch: Scratch) -> None:
        self.weights = weights
        self.s = s
        self.scratch = scratch
        N, C = len(y), len(weights.V)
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
        self.losses = np.maximum(np.log(self.totals) - z_target, 0)  # despite rounding

    def guesses(self) -> Sequences:
        return np.asarray(self.exps.argmax(axis=1))

    def _write_logits(self, z: Floats) -> None:
        s = self.s
        V, b_o = self.weights.V, self.weights.b_o
        if b_o is not None and 2 * (s.size + V.size) < z.size:
            # V s + b_o = [V b_o] [s 1], and these copies are cheaper than a pass over z.
            s = self._widened("s", s, 1)
            V = self._widened("V", V, b_o)
            b_o = None
        product(s, V.T, z, self.scratch)
        if b_o is not None:
            z += b_o

    def _widened(self, name: str, matrix: Floats, column: Floats | float) -> Floats:
        wider = self.scratch(name, len(matrix), matrix.shape[1] + 1)
        wider[:, :-1] = matrix
        wider[:, -1] = column
        return wider

    def backward(self, scale: float, gradient: Weights) -> Floats:
        s = self.s
        scratch = self.scratch
        errors = self.exps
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
