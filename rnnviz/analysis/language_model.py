"""Weights joined to the words that they stand for."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import Cell
from rnnviz.model.intervention import NO_INTERVENTION, Clamp, Intervention
from rnnviz.model.network import Network, Record
from rnnviz.model.weights import Weights, in_layer
from rnnviz.tasks.registry import task_of
from rnnviz.tasks.task import Task
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID, Vocabulary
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
    intervention: Intervention = NO_INTERVENTION
    layer: int = -1  # the one that is inspected

    @classmethod
    def of(cls, state: RunState, best: bool = False) -> "LanguageModel":
        weights = state.best.weights if best and state.best else state.checkpoint.weights
        return cls(weights, state.corpus, state.settings)

    @cached_property
    def network(self) -> Network:
        return Network(self.stored, self.intervention)

    @cached_property
    def task(self) -> Task:
        return task_of(self.corpus)

    @property
    def weights(self) -> Weights:
        return self.network.weights

    @property
    def cell(self) -> Cell:
        return self.stored.architecture.cell

    @property
    def w_scale(self) -> float:
        return self.intervention.w_scale

    @property
    def depth(self) -> int:
        return self.stored.architecture.layers

    @property
    def layer_number(self) -> int:
        """The inspected layer, counted from 0."""
        return self.layer % self.depth

    @property
    def at_top(self) -> bool:
        return self.layer_number == self.depth - 1

    def with_layer(self, layer: int | None) -> "LanguageModel":
        """None is the top one."""
        if layer is not None and not 0 <= layer < self.depth:
            raise RnnvizError(
                "The model has layers 0 to {last}, so there is no layer {layer}.",
                last=self.depth - 1,
                layer=layer,
            )
        wanted = self.depth - 1 if layer is None else layer
        return self if wanted == self.layer_number else replace(self, layer=wanted)

    def parameter(self, matrix: str) -> str:
        """The full name of V, or of the inspected layer's U or W."""
        return matrix if matrix == "V" else in_layer(matrix, self.layer_number)

    def matrix(self, name: str) -> Floats:
        return self.weights.named[self.parameter(name)]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.corpus.tokenizer

    @property
    def vocabulary(self) -> Vocabulary:
        return self.corpus.vocabulary

    @property
    def outputs(self) -> Vocabulary:
        """What it chooses among."""
        return self.vocabulary

    def states_of(self, passage: Passage) -> Floats:
        """In the inspected layer."""
        return self.read(passage.input_ids, passage.start).layers[self.layer].signals["s"]

    def what_if(self, intervention: Intervention) -> "LanguageModel":
        same = intervention == self.intervention
        return self if same else replace(self, intervention=intervention)

    def silencing(self, units: Iterable[int]) -> "LanguageModel":
        """Those of the inspected layer."""
        clamps = tuple(Clamp(self.layer_number, unit) for unit in units)
        if wrong := [c.unit for c in clamps if not 0 <= c.unit < self.settings.hidden]:
            raise RnnvizError(
                "The model has units 0 to {last}, so there is no unit {unit}.",
                last=self.settings.hidden - 1,
                unit=wrong[0],
            )
        return self.what_if(Intervention(clamps=clamps))

    def token_id(self, text: str) -> int:
        """Of one token that the model can predict, as written or as the tokenizer reads it."""
        tokens = [text] if text in self.vocabulary else self.split(text)
        if len(tokens) != 1 or tokens[0] not in self.vocabulary:
            raise RnnvizError("“{token}” is not one token of the vocabulary.", token=text)
        return int(self.vocabulary.encode(tokens)[0])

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

    def read(self, input_ids: Ints, start: Floats | None = None, first: int = 0) -> Record:
        """The forward pass over one text, from its step `first` on."""
        with np.errstate(all="ignore"):
            return self.network.unroll(input_ids[:, None], start, first)

    def _scored(self, steps: int) -> Flags:
        return np.arange(steps) >= (steps - 1 if self.settings.outputs == "last" else 0)
