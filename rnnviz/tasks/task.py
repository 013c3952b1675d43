"""What every task provides. The rest of rnnviz asks the task, and never tests which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log, prod
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.decoding import Generator, Hypothesis
from rnnviz.model.heads import softmax
from rnnviz.model.intervention import Hold
from rnnviz.model.network import Record, read
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.example_batches import HeldOutExamples
from rnnviz.tasks.lengths import LengthTrial
from rnnviz.tasks.many import side_by_side
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import HeldOut, Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.labelled import Entry
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.numbers.table import Values
from rnnviz.text.sources import Source
from rnnviz.text.tokens.vocabulary import ABSENT

NUMBER_SETTINGS = ("inputs", "time", "missing", "decimal", "scaling")  # which no text has a use for


class Network(Protocol):
    """What a task may ask of a model. `Model`, in analysis/model.py, provides it."""

    @property
    def weights(self) -> Weights: ...
    @property
    def settings(self) -> TaskSettings: ...
    def hold(self, first_step: int | None = None) -> Hold | None: ...
    def record_of(self, passage: Passage) -> Record: ...
    def outputs_of(self, passage: Passage) -> Floats: ...
    def generator(self, tokens: Sequence[str]) -> Generator: ...
    def beams(self, tokens: Sequence[str], width: int) -> list[list[Hypothesis]]: ...


@dataclass(frozen=True, eq=False)
class Guess:
    """A network's answer to a text."""

    z: Floats  # the logits at the step that answers
    tags: tuple[str, ...] = ()  # the best output for each token, if each has one
    texts: tuple[tuple[str, float], ...] = ()  # answers of several tokens, with their probabilities
    tag_probabilities: tuple[float, ...] = ()
    values: Values | None = None  # if the outputs are numbers: each step's, in their own units


class Answer(NamedTuple):
    """The best answer to a text. A tagger's has a part for each token, and any other has one."""

    parts: tuple[str, ...]
    probabilities: tuple[float, ...]

    @property
    def text(self) -> str:
        return " ".join(self.parts)

    @property
    def probability(self) -> float:
        return prod(self.probabilities)


