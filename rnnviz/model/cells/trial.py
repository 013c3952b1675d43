"""Made-up values to try one step of a cell on."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values, signal_range
from rnnviz.model.cells.packing import input_names, split, with_parameters

ROWS = 5
UNITS = 6  # an even number, for a cell that pairs its units


@dataclass(frozen=True)
class TrialStep:
    """The cell sees read-only copies, so one that would overwrite them fails at its own line."""

    cell: Cell
    inputs: Named  # the blocks of `a`, and `s_before` and so on, each with a row for a sequence
    own: Named  # the cell's own parameters

    @classmethod
    def at_random(cls, cell: Cell, rng: np.random.Generator) -> "TrialStep":
        inputs: Named = {name: rng.normal(0, 1.5, (ROWS, UNITS)) for name in input_names(cell)}
        shapes = cell.state_shapes(UNITS)
        for part in cell.state:
            low, high = signal_range(cell, part)
            shape = (ROWS, *shapes.get(part, (UNITS,)))
            inputs[f"{part}_before"] = rng.uniform(max(low, -1), min(high, 1), shape)
        own = {name: np.array(v, float) for name, v in cell.parameters(UNITS, rng).items()}
        return cls(cell, inputs, own)

    def with_value(self, name: str, values: Floats) -> "TrialStep":
        if name in self.own:
            return replace(self, own=self.own | {name: values})
        return replace(self, inputs=self.inputs | {name: values})

    def first_row(self) -> "TrialStep":
        return replace(self, inputs={name: values[:1] for name, values in self.inputs.items()})

    def step(self) -> Named:
        return self.ready_cell().step(self._a(), self.before())

    def ready_cell(self) -> Cell:
        return with_parameters(self.cell, {name: read_only(v) for name, v in self.own.items()})

    def now(self) -> Values:
        """As `step_back` takes it."""
        return Values(a=self._a(), **{name: read_only(v) for name, v in self.step().items()})

    def before(self) -> Values:
        return Values(**{p: read_only(self.inputs[f"{p}_before"]) for p in self.cell.state})

    def step_back(self, gradients: Named) -> Named:
        """Given those at some parts of the state. The other parts get zeros."""
        before = self.before()
        at_state = [gradients.get(part, np.zeros_like(v)) for part, v in vars(before).items()]
        if len(at_state) == 1:
            at_state.append(np.zeros_like(before.s))
        return self.ready_cell().step_back(self.now(), before, *map(read_only, at_state))

    def _a(self) -> Floats | Values:
        blocks = [self.inputs[name] for name in input_names(self.cell)]
        return split(self.cell, read_only(np.hstack(blocks)))


def read_only(values: Floats) -> Floats:
    copy = np.array(values)
    copy.flags.writeable = False
    return copy
