"""The LRU, tuned, in NumPy's complex numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.lru import share_let_in
from rnnviz.model.fast.kernel import Inputs, WindowKernel
from rnnviz.model.fast.scratch import flush_tiny

Complex = NDArray[np.complexfloating[Any, Any]]


class LruKernel(WindowKernel):
    def run(self, inputs: Inputs, start: Floats) -> None:
        B = self.batch
        self.inputs = inputs
        self.decay = np.exp(self.weights.own["nu"])
        self.angle = np.exp(self.weights.own["theta"])
        self.let_in = share_let_in(self.decay)
        self.factor = np.tile(np.exp(-self.decay + 1j * self.angle), (B, 1))  # λ
        self.written = self._complex("written", inputs.Ux * np.tile(self.let_in, 2))
        self.s = self.scratch("s", self.rows, self.hidden)
        self.h = self.scratch("h", B + self.rows, self.hidden).view(self.factor.dtype)
        self.h[:B] = carried = self._complex("carried", start[1])

        for rows in self._runs():
            h = self.h[B:][rows]
            inputs.at(rows, self.written, h)
            for h_before, h_t in zip(self.by_step(self.h[rows]), self.by_step(h), strict=True):
                h_t += np.multiply(self.factor, h_before, carried)
            s = _as_halves(h, self.s[rows])
            np.tanh(s, s)
        self.final_state = np.stack((self.s[-B:], _as_halves(self.h[-B:])))

    def backward(self, at_s: Floats, deltas: Floats) -> None:
        back = self.factor.conj()
        carried = np.zeros_like(back)
        runs = self._runs()
        let_in = np.tile(self.let_in, (runs[0].stop, 2))
        at_factor, at_written = np.zeros((2, self.hidden // 2), back.dtype)
        for rows in reversed(runs):
            delta = np.square(self.s[rows], deltas[rows])
            np.subtract(1, delta, delta)
            delta *= at_s[rows]
            at_h = self._complex("at_h", delta)
            for at_h_t in self.by_step(at_h)[::-1]:
                at_h_t += carried
                np.multiply(at_h_t, back, carried)
            flush_tiny(carried.view(delta.dtype))
            _as_halves(at_h, delta)
            delta *= let_in[: len(delta)]
            # A complex factor's gradient is conj(Σ conj(∂E/∂h) times what it multiplies).
            np.conj(at_h, at_h)
            ones = np.ones(len(delta), back.dtype)
            work = self.inputs.at(rows, self.written, np.empty_like(at_h))
            at_written += ones @ np.multiply(work, at_h, work)
            at_factor += ones @ np.multiply(self.h[rows], at_h, work)

        at_exponent = (at_factor * self.factor[0]).conj()  # λ = exp(−decay + i angle)
        at_let_in = at_written.real / self.let_in
        at_decay = at_let_in * np.exp(-2 * self.decay) / self.let_in - at_exponent.real
        self.own_gradient = {"nu": at_decay * self.decay, "theta": at_exponent.imag * self.angle}

    def _runs(self) -> list[slice]:
        """The rows of each of `stretches`."""
        B = self.batch
        return [slice(one.start * B, min(one.stop * B, self.rows)) for one in self.stretches()]

    def _complex(self, name: str, halves: Floats) -> Complex:
        """From rows of real parts and then imaginary ones."""
        numbers: Complex = self.scratch(name, *halves.shape).view(self.factor.dtype)
        numbers.real = halves[:, : self.hidden // 2]
        numbers.imag = halves[:, self.hidden // 2 :]
        return numbers


def _as_halves(numbers: Complex, out: Floats | None = None) -> Floats:
    return np.concatenate((numbers.real, numbers.imag), axis=1, out=out)
