"""Weights joined to the words that they stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rnnviz.analysis.passage import Passage
from rnnviz.analysis.traits import Has, traits_of
from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Architecture, Chain
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.cells.base import Cell
from rnnviz.model.decoding import Generator, Hypothesis, beam_search
from rnnviz.model.intervention import NO_INTERVENTION, Clamp, Hold, Intervention
from rnnviz.model.network import Record, read, unroll
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.registry import task_of
from rnnviz.tasks.task import Task
from rnnviz.text.corpus import Corpus
from rnnviz.text.examples import ARROW, END, Examples, Rows, stream, tokens_of, written
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, Vocabulary
from rnnviz.training.settings import Settings
from rnnviz.training.state import RunState

_LONGEST_TEXT = 100 * MAX_INSPECTED_TOKENS  # characters: too many to be worth tokenising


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
        return traits_of(self.architecture, self.corpus)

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
        H, units = self.settings.hidden, list(units)
        count = H * (1 + (self.settings.bidirectional and not self.architecture.decoder))
        if wrong := [unit for unit in units if not 0 <= unit < count]:
            raise RnnvizError(
                "The model has units 0 to {last}, so there is no unit {unit}.",
                last=count - 1,
                unit=wrong[0],
            )
        clamps = tuple(Clamp(self.chain + unit // H, unit % H) for unit in units)
        return self.what_if(Intervention(clamps=clamps))

    def token_id(self, text: str) -> int:
        """Of one token that the model can read, as written or as the tokenizer reads it."""
        tokens = [text] if text in self.vocabulary else self.split(text)
        if len(tokens) != 1 or tokens[0] not in self.vocabulary:
            raise RnnvizError("“{token}” is not one token of the vocabulary.", token=text)
        return int(self.vocabulary.encode(tokens)[0])

    def split(self, text: str) -> list[str]:
        """The tokens of a text that the model is asked about. An arrow is text like any other."""
        _require_short(text)
        tokens = tokens_of(text, self.tokenizer) if self.corpus.answers else self.all_tokens(text)
        _require_short(text, len(tokens))
        return tokens

    def without_answer(self, text: str) -> str:
        """An inspected text, less any known answer that follows an arrow."""
        _require_short(text)
        return self.task.split_answer(text)[0] if isinstance(self.task, Labelled) else text

    def all_tokens(self, text: str) -> list[str]:
        """However many there are."""
        tokens, edge = self.tokenizer.split(text), self.tokenizer.boundary
        if edge in self.vocabulary:
            return tokens
        return [self.boundary if t == edge else t for t in tokens]  # an imported model's own

    def encode(self, tokens: Sequence[str]) -> Ints:
        ids = self.vocabulary.encode(tokens).astype(np.int64)
        if ABSENT in ids:
            raise RnnvizError(
                "“{token}” is not in the vocabulary, and this model has no token for unknown ones.",
                token=tokens[int(ids.argmin())],
            )
        return ids

    def input_ids(self, tokens: Sequence[str]) -> Ints:
        """The boundary, then the tokens."""
        return np.concatenate(([self.vocabulary.boundary], self.encode(tokens)))

    def passage(self, text: str) -> Passage:
        """For the next token, n tokens give n steps: x_0 is the boundary."""
        if isinstance(self.task, Labelled):
            _require_short(text)
            tokens, answer = self.task.parse(text)
            _require_short(text, len(tokens) + len(answer))
            return self.answered(tokens, answer)
        if not (tokens := self.split(text)):
            raise RnnvizError("The text has no tokens. Give at least one.")
        ids, last_only = self.input_ids(tokens), self.settings.outputs == "last"
        scored = np.arange(len(tokens)) >= (len(tokens) - 1) * last_only
        return Passage((self.boundary, *tokens[:-1]), tuple(tokens), ids[:-1], ids[1:], scored)

    def answered(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Passage:
        """A text with its label, tags or translation; without one, with the model's own."""
        task = self.task
        assert isinstance(task, Labelled)
        if not tokens:
            raise RnnvizError("The text has no tokens. Give at least one.")
        ids, wanted, own = self.vocabulary.encode(tokens), self.outputs.encode(answer), not answer
        if own and self.architecture.decoder:
            best = self.beams(tokens, 1)[-1][0]
            wanted = np.array(best.ids[: len(best.ids) - best.ended], np.int32)
        elif own:
            wanted = np.zeros(len(ids), np.int32)  # for now
        elif ABSENT in wanted:
            raise RnnvizError(
                "There is no label “{label}”. The labels are: {labels}.",
                label=answer[int(wanted.argmin())][:40],
                labels=", ".join(self.outputs.tokens[:20]),
            )
        edge = self.vocabulary.boundary
        texts = Rows(stream([ids], edge), np.array([1]), np.array([len(ids)]))
        count = 1 if self.architecture.one_verdict else len(wanted)
        answers = Rows(stream([wanted], END), np.array([1]), np.array([count]))
        passage = Passage.of(task.batch(Examples(texts, answers), np.array([0])), self.corpus)
        inputs = (*passage.inputs[: task.lead], *tokens, *passage.inputs[task.lead + len(ids) :])
        if own and not passage.source:
            with np.errstate(all="ignore"):
                guesses = logits(self.weights, self.record_of(passage).features[:, 0]).argmax(
                    axis=1
                )
            guesses[~passage.scored] = guesses[-1]
            targets = tuple(self.outputs.decode(guesses))
            passage = replace(passage, targets=targets, target_ids=guesses)
        elif passage.source and not own:
            passage = replace(passage, targets=(*[""] * len(ids), *answer, passage.targets[-1]))
        return replace(passage, inputs=inputs, own=own)

    def text_of(self, passage: Passage) -> str:
        """As the user would type it."""
        if (answers := self.corpus.answers) is None:
            return self.tokenizer.join(passage.targets)
        text = passage.inputs[self.task.lead : passage.source or None]
        answer = np.array(passage.targets, object)[passage.scored][: -1 if passage.source else None]
        typed = written(text, answer, self.tokenizer, answers.tokenizer, answers.task)
        return typed.removesuffix(f" {ARROW} ")  # an untrained translator may say nothing

    def generator(self, tokens: Sequence[str]) -> Generator:
        """Ready to go on from those tokens, or to translate them."""
        if not (ids := self.input_ids(tokens)[1 - self.task.lead :]).size:
            raise RnnvizError("The text has no tokens. Give at least one.")
        return Generator(self.weights, ids, self.outputs.boundary, self.hold)

    def longest_translation(self, tokens: Sequence[str]) -> int:
        seen = int(self.corpus.examples[0].answers.lengths.max())
        return min(seen * 3 // 2 + 1, 3 * len(tokens) + 12, MAX_INSPECTED_TOKENS // 2)

    def beams(
        self, tokens: Sequence[str], width: int, progress: Progress = no_progress
    ) -> list[list[Hypothesis]]:
        """The search for a translation."""
        length, end = self.longest_translation(tokens), self.outputs.boundary
        return beam_search(self.generator(tokens), width, length, end, progress=progress)

    def hold(self, first_step: int | None = None) -> Hold | None:
        """Its what-ifs. A patch applies only if `first_step` says where the reading begins."""
        return self.intervention.hold(self.architecture.hidden, first_step)

    def unroll(
        self, inputs: Ints, start: Floats | None = None, first_step: int | None = None
    ) -> Record:
        return unroll(self.weights, inputs, start, self.hold(first_step))

    def record_of(self, passage: Passage) -> Record:
        with np.errstate(all="ignore"):
            return read(self.weights, passage.as_batch(), self.hold(0))

    def read(self, input_ids: Ints, start: Floats | None = None, first: int = 0) -> Record:
        """One stack's forward pass over one text, from its step `first` on."""
        with np.errstate(all="ignore"):
            return self.unroll(input_ids[:, None], start, first)


def _require_short(text: str, tokens: int = 0) -> None:
    if len(text) > _LONGEST_TEXT or tokens > MAX_INSPECTED_TOKENS:
        raise RnnvizError(
            "That text is too long to inspect. The limit is {limit:,} tokens.",
            limit=MAX_INSPECTED_TOKENS,
        )
