"""A run as plain data that never changes. It can be saved, shown or resumed."""

from dataclasses import dataclass
from typing import Any

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.weights import Weights
from rnnviz.text.corpus import Corpus
from rnnviz.training.history import Curves
from rnnviz.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that the next update depends on, besides the corpus."""

    settings: Settings
    update: int
    tokens: int  # read so far
    weights: Weights
    optimizer_memory: tuple[Weights, ...]
    optimizer_count: int
    random_state: dict[str, Any]  # a PCG64 state, as NumPy gives it
    position: Ints  # of the batches in the text
    carried: Floats  # the state that the next window starts from

    @property
    def nbytes(self) -> int:
        stores = (self.weights, *self.optimizer_memory)
        return sum(store.table.nbytes + store.dense.nbytes for store in stores)


@dataclass(frozen=True)
class Best:
    """The weights with the lowest loss so far, on the held-out data or the task's stopping data."""

    update: int
    loss: float
    weights: Weights


@dataclass(frozen=True)
class RunState:
    corpus: Corpus
    checkpoint: Checkpoint
    best: Best | None  # if None, a Trainer scores the checkpoint and takes that as the best
    curves: Curves
    vectors: Floats | None  # the pre-trained vectors as they were read, for starting again
    sentence: str  # the text that the views inspect
    moments: tuple[Checkpoint, ...] = ()  # to rewind to, if the user asked to keep them

    @property
    def settings(self) -> Settings:
        return self.checkpoint.settings
