"""How long the examples of a generated corpus are, and how long they can be made."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.scores import HeldOut


@dataclass(frozen=True)
class LengthTrial:
    """The words are translated when they are shown."""

    name: str  # of what a length counts, for an axis
    trained: range
    possible: range
    scored: str  # what the score on such examples is
    chance: float  # the score of a guess that remembers nothing
    examples: Callable[[int, int], HeldOut]  # given a length and a count; the same every time
    measure: str = "accuracy"  # the field of a `Score` to read: "accuracy", or for numbers "loss"
    # By length, the score of knowing which values are left, but not which key each belongs to.
    without_keys: Callable[[int], float] | None = None


class FreshBatches(Batches):
    """New examples for every update."""

    def __init__(
        self, make: Callable[[Random, int], Batch], size: int, steps: int, epoch: int
    ) -> None:
        """`make` gives a padded batch of that many examples."""
        self.make = make
        self.size = size
        self.steps = steps
        self.tokens_per_epoch = epoch
        self.position = np.zeros(0, np.int64)

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        batch = self.make(Random(int(rng.integers(2**63))), self.size)
        assert batch.lengths is not None
        return batch, int(batch.lengths.sum())