class Task(ABC):
    """One kind of problem, joined to the corpus that poses it."""

    name: ClassVar[str]  # for --task and in run files
    example_corpus: ClassVar[str]  # the one that the window opens when this task is chosen
    answer_form: ClassVar[AnswerForm | None] = None  # what a file gives beside each text
    unused: ClassVar[tuple[str, ...]]  # the settings that do not apply
    split_by_seed: ClassVar[bool] = False  # the seed decides which data is held out
    lead: ClassVar[int] = 0  # how many boundary tokens are read before a text: 0 or 1
    endless: ClassVar[bool] = False  # examples are made afresh, so there are no epochs
    read_whole: ClassVar[bool] = False  # an example makes no sense unless all of it is shown
    question_mark: ClassVar[str] = ""  # if any, only every second token after it is scored
    by_accuracy: ClassVar[bool] = False  # accuracy tells more than the loss does
    solved_at: ClassVar[float] = float("inf")  # the accuracy at which training stops
    solved_loss: ClassVar[float] = -1.0  # or the loss
    patience: ClassVar[int | None] = None  # updates to wait for a gain, if more than usual
    baseline_measure: ClassVar[str] = (
        "loss"  # what `final_baselines` gives, by its name in MEASURES
    )
    most_tokens: ClassVar[int] = MAX_INSPECTED_TOKENS - 1  # a file's longer texts are cut short
    top_of_many: ClassVar[int] = 10  # how many answers each text of a list gets by default
    needs_tokens: ClassVar[bool] = True  # an empty text has no answer
    temperature: ClassVar[float] = 1.0  # the default for writing one text

    # Words for the screen, which are translated when they are shown.
    title: ClassVar[str]
    goal: ClassVar[str] = ""  # what the network is learning, if its shape does not tell
    offer: ClassVar[str] = ""  # what the preview says of a file that suits this task
    prefix_hint: ClassVar[str]
    unknown_name: ClassVar[str] = ""  # for the chance of <unk>, if `rnnviz predict` lists it
    target_name: ClassVar[str] = translatable("next y<sub>t</sub>")
    prediction_title: ClassVar[str] = translatable("Predict the next word")

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    # The data

    @classmethod
    @abstractmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        """Options that are `unchosen` may be changed to suit the data."""

    @abstractmethod
    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        """Like `read`, but keeps this corpus's tokens and outputs, for an imported model."""

    @abstractmethod
    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        """The corpus with another source as its held-out part, and the report on that source."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether a corpus from a run file has the form that this task needs."""

    @abstractmethod
    def has_same_held_out(self, other: Corpus) -> bool:
        """Whether another corpus, with the same task and outputs, is scored on the same data."""

    @abstractmethod
    def corpus_summary(self) -> str:
        """One line for the settings panel."""

    def corpus_details(self) -> dict[str, Any]:
        """What it adds to the output of `rnnviz corpus --json`."""
        return {}

    def sentence_to_save(self) -> str:
        """The corpus's sentence without any token outside the vocabulary, which may be private."""
        return self.corpus.sentence

    # The network and its training

    @classmethod
    @abstractmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        """Raises RnnvizError for settings that would be wrong for any corpus."""

    def setting_notices(self, chosen: Collection[str]) -> list[Message]:
        """What to tell a user who chose these settings."""
        return []

    def unused_notices(self, chosen: Collection[str]) -> list[Message]:
        idle = [name for name in self.unused if name in chosen]
        if not idle:
            return []
        return [Message("This task does not use: {names}.", names=", ".join(idle))]

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        """Its own defaults, for whatever the user did not choose."""
        return {}

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        """The fields of `Architecture` that it sets, such as `answers`, `decoder` or `head`."""
        return {}

    @abstractmethod
    def batches(self, settings: TaskSettings) -> Batches:
        """Raises RnnvizError for settings that this corpus cannot be trained with."""

    @property
    def longest(self) -> int:
        """The most steps in an example, or 0 if the data is one long stream."""
        return 0

    # Scores and baselines

    @abstractmethod
    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOut:
        """All the held-out data, or an even sample that is quick to score."""

    def stopping_data(self) -> HeldOut | None:
        """What picks the best weights and ends training, if the held-out data must not."""
        return None

    def real_gain(self, loss: float) -> float:
        """The least fall from that loss that is worth training on for."""
        return 0.002  # nats

    @cached_property
    def blind_loss(self) -> float:
        """That of a guess which ignores the data."""
        return log(len(self.corpus.outputs))

    def held_out_examples(self) -> HeldOutExamples | None:
        """The quick sample, if the data is a set of separate examples."""
        return None

    def length_trial(self, settings: TaskSettings) -> LengthTrial | None:
        """Fresh examples of any length, if the corpus is one that can make them."""
        return None

    def headline_scores(self, accuracy: float) -> dict[str, float]:
        """Shares to show beside the loss during training, by a name to translate."""
        if self.by_accuracy:
            return {translatable("accuracy"): accuracy}
        return {}

    @abstractmethod
    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        """The held-out losses of simpler models, for the learning curve."""

    def scores(self, weights: Weights, marked: Iterable[Marked], progress: Progress) -> TaskScores:
        """Its own scores on all the held-out data. `marked` costs nothing unless it is read."""
        return TaskScores()

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        """The `baseline_measure` of simpler methods on all that data, by a name to translate."""
        return self.accuracy_baselines()

    def accuracy_baselines(self) -> dict[str, float]:
        """The held-out accuracies of simpler methods, by a name to translate."""
        return {}

    # From typed text to a passage, and back

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """The tokens of a text. An arrow is text like any other."""

    def split_answer(self, typed: str) -> tuple[str, list[str]]:
        """The text, and the tokens of any answer that was typed after it."""
        return typed, []

    def parse(self, typed: str) -> tuple[list[str], list[str]]:
        """The tokens of a typed text, and those of its answer if it has one."""
        text, answer = self.split_answer(typed)
        return self.split(text), answer

    @abstractmethod
    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        """The steps in which the network reads a text and is scored on it."""

    def passage_of(self, batch: Batch) -> Passage:
        """The first sequence of a training batch."""
        return Passage.of(batch, self.corpus)

    @abstractmethod
    def text_of(self, passage: Passage) -> str:
        """The passage as the user would type it."""

    def written(self, tokens: Sequence[str], answer: Sequence[str]) -> str:
        """The reverse of `parse`."""
        return self.corpus.tokenizer.join([*tokens, *answer])

    def cut_entry(self, text: Entry) -> list[str]:
        """The tokens of a text from a file, however many."""
        return self.split(text if isinstance(text, str) else " ".join(text))

    def shortened(self, tokens: list[str]) -> list[str]:
        """The part of a long text that the network reads."""
        return tokens[: self.most_tokens]

    def encode(self, tokens: Sequence[str]) -> Ints:
        ids = self.corpus.vocabulary.encode(tokens).astype(np.int64)
        if ABSENT in ids:
            raise RnnvizError(
                "“{token}” is not in the vocabulary, and this model has no token for unknown ones.",
                token=tokens[int(ids.argmin())],
            )
        return ids

    def token_id(self, text: str) -> int:
        """The id of one input token, given as it is or as the tokenizer would read it."""
        vocabulary = self.corpus.vocabulary
        tokens = [text] if text in vocabulary else self.split(text)
        if len(tokens) != 1 or tokens[0] not in vocabulary:
            raise RnnvizError("“{token}” is not one token of the vocabulary.", token=text)
        return int(vocabulary.encode(tokens)[0])

    # Predictions

    @abstractmethod
    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        """`top` is how many answers are wanted, for a task that must search for them."""

    def predict_many(
        self, network: Network, texts: Sequence[Sequence[str]], top: int
    ) -> Iterator[tuple[int, Guess]]:
        """As `predict`, in batches. Each guess comes with the index of its text, in any order."""
        for rows, batch in side_by_side(self._input_ids(texts)):
            assert batch.lengths is not None
            with np.errstate(all="ignore"):
                features = read(network.weights, batch, network.hold(0)).features
                guesses = self._guesses(network.weights, features, batch.lengths)
            yield from zip(rows, guesses, strict=True)

    def _input_ids(self, texts: Sequence[Sequence[str]]) -> list[Ints]:
        vocabulary = self.corpus.vocabulary
        lead = [vocabulary.tokens[vocabulary.boundary]] * self.lead
        return [self.encode([*lead, *tokens]) for tokens in texts]

    def _guesses(self, weights: Weights, features: Floats, lengths: Ints) -> list[Guess]:
        """From what the head reads in a padded batch, (T, B, F)."""
        last = features[lengths - 1, np.arange(len(lengths))]
        return [Guess(z) for z in logits(weights, last)]

    def best_answer(self, guess: Guess) -> Answer:
        probabilities = softmax(guess.z)
        if self.banned_output != ABSENT:
            probabilities[self.banned_output] = -1
        best = int(probabilities.argmax())
        return Answer((self.corpus.outputs.tokens[best],), (float(probabilities[best]),))

    @abstractmethod
    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        """A passage, and those of its steps whose probabilities multiply to P(answer | tokens)."""

    def prompt_for(self, typed: str, passage: Passage, step: int) -> str:
        """The text to give `predict`, to ask what that step of a typed passage asks."""
        return self.split_answer(typed)[0]

    # Writing, for a network that reads its own output

    def longest_answer(self, tokens: Sequence[str], whole: bool = False) -> int:
        """The most tokens to write by default. `whole` asks for one complete line or sentence."""
        return 1000 if whole else 50

    @property
    def banned_output(self) -> int:
        """The id that is never written, or ABSENT."""
        return self.corpus.outputs.unknown

    def stop_outputs(self, whole: bool) -> tuple[int, ...]:
        """The ids at which writing stops."""
        outputs = self.corpus.outputs
        return (outputs.end, outputs.boundary) if whole else (outputs.end,)

    def continued(self, prefix: str, tokens: Sequence[str]) -> str:
        """The text to show when the network has written these tokens for a typed prefix."""
        return self.corpus.output_tokenizer.join(tokens)


def require_tokens(tokens: Sequence[str]) -> None:
    if not tokens:
        raise RnnvizError("The text has no tokens. Give at least one.")
