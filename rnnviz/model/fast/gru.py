"""The GRU, tuned."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.packing import for_W
from rnnviz.model.fast.kernel import Inputs, StepKernel
from rnnviz.model.fast.products import product_for


class GruKernel(StepKernel):
    def forward(self, inputs: Inputs) -> None:
        Ux = inputs.every_step(self.scratch)
        T, B, H = self.steps, self.batch, self.hidden
        # σ(a) = ½ + ½ tanh(a/2), so one tanh serves both gates.
        half = np.array([0.5, 0.5, 1], Ux.dtype).reshape(3, 1, 1)
        Wt = np.multiply(self.W.reshape(3, H, H).mT, half, self.scratch("Wt", 3, H, H))
        self.gates = self.scratch("gates", T, 3, B, H)
        np.multiply(Ux.reshape(T, B, 3, H).transpose(0, 2, 1, 3), half, self.gates)
        self.recalled = self.scratch("recalled", T, B, H)  # r ⊙ (W_n s_{t-1} + b_n)
        recurrent = self.scratch("recurrent", 3, B, H)  # W s_{t-1}
        recurrent_rz, recurrent_n = recurrent[:2], recurrent[2]
        b_n = self.scratch("b_n", B, H)
        b_n[:] = 0 if self.weights.b_n is None else self.weights.b_n
        one_half = np.array(0.5, Ux.dtype)
        times_Wt = product_for(B, Wt, self.scratch)

        s = self.by_step(self.state[0])
        s_before = s[0]
        steps = zip(self.gates[:, :2], self.gates[:, 2], self.recalled, s[1:], strict=True)
        for rz, n, recalled, s_t in steps:
            times_Wt(s_before, Wt, recurrent)
            rz += recurrent_rz
            np.tanh(rz, rz)
            rz *= one_half
            rz += one_half
            recurrent_n += b_n
            n += np.multiply(rz[0], recurrent_n, recalled)
            np.tanh(n, n)
            np.subtract(s_before, n, s_t)
            s_t *= rz[1]
            s_t += n
            s_before = s_t

    def prepare_backward(self) -> None:
        local = self.scratch("local", 5, self.rows, self.hidden)
        for steps in self.stretches():
            r, z, n = self.gates[steps].transpose(1, 0, 2, 3)
            s_by_r, s_by_z, s_by_inner, s_by_n, s_by_s = self.by_step(local)[:, steps]
            s = self.by_step(self.after[0])[steps]
            let_in = np.subtract(1, z, s_by_s)  # borrowed until the last line
            np.subtract(1, np.square(n, s_by_n), s_by_n)  # ∂s/∂a_n = (1 - z)(1 - n²)
            s_by_n *= let_in
            np.multiply(s_by_n, r, s_by_inner)  # and through the reset gate to W_n s + b_n
            np.subtract(s_by_n, s_by_inner, s_by_r)  # ∂s/∂a_r = ∂s/∂a_n (1 - r) r (W_n s + b_n)
            s_by_r *= self.recalled[steps]
            np.subtract(s, n, s_by_z)  # ∂s/∂a_z = z (s_{t-1} - n)(1 - z)
            s_by_z *= let_in
            s_by_s[:] = z  # the direct path from s_{t-1}
        self.s_by_gates = local[:4]
        self.s_by_s = local[4]

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        grad_s = grad[0]
        earlier_s = earlier[0]
        np.multiply(self.s_by_gates[:, rows], grad_s, self.by_block(delta))
        self.times_W(for_W(self.cell, delta), self.W, earlier_s)
        earlier_s += self.s_by_s[rows] * grad_s
