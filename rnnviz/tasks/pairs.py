"""Read keys with their values, and then give each key's value again."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.model.arrays import Flags, Ints
from rnnviz.model.batch import Batch
from rnnviz.progress import Progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.example_batches import HeldOutExamples
from rnnviz.tasks.lengths import FreshBatches, LengthTrial
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.recall import GeneratedText
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Network
from rnnviz.text.corpora.drills import PAIRS, QUESTION
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.examples import Examples, Indices, Rows, stream
from rnnviz.text.sources import Source, source_defaults
from rnnviz.text.tokens.vocabulary import Ids


class Pairs(GeneratedText):
    unused = (*GeneratedText.unused, "lag", "outputs", "window", "state", "restarts")
    question_mark = QUESTION
    goal = translatable("This network is learning to give each key's value again after the “?”.")
    prefix_hint = translatable("Pairs, then ? and a key, such as: c Q m B ? m")

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        own: dict[str, Any] = source_defaults(source) | {"items": options.items}
        return super().read(source, TextOptions(**own), progress, ())

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        corpus = super().with_held_out(source, options)
        if not self._answer_counts(corpus.valid).any():
            raise RnnvizError(
                "This run is scored only on the values after a question mark, as in “c Q m B ? m "
                "B”, and that text has none."
            )
        return corpus

    # Training

    def batches(self, settings: TaskSettings) -> Batches:
        def make(rng: Random, count: int) -> Batch:
            examples = self._examples(self._drawn(rng, 1, settings.items, count))
            return self._batch(examples, np.arange(count))

        return FreshBatches(make, settings.batch, self.longest, len(self.corpus.train) - 1)

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return super().suited_settings(chosen) | {"lr": 0.02}

    @property
    def longest(self) -> int:
        return int(self._examples(self.corpus.train).texts.lengths.max())

    def _drawn(self, rng: Random, fewest: int, most: int, count: int) -> Ids:
        words = self.corpus.vocabulary
        texts = [words.encode(text.split()) for text, _ in PAIRS.examples(rng, fewest, most, count)]
        return stream(texts, words.boundary)

    def _examples(self, ids: Ids) -> Examples:
        """Each text is its own answer."""
        boundary = self.corpus.vocabulary.boundary
        texts = Rows.of(ids if ids[-1] == boundary else np.append(ids, boundary), boundary)
        return Examples(texts, texts)

    def _batch(self, examples: Examples, rows: Indices) -> Batch:
        ids, lengths = examples.texts.padded(rows, before=1)
        inputs = ids[:-1]
        scored = self._asks(inputs) & (np.arange(1, len(ids))[:, None] < lengths)
        return Batch(inputs, ids[1:], scored, lengths=lengths - 1)

    def _asks(self, inputs: Ints) -> Flags:
        """The steps that read a key after the question mark: the first, the third, and so on."""
        asked = np.logical_or.accumulate(inputs == self.token_id(QUESTION), axis=0)
        return np.asarray(asked & (np.cumsum(asked, axis=0) % 2 == 0))

    # Scores and baselines

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOutExamples:
        return self.held_out_examples()

    def held_out_examples(self) -> HeldOutExamples:
        return self._held_out(self.corpus.valid)

    def _held_out(self, ids: Ids) -> HeldOutExamples:
        examples = self._examples(ids)
        rows = np.argsort(examples.texts.lengths, kind="stable")
        rows = rows[examples.texts.lengths[rows] > 0]
        return HeldOutExamples(examples, rows, self._batch, self.banned_output)

    def _answer_counts(self, ids: Ids) -> Ints:
        """How many values each example asks for."""
        groups = self._held_out(ids).groups()
        return np.array([n for (batch,) in groups for n in np.asarray(batch.scored).sum(axis=0)])

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        return {"uniform": math.log(len(self.corpus.vocabulary)), "unigram": math.log(PAIRS.most)}

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        """Knowing the values but not their keys, the last of n is sure, and the first is 1 in n."""
        counts = self._answer_counts(self.corpus.valid).tolist()
        right = sum(1 / left for count in counts for left in range(1, count + 1))
        return {
            translatable("any value"): 1 / PAIRS.most,
            translatable("any value that is left"): right / sum(counts),
        }

    def length_trial(self, settings: TaskSettings) -> LengthTrial:
        return LengthTrial(
            translatable("pairs"),
            range(1, settings.items + 1),
            range(1, PAIRS.most + 1),
            translatable("values that are right"),
            1 / PAIRS.most,
            lambda pairs, count: self._held_out(self._drawn(Random(pairs), pairs, pairs, count)),
            without_keys=lambda pairs: sum(1 / left for left in range(1, pairs + 1)) / pairs,
        )

    # From typed text to a passage

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        """A text that asks for no value is scored on its last token."""
        passage = super().passage(network, tokens, answer)
        asks = self._asks(passage.input_ids)
        return replace(passage, scored=asks) if asks.any() else self._passage(tokens, True)
