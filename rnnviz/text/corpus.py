"""What goes into reading a corpus, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.examples import END, Answers, Examples, Rows
from rnnviz.text.limits import MIN_VOCABULARY
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, Ids, Vocabulary

LAYOUTS = ("auto", "prose", "lines", "records")
PREVIEW_TOKENS = 200
DEFAULT_TASK = "next"  # the task of a text that comes with no answers


@dataclass(frozen=True)
class TextOptions:
    tokens: str = "word"
    vocab: int = 1000  # special tokens included
    keep_case: bool = False
    encoding: str | None = None
    column: str | None = None  # of a table, or the field of JSON records
    valid: str | None = None  # a source to hold out, in place of the last tenth
    lag: int = 10
    items: int = 20
    layout: str = "auto"
    task: str = DEFAULT_TASK
    label: str | None = None  # the column of the answers
    seed: int = 0  # which shuffles examples before some are held out
    header: str = "auto"  # whether a table's first row names its columns: auto, yes or no
    inputs: str | None = None  # further columns of numbers, parted by commas
    time: str | None = None  # the column of dates
    missing: str | None = None  # numbers that stand for a gap
    decimal: str = "auto"
    scaling: str = "auto"

    def __post_init__(self) -> None:
        if self.vocab < MIN_VOCABULARY:
            raise RnnvizError(
                "A vocabulary of {size} is too small. It needs at least {least} tokens, as two "
                "are special.",
                size=self.vocab,
                least=MIN_VOCABULARY,
            )
        if self.header not in ("auto", "yes", "no"):
            raise RnnvizError("Header must be auto, yes or no, not {value}.", value=self.header)
        if self.layout not in LAYOUTS:
            raise RnnvizError(
                "There is no layout “{layout}”. Choose auto, prose, lines or records.",
                layout=self.layout,
            )


@dataclass(frozen=True)
class Report:
    """How a source was read."""

    encoding: str
    tokens: int  # the source's own, boundaries included
    unknown_rate: float
    preview: tuple[str, ...]  # the first tokens, before any is mapped to unknown
    notices: tuple[Message, ...] = ()
    columns: tuple[str, ...] = ()
    column: str | None = None
    layout: str = ""
    label: str | None = None
    picked: Mapping[str, Any] = field(default_factory=dict)  # options changed to suit the text
    format: str = ""
    rows: int = 0  # those used and those left out; 0 if the source has no rows
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by cause
    header_guessed: bool = False

    def to_save(self) -> "Report":
        """A first row that was taken for the header on a guess may be someone's data."""
        return replace(self, columns=(), column=None, label=None) if self.header_guessed else self


@dataclass(frozen=True, eq=False)
class Corpus:
    """`train` and `valid` are read-only, and each starts with a boundary as its first input.

    A corpus of `numbers` has no tokens, so those and its vocabulary are empty.
    """

    name: str
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    train: Ids
    valid: Ids
    sentence: str  # a good text to inspect
    report: Report
    lag: int | None = None  # for the recall task alone
    answers: Answers | None = None
    generator: str = ""  # the built-in corpus that it is, if that can make more examples
    numbers: Numbers | None = None

    @classmethod
    def of_numbers(
        cls, name: str, numbers: Numbers, report: Report, sentence: str = ""
    ) -> "Corpus":
        no_ids = np.zeros(0, np.int32)
        no_words = Vocabulary((), ABSENT, ABSENT)
        steps = Tokenizer("whitespace")
        return cls(
            name,
            steps,
            no_words,
            no_ids,
            no_ids,
            sentence,
            report,
            generator=numbers.generator,
            numbers=numbers,
        )

    @classmethod
    def without_text(cls, name: str, tokenizer: Tokenizer, vocabulary: Vocabulary) -> "Corpus":
        """For a model that came with its vocabulary alone."""
        ids = np.full(2, vocabulary.boundary, np.int32)
        return cls(name, tokenizer, vocabulary, ids, ids, "", Report("utf-8", 0, 0.0, ()))

    @property
    def has_text(self) -> bool:
        return self.report.tokens > 0

    def require_text(self) -> None:
        if not self.has_text:
            raise RnnvizError(
                "This model was imported without a text, and that needs one. Import it again "
                "with a text (--text)."
            )

    @cached_property
    def outputs(self) -> Vocabulary:
        """What a model chooses among, or the names of the numbers that it gives."""
        if self.numbers:
            return Vocabulary(self.numbers.output_names, ABSENT, ABSENT)
        return self.answers.vocabulary if self.answers else self.vocabulary

    @property
    def output_tokenizer(self) -> Tokenizer:
        return self.answers.tokenizer if self.answers else self.tokenizer

    @property
    def task(self) -> str:
        """The name of the task that it was read for."""
        posed = self.numbers or self.answers
        return posed.task if posed else DEFAULT_TASK

    @property
    def example_count(self) -> int:
        """The held-out ones included. A text that is one long stream has none."""
        return sum(map(len, self.examples)) if self.answers and self.has_text else 0

    @cached_property
    def classes(self) -> dict[str, int]:
        """How often each answer occurs, if they are a fixed set with no token for unknown ones."""
        if self.answers is None or self.outputs.unknown != ABSENT or not self.has_text:
            return {}
        ids = np.concatenate((self.answers.train, self.answers.valid))
        counts = np.bincount(ids[ids != END])
        return dict(zip(self.outputs.tokens, counts.tolist(), strict=False))

    @cached_property
    def examples(self) -> tuple[Examples, Examples]:
        """Those for training, and those held out."""
        assert self.answers is not None
        parts = (self.train, self.answers.train), (self.valid, self.answers.valid)
        train, valid = (
            Examples(Rows.of(texts, self.vocabulary.boundary), Rows.of(answers, END))
            for texts, answers in parts
        )
        return train, valid

    @property
    def layout(self) -> str:
        """How line ends were read: as "lines", each an item, as "records", or as "prose"."""
        if self.tokenizer.records:
            return "records"
        return self.report.layout or ("lines" if self.tokenizer.lines else "prose")

    @cached_property
    def held_out_unknown(self) -> float:
        """The share of the held-out targets that are not in the vocabulary."""
        targets = (self.answers or self).valid[1:]
        unknown = self.outputs.unknown
        return float(np.mean(targets == unknown)) if unknown >= 0 and self.has_text else 0.0
