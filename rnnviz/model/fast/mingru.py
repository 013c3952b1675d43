"""The minGRU and its signed form, tuned."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import sigmoid
from rnnviz.model.fast.kernel import Inputs, StepKernel


class MinGruKernel(StepKernel):
    """The gate needs no state, so the loop over the steps is one product and one sum."""

    erased = 1  # how much of the old state a fully open gate takes away

    def forward(self, inputs: Inputs) -> None:
        self.inputs = inputs
        a_z, a_n = self.by_block(inputs.Ux)
        self.z = sigmoid(a_z)
        self.kept = 1 - self.erased * self.z
        written = self.z * a_n
        carried = self.scratch("carried", self.batch, self.hidden)
        for first in range(0, self.rows, self.batch):
            rows = slice(first, first + self.batch)
            inputs.at(rows, self.kept, carried)
            carried *= self.before[0, rows]
            s = inputs.at(rows, written, self.s[rows])
            s += carried

    def prepare_backward(self) -> None:
        """There is nothing more to work out, as ∂s/∂a_z = (1 − z)(s − s_before)."""

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        at_s = grad[0]
        at_z, at_n = self.by_block(delta)
        share, change = self.scratch("work", 2, *at_s.shape)
        self.inputs.at(rows, self.kept, earlier[0])
        earlier[0] *= at_s
        self.inputs.at(rows, self.z, share)
        share *= at_s
        at_n[:] = share
        np.subtract(at_s, share, share)
        share *= np.subtract(self.s[rows], self.before[0, rows], change)
        at_z[:] = share


class SignedMinGruKernel(MinGruKernel):
    erased = 2
