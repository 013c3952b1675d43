"""The part of a corpus that the inspected chain reads: the texts, or for a decoder the answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Role
from rnnviz.model.arrays import Ints
from rnnviz.model.batch import Batch
from rnnviz.text.examples import END, Examples, Indices, Rows
from rnnviz.text.tokens.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class ChainText:
    """One run of tokens, with a boundary between examples. A position is an index into `ids`."""

    model: Model
    held_out: bool = False

    @property
    def role(self) -> Role:
        return self.model.chains[self.model.chain].role

    @property
    def of_answers(self) -> bool:
        return self.role == "decoder"

    @property
    def chains(self) -> list[int]:
        """All those that read these tokens."""
        every = enumerate(self.model.chains)
        return [index for index, chain in every if (chain.role == "decoder") == self.of_answers]

    @property
    def has_examples(self) -> bool:
        """Whether it is made of examples that are each read alone, or else is running text."""
        return Has.ONE_VOCABULARY not in self.model.has

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.outputs if self.of_answers else self.model.vocabulary

    @cached_property
    def ids(self) -> Ints:
        if self.of_answers:
            ids = self._rows.ids
            return np.where(ids == END, self.vocabulary.boundary, ids)
        return self.model.corpus.valid if self.held_out else self.model.corpus.train

    def __len__(self) -> int:
        return len(self._rows.ids if self.of_answers else self.ids)

    @property
    def step_count(self) -> int:
        """How many of the positions the chain reads."""
        if not self.has_examples:
            return len(self)
        return int(self._rows.lengths.sum()) + self._lead * len(self._rows)

    def token_id(self, text: str) -> int:
        """Of one token, as it is written or as the tokenizer reads it."""
        tokens = [text] if text in self.vocabulary else self.model.split(text)
        if len(tokens) == 1 and tokens[0] in self.vocabulary:
            return int(self.vocabulary.encode(tokens)[0])
        if self.of_answers:
            raise RnnvizError("“{token}” is not a token that the decoder reads.", token=text)
        raise RnnvizError("“{token}” is not one token of the vocabulary.", token=text)

    def locate(self, positions: Ints) -> tuple[Indices, Ints]:
        """The example that each position lies in, and the chain's step there.

        The step is -1 at a boundary that the chain does not read.
        """
        starts = self._rows.starts
        examples = np.searchsorted(starts - 1, positions, side="right") - 1
        offsets = positions - starts[examples]
        inside = offsets < self._rows.lengths[examples]
        return examples, np.where(inside, offsets + self._lead, -1)

    def most_steps(self, examples: Indices) -> Ints:
        """For each of those examples, a bound on the steps of any one chain."""
        texts = self._examples.texts.lengths[examples]
        return np.maximum(texts, self._examples.answers.lengths[examples]) + 1

    def batch(self, examples: Indices) -> Batch:
        """Those examples side by side, without targets. A decoder reads the true answers."""
        inputs, lengths = self._examples.texts.padded(examples, before=self.model.task.lead)
        decoder_inputs = None
        if Has.DECODER in self.model.has:
            answers, _ = self._examples.answers.padded(examples, before=1)
            decoder_inputs = np.where(answers == END, self.model.outputs.boundary, answers)
        return Batch(inputs, inputs, lengths=lengths, decoder_inputs=decoder_inputs)

    def example(self, index: int) -> tuple[list[str], list[str]]:
        """The tokens of its text, and those of its answer."""
        text = self.model.vocabulary.decode(self._examples.texts[index])
        return text, self.model.outputs.decode(self._examples.answers[index])

    @property
    def _lead(self) -> int:
        """1 if the chain reads the boundary before each example, as its first step."""
        return 1 if self.of_answers else self.model.task.lead

    @property
    def _examples(self) -> Examples:
        train, held_out = self.model.corpus.examples
        return held_out if self.held_out else train

    @property
    def _rows(self) -> Rows:
        return self._examples.answers if self.of_answers else self._examples.texts
