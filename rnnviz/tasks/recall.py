"""See a symbol, wait through distractors, and say it again."""

from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr, translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import has_memory_gate
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress
from rnnviz.tasks.baselines import scored_positions
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.lengths import LengthTrial
from rnnviz.tasks.next_token import NextToken
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import Spans, all_spans, scored_steps
from rnnviz.tasks.task import NUMBER_SETTINGS
from rnnviz.text.corpora.recall import SYMBOLS, RecallSequences
from rnnviz.text.limits import MAX_LAG


class GeneratedText(NextToken):
    """Short sequences, each read whole, which are made afresh for every batch."""

    endless = True
    read_whole = True
    by_accuracy = True
    baseline_measure = "accuracy"
    solved_at = 0.995
    patience = 3000  # the loss stays flat for a long time before it drops
    unused: ClassVar[tuple[str, ...]] = (
        "tokens", "vocab", "keep_case", "layout", "encoding", "column", "valid", "label",
        "header", "bidirectional", "attention", *NUMBER_SETTINGS,
    )  # fmt: skip

    def corpus_summary(self) -> str:
        return tr("fresh sequences for every batch")

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return {
            "tokens": "whitespace",
            "state": "reset",
            "window": self.longest,
            "hidden": 32,
            "batch": 32,
            "dropout": 0.0,
            "clip": 1.0,
            # The defaults that speed up learning a text would let distractors erase the memory.
            "input_range": 0.3,
            "forget_bias": 1.0,
            "early_boost": 1.0,
            "input_boost": 1.0,
            "bias_boost": 1.0,
        }


class Recall(GeneratedText):
    unused = (*GeneratedText.unused, "items")
    prefix_hint = translatable("A letter, digits, then ?, such as: C 4 0 7 ?")

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        corpus = self.corpus
        seen, wanted = (
            ids[scored_positions(all_spans(ids, settings, corpus.vocabulary))]
            for ids in (corpus.train, corpus.valid)
        )
        right = wanted == np.bincount(seen).argmax()
        return {translatable("always the commonest"): float(right.mean())}

    @property
    def lag(self) -> int:
        assert self.corpus.lag is not None
        return self.corpus.lag

    @property
    def longest(self) -> int:
        return self.lag + 2

    def batches(self, settings: TaskSettings) -> Batches:
        if settings.state != "reset" or settings.window < self.lag + 2:
            raise RnnvizError(
                "The recall task reads each sequence whole, so it needs the state reset and a "
                "window of at least {steps:,} steps. To cut the gradient short, use Truncate K.",
                steps=self.lag + 2,
            )
        return FreshSequences(RecallSequences(self.lag), len(self.corpus.train) - 1, settings)

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        cell = CELLS[chosen.cell]
        gated = has_memory_gate(cell) and chosen.bias
        return super().suited_settings(chosen) | {
            "outputs": "last",
            "lr": cell.recall_rate if gated or not cell.has_W else 0.005,
            "init": "chrono" if gated else "uniform",
        }

    def length_trial(self, settings: TaskSettings) -> LengthTrial:
        def examples(lag: int, count: int) -> Spans:
            rows = RecallSequences(lag).sequences(np.random.default_rng(lag), count)
            starts = np.arange(count) * (lag + 3)
            return Spans(rows.ravel(), starts, np.full(count, lag + 2), lag + 2, self.banned_output)

        return LengthTrial(
            translatable("lag"),
            range(self.lag, self.lag + 1),
            range(1, MAX_LAG + 1),
            translatable("symbols that are right"),
            1 / len(SYMBOLS),
            examples,
        )


class FreshSequences(Batches):
    """New sequences for every update."""

    def __init__(self, source: RecallSequences, epoch: int, settings: TaskSettings) -> None:
        self.source = source
        self.size = settings.batch
        self.last_only = settings.outputs == "last"
        self.steps = source.lag + 3
        self.tokens_per_epoch = epoch
        self.position = np.zeros(0, np.int64)

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        ids = np.ascontiguousarray(self.source.sequences(rng, self.size).T)
        if not self.last_only:
            ids = np.vstack((ids, ids[0]))  # the closing boundary is predicted too
        steps = len(ids) - 1
        state[:] = 0
        scored = scored_steps(steps, np.full(self.size, steps), self.last_only)
        return Batch(ids[:-1], ids[1:], scored, state), steps * self.size
