"""What the tasks with answers share: whole examples, padded side by side."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import QUICK_TOKENS, ROWS_AT_ONCE
from rnnviz.tasks.task import Task
from rnnviz.text.examples import ARROW, END, Examples, Indices, tokens_of

_SORTED_TOGETHER = 16  # batches: examples of like length waste little on padding


class Labelled(Task):
    by_accuracy = True
    lead = 0
    unused: ClassVar[tuple[str, ...]] = (
        *("lag", "layout", "outputs", "tie", "window", "state", "restarts", "attention"),
    )
    corpus_summary = translatable(
        "{examples:,} examples, a vocabulary of\u00a0{size:,}, {outputs:,}\u00a0outputs"
    )

    @abstractmethod
    def batch(self, examples: Examples, rows: Indices) -> Batch: ...

    @abstractmethod
    def known_answer(self, text: str) -> list[str]:
        """Its tokens, or none if the model could not give such an answer."""

    def split_answer(self, typed: str) -> tuple[str, list[str]]:
        """The text and the answer of “text → answer”. Any other arrow is part of the text."""
        for arrow in (ARROW, " -> "):
            for text, found, rest in (typed.partition(arrow), typed.rpartition(arrow)):
                if found and (answer := self.known_answer(rest)):
                    return text, answer
        return typed, []

    def parse(self, typed: str) -> tuple[list[str], list[str]]:
        """The tokens of a typed text, and those of its answer if it has one."""
        text, answer = self.split_answer(typed)
        return tokens_of(text, self.corpus.tokenizer), answer

    @property
    def longest(self) -> int:
        return max(int(part.texts.lengths.max()) for part in self.corpus.examples) + self.lead

    def batches(self, settings: TaskSettings) -> Batches:
        return Shuffled(self, settings)

    def held_out(self, settings: TaskSettings, quick: bool = False) -> "HeldOutExamples":
        examples = self.corpus.examples[1]
        rows = np.arange(len(examples))
        if quick:
            rows = rows[:: -(-len(examples.texts.ids) // QUICK_TOKENS)]
        rows = rows[np.argsort(examples.texts.lengths[rows], kind="stable")]
        return HeldOutExamples(examples, rows, self.batch, self.corpus.outputs.unknown)

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return {"answers": len(self.corpus.outputs)}

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        seen, wanted = (part.answers.ids for part in self.corpus.examples)
        outputs = self.corpus.outputs
        seen, wanted = (np.where(a == END, outputs.boundary, a)[1:] for a in (seen, wanted))
        counts = np.maximum(np.bincount(seen[seen >= 0], minlength=len(outputs)), 0.5)
        by_frequency = float(-np.log(counts / counts.sum())[wanted[wanted >= 0]].mean())
        return {"uniform": math.log(len(outputs)), "unigram": by_frequency}

    def accuracy_baselines(self) -> dict[str, float]:

        seen, wanted = (part.answers.ids[part.answers.ids >= 0] for part in self.corpus.examples)
        return {
            translatable("always the commonest"): float(
                np.mean(wanted == np.bincount(seen).argmax())
            )
        }


@dataclass(frozen=True)
class HeldOutExamples:
    examples: Examples
    rows: Indices  # shortest first
    batch: Callable[[Examples, Indices], Batch]
    unknown: int

    @property
    def tokens(self) -> int:
        return int(self.examples.texts.lengths[self.rows].sum())

    def groups(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        first, lengths = 0, self.examples.texts.lengths[self.rows]
        while first < len(self.rows):
            fitting = np.arange(1, len(lengths[first:]) + 1) * lengths[first:] <= rows_at_once
            count = max(1, int(fitting.sum()))
            yield [self.batch(self.examples, self.rows[first : first + count])]
            first += count


class Shuffled(Batches):
    """The order follows from the seed and the number of batches dealt."""

    def __init__(self, task: Labelled, settings: TaskSettings) -> None:
        self.task, self.examples, self.seed = task, task.corpus.examples[0], settings.seed
        texts, answers = self.examples.texts, self.examples.answers
        self.size, self.tokens_per_epoch = min(settings.batch, len(texts)), len(texts.ids) - 1
        self.steps = int(texts.lengths.max() + answers.lengths.max()) + 1
        self.position = np.zeros(1, np.int64)
        self._seen_once = np.bincount(texts.ids, minlength=len(task.corpus.vocabulary)) == 1
        self._epoch: tuple[int, Ints] = (-1, texts.starts)

    @property
    def tokens_per_update(self) -> float:
        return self.size * self.tokens_per_epoch / len(self.examples)

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        epoch, index = divmod(int(self.position[0]), len(self.examples) // self.size)
        if self._epoch[0] != epoch:
            self._epoch = epoch, self._deal(np.random.default_rng([self.seed, epoch]))
        self.position += 1
        batch = self.task.batch(self.examples, rows := self._epoch[1][index])
        # Or <unk> would never be trained, though held-out text is full of it.
        hidden = self._seen_once[batch.inputs] & (rng.random(batch.inputs.shape) < 0.5)
        inputs = np.where(hidden, self.task.corpus.vocabulary.unknown, batch.inputs)
        return replace(batch, inputs=inputs), int(
            self.examples.texts.lengths[rows].sum()
        ) + self.size

    def _deal(self, rng: np.random.Generator) -> Ints:
        count = len(self.examples) // self.size
        rows = rng.permutation(len(self.examples))[: count * self.size]
        # A batch of one length is a poor sample, so in a small corpus few are sorted together.
        together = self.size * int(np.clip(count // 8, 1, _SORTED_TOGETHER))
        order = np.lexsort((self.examples.texts.lengths[rows], np.arange(len(rows)) // together))
        return rng.permutation(rows[order].reshape(count, self.size))
