"""The delta rule, tuned. It forms S only once for each chunk of steps, and not at every step.

Step t writes u_t = β_t ⊙ e_t under the key k_t, which here means the previous step's. So within a
chunk that starts from S, the state is S + Σ u_j k_jᵀ, and

    e_t = v_t − S k_t − Σ (k_t · k_j) u_j,  over j < t
    s_t = S q_t + Σ (q_t · k_j) u_j,        over j ≤ t

The last sum is attention without the softmax. Arrays are (B, T, H), and `table` is Sᵀ.
"""

from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import sigmoid
from rnnviz.model.cells.delta import back_through_unit, length
from rnnviz.model.fast.kernel import Inputs, WindowKernel

_CHUNK = 64  # steps


class _Chunk(NamedTuple):
    steps: slice
    table: Floats  # before its first step
    overlaps: Floats  # k_t · k_j
    attention: Floats  # q_t · k_j


class DeltaKernel(WindowKernel):
    def run(self, inputs: Inputs, start: Floats) -> None:
        Ux = inputs.every_step(self.scratch)
        B, T, H = self.batch, self.steps, self.hidden
        self.a_q, self.a_k, v, a_beta = self._by_sequence(self.by_block(Ux))
        self.q = np.divide(self.a_q, length(self.a_q), self.scratch("q", B, T, H))
        self.k = self.scratch("k", B, 1 + T, H)
        self.k[:, 0] = start[-1]
        np.divide(self.a_k, length(self.a_k), self.k[:, 1:])
        self.beta = sigmoid(a_beta)
        self.error = self.scratch("error", B, T, H)
        self.written = self.scratch("written", B, T, H)
        self.s = self.scratch("s", self.rows, H)

        table = start[1:-1].swapaxes(0, 1)
        self.chunks = []
        for first in range(0, T, _CHUNK):
            steps = slice(first, min(first + _CHUNK, T))
            q, k, beta, error, written = self._within(steps)
            chunk = _Chunk(steps, table, k @ k.mT, np.tril(q @ k.mT))
            np.subtract(v[:, steps], k @ table, error)
            for t in range(steps.stop - first):
                error[:, t] -= (chunk.overlaps[:, t, None, :t] @ written[:, :t])[:, 0]
                np.multiply(beta[:, t], error[:, t], written[:, t])
            np.add(q @ table, chunk.attention @ written, self._by_sequence(self.s)[:, steps])
            table = k.mT @ written
            table += chunk.table
            self.chunks.append(chunk)
        parts = (self.s[None, -B:], table.swapaxes(0, 1), self.k[None, :, -1])
        self.final_state = np.concatenate(parts, out=self.scratch("final", *start.shape))

    def backward(self, at_s: Floats, deltas: Floats) -> None:
        at_q, at_k, at_v, at_beta = self._by_sequence(self.by_block(deltas))
        at_keys = self.scratch("at_keys", *self.k.shape)
        at_keys[:, -1] = 0
        at_table = None  # at the table that this chunk ends with
        for steps, table, overlaps, attention in reversed(self.chunks):
            q, k, beta, error, written = self._within(steps)
            at_read = self._by_sequence(at_s)[:, steps]
            at_written = attention.mT @ at_read
            if at_table is not None:
                at_written += k @ at_table
            at_error = np.empty_like(at_written)
            for t in reversed(range(steps.stop - steps.start)):
                later = slice(t + 1, None)
                at_written[:, t] -= (overlaps[:, t, None, later] @ at_error[:, later])[:, 0]
                np.multiply(beta[:, t], at_written[:, t], at_error[:, t])
            at_v[:, steps] = at_error
            np.multiply(at_error, error - written, at_beta[:, steps])  # β (1 − β) e ∂E/∂u

            at_attention = np.tril(at_read @ written.mT)
            at_overlaps = np.tril(at_error @ written.mT, -1)
            np.add(at_read @ table.mT, at_attention @ k, at_q[:, steps])
            np.subtract(at_attention.mT @ q, at_error @ table.mT, at_keys[:, steps])
            at_keys[:, steps] -= (at_overlaps + at_overlaps.mT) @ k
            if at_table is not None:
                at_keys[:, steps] += written @ at_table.mT
            if steps.start:
                from_this_chunk = q.mT @ at_read - k.mT @ at_error
                at_table = from_this_chunk if at_table is None else at_table + from_this_chunk
        at_q[:] = back_through_unit(at_q, self.a_q)
        at_k[:] = back_through_unit(at_keys[:, 1:], self.a_k)

    def _by_sequence(self, rows: Floats) -> Floats:
        """(…, N, H) seen as (…, B, T, H)."""
        return self.by_step(rows).swapaxes(-3, -2)

    def _within(self, steps: slice) -> list[Floats]:
        return [part[:, steps] for part in (self.q, self.k, self.beta, self.error, self.written)]
