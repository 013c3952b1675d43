"""Cuts a corpus into the batches that training reads."""

from abc import ABC, abstractmethod

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import scored_steps, sentence_spans
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID

_MID_TEXT_STARTS = 0.04  # the share of windows that start from zero wherever they are


class Batches(ABC):
    """`position` is all that changes as batches are drawn, so saving it resumes exactly."""

    size: int
    steps: int  # the most in one batch
    position: Ints
    tokens_per_epoch: int

    @property
    def tokens_per_update(self) -> float:
        return self.size * self.steps

    def can_resume_at(self, position: Ints) -> bool:
        """Whether a position from a run file lies inside the data."""
        return True

    @abstractmethod
    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        """The next batch and how many tokens it reads. Zeroes `state` where a text starts."""


class Windows(Batches):
    """B readers, evenly spaced round the text, each moving on by one window an update."""

    def __init__(self, ids: Ints, settings: TaskSettings, boundary: int = BOUNDARY_ID) -> None:
        self.ids = ids
        self.tokens_per_epoch = len(ids) - 1
        self.steps = min(settings.window, self.tokens_per_epoch)
        self.size = min(settings.batch, self.tokens_per_epoch // self.steps)
        self.position = np.arange(self.size) * self.tokens_per_epoch // self.size
        lengths = np.full(self.size, self.steps)
        self.scored = scored_steps(self.steps, lengths, settings.outputs == "last")
        self.offsets = np.arange(self.steps)[:, None]
        self.restarts = settings.restarts
        self.boundary = boundary

    def can_resume_at(self, position: Ints) -> bool:
        return bool((position < len(self.ids)).all())

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        # A typed prefix starts at a boundary with a zero state, so training practises that too.
        for reader, chance in enumerate(rng.random(self.size).tolist()):
            if chance < _MID_TEXT_STARTS or (chance > 1 - self.restarts and self._rewind(reader)):
                state[:, reader] = 0
        at = self.position + self.offsets
        at %= self.tokens_per_epoch
        self.position = at[-1] + 1
        # Convert x to the index type once here, rather than at every look-up.
        x = self.ids.take(at).astype(np.intp)
        y = self.ids[1:].take(at)
        return Batch(x, y, self.scored, state), at.size

    def _rewind(self, reader: int) -> bool:
        """Moves a reader back to a boundary, if it passed one less than a window ago."""
        here = int(self.position[reader])
        behind = self.ids[max(0, here - self.steps + 1) : here + 1].tolist()[::-1]
        if self.boundary in behind:
            self.position[reader] = here - behind.index(self.boundary)
        return self.boundary in behind


class Sentences(Batches):
    """B sentences in shuffled order, each from a zero state. A long one spans several windows."""

    def __init__(self, ids: Ints, settings: TaskSettings, boundary: int = BOUNDARY_ID) -> None:
        self.ids = ids
        self.window = settings.window
        self.seed = settings.seed
        self.last_only = settings.outputs == "last"
        self.starts, self.lengths = sentence_spans(ids, self.last_only, boundary)
        self.tokens_per_epoch = int(self.lengths.sum())
        self.size = min(settings.batch, len(self.starts))
        self.steps = min(self.window, int(self.lengths.max()))
        # Rows: where each reader is, where its sentence ends, how many sentences were dealt.
        self.position = np.zeros((3, self.size), np.int64)
        self._epoch = -1
        self._order: Ints = self.starts

    def can_resume_at(self, position: Ints) -> bool:
        return bool((position[:2] < len(self.ids)).all())

    @property
    def tokens_per_update(self) -> float:
        return self.size * float(np.minimum(self.lengths, self.window).mean())

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        here, end, dealt = self.position
        for reader in np.flatnonzero(here >= end):
            sentence = self._sentence(int(dealt[0]))
            dealt += 1
            here[reader] = self.starts[sentence]
            end[reader] = here[reader] + self.lengths[sentence]
            state[:, reader] = 0
        lengths = np.minimum(end - here, self.window)
        steps = int(lengths.max())
        at = np.minimum(here + np.arange(steps)[:, None], end - 1)
        here += lengths
        scored = scored_steps(steps, lengths, self.last_only)
        return Batch(self.ids.take(at), self.ids.take(at + 1), scored, state), int(lengths.sum())

    def _sentence(self, dealt: int) -> int:
        epoch, index = divmod(dealt, len(self.starts))
        if self._epoch != epoch:
            self._order = np.random.default_rng([self.seed, epoch]).permutation(len(self.starts))
            self._epoch = epoch
        return int(self._order[index])
