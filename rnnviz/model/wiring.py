"""Networks of several chains: bidirectional layers, and an encoder with its decoder.

Each chain is an ordinary layer. This file only says what feeds which, forward and back.
Arrays have a row for each step and sequence, N = T·B. A reverse chain reads each text turned
round within its own length, so padding always comes last and never touches a real state.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.attention import attend, attend_back
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import for_U, for_W
from rnnviz.model.weights import Weights


class Steps(Protocol):
    """One chain's forward pass, in the plain form or the tuned one."""

    before: Floats  # each step's previous state, (parts, N, H)
    after: Floats

    def back(self, rows: slice, grad: Floats) -> tuple[Floats, Floats]:
        """δ, and the gradient at the previous state. `grad` is (parts, n, H)."""
        ...


Run = Callable[[int, Floats, Floats], Steps]  # from a chain's index, U x + b_s and its start
Mask = Callable[[str, Floats], Floats | float]  # dropout, on an "input" or an "output"


@dataclass(frozen=True)
class Pass:
    index: int  # among the architecture's chains
    steps: Steps
    order: Ints | slice  # turns rows from the text's order into its own, and back again
    ids: Ints | None  # the rows of the table that it read,
    below: tuple["Pass", ...]  # or else the chains whose states it read
    x: Floats | None
    mask: Floats | float  # on U x for tokens, and otherwise on x

    @property
    def s(self) -> Floats:
        """In the text's order."""
        return self.steps.after[0, self.order]


class Flow(NamedTuple):
    """What reached one chain, in its own order, for each of L gradients."""

    grad: Floats  # at the states, (parts, L, N, H)
    delta: Floats  # (L, N, width)


