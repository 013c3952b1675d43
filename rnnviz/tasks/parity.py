"""Say after each bit whether the ones so far are odd or even in number."""

from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from rnnviz.i18n import tr, translatable
from rnnviz.model.batch import Batch
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.example_batches import HeldOutExamples
from rnnviz.tasks.lengths import FreshBatches, LengthTrial
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.tag import Tag
from rnnviz.text.corpora.drills import PARITY
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.examples import Examples, Indices
from rnnviz.text.sources import Source


class Parity(Tag):
    endless = True
    read_whole = True
    patience = 1500
    unused = (
        *(name for name in Tag.unused if name != "items"),
        "tokens", "vocab", "keep_case", "encoding", "column", "valid", "label", "header",
    )  # fmt: skip
    goal = translatable(
        "This network is learning to say whether the number of ones so far is odd or even."
    )
    prefix_hint = translatable("Type bits, such as: 1 0 1 1")

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        own = TextOptions("whitespace", task=cls.name, items=options.items, seed=options.seed)
        return super().read(source, own, progress, ())

    def corpus_summary(self) -> str:
        return tr("fresh sequences for every batch")

    def batches(self, settings: TaskSettings) -> Batches:
        def make(rng: Random, count: int) -> Batch:
            examples = self.examples_of(PARITY.examples(rng, 1, settings.items, count))
            return self.batch(examples, np.arange(count))

        return FreshBatches(make, settings.batch, settings.items, len(self.corpus.train) - 1)

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = {
            "hidden": 16,
            "batch": 32,
            "lr": 0.03,
            "clip": 1.0,
            "dropout": 0.0,
            "early_boost": 1.0,
            "input_boost": 1.0,
            "bias_boost": 1.0,
        }
        if not CELLS[chosen.cell].has_W:
            # Its gates must saturate, or a little of the count is lost at every step.
            suited["input_boost"] = 6.0
        return suited

    def length_trial(self, settings: TaskSettings) -> LengthTrial:
        def examples(bits: int, count: int) -> HeldOutExamples:
            made = self.examples_of(PARITY.examples(Random(bits), bits, bits, count))
            return HeldOutExamples(made, np.arange(count), self._last_tags, self.banned_output)

        return LengthTrial(
            translatable("bits"),
            range(1, settings.items + 1),
            range(1, PARITY.most + 1),
            translatable("last tags that are right"),
            1 / 2,
            examples,
        )

    def _last_tags(self, examples: Examples, rows: Indices) -> Batch:
        """The early tags of a long example are those of a short one, and would flatter it."""
        batch = self.batch(examples, rows)
        return replace(batch, scored=np.arange(1, len(batch.inputs) + 1)[:, None] == batch.lengths)
