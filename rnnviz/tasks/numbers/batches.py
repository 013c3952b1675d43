"""Cuts steps of numbers into batches, for training and for scoring."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.scores import ROWS_AT_ONCE
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import SIDE_BY_SIDE
from rnnviz.text.corpora.signals import PROBLEMS
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import Steps
from rnnviz.text.tokens.vocabulary import ABSENT

WARM_UP = 256  # steps that are read before the first one whose output counts
_LONG_STRETCH = 2048


@dataclass(frozen=True)
class NumberBatch(Batch):
    first: Steps | None = None  # its first sequence, which the window can show in its own units


class _StepBatches(Batches):
    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        steps, at, scored = self._choose(rng, state)
        return NumberBatch(steps.x[at], steps.y[at], scored, state, first=steps[at[:, 0]]), at.size

    @abstractmethod
    def _choose(self, rng: np.random.Generator, state: Floats) -> tuple[Steps, Ints, Flags]:
        """Steps, those to take, (T, B), and which of them have a loss."""


class SeriesWindows(_StepBatches):
    """B readers go on through the training rows. Now and then one starts afresh, anywhere."""

    def __init__(self, numbers: Numbers, trained: Flags, settings: TaskSettings) -> None:
        """`trained` says which of the first steps have a loss."""
        self.source = numbers.steps
        self.trained = trained
        self.tokens_per_epoch = len(trained)
        self.steps = min(settings.window, len(trained))
        self.size = settings.batch
        self.restarts = settings.restarts if settings.state == "carry" else 1.0
        losses_before = np.r_[0, np.cumsum(trained)]
        # A window may start wherever it fits and meets a loss.
        self.starts = np.flatnonzero(losses_before[self.steps :] > losses_before[: -self.steps])
        self.may_start = np.zeros(len(trained) + 1, bool)
        self.may_start[self.starts] = True
        self.position = np.full(self.size, len(trained))

    def can_resume_at(self, position: Ints) -> bool:
        return bool((position <= self.tokens_per_epoch).all())

    def _choose(self, rng: np.random.Generator, state: Floats) -> tuple[Steps, Ints, Flags]:
        afresh = ~self.may_start[self.position] | (rng.random(self.size) < self.restarts)
        state[:, afresh] = 0
        # Places past either end count as that end, or the first and last rows would be rare.
        margin = self.steps // 2
        picks = rng.integers(-margin, len(self.starts) + margin, self.size)
        first = np.where(afresh, self.starts.take(picks, mode="clip"), self.position)
        self.position = first + self.steps
        at = first + np.arange(self.steps)[:, None]
        return self.source, at, self.trained[at]


class FreshExamples(_StepBatches):
    """New examples for every update."""

    def __init__(self, numbers: Numbers, settings: TaskSettings) -> None:
        self.numbers = numbers
        self.size = settings.batch
        self.steps = numbers.length
        self.tokens_per_epoch = numbers.split
        self.position = np.zeros(0, np.int64)

    def _choose(self, rng: np.random.Generator, state: Floats) -> tuple[Steps, Ints, Flags]:
        table = PROBLEMS[self.numbers.generator].examples(rng, self.steps, self.size)
        steps = replace(self.numbers, table=table).steps
        at = np.arange(len(steps)).reshape(self.size, self.steps).T
        state[:] = 0
        return steps, at, steps.scored[at]


@dataclass(frozen=True, eq=False)
class Stretches:
    """Stretches of steps. Each is read from a zero state, and counts only after its warm-up."""

    steps: Steps
    scored: Flags  # for every step
    starts: Ints
    firsts: Ints  # the first step that counts
    ends: Ints
    unknown: int = ABSENT

    @classmethod
    def over(cls, numbers: Numbers, first: int, end: int, size: int = _LONG_STRETCH) -> "Stretches":
        """Those that cover the steps from `first` up to `end`. Separate examples are one each."""
        size = numbers.length or size
        firsts = np.arange(first, end, size)
        starts = firsts if numbers.length else np.maximum(firsts - WARM_UP, 0)
        steps = numbers.steps
        return cls(steps, steps.scored, starts, firsts, np.minimum(firsts + size, end))

    def sampled(self, budget: int) -> "Stretches":
        """An even sample of those that have a loss, with about that many steps in all."""
        losses_before = np.r_[0, np.cumsum(self.scored)]
        kept = np.flatnonzero(losses_before[self.ends] > losses_before[self.firsts])
        kept = kept[:: -(-int((self.ends - self.starts)[kept].sum()) // budget)]
        return replace(
            self, starts=self.starts[kept], firsts=self.firsts[kept], ends=self.ends[kept]
        )

    @property
    def tokens(self) -> int:
        return int((self.ends - self.starts).sum())

    def places(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[tuple[Ints, Flags]]]:
        """For each batch of each group: its steps, (T, B), and which of them count."""
        for one in range(0, len(self.starts), SIDE_BY_SIDE):
            chosen = slice(one, one + SIDE_BY_SIDE)
            ends = self.ends[chosen]
            at = self.starts[chosen] + np.arange((ends - self.starts[chosen]).max())[:, None]
            counts = (self.firsts[chosen] <= at) & (at < ends)
            at = np.minimum(at, ends - 1)
            stride = max(1, rows_at_once // len(ends))
            yield [(at[t : t + stride], counts[t : t + stride]) for t in range(0, len(at), stride)]

    def groups(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        steps = self.steps
        for group in self.places(rows_at_once):
            yield [
                Batch(steps.x[at], steps.y[at], counts & self.scored[at]) for at, counts in group
            ]
