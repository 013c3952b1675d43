"""Batches of separate examples, each read whole and padded to the length of the longest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.scores import ROWS_AT_ONCE
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.corpus import Corpus
from rnnviz.text.examples import Examples, Indices

MakeBatch = Callable[[Examples, Indices], Batch]
_SORTED_TOGETHER = 16  # batches; examples of similar length waste little on padding


@dataclass(frozen=True)
class HeldOutExamples:
    examples: Examples
    rows: Indices  # shortest first
    batch: MakeBatch
    unknown: int

    @property
    def tokens(self) -> int:
        return int(self.examples.texts.lengths[self.rows].sum())

    def groups(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        lengths = self.examples.texts.lengths[self.rows]
        first = 0
        while first < len(self.rows):
            padded_sizes = np.arange(1, len(lengths) - first + 1) * lengths[first:]
            count = max(1, int(np.count_nonzero(padded_sizes <= rows_at_once)))
            yield [self.batch(self.examples, self.rows[first : first + count])]
            first += count


class Shuffled(Batches):
    """The order follows from the seed and from how many batches have been drawn."""

    def __init__(self, corpus: Corpus, make_batch: MakeBatch, settings: TaskSettings) -> None:
        self.examples = corpus.examples[0]
        self.make_batch = make_batch
        self.seed = settings.seed
        self.unknown = corpus.vocabulary.unknown
        texts = self.examples.texts
        self.size = min(settings.batch, len(texts))
        self.tokens_per_epoch = len(texts.ids) - 1
        self.steps = int(texts.lengths.max() + self.examples.answers.lengths.max()) + 1
        self.position = np.zeros(1, np.int64)
        self._seen_once = np.bincount(texts.ids, minlength=len(corpus.vocabulary)) == 1
        self._epoch = -1
        self._order: Ints = texts.starts

    @property
    def tokens_per_update(self) -> float:
        return self.size * self.tokens_per_epoch / len(self.examples)

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        epoch, index = divmod(int(self.position[0]), len(self.examples) // self.size)
        if self._epoch != epoch:
            self._order = self._shuffle(np.random.default_rng([self.seed, epoch]))
            self._epoch = epoch
        self.position += 1
        rows = self._order[index]
        batch = self.make_batch(self.examples, rows)
        # Held-out text is full of <unk>. To train it, hide half the tokens that occur only once.
        hidden = self._seen_once[batch.inputs] & (rng.random(batch.inputs.shape) < 0.5)
        inputs = np.where(hidden, self.unknown, batch.inputs)
        tokens = int(self.examples.texts.lengths[rows].sum()) + self.size
        return replace(batch, inputs=inputs), tokens

    def _shuffle(self, rng: np.random.Generator) -> Ints:
        """The examples of one epoch, with a row for each batch."""
        count = len(self.examples) // self.size
        rows = rng.permutation(len(self.examples))[: count * self.size]
        # A batch of one length is a poor sample, so in a small corpus few are sorted together.
        together = self.size * int(np.clip(count // 8, 1, _SORTED_TOGETHER))
        order = np.lexsort((self.examples.texts.lengths[rows], np.arange(len(rows)) // together))
        return rng.permutation(rows[order].reshape(count, self.size))
