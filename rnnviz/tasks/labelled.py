"""What the tasks share whose data is a set of texts, each with its answer.

The defaults here suit answers that come from a fixed set of labels.
"""

import math
from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr, translatable
from rnnviz.model.arrays import Flags
from rnnviz.model.batch import Batch
from rnnviz.model.decoding import finite_logits
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.class_scores import LabelPair, label_scores
from rnnviz.tasks.example_batches import HeldOutExamples, Shuffled
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import QUICK_TOKENS, Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import NUMBER_SETTINGS, Guess, Network, Task, require_tokens
from rnnviz.text import labelled
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.examples import ARROW, END, AnswerForm, Examples, Indices, Rows, stream, tokens_of
from rnnviz.text.labelled import Cutter, Entry, Example, Split
from rnnviz.text.limits import require_short
from rnnviz.text.sources import Source, source_defaults
from rnnviz.text.splitting import Splitter
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, Ids, Vocabulary

Lengths = int | Indices  # of one example, or of many
_ROOMY_VOCABULARY = 20_000


class Labelled(Task):
    answer_form: ClassVar[AnswerForm]
    baseline_measure = "accuracy"
    split_by_seed = True
    by_accuracy = True
    unused: ClassVar[tuple[str, ...]] = (
        "lag", "items", "layout", "outputs", "tie", "window", "state", "restarts", "attention",
        *NUMBER_SETTINGS,
    )  # fmt: skip

    # What each such task must say

    @staticmethod
    @abstractmethod
    def fits(text: Lengths, answer: Lengths) -> bool | Flags:
        """Whether a text of that length can have an answer of that length."""

    @abstractmethod
    def batch(self, examples: Examples, rows: Indices) -> Batch:
        """Those examples side by side, with the steps that have a loss."""

    @abstractmethod
    def known_answer(self, text: str) -> list[str]:
        """The tokens of a typed answer, or none if the model could not give such an answer."""

    # How examples are cut and checked

    @classmethod
    def text_tokenizer(
        cls, texts: list[Entry], options: TextOptions, may_change: bool
    ) -> Tokenizer:
        return labelled.tokenizer_for(texts, options, may_change)

    @classmethod
    def answer_tokenizer(
        cls, answers: list[Entry], options: TextOptions, may_change: bool
    ) -> Tokenizer:
        return Tokenizer("whitespace", keep_case=True, lines=True)

    @staticmethod
    def cut_answer(answer: str, tokenizer: Tokenizer) -> list[str]:
        return [answer]

    @classmethod
    def check_examples(cls, examples: list[Example], name: str) -> None:
        labelled.require_classes(examples, name)

    @staticmethod
    def stratum(answer: tuple[str, ...]) -> Hashable:
        """A tenth of each stratum is held out. By default all the examples form one."""
        return None

    @classmethod
    def output_vocabulary(
        cls, train: list[Example], valid: list[Example], tokenizer: Tokenizer, size: int
    ) -> Vocabulary:
        return labelled.label_set([*train, *valid])

    @classmethod
    def output_notices(cls, outputs: Vocabulary) -> list[Message]:
        return []

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        unchosen = set(unchosen) - source_defaults(source).keys()
        document, pairs, held_out = labelled.read_pairs(source, options, cls.answer_form, progress)
        may_change = "tokens" in unchosen
        cutter = cls._cutter(
            cls.text_tokenizer([text for text, _ in pairs], options, may_change),
            cls.answer_tokenizer([answer for _, answer in pairs], options, may_change),
        )
        given = options
        options = replace(options, tokens=cutter.texts.kind)
        if "vocab" in unchosen:
            options = replace(options, vocab=_ROOMY_VOCABULARY)

        data = cls._splitter().split(document, pairs, held_out, cutter, options, progress)
        texts = (text for text, _ in data.train)
        vocabulary = labelled.commonest_tokens(texts, cutter.texts, options.vocab)
        outputs = cls.output_vocabulary(data.train, data.valid, cutter.answers, options.vocab)
        document.notices += cls.output_notices(outputs)
        corpus = data.corpus(cls.name, cutter, vocabulary, outputs)
        picked = dict(vars(options).items() - vars(given).items())
        corpus = replace(corpus, report=replace(corpus.report, picked=picked))
        progress(1.0)
        return cls(corpus)._with_sentence(source, data)

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        old = self.corpus
        options = replace(options, task=self.name)
        document, pairs, held_out = labelled.read_pairs(source, options, self.answer_form, progress)
        cutter = self._cutter(old.tokenizer, old.output_tokenizer)
        labels = old.outputs.tokens
        data = self._splitter().split(document, pairs, held_out, cutter, options, progress, labels)
        labelled.require_known_labels([*data.train, *data.valid], old.outputs, document.name)
        corpus = data.corpus(self.name, cutter, old.vocabulary, old.outputs)
        progress(1.0)
        return type(self)(corpus)._with_sentence(source, data)

    @classmethod
    def _splitter(cls) -> Splitter:
        return Splitter(cls.answer_form, cls.check_examples, cls.stratum)

    def _with_sentence(self, source: Source, data: Split) -> Corpus:
        sentence = labelled.own_sentence(source)
        if not sentence:
            sentence = self.written(*labelled.handy_example(data.valid, self.corpus))
        return _with_tokens(replace(self.corpus, sentence=sentence), data.valid)

    @classmethod
    def _cutter(cls, texts: Tokenizer, answers: Tokenizer) -> Cutter:
        return Cutter(texts, answers, cls.cut_answer, cls.fits, cls.most_tokens)

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        options = replace(options, task=self.name)
        document, pairs = self._splitter().held_out_pairs(source, options, no_progress)
        cutter = self._cutter(self.corpus.tokenizer, self.corpus.output_tokenizer)
        examples = cutter.cut(pairs, document, no_progress)
        examples = self.with_own_spelling(examples)
        self._splitter().name_classes(examples, document)
        return _with_tokens(labelled.with_held_out(self.corpus, examples, document), examples)

    def with_own_spelling(self, examples: list[Example]) -> list[Example]:
        """With a label such as 1.0 spelt as the model spells it."""
        return self._splitter().respelt(examples, self.corpus.outputs.tokens)

    def is_sound(self) -> bool:
        if self.corpus.answers is None or not self.has_sound_outputs():
            return False
        for part in self.corpus.examples:
            texts = part.texts.lengths
            answers = part.answers.lengths
            if not len(texts) == len(answers) > 0:
                return False
            if not (texts.all() and answers.all() and np.all(self.fits(texts, answers))):
                return False
        return True

    def has_sound_outputs(self) -> bool:
        return self.corpus.outputs.boundary == ABSENT

    def has_same_held_out(self, other: Corpus) -> bool:
        """The answers are what counts, whichever words each model knows."""
        if len(self.corpus.valid) != len(other.valid):
            return False
        return np.array_equal(self.corpus.examples[1].answers.ids, other.examples[1].answers.ids)

    def corpus_summary(self) -> str:
        return tr(
            "{examples:,} examples, a vocabulary of\u00a0{size:,}, {outputs:,}\u00a0outputs",
            examples=self.corpus.example_count,
            size=len(self.corpus.vocabulary),
            outputs=len(self.corpus.outputs),
        )

    def corpus_details(self) -> dict[str, Any]:
        corpus = self.corpus
        return {
            "label": corpus.report.label,
            "classes": corpus.classes,
            "examples": corpus.example_count,
        }

    def sentence_to_save(self) -> str:
        corpus = self.corpus
        before, _, after = corpus.sentence.partition(ARROW)
        text = self.split_written(before)
        answer = self.cut_answer(after.strip(), corpus.output_tokenizer)
        known = corpus.vocabulary.masked(text), corpus.outputs.masked(answer)
        return corpus.sentence if known == (text, answer) else self.written(*known)

    # The network and its training

    @classmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        if settings.tie:
            raise RnnvizError("V can be tied only where the outputs are the input's tokens.")

    def setting_notices(self, chosen: Collection[str]) -> list[Message]:
        return self.unused_notices(chosen)

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return {"answers": len(self.corpus.outputs)}

    def batches(self, settings: TaskSettings) -> Batches:
        return Shuffled(self.corpus, self.batch, settings)

    @property
    def longest(self) -> int:
        return max(int(part.texts.lengths.max()) for part in self.corpus.examples) + self.lead

    # Scores and baselines

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOutExamples:
        if quick:
            return self.held_out_examples()
        return self._held_out(stride=1)

    def held_out_examples(self) -> HeldOutExamples:
        return self._held_out(math.ceil(len(self.corpus.valid) / QUICK_TOKENS))

    def _held_out(self, stride: int) -> HeldOutExamples:
        examples = self.corpus.examples[1]
        rows = np.arange(0, len(examples), stride)
        rows = rows[np.argsort(examples.texts.lengths[rows], kind="stable")]
        return HeldOutExamples(examples, rows, self.batch, self.corpus.outputs.unknown)

    def examples_of(self, pairs: Sequence[tuple[str, str]]) -> Examples:
        """Texts and answers as `written` gives them, in this corpus's ids."""
        corpus = self.corpus
        texts = [corpus.vocabulary.encode(self.split_written(text)) for text, _ in pairs]
        answers = [
            corpus.outputs.encode(self.cut_answer(answer, corpus.output_tokenizer))
            for _, answer in pairs
        ]
        boundary = corpus.vocabulary.boundary
        return Examples(
            Rows.of(stream(texts, boundary), boundary), Rows.of(stream(answers, END), END)
        )

    def held_out_tokens(self) -> Sequence[Example]:
        """Each text and answer. A run file has kept only <unk> of any unknown token."""
        corpus = self.corpus
        assert corpus.answers is not None
        if corpus.answers.valid_tokens:
            return corpus.answers.valid_tokens
        valid = corpus.examples[1]
        return [
            (
                tuple(corpus.vocabulary.decode(valid.texts[row])),
                tuple(corpus.outputs.decode(valid.answers[row])),
            )
            for row in range(len(valid))
        ]

    def scores(self, weights: Weights, marked: Iterable[Marked], progress: Progress) -> TaskScores:
        return self.class_scores(self._label_pairs(marked))

    def class_scores(self, pairs: Iterable[LabelPair]) -> TaskScores:
        return label_scores(pairs)

    def _label_pairs(self, marked: Iterable[Marked]) -> Iterator[LabelPair]:
        decode = self.corpus.outputs.decode
        for one in marked:
            columns = zip(one.batch.targets.T, one.guesses.T, one.scored.T, strict=True)
            for truths, guesses, scored in columns:
                yield decode(truths[scored]), decode(guesses[scored])

    def right_answers(self, examples: Sequence[Example]) -> list[list[tuple[str, ...]]]:
        """For each example, every answer that counts as right, in the parts of an `Answer`."""
        return [[answer] for _, answer in examples]

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        seen, wanted = map(self._targets, self.corpus.examples)
        size = len(self.corpus.outputs)
        counts = np.maximum(np.bincount(seen, minlength=size), 0.5)
        by_frequency = float(-np.log(counts / counts.sum())[wanted].mean())
        return {"uniform": math.log(size), "unigram": by_frequency}

    def accuracy_baselines(self) -> dict[str, float]:
        seen, wanted = map(self._targets, self.corpus.examples)
        right = wanted == np.bincount(seen).argmax()
        return {translatable("always the commonest"): float(right.mean())}

    def _targets(self, examples: Examples) -> Ids:
        """Every output that is scored. The end of an answer is one, if the outputs have it."""
        ids = examples.answers.ids[1:]
        ids = np.where(ids == END, self.corpus.outputs.boundary, ids)
        return np.asarray(ids[ids != ABSENT])

    # From typed text to a passage, and back

    def split(self, text: str) -> list[str]:
        require_short(text)
        return tokens_of(text, self.corpus.tokenizer)

    def cut_entry(self, text: Entry) -> list[str]:
        return self._own_cutter._cut_text(text)

    def cut_example(self, text: Entry, answer: Entry) -> Example | None:
        """As training would cut it, or None if training would leave it out."""
        tokens = self.cut_entry(text)
        if isinstance(answer, str):
            answer = self.cut_answer(answer, self.corpus.output_tokenizer)
        if not (tokens and answer and all(answer) and self.fits(len(tokens), len(answer))):
            return None
        return tuple(self.shortened(tokens)), tuple(self.shortened(answer))

    @cached_property
    def _own_cutter(self) -> Cutter:
        return self._cutter(self.corpus.tokenizer, self.corpus.output_tokenizer)

    def split_written(self, text: str) -> list[str]:
        """The tokens of a text that `written` gave."""
        return tokens_of(text, self.corpus.tokenizer)

    def split_answer(self, typed: str) -> tuple[str, list[str]]:
        """The text and the answer of “text → answer”. Any other arrow is part of the text."""
        require_short(typed)
        for arrow in (ARROW, " -> "):
            for text, found, rest in (typed.partition(arrow), typed.rpartition(arrow)):
                if found and (answer := self.known_answer(rest)):
                    return text, answer
        return typed, []

    def written(self, tokens: Sequence[str], answer: Sequence[str]) -> str:
        text = self.corpus.tokenizer.join(tokens)
        if not answer:  # an untrained translator may say nothing
            return text
        return f"{text} {ARROW} {self.corpus.output_tokenizer.join(answer)}"

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        """Without an answer, the targets are the network's own."""
        require_tokens(tokens)
        require_short(tokens=len(tokens))
        if not answer:
            return replace(self._passage(tokens, self.own_answer(network, tokens)), own=True)
        answer_ids = self.corpus.outputs.encode(answer)
        if ABSENT in answer_ids:
            raise RnnvizError(
                "There is no label “{label}”. The labels are: {labels}.",
                label=answer[int(answer_ids.argmin())][:40],
                labels=", ".join(self.corpus.outputs.tokens[:20]),
            )
        return self._passage(tokens, answer_ids)

    def _passage(self, tokens: Sequence[str], answer_ids: Ids) -> Passage:
        boundary = self.corpus.vocabulary.boundary
        first = np.array([1])
        ids = self.encode(tokens).astype(np.int32)
        texts = Rows(stream([ids], boundary), first, np.array([len(tokens)]))
        answers = Rows(stream([answer_ids], END), first, np.array([len(answer_ids)]))
        passage = Passage.of(self.batch(Examples(texts, answers), np.array([0])), self.corpus)
        # Show the tokens as they were typed, even the unknown ones.
        inputs = list(passage.inputs)
        inputs[self.lead : self.lead + len(tokens)] = tokens
        return replace(passage, inputs=tuple(inputs))

    def text_of(self, passage: Passage) -> str:
        return self.written(passage.inputs[self.lead :], passage.scored_targets)

    # Predictions

    def own_answer(self, network: Network, tokens: Sequence[str]) -> Ids:
        """The ids of the network's best answer."""
        # The targets do not affect the forward pass, so any will do.
        passage = self._passage(tokens, np.zeros(len(tokens), np.int32))
        features = network.record_of(passage).features[passage.scored, 0]
        with np.errstate(all="ignore"):
            return np.asarray(logits(network.weights, features).argmax(axis=1), np.int32)

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        features = network.record_of(self.passage(network, tokens, ())).features
        return Guess(finite_logits(network.weights, features[-1, 0]))

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        """The answer is for the last step."""
        passage = self.passage(network, tokens, [answer] * len(tokens))
        return passage, [len(passage) - 1]


def with_answers(task: Task) -> Labelled:
    """The same task, if its texts come with answers."""
    if not isinstance(task, Labelled):
        raise RnnvizError("Mistakes are listed only for texts with labels, tags or translations.")
    return task


def _with_tokens(corpus: Corpus, held_out: Sequence[Example]) -> Corpus:
    assert corpus.answers is not None
    return replace(corpus, answers=replace(corpus.answers, valid_tokens=held_out))
