"""Predict each token of a text from those before it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr, translatable
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress
from rnnviz.tasks.baselines import baseline_losses
from rnnviz.tasks.batches import Batches, Sentences, Windows
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import HeldOut
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import all_spans, quick_spans
from rnnviz.tasks.task import NUMBER_SETTINGS, Guess, Network, Task, require_tokens
from rnnviz.text.corpus import DEFAULT_TASK, Corpus, TextOptions
from rnnviz.text.sources import Source, encode_source, load_corpus


class NextToken(Task):
    name = DEFAULT_TASK
    example_corpus = "stories"
    unused: ClassVar[tuple[str, ...]] = (
        "lag", "items", "label", "bidirectional", "attention", *NUMBER_SETTINGS,
    )  # fmt: skip
    lead = 1
    needs_tokens = False
    title = translatable("next token")
    prefix_hint = translatable("Type here; Tab accepts a guess")
    unknown_name = translatable("(any unknown token)")

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        return load_corpus(source, options, progress, unchosen)

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        return load_corpus(source, options, progress, vocabulary=self.corpus.vocabulary)

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        corpus = self.corpus
        ids, report = encode_source(source, corpus.tokenizer, corpus.vocabulary, options)
        return replace(corpus, valid=ids, report=report)

    def is_sound(self) -> bool:
        return self.corpus.answers is None

    def has_same_held_out(self, other: Corpus) -> bool:
        renumbered = other.vocabulary.encode(self.corpus.vocabulary.tokens)[self.corpus.valid]
        return np.array_equal(renumbered, other.valid)

    def corpus_summary(self) -> str:
        corpus = self.corpus
        return tr(
            "{tokens:,} tokens, a vocabulary of\u00a0{size:,}, {unknown:.1%}\u00a0unknown",
            tokens=corpus.report.tokens,
            size=len(corpus.vocabulary),
            unknown=corpus.report.unknown_rate,
        )

    # Training and scores

    @classmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        if settings.bidirectional:
            raise RnnvizError(
                "A bidirectional network would see the next token that it is to predict. It is "
                "for the tasks classify, tag and translate."
            )

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        if CELLS[chosen.cell].state_shapes(2):
            # A matrix fills up over a long text, and soon learns a short one by heart.
            return {"state": "reset", "input_range": 0.1, "input_dropout": 0.2}
        return {}

    def batches(self, settings: TaskSettings) -> Batches:
        kind = Windows if settings.state == "carry" else Sentences
        return kind(self.corpus.train, settings, self.corpus.vocabulary.boundary)

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOut:
        spans = quick_spans if quick else all_spans
        return spans(self.corpus.valid, settings, self.corpus.vocabulary)

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        return baseline_losses(self.corpus, settings)

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        return baseline_losses(self.corpus, settings, quick=False)

    # From typed text to a passage, and back

    @property
    def boundary(self) -> str:
        """An imported model may have another boundary token than its tokenizer's."""
        vocabulary = self.corpus.vocabulary
        return vocabulary.tokens[vocabulary.boundary]

    def split(self, text: str) -> list[str]:
        tokenizer = self.corpus.tokenizer
        tokens = tokenizer.split(text)
        if tokenizer.boundary in self.corpus.vocabulary:
            return tokens
        return [self.boundary if token == tokenizer.boundary else token for token in tokens]

    def shortened(self, tokens: list[str]) -> list[str]:
        """The end matters most to what comes next."""
        return tokens[-self.most_tokens :]

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        """n tokens give n steps, as x_0 is the boundary."""
        require_tokens(tokens)
        return self._passage(tokens, last_only=network.settings.outputs == "last")

    def _passage(self, tokens: Sequence[str], last_only: bool) -> Passage:
        ids = self.encode([self.boundary, *tokens])
        scored = np.ones(len(tokens), bool)
        if last_only:
            scored[:-1] = False
        return Passage((self.boundary, *tokens[:-1]), tuple(tokens), ids[:-1], ids[1:], scored)

    def text_of(self, passage: Passage) -> str:
        return self.corpus.tokenizer.join(passage.targets)

    # Predictions

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        return Guess(network.generator(tokens).z[0])

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        token = self.corpus.vocabulary.tokens[self.token_id(answer)]
        return self._passage([*tokens, token], last_only=True), [len(tokens)]

    def prompt_for(self, typed: str, passage: Passage, step: int) -> str:
        return self.corpus.tokenizer.join(passage.targets[:step])

    def continued(self, prefix: str, tokens: Sequence[str]) -> str:
        """The prefix as it was typed, and then the tokens."""
        tokenizer = self.corpus.tokenizer
        if tokenizer.kind == "char":
            return prefix + tokenizer.join(tokens)
        tokens = [tokenizer.boundary if token == self.boundary else token for token in tokens]
        typed = self.split(prefix)
        head = tokenizer.join(typed)
        whole = tokenizer.join([*typed, *tokens])
        if whole.startswith(head):
            return prefix.rstrip() + whole[len(head) :]
        return whole
