"""Lets a cell that has no tuned form train through its own two steps."""

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Values, combine, for_W, input_names, split
from rnnviz.model.fast.kernel import Kernel


class PlainKernel(Kernel):
    def forward(self, drive: Floats) -> None:
        cell, Wt = self.cell, self.scratch.copy("Wt", self.W.T)
        from_state = self.scratch("from_state", self.batch, len(self.W))
        states = dict(zip(cell.state, self.by_step(self.state), strict=True))
        before = Values(**{part: values[0] for part, values in states.items()})
        self._steps: list[tuple[Floats, Values, Values]] = []
        for t, drive_t in enumerate(self.by_step(drive), 1):
            stacked = combine(cell, drive_t, self.times_W(before.s, Wt, from_state), self.b_n)
            a = self._contiguous(stacked)
            signals = cell.step(a, before)
            for part, values in states.items():
                values[t] = signals[part]
            self._steps.append((stacked, Values(a=a, **signals), before))
            before = Values(**{part: values[t] for part, values in states.items()})

    def prepare_backward(self) -> None:
        self._names, self._whole = input_names(self.cell), dict[str, Floats]()
        self._no_dc = np.zeros((self.rows, self.hidden), self.scratch.dtype)

    def step_back(self, rows: slice, grad: Floats, delta: Floats, earlier: Floats) -> None:
        dc = grad[1] if self.parts > 1 else self._no_dc[rows]
        found = self.cell.step_back(*self._at(rows), grad[0], dc)
        for name, block in zip(self._names, self.by_block(delta), strict=True):
            block[:] = found[name]
        self.times_W(for_W(self.cell, delta), self.W, earlier[0])
        if "s_before" in found:
            earlier[0] += found["s_before"]
        if self.parts > 1:
            earlier[1] = found.get("c_before", 0)

    def _contiguous(self, stacked: Floats) -> Floats | Values:
        """NumPy is several times quicker on a block whose rows lie together."""
        if not self.cell.blocks:
            return stacked
        blocks = zip(input_names(self.cell), self.by_block(stacked).copy(), strict=True)
        return Values(**{name[2:]: block for name, block in blocks})

    def _at(self, rows: slice) -> tuple[Values, Values]:
        if rows.stop - rows.start == self.batch:
            _, now, before = self._steps[rows.start // self.batch]
            return now, before
        if not self._whole:  # truncation takes many steps back at once
            every_a, nows, _ = zip(*self._steps, strict=True)
            for name in vars(nows[0]):
                parts = every_a if name == "a" else [getattr(now, name) for now in nows]
                self._whole[name] = np.concatenate(parts)
        now = Values(**{name: values[rows] for name, values in self._whole.items()})
        now.a = split(self.cell, now.a)
        return now, Values(**dict(zip(self.cell.state, self.before[:, rows], strict=True)))
