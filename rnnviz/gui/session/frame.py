"""All that the views draw at one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import Suggestion
from rnnviz.analysis.stretch import Stretch
from rnnviz.analysis.trace import Trace
from rnnviz.gui.engine.run import Snapshot
from rnnviz.model.arrays import Flags, Floats
from rnnviz.model.cells.slopes import s_is_only_output
from rnnviz.model.chain import ChainRecord
from rnnviz.model.network import Record
from rnnviz.tasks.passage import Passage


@dataclass(frozen=True, eq=False)
class Frame:
    """One consistent picture: these weights reading this passage."""

    snapshot: Snapshot
    model: Model  # the snapshot's, with any what-ifs
    passage: Passage
    record: Record
    traces: tuple[Trace, ...]  # of every row of the network
    suggestion: Suggestion | None  # for the prefix as it stood; None if that cannot be read
    stretch: Stretch | None = None  # where the passage lies in a table of numbers

    @cached_property
    def trace(self) -> Trace:
        return self.traces[self.row]

    @property
    def subject(self) -> Stretch | Passage:
        """What is read. It stays the same while the weights move, unlike a stretch's passage."""
        return self.stretch or self.passage

    @cached_property
    def row(self) -> int:
        return self.model.row_of(self.model.chain)

    @property
    def guessed(self) -> Flags:
        """The steps whose guess is shown."""
        if self.model.architecture.one_verdict:
            return np.isfinite(self.trace.guess_probability) | self.passage.scored
        return self.passage.scored

    @property
    def chain(self) -> ChainRecord:
        """The inspected one."""
        return self.record.chains[self.model.chain]

    @property
    def chain_steps(self) -> range:
        """The columns of the time axis in which the inspected chain takes its steps."""
        return range(len(self.passage))[self.record.columns(self.model.chain)]

    def own_step(self, t: int) -> int:
        """The inspected chain's own number for column t, or for the nearest that it takes."""
        steps = self.chain_steps
        return min(max(t - steps.start, 0), len(steps) - 1)

    @property
    def carried_term(self) -> str:
        """The term, "s" or "c", whose gradient goes from step to step."""
        return "c" if s_is_only_output(self.model.cell) else "s"

    def chain_at(self, t: int) -> int | None:
        """The chain of the inspected row that takes step t. A reverse row has no decoder."""
        for index in range(len(self.model.chains)):
            columns = self.record.columns(index)
            if self.model.row_of(index) == self.row and columns.start <= t < columns.stop:
                return index
        return None

    @property
    def detour(self) -> tuple[int | None, bool] | None:
        """Which earlier moment or what-if it shows, if not the run as it is."""
        then = self.snapshot.update if self.snapshot.rewound else None
        altered = bool(self.model.intervention)
        return None if then is None and not altered else (then, altered)

    @cached_property
    def reach(self) -> int:
        return self.model.reach

    def gradients(self, term: str, row: int | None = None) -> Floats:
        """The t × k table for "s", "c", "W" or "U". If the cell has no such term, it is for "s"."""
        trace = self.trace if row is None else self.traces[row]
        table = {"W": trace.grad_W, "U": trace.grad_U, "c": trace.grad_cell}.get(term)
        return trace.grad_state if table is None else table
