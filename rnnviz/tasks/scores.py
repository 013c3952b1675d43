"""What passes between a task and the code that scores a network on its held-out data."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Sequences
from rnnviz.model.batch import Batch

QUICK_TOKENS = 24_000  # about how many the learning curve scores
ROWS_AT_ONCE = 2048


class Marked(NamedTuple):
    """A batch with its results, each shaped like its targets."""

    batch: Batch
    scored: Flags
    loss: Floats
    guesses: Sequences
    right: Flags

    @property
    def all_right(self) -> Flags:
        """For each sequence, whether every guess in it is right."""
        return np.asarray((self.right | ~self.scored).all(axis=0))


class HeldOut(Protocol):
    """Whatever can be scored."""

    @property
    def unknown(self) -> int:
        """The output that never counts as right."""

    @property
    def tokens(self) -> int: ...

    def groups(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        """Within a group, each batch goes on from the state that the one before ended in."""
