"""The A and the b of each step of a linear cell, new = A · old + b, read off the cell itself."""

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.linear import linear_part
from rnnviz.model.cells.packing import call_step_back, join_state, split_state
from rnnviz.model.chain import ChainRecord


class LinearSteps:
    """Arrays have a row for each pair of a step t and a sequence b, in the memory's own shape."""

    def __init__(self, chain: ChainRecord) -> None:
        part = linear_part(chain.cell)
        assert part is not None
        self.chain = chain
        self.part = part
        self.before: Floats = getattr(split_state(chain.cell, chain.before), part)  # (T, B, H, …)
        self.after: Floats = getattr(split_state(chain.cell, chain.after), part)
        self.shape = self.after.shape[2:]

    def added(self, t: Ints, b: Ints) -> Floats:
        """b, which is what the step makes of an empty memory."""
        now, before = self.chain.at(t, b)
        setattr(before, self.part, np.zeros_like(self.before[t, b]))
        made = self.chain.cell.step(now.a, before)[self.part]
        return self._unless_held(t, b, made, self.after[t, b])

    def times_A(self, rows: Floats, t: Ints, b: Ints) -> Floats:
        """rows · A, which is how a gradient goes back through the step."""
        cell = self.chain.cell
        now, before = self.chain.at(t, b)
        gradients = {part: np.zeros_like(values) for part, values in vars(before).items()}
        gradients[self.part] = self._unless_held(t, b, rows, np.zeros_like(rows))
        return call_step_back(cell, now, before, join_state(cell, gradients))[f"{self.part}_before"]

    def rows_of_A(self, entries: Ints, t: int) -> Floats:
        """For the first sequence, with the memory flattened: (entries, all its entries)."""
        count = len(entries)
        one_hot = np.zeros((count, int(np.prod(self.shape))))
        one_hot[np.arange(count), entries] = 1
        rows = one_hot.reshape(count, *self.shape)
        return self.times_A(rows, np.full(count, t), np.zeros(count, int)).reshape(count, -1)

    def _unless_held(self, t: Ints, b: Ints, usual: Floats, instead: Floats) -> Floats:
        """A unit that a what-if holds keeps nothing, and is given its value."""
        if self.chain.held is None:
            return usual
        held = self.chain.held[t, b]
        return np.where(held if usual.ndim == 2 else held[..., None], instead, usual)
