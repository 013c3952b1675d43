"""The LRU, tuned, in NumPy's complex numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.lru import share_let_in
from rnnviz.model.fast.kernel import Inputs, WindowKernel
from rnnviz.model.fast.scratch import FLUSH_EVERY, flush_tiny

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

        for first in range(0, self.rows, B):
            rows = slice(first, first + B)
            h = self.h[B:][rows]
            inputs.at(rows, _as_pairs(self.written), _as_pairs(h))
            h += np.multiply(self.factor, self.h[rows], carried)
            np.tanh(_as_halves(h, self.s[rows]), self.s[rows])
        self.final_state = np.stack((self.s[-B:], _as_halves(self.h[-B:])))

    def backward(self, at_s: Floats, deltas: Floats) -> None:
        B = self.batch
        back = self.factor.conj()
        let_in = np.tile(self.let_in, (B, 2))
        carried = np.zeros_like(back)
        at_factor = np.zeros_like(back)
        at_written = np.zeros_like(let_in)  # times what was written
        work = self.scratch("work", B, self.hidden)
        product = work.view(back.dtype)
        for step in reversed(range(self.steps)):
            rows = slice(step * B, (step + 1) * B)
            np.subtract(1, np.square(self.s[rows], work), work)
            work *= at_s[rows]
            at_h = self._complex("at_h", work)
            at_h += carried
            np.multiply(at_h, back, carried)
            if step % FLUSH_EVERY == 0:
                flush_tiny(_as_pairs(carried))
            np.multiply(_as_halves(at_h, work), let_in, deltas[rows])
            at_factor += np.multiply(np.conj(self.h[rows], product), at_h, product)
            self.inputs.at(rows, _as_pairs(self.written), work)
            at_written += np.multiply(work, _as_pairs(at_h), work)

        at_exponent = at_factor.sum(axis=0) * back[0]  # λ = exp(−decay + i angle)
        at_let_in = at_written.reshape(B, -1, 2).sum(axis=(0, 2)) / self.let_in
        at_decay = at_let_in * np.exp(-2 * self.decay) / self.let_in - at_exponent.real
        self.own_gradient = {"nu": at_decay * self.decay, "theta": at_exponent.imag * self.angle}

    def _complex(self, name: str, halves: Floats) -> Complex:
        """From rows of real parts and then imaginary ones."""
        numbers: Complex = self.scratch(name, *halves.shape).view(self.factor.dtype)
        numbers.real = halves[:, : self.hidden // 2]
        numbers.imag = halves[:, self.hidden // 2 :]
        return numbers


def _as_halves(numbers: Complex, out: Floats | None = None) -> Floats:
    return np.concatenate((numbers.real, numbers.imag), axis=1, out=out)


def _as_pairs(numbers: Complex) -> Floats:
    """The same memory, with each real part beside its imaginary one."""
    return numbers.view(numbers.real.dtype)
