"""The minGRU and its signed form, tuned."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.fast.kernel import StepKernel


class MinGruKernel(StepKernel):
    """The gates need no state, so the loop over the steps is one product and one sum."""

    erased = 1  # how much of the old state a fully open gate takes away

    def forward(self, Ux: Floats) -> None:
        a_z, a_n = self.by_step(self.by_block(Ux))
        s = self.by_step(self.state[0])
        self.z = self.scratch("z", *a_z.shape)
        self.kept = self.scratch("kept", *a_z.shape)
        carried = self.scratch("carried", self.batch, self.hidden)
        for steps in self.stretches():
            z = np.multiply(a_z[steps], 0.5, self.z[steps])  # σ(a) = ½ + ½ tanh(a/2)
            np.tanh(z, z)
            z *= 0.5
            z += 0.5
            kept = np.multiply(z, -self.erased, self.kept[steps])
            kept += 1
            written = np.multiply(z, a_n[steps], s[1:][steps])
            for s_before, kept_t, s_t in zip(s[steps], kept, written, strict=False):
                s_t += np.multiply(kept_t, s_before, carried)

    def prepare_backward(self) -> None:
        """∂s/∂a_n is z, ∂s/∂s_before is `kept`, and ∂s/∂a_z is (1 − z)(s − s_before)."""
        self.z = self.z.reshape(self.rows, self.hidden)
        self.kept = self.kept.reshape(self.rows, self.hidden)

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        at_s = grad[0]
        at_z, at_n = self.by_block(delta)
        work = earlier[0]  # borrowed until the last line
        np.multiply(at_s, self.z[rows], work)
        at_n[:] = work
        np.subtract(at_s, work, work)
        np.multiply(work, self.after[0, rows] - self.before[0, rows], at_z)
        np.multiply(at_s, self.kept[rows], earlier[0])


class SignedMinGruKernel(MinGruKernel):
    erased = 2
