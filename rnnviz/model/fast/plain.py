"""Lets a cell that has no tuned form train through its own two steps."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Named, Values
from rnnviz.model.cells.packing import (
    call_step_back,
    combine,
    for_W,
    input_names,
    split,
    split_state,
    with_parameters,
)
from rnnviz.model.fast.kernel import Inputs, StepKernel


class PlainKernel(StepKernel):
    def forward(self, inputs: Inputs) -> None:
        Ux = inputs.every_step(self.scratch)
        cell = self.cell = with_parameters(self.cell, self.weights.own)
        if cell.has_W:
            Wt = self.scratch.copy("Wt", self.W.T)
            Ws = self.scratch("Ws", self.batch, len(self.W))
        states = vars(split_state(cell, self.by_step(self.state)))  # each (1 + T, B, …)
        before = Values(**{part: values[0] for part, values in states.items()})
        self._steps: list[tuple[Floats, Values, Values]] = []
        for t, stacked in enumerate(self.by_step(Ux), 1):
            if cell.has_W:
                stacked = combine(cell, stacked, self.times_W(before.s, Wt, Ws), self.weights.b_n)
            a = self._contiguous(stacked)
            signals = cell.step(a, before)
            for part, values in states.items():
                values[t] = signals[part]
            self._steps.append((stacked, Values(a=a, **signals), before))
            before = Values(**{part: values[t] for part, values in states.items()})

    def prepare_backward(self) -> None:
        self._names = input_names(self.cell)
        self._every_step: Named = {}
        self.own_gradient = {name: np.zeros_like(own) for name, own in self.weights.own.items()}

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        cell = self.cell
        found = call_step_back(cell, *self._at(rows), grad)
        for name, block in zip(self._names, self.by_block(delta), strict=True):
            block[:] = found[name]
        for name, total in self.own_gradient.items():
            total += found[name].sum(axis=0)
        for part, place in vars(split_state(cell, earlier)).items():
            bypassing = found.get(f"{part}_before")
            if part == "s" and cell.has_W:
                self.times_W(for_W(cell, delta), self.W, place)
                if bypassing is not None:
                    place += bypassing
            else:
                place[:] = 0 if bypassing is None else bypassing

    def _contiguous(self, stacked: Floats) -> Floats | Values:
        """NumPy is several times quicker on a block whose rows lie together."""
        if not self.cell.blocks:
            return stacked
        blocks = zip(input_names(self.cell), self.by_block(stacked).copy(), strict=True)
        return Values(**{name.removeprefix("a_"): block for name, block in blocks})

    def _at(self, rows: slice) -> tuple[Values, Values]:
        if rows.stop - rows.start == self.batch:
            _, now, before = self._steps[rows.start // self.batch]
            return now, before
        if not self._every_step:  # truncation takes many steps back at once
            every_a, nows, _ = zip(*self._steps, strict=True)
            for name in vars(nows[0]):
                parts = every_a if name == "a" else [getattr(now, name) for now in nows]
                self._every_step[name] = np.concatenate(parts)
        now = Values(**{name: values[rows] for name, values in self._every_step.items()})
        now.a = split(self.cell, now.a)
        return now, split_state(self.cell, self.before[:, rows])
