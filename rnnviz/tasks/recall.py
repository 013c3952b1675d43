"""See a symbol, wait through distractors, and say it again."""

from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.cells.registry import CELLS
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import scored_steps
from rnnviz.tasks.task import Task
from rnnviz.text.corpora.recall import RecallSequences


class Recall(Task):
    endless = read_whole = by_accuracy = True
    solved_at = 0.995
    patience = 3000  # the loss lies flat for long, and then drops
    unused = (
        *("tokens", "vocab", "keep_case", "layout", "encoding", "column", "valid", "label"),
        *("bidirectional", "attention"),
    )
    prefix_hint = translatable("A letter, digits, then ?, such as: C 4 0 7 ?")
    corpus_summary = translatable("fresh sequences for every batch")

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
        gated = cell.keep_gate and chosen.bias
        return {
            "tokens": "whitespace",
            "outputs": "last",
            "state": "reset",
            "window": self.lag + 2,
            "hidden": 32,
            "batch": 32,
            "dropout": 0.0,
            "clip": 1.0,
            # What speeds up text would write the distractors over the memory.
            **{"input_range": 0.3, "forget_bias": 1.0},
            **dict.fromkeys(("early_boost", "input_boost", "bias_boost"), 1.0),
            "lr": cell.recall_rate if gated else 0.005,
            "init": "chrono" if gated else "uniform",
        }


class FreshSequences(Batches):
    """New sequences for every update."""

    def __init__(self, source: RecallSequences, epoch: int, settings: TaskSettings) -> None:
        self.source, self.size, self.last_only = source, settings.batch, settings.outputs == "last"
        self.steps, self.tokens_per_epoch = source.lag + 3, epoch
        self.position = np.zeros(0, np.int64)

    def draw(self, rng: np.random.Generator, state: Floats) -> tuple[Batch, int]:
        ids = np.ascontiguousarray(self.source.sequences(rng, self.size).T)
        if not self.last_only:
            ids = np.vstack((ids, ids[0]))  # the closing boundary is predicted too
        steps = len(ids) - 1
        state[:] = 0
        scored = scored_steps(steps, np.full(self.size, steps), self.last_only)
        return Batch(ids[:-1], ids[1:], scored, state), steps * self.size