class Wiring:
    """Reads a batch. `features`, a row for each target, is what the head reads."""

    def __init__(self, weights: Weights, batch: Batch, run: Run, mask: Mask = lambda *_: 1) -> None:
        self.weights, self.shape, self._run, self._mask = weights, weights.architecture, run, mask
        T, self.batch = batch.inputs.shape
        lengths = np.full(self.batch, T) if batch.lengths is None else batch.lengths
        t, lane = np.arange(T)[:, None], np.arange(self.batch)
        self._real, self._last = (t < lengths).T, (lengths - 1) * self.batch + lane
        turned = (np.where(t < lengths, lengths - 1 - t, t) * self.batch + lane).ravel()

        zero = self.shape.zero_state(self.batch, weights.dense.dtype)[: len(self.shape.cell.state)]
        orders: tuple[Ints | slice, ...] = (slice(None), turned)[: 1 + self.shape.bidirectional]
        self.encoder: list[tuple[Pass, ...]] = [()]
        for layer in range(self.shape.layers):
            passes = (
                self._pass(layer * len(orders) + way, batch.inputs, self.encoder[-1], zero, order)
                for way, order in enumerate(orders)
            )
            self.encoder.append(tuple(passes))
        del self.encoder[0]

        self.decoder: list[Pass] = []
        self.alpha: Floats | None = None  # (B, T′, T)
        top = self.encoder[-1]
        # A decoder has H units, so it takes the sum of the two directions.
        self._h = self._by_lane(sum(p.s for p in top[1:]) + top[0].s)
        self.summary = [
            np.sum([p.steps.after[:, self._last] for p in ps], 0) for ps in self.encoder
        ]
        if batch.prompts is not None:
            self.decoder, self.features, self.alpha = self.decode(batch.prompts, self.summary)
        else:
            self.features = np.hstack([p.steps.after[0, self._heard(p)] for p in top])

    @property
    def passes(self) -> list[Pass]:
        return [*(one for layer in self.encoder for one in layer), *self.decoder]

    def decode(
        self, prompts: Ints, start: list[Floats]
    ) -> tuple[list[Pass], Floats, Floats | None]:
        """The decoder's passes, the features and α. One source may serve many lanes."""
        passes: list[Pass] = []
        for index, state in enumerate(start, len(self.shape.chains) - len(start)):
            passes.append(self._pass(index, prompts, tuple(passes[-1:]), state, slice(None)))
        s = passes[-1].s
        if not self.shape.attention:
            return passes, s, None
        alpha, context = attend(s.reshape(*prompts.shape, -1).swapaxes(0, 1), self._h, self._real)
        return passes, np.hstack((s, self._by_step(context))), alpha

    def backward(
        self, grad: Floats, truncate: int | None = None, through_attention: bool = True
    ) -> list[Flow]:
        """Takes L gradients at the features, (L, N, F), back through every chain.

        With `truncate` L is 1, and comes out as K + 1: one for each number of steps gone back.
        """
        H, passes, top = self.shape.hidden, self.passes, self.encoder[-1]
        longest = sum(len(p.s) for p in passes) // self.batch
        by_lag = truncate is not None and truncate < longest
        L, given = truncate + 1 if by_lag and truncate else len(grad), slice(len(grad))
        at = [np.zeros((len(p.steps.after), L, *p.s.shape), grad.dtype) for p in passes]
        if not self.decoder:
            for p, part in zip(top, np.split(grad, len(top), axis=-1), strict=True):
                at[p.index][0, given] = part[:, self._heard(p)]
        else:
            at[-1][0, given] = grad[..., :H]
        if self.alpha is not None:
            s, by_context = self._by_lane(passes[-1].s), self._by_lane(grad[..., H:])
            by_s, by_h = map(self._by_step, attend_back(s, self._h, self.alpha, by_context))
            at[-1][0, given] += by_s
            for p in top if through_attention else ():
                at[p.index][0, given] += by_h[:, p.order]

        flows = []
        for p in reversed(passes):
            delta, at_start = (self._by_lag if by_lag else self._sweep)(p.steps, at[p.index])
            flows.append(Flow(at[p.index], delta))
            if p.below:
                by_x = (for_U(self.shape.cell, delta) @ self.weights.layers[p.index].U) * p.mask
                for below, part in zip(p.below, np.split(by_x, len(p.below), -1), strict=True):
                    at[below.index][0] += part[:, p.order][:, below.order]
            if (chain := self.shape.chains[p.index]).part == "decoder":
                for source in self.encoder[chain.layer]:
                    at[source.index][:, :, self._last] += at_start
        return flows[::-1]

    def add_gradient(self, flows: list[Flow], into: Weights) -> tuple[Ints, Floats]:
        """Adds to the dense weights' gradients. Gives the table rows read, and what each gets."""
        cell, ids, by_row = self.shape.cell, [], []
        for p, flow, gradient in zip(self.passes, flows, into.layers, strict=True):
            delta = flow.delta.sum(axis=0)
            by_U, by_W = for_U(cell, delta), for_W(cell, delta)
            gradient.W[:] += by_W.T @ p.steps.before[0]
            if gradient.b_s is not None:
                gradient.b_s[:] += by_U.sum(axis=0)
            if gradient.b_n is not None:
                gradient.b_n[:] += by_W[:, -len(gradient.b_n) :].sum(axis=0)
            if p.ids is not None:
                by_U = by_U * p.mask
                ids.append(p.ids)
                by_row.append(by_U if p.x is None else by_U @ self.weights.layers[p.index].U)
            if p.x is not None:
                gradient.U[:] += by_U.T @ p.x
        return np.concatenate(ids), np.concatenate(by_row)

    def _pass(
        self, index: int, tokens: Ints, below: tuple[Pass, ...], start: Floats, order: Ints | slice
    ) -> Pass:
        layer, ids, x = self.weights.layers[index], None, None
        if below:
            x = np.hstack([p.s for p in below])[order]
            x = x * (mask := self._mask("output", x))
            drive = x @ layer.U.T
        else:
            first = self.shape.table_rows(self.shape.chains[index].part).start
            ids = tokens.ravel()[order] + first
            drive = self.weights.table[ids].astype(layer.W.dtype, copy=False)
            if self.shape.vector_size:
                x, drive = drive, drive @ layer.U.T
            drive *= (mask := self._mask("input", drive))
        drive += 0 if layer.b_s is None else layer.b_s
        return Pass(index, self._run(index, drive, start), order, ids, below, x, mask)

    def _sweep(self, steps: Steps, at: Floats) -> tuple[Floats, Floats]:
        """From the last step to the first. `at` ends as the total gradient at each state."""
        (parts, L, N, H), B = at.shape, self.batch
        deltas, earlier = [], np.zeros((parts, L * B, H), at.dtype)
        for first in range(N - B, -1, -B):
            rows = slice(first, first + B)
            grad = at[:, :, rows].reshape(parts, L * B, H)  # a view, as L or B is 1
            grad += earlier
            delta, earlier = steps.back(rows, grad)
            deltas.append(delta.reshape(L, B, -1))
        return np.concatenate(deltas[::-1], axis=1), earlier.reshape(parts, L, B, H)

    def _by_lag(self, steps: Steps, at: Floats) -> tuple[Floats, Floats]:
        """All the steps at once, one lag after another. What passes the last lag is dropped."""
        deltas, B = [], self.batch
        at_start = np.zeros_like(at[:, :, :B])
        for lag in range(at.shape[1]):
            delta, earlier = steps.back(slice(0, at.shape[2]), at[:, lag])
            deltas.append(delta)
            if lag + 1 < at.shape[1]:
                at_start[:, lag + 1] = earlier[:, :B]
                at[:, lag + 1, :-B] += earlier[:, B:]
        return np.stack(deltas), at_start

    def _heard(self, top: Pass) -> Ints | slice:
        """For one verdict, the head hears each direction after the same number of tokens."""
        return slice(None) if self.shape.one_verdict else top.order

    def _by_lane(self, rows: Floats) -> Floats:
        """(…, N, H) as (…, B, T, H)."""
        return rows.reshape(*rows.shape[:-2], -1, self.batch, rows.shape[-1]).swapaxes(-3, -2)

    def _by_step(self, lanes: Floats) -> Floats:
        return lanes.swapaxes(-3, -2).reshape(*lanes.shape[:-3], -1, lanes.shape[-1])
