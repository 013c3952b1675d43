"""The LSTM, tuned."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.fast.kernel import Inputs, StepKernel
from rnnviz.model.fast.products import product_for


class LstmKernel(StepKernel):
    def forward(self, inputs: Inputs) -> None:
        Ux = inputs.every_step(self.scratch)
        T, B, H = self.steps, self.batch, self.hidden
        # σ(a) = ½ + ½ tanh(a/2), so one tanh serves all four gates.
        half = np.array([0.5, 0.5, 1, 0.5], Ux.dtype).reshape(4, 1, 1)
        scale = self.scratch("scale", 4, B, H)
        scale[:] = half
        shift = self.scratch("shift", 4, B, H)
        shift[:] = 1 - half
        Wt = np.multiply(self.W.reshape(4, H, H).mT, half, self.scratch("Wt", 4, H, H))
        self.gates = self.scratch("gates", T, 4, B, H)
        np.multiply(Ux.reshape(T, B, 4, H).transpose(0, 2, 1, 3), half, self.gates)
        self.squashed = self.scratch("squashed", T, B, H)  # tanh(c_t)
        recurrent = self.scratch("recurrent", 4, B, H)  # W s_{t-1}
        written = self.scratch("written", B, H)
        times_Wt = product_for(B, Wt, self.scratch)

        s, c = self.by_step(self.state)
        s_before, c_before = s[0], c[0]
        for gates, s_t, c_t, squashed in zip(self.gates, s[1:], c[1:], self.squashed, strict=True):
            gates += times_Wt(s_before, Wt, recurrent)
            np.tanh(gates, gates)
            gates *= scale
            gates += shift
            np.multiply(gates[1], c_before, c_t)
            c_t += np.multiply(gates[0], gates[2], written)
            np.multiply(gates[3], np.tanh(c_t, squashed), s_t)
            s_before, c_before = s_t, c_t

    def prepare_backward(self) -> None:
        local = self.scratch("local", 6, self.rows, self.hidden)
        for steps in self.stretches():
            i, f, g, o = self.gates[steps].transpose(1, 0, 2, 3)
            c_by_i, c_by_f, c_by_g, s_by_o, s_by_c, c_by_c = self.by_step(local)[:, steps]
            s = self.by_step(self.after[0])[steps]
            c_before = self.by_step(self.before[1])[steps]
            written = np.multiply(i, g, c_by_c)  # borrowed until the last line
            np.subtract(1, i, c_by_i)  # ∂c/∂a_i = g i (1 - i)
            c_by_i *= written
            np.subtract(1, f, c_by_f)  # ∂c/∂a_f = c_{t-1} f (1 - f)
            c_by_f *= f
            c_by_f *= c_before
            np.subtract(i, np.multiply(written, g, c_by_g), c_by_g)  # ∂c/∂a_g = i (1 - g²)
            np.subtract(1, o, s_by_o)  # ∂s/∂a_o = tanh(c) o (1 - o)
            s_by_o *= s
            np.multiply(s, self.squashed[steps], s_by_c)  # ∂s/∂c = o (1 - tanh² c)
            np.subtract(o, s_by_c, s_by_c)
            c_by_c[:] = f  # ∂c_t/∂c_{t-1} = f
        self.c_by_gates = local[:3]
        self.s_by_o, self.s_by_c, self.c_by_c = local[3:]

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        grad_s, grad_c = grad[0], grad[1]
        earlier_c = earlier[1]
        grad_c += np.multiply(self.s_by_c[rows], grad_s, earlier_c)  # the path through s_k
        blocks = self.by_block(delta)
        np.multiply(self.c_by_gates[:, rows], grad_c, blocks[:3])
        np.multiply(self.s_by_o[rows], grad_s, blocks[3])
        np.multiply(self.c_by_c[rows], grad_c, earlier_c)  # the cell's path never meets W
        self.times_W(delta, self.W, earlier[0])
