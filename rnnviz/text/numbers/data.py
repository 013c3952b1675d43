"""The numbers of a corpus."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rnnviz.text.numbers.scaling import Scale, Steps
from rnnviz.text.numbers.table import NumberColumns, Values


@dataclass(frozen=True, eq=False)
class Numbers:
    """The table's first columns are the outputs."""

    task: str
    table: NumberColumns
    split: int  # the first row that is held out
    scale: Scale
    outputs: int  # how many columns
    ahead: bool  # whether a step's target is in the next row, so that every column is read
    generator: str = ""  # the built-in corpus that makes separate examples, if the rows are such
    length: int = 0  # the rows in each of those examples
    other: "Numbers | None" = None  # another source, which is scored in place of the later rows

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.table.names if self.ahead else self.table.names[self.outputs :]

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.table.names[: self.outputs]

    @property
    def held_out(self) -> "Numbers":
        """Those whose rows from `split` on are scored."""
        return self.other or self

    @cached_property
    def whole(self) -> "Numbers":
        """With the rows of the other source too, if they go straight on from these."""
        other = self.held_out
        known = other.table.values[: other.split]
        return other if np.array_equal(known, self.table.values, equal_nan=True) else self

    @property
    def first_held_out(self) -> int:
        """The first step whose target is held out."""
        return self.split - self.ahead

    @property
    def trainable(self) -> NDArray[np.bool_]:
        """Which of the steps before that one have a target."""
        return self.steps.scored[: self.first_held_out]

    @cached_property
    def sizes(self) -> Values:
        """The recent size of each column's changes, at each row."""
        return self.scale.sizes(self.table)

    @cached_property
    def steps(self) -> Steps:
        """One for each row."""
        if self.ahead:
            return self.scale.next_row(self.table, self.sizes)
        return self.scale.same_row(self.table, self.outputs)
