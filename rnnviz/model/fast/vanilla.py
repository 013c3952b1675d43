"""The plain RNN, tuned."""

from abc import abstractmethod

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.fast.kernel import Inputs, StepKernel


class VanillaKernel(StepKernel):
    slope: Floats  # f'_k, (N, H)

    @staticmethod
    @abstractmethod
    def activate(values: Floats, out: Floats) -> object:
        """Writes f(values) to `out`."""

    def forward(self, inputs: Inputs) -> None:
        Ux = inputs.every_step(self.scratch)
        Wt = self.scratch.copy("Wt", self.W.T)
        s = self.by_step(self.state[0])  # (1 + T, B, H)
        s_before = s[0]
        for s_t, Ux_t in zip(s[1:], self.by_step(Ux), strict=True):
            self.times_W(s_before, Wt, s_t)
            s_t += Ux_t
            self.activate(s_t, s_t)
            s_before = s_t

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        np.multiply(self.slope[rows], grad[0], delta)  # δ(t,k) = f'_k ⊙ g(t,k)
        self.times_W(delta, self.W, earlier[0])  # g(t,k-1) = Wᵀ δ(t,k)


class TanhKernel(VanillaKernel):
    @staticmethod
    def activate(values: Floats, out: Floats) -> object:
        return np.tanh(values, out)

    def prepare_backward(self) -> None:
        self.slope = np.square(self.after[0], self.scratch("slope", self.rows, self.hidden))
        np.subtract(1, self.slope, self.slope)


class ReluKernel(VanillaKernel):
    @staticmethod
    def activate(values: Floats, out: Floats) -> object:
        return np.maximum(values, 0, out=out)

    def prepare_backward(self) -> None:
        self.slope = np.sign(self.after[0], self.scratch("slope", self.rows, self.hidden))
