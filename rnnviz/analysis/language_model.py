"""Weights joined to the words that they stand for."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.cell import Cell
from rnnviz.model.network import Batch, forward
from rnnviz.model.weights import Weights
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokenizer import Tokenizer
from rnnviz.text.vocabulary import BOUNDARY_ID, Vocabulary
from rnnviz.training.settings import Settings
from rnnviz.training.state import RunState

_LONGEST_TEXT = 100 * MAX_INSPECTED_TOKENS  # characters: too many to be worth tokenising


@dataclass(frozen=True, eq=False)
class Passage:
    """A text as steps. Tokens are as written, even those whose id is the unknown one."""

    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    input_ids: Ints
    target_ids: Ints
    scored: Flags  # which steps have a loss
    start: Floats | None = None  # s_{-1}, (parts, 1, H); None for zero

    def __len__(self) -> int:
        return len(self.inputs)

    def as_batch(self) -> Batch:
        columns = (self.input_ids[:, None], self.target_ids[:, None], self.scored[:, None])
        return Batch(*columns, self.start)


@dataclass(frozen=True, eq=False)
class LanguageModel:
    stored: Weights = field(repr=False)  # as trained
    corpus: Corpus = field(repr=False)
    settings: Settings
    w_scale: float = 1.0  # a what-if factor on W

    @classmethod
    def of(cls, state: RunState, best: bool = False) -> "LanguageModel":
        weights = state.best.weights if best and state.best else state.checkpoint.weights
        return cls(weights, state.corpus, state.settings)

    @cached_property
    def weights(self) -> Weights:
        """In float64, where a gradient of 1e-30 is still a number."""
        weights = self.stored.in_float64()
        weights.W *= self.w_scale
        return weights

    @property
    def tokenizer(self) -> Tokenizer:
        return self.corpus.tokenizer

    @property
    def vocabulary(self) -> Vocabulary:
        return self.corpus.vocabulary

    def with_w_scaled(self, factor: float) -> "LanguageModel":
        return self if factor == self.w_scale else replace(self, w_scale=factor)

    def split(self, text: str) -> list[str]:
        tokens = self.tokenizer.split(text) if len(text) <= _LONGEST_TEXT else None
        if tokens is None or len(tokens) > MAX_INSPECTED_TOKENS:
            raise RnnvizError(
                "That text is too long to inspect. The limit is {limit:,} tokens.",
                limit=MAX_INSPECTED_TOKENS,
            )
        return tokens

    def input_ids(self, tokens: list[str]) -> Ints:
        """The boundary, then the tokens."""
        return np.concatenate(([BOUNDARY_ID], self.vocabulary.encode(tokens))).astype(np.int64)

    def passage(self, text: str) -> Passage:
        """n tokens give n steps: x_0 is the boundary, and the first token is predicted too."""
        tokens = self.split(text)
        if not tokens:
            raise RnnvizError("The text has no tokens. Give at least one.")
        ids = self.input_ids(tokens)
        inputs = (self.tokenizer.boundary, *tokens[:-1])
        return Passage(inputs, tuple(tokens), ids[:-1], ids[1:], self._scored(len(tokens)))

    def passage_of_batch(self, batch: Batch) -> Passage:
        """A training batch's first sequence, from the state that it really started in."""
        steps = len(batch.inputs)
        if batch.scored is not None:
            steps = int(np.flatnonzero(batch.scored[:, 0])[-1]) + 1
        steps = min(steps, MAX_INSPECTED_TOKENS)
        x, y = batch.inputs[:steps, 0], batch.targets[:steps, 0]
        start = None if batch.start is None else batch.start[:, :1].astype(np.float64)
        inputs, targets = (tuple(self.vocabulary.decode(ids)) for ids in (x, y))
        return Passage(inputs, targets, x, y, self._scored(steps), start)

    def read(self, input_ids: Ints, start: Floats | None = None) -> Cell:
        """The forward pass over one sequence."""
        with np.errstate(all="ignore"):
            return forward(self.weights, input_ids[:, None], start)

    def _scored(self, steps: int) -> Flags:
        return np.arange(steps) >= (steps - 1 if self.settings.outputs == "last" else 0)
