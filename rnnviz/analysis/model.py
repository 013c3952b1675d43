"""Weights joined to the words that they stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rnnviz.analysis.traits import Has, traits_of
from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Architecture, Chain
from rnnviz.model.arrays import Floats, Ints, Sequences
from rnnviz.model.cells.base import Cell
from rnnviz.model.decoding import Generator, Hypothesis, beam_search, finite_logits
from rnnviz.model.intervention import NO_INTERVENTION, Clamp, Hold, Intervention
from rnnviz.model.network import Record, read, unroll
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.registry import task_of
from rnnviz.tasks.task import Task, require_tokens
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MAX_INSPECTED_TOKENS, require_short
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import Vocabulary
from rnnviz.training.settings import Settings
from rnnviz.training.state import RunState


@dataclass(frozen=True, eq=False)
class Model:
    stored: Weights = field(repr=False)  # as trained
    corpus: Corpus = field(repr=False)
    settings: Settings
    intervention: Intervention = NO_INTERVENTION
    inspected: int | None = None  # the index of a chain; by default the top layer's

    @classmethod
    def of(cls, state: RunState, best: bool = False) -> "Model":
        weights = state.best.weights if best and state.best else state.checkpoint.weights
        return cls(weights, state.corpus, state.settings)

    @cached_property
    def weights(self) -> Weights:
        """In float64, and with any what-if."""
        return self.intervention.applied_to(self.stored)

    @cached_property
    def task(self) -> Task:
        return task_of(self.corpus)

    @cached_property
    def has(self) -> Has:
        trial = self.corpus.has_text and self.task.length_trial(self.settings)
        return traits_of(self.architecture, self.corpus, bool(trial))

    @property
    def architecture(self) -> Architecture:
        return self.stored.architecture

    @property
    def cell(self) -> Cell:
        return self.architecture.cell

    @property
    def w_scale(self) -> float:
        return self.intervention.w_scale

    @property
    def chains(self) -> tuple[Chain, ...]:
        """One for each layer, unless the network has two directions or a decoder."""
        return self.architecture.chains

    @property
    def chain(self) -> int:
        """The index of the inspected chain."""
        return self.architecture.head_chains[0] if self.inspected is None else self.inspected

    @property
    def at_top(self) -> bool:
        """Whether the head reads the inspected chain."""
        return self.chain in self.architecture.head_chains

    @property
    def row_count(self) -> int:
        return self.architecture.layers * self.architecture.directions

    @property
    def reach(self) -> int:
        """The most steps that a gradient goes back in training, where t − k tells that."""
        settings = self.settings
        limit = settings.window - 1
        if "window" in self.task.unused:
            limit = MAX_INSPECTED_TOKENS
        if settings.truncate is None or not self.architecture.is_stack:
            return limit
        return min(limit, settings.truncate)

    def row_of(self, index: int) -> int:
        """Where a chain is drawn, from the bottom. A decoder goes on along its encoder's row."""
        chain = self.chains[index]
        return chain.starts_from[0] if chain.role == "decoder" else index

    def with_layer(self, layer: int | None) -> "Model":
        """Inspects that layer's forward chain, or its decoder. None is the top layer."""
        shape = self.architecture
        last = shape.layers - 1
        if layer is None:
            layer = last
        if not 0 <= layer <= last:
            raise RnnvizError(
                "The model has layers 0 to {last}, so there is no layer {layer}.",
                last=last,
                layer=layer,
            )
        if shape.decoder:
            return self.with_chain(shape.decoder_chains[layer])
        return self.with_chain(shape.encoder_layer(layer)[0])

    def with_chain(self, index: int) -> "Model":
        return self if index == self.chain else replace(self, inspected=index)

    def parameter(self, matrix: str) -> str:
        """The full name of V, or of the inspected chain's U or W."""
        return matrix if matrix == "V" else self.chains[self.chain].name(matrix)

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
        return self.corpus.outputs

    @property
    def boundary(self) -> str:
        return self.vocabulary.tokens[self.vocabulary.boundary]

    def states_of(self, passage: Passage) -> Floats:
        """In the inspected chain."""
        return self.record_of(passage).chains[self.chain].s[:, 0]

    def what_if(self, intervention: Intervention) -> "Model":
        same = intervention == self.intervention
        return self if same else replace(self, intervention=intervention)

    def silencing(self, units: Iterable[int]) -> "Model":
        """Those of the inspected layer. A reverse chain's units are numbered on from H."""
        H = self.settings.hidden
        units = list(units)
        count = H if self.architecture.decoder else H * self.architecture.directions
        if wrong := [unit for unit in units if not 0 <= unit < count]:
            raise RnnvizError(
                "The model has units 0 to {last}, so there is no unit {unit}.",
                last=count - 1,
                unit=wrong[0],
            )
        clamps = tuple(Clamp(self.chain + unit // H, unit % H) for unit in units)
        return self.what_if(Intervention(clamps=clamps))

    def token_id(self, text: str) -> int:
        require_short(text)
        return self.task.token_id(text)

    def split(self, text: str) -> list[str]:
        """The tokens of a text that the model is asked about. An arrow is text like any other."""
        require_short(text)
        tokens = self.task.split(text)
        require_short(tokens=len(tokens))
        return tokens

    def without_answer(self, text: str) -> str:
        """An inspected text, without any known answer that follows an arrow."""
        require_short(text)
        return self.task.split_answer(text)[0]

    def all_tokens(self, text: str) -> list[str]:
        """Like `split`, but with no limit on their number."""
        return self.task.split(text)

    def encode(self, tokens: Sequence[str]) -> Ints:
        return self.task.encode(tokens)

    def input_ids(self, tokens: Sequence[str]) -> Ints:
        """The boundary, then the tokens."""
        return np.concatenate(([self.vocabulary.boundary], self.encode(tokens)))

    def passage(self, text: str) -> Passage:
        """A typed text as steps on the time axis."""
        require_short(text)
        tokens, answer = self.task.parse(text)
        require_short(tokens=len(tokens) + len(answer))
        return self.answered(tokens, answer)

    def answered(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Passage:
        """The same, for a text and an answer that are already cut into tokens."""
        return self.task.passage(self, tokens, answer)

    def text_of(self, passage: Passage) -> str:
        """As the user would type it."""
        return self.task.text_of(passage)

    def generator(self, tokens: Sequence[str]) -> Generator:
        """Ready to go on from those tokens, or to translate them."""
        inputs = [self.boundary] * self.task.lead + list(tokens)
        require_tokens(inputs)
        return Generator(self.weights, self.encode(inputs), self.outputs.boundary, self.hold)

    def beams(
        self, tokens: Sequence[str], width: int, progress: Progress = no_progress
    ) -> list[list[Hypothesis]]:
        """The search for a translation."""
        length = self.task.longest_answer(tokens)
        end = self.outputs.boundary
        return beam_search(self.generator(tokens), width, length, end, progress=progress)

    def hold(self, first_step: int | None = None) -> Hold | None:
        """Its what-ifs. A patch applies only if `first_step` says where the reading begins."""
        return self.intervention.hold(self.architecture.hidden, first_step)

    def unroll(
        self, inputs: Sequences, start: Floats | None = None, first_step: int | None = None
    ) -> Record:
        return unroll(self.weights, inputs, start, self.hold(first_step))

    def record_of(self, passage: Passage) -> Record:
        with np.errstate(all="ignore"):
            return read(self.weights, passage.as_batch(), self.hold(0))

    def outputs_of(self, passage: Passage) -> Floats:
        """z at each step. Raises RnnvizError if the state overflows."""
        return finite_logits(self.weights, self.record_of(passage).features[:, 0])

    def read(self, x: Sequences, start: Floats | None = None, first: int = 0) -> Record:
        """One stack's forward pass over one text, from its step `first` on."""
        with np.errstate(all="ignore"):
            return self.unroll(x[:, None], start, first)
