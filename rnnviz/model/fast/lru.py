"""The LRU, tuned, in NumPy's complex numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.lru import share_let_in
from rnnviz.model.fast.kernel import WindowKernel
from rnnviz.model.fast.scratch import flush_tiny

Complex = NDArray[np.complexfloating[Any, Any]]


class LruKernel(WindowKernel):
    def run(self, Ux: Floats, start: Floats) -> None:
        self.decay = np.exp(self.weights.own["nu"])
        self.angle = np.exp(self.weights.own["theta"])
        self.let_in = share_let_in(self.decay)
        self.factor = np.tile(np.exp(-self.decay + 1j * self.angle), (self.batch, 1))  # λ
        self.a = self.by_step(Ux)
        self.s = self.scratch("s", self.rows, self.hidden)
        self.h = self._complex("h", 1 + self.steps)
        self.h[0].real, self.h[0].imag = _halves(start[1])

        s = self.by_step(self.s)
        carried = self._complex("carried", 1)[0]
        for steps in self.stretches():
            h = self.h[1:][steps]
            for half, part in zip(_halves(self.a[steps]), (h.real, h.imag), strict=True):
                np.multiply(half, self.let_in, part)
            for h_before, h_t in zip(self.h[steps], h, strict=False):
                h_t += np.multiply(self.factor, h_before, carried)
            np.tanh(np.concatenate((h.real, h.imag), axis=-1, out=s[steps]), s[steps])
        self.final_state = np.stack((s[-1], np.hstack((self.h[-1].real, self.h[-1].imag))))

    def backward(self, at_s: Floats, deltas: Floats) -> None:
        s, at_s, deltas = (self.by_step(rows) for rows in (self.s, at_s, deltas))
        back = self.factor.conj()
        let_in = np.tile(self.let_in, 2)
        carried = np.zeros_like(back)
        at_factor = np.zeros_like(back[0])
        at_let_in = np.zeros_like(let_in)
        for steps in reversed(self.stretches()):
            delta = np.square(s[steps], deltas[steps])
            np.subtract(1, delta, delta)
            delta *= at_s[steps]
            at_h = self._complex("at_h", len(delta))
            at_h.real, at_h.imag = _halves(delta)
            for at_h_t in at_h[::-1]:
                at_h_t += carried
                np.multiply(at_h_t, back, carried)
            flush_tiny(carried.view(delta.dtype))
            np.concatenate((at_h.real, at_h.imag), axis=-1, out=delta)
            at_let_in += np.einsum("tbi,tbi->i", delta, self.a[steps])
            delta *= let_in
            at_h *= self.h[:-1][steps].conj()
            at_factor += at_h.sum(axis=(0, 1))

        at_exponent = at_factor * back[0]  # λ = exp(−decay + i angle)
        at_decay = sum(_halves(at_let_in)) * np.exp(-2 * self.decay) / self.let_in
        self.own_gradient = {
            "nu": (at_decay - at_exponent.real) * self.decay,
            "theta": at_exponent.imag * self.angle,
        }

    def _complex(self, name: str, steps: int) -> Complex:
        """Room for (steps, B, H/2)."""
        return self.scratch(name, steps, self.batch, self.hidden).view(self.factor.dtype)


def _halves(values: Floats) -> tuple[Floats, Floats]:
    half = values.shape[-1] // 2
    return values[..., :half], values[..., half:]
