"""How a task of numbers reads its data, and which rows it holds out."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr
from rnnviz.model.arrays import Ints
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.task import Task
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, TextOptions
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import Scale
from rnnviz.text.numbers.table import NumberColumns, column_title
from rnnviz.text.numbers.written import label_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.reading.timeline import Calendar
from rnnviz.text.sources import Source, report_on

_FEWEST_TARGETS = 16  # to train on


class NumberData(Task):
    """The part of `NumberTask` that needs no network."""

    ahead: ClassVar[bool]  # see `Numbers`

    @property
    def numbers(self) -> Numbers:
        assert self.corpus.numbers is not None
        return self.corpus.numbers

    # What each such task must say

    @classmethod
    @abstractmethod
    def read_table(
        cls, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, NumberColumns, int]:
        """The report so far, the columns with the outputs first, and how many outputs there are."""

    @classmethod
    @abstractmethod
    def usual_scaling(cls, train: NumberColumns) -> str:
        """The method that suits those training rows."""

    @abstractmethod
    def own_columns(self, options: TextOptions) -> TextOptions:
        """With this corpus's columns in place of any that were not chosen."""

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        document, table, outputs = cls.read_table(source, options, progress)
        corpus = cls._corpus(document, table, outputs, options)
        if options.valid:
            other = cls(corpus).with_held_out(options.valid, options)
            notices = (*corpus.report.notices, *other.report.notices)
            corpus = replace(other, report=replace(corpus.report, notices=notices))
        progress(1.0)
        return corpus

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        document, table = self.read_alike(source, options, progress)
        return self._corpus(document, table, self.numbers.outputs, options, self.numbers.scale)

    @classmethod
    def _corpus(
        cls,
        document: Document,
        table: NumberColumns,
        outputs: int,
        options: TextOptions,
        scale: Scale | None = None,
    ) -> Corpus:
        split = len(table) if options.valid else len(table) * 4 // 5
        for name, known in zip(table.names, (~np.isnan(table.values[:split])).T, strict=True):
            if known.sum() <= _FEWEST_TARGETS:
                raise RnnvizError(
                    "“{name}” is too short to learn from: its column “{column}” has {count} "
                    "numbers to train on, and more than {least} are needed.",
                    name=document.name,
                    column=name,
                    count=int(known.sum()),
                    least=_FEWEST_TARGETS,
                )
        method = cls.usual_scaling(table[:split]) if options.scaling == "auto" else options.scaling
        scale = scale or Scale.fitted(method, table[:split])
        numbers = Numbers(cls.name, table, split, scale, outputs, cls.ahead)
        if numbers.trainable.sum() < _FEWEST_TARGETS:
            raise RnnvizError(
                "Too few rows of “{name}” have all their targets.", name=document.name
            )
        if not options.valid:
            _require_held_out(numbers, document.name)
        return cls.corpus_of(numbers, document)

    @classmethod
    def corpus_of(cls, numbers: Numbers, document: Document) -> Corpus:
        preview = label_steps(numbers.table.values[:PREVIEW_TOKENS])
        report = report_on(document, len(numbers.table), 0.0, preview)
        report = replace(report, picked={"task": cls.name, "scaling": numbers.scale.method})
        corpus = Corpus.of_numbers(document.name, numbers, report)
        return replace(corpus, sentence=cls(corpus).opening_text())

    def opening_text(self) -> str:
        """The first held-out steps, or else the last ones."""
        numbers = self.numbers
        scored = np.flatnonzero(numbers.steps.scored)
        trained = int(scored.searchsorted(numbers.first_held_out))
        first = scored[min(trained, len(scored) - self.shown_steps)]
        return self.text_of(Passage.of_steps(numbers.steps[first : first + self.shown_steps]))

    @property
    def shown_steps(self) -> int:
        """In the text that the views open on. Several numbers need a wider column than one."""
        return 16 if len(self.numbers.table.names) <= 2 else 10

    def read_alike(
        self, source: Source, options: TextOptions, progress: Progress = no_progress
    ) -> tuple[Document, NumberColumns]:
        """Another source, with the columns that this corpus has."""
        names = self.numbers.table.names
        try:
            document, table, outputs = self.read_table(source, self.own_columns(options), progress)
        except RnnvizError as error:
            if len(names) > 1 or options.column or isinstance(error, UnsettledError):
                raise
            # A source with only one series may call it anything. The report names it.
            try:
                document, table, outputs = self.read_table(source, options, progress)
            except RnnvizError:
                raise error from None
        if (len(table.names), outputs) != (len(names), self.numbers.outputs):
            raise RnnvizError(
                "The run needs one column for each of {wanted}, but “{name}” gave {found}.",
                wanted=", ".join(names),
                name=document.name,
                found=", ".join(table.names),
            )
        return document, table

    def read_inputs(self, source: Source, options: TextOptions) -> tuple[Document, NumberColumns]:
        """The same, for a source that need not have the targets."""
        return self.read_alike(source, options)

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        document, table = self.read_alike(source, options)
        other = self.scored_part(table, document)
        _require_held_out(other, document.name)
        return self.scored_on(other, document)

    def scored_on(self, other: Numbers, document: Document) -> Corpus:
        report = report_on(document, len(other.table), 0.0, ())
        return replace(self.corpus, numbers=replace(self.numbers, other=other), report=report)

    def scored_part(self, table: NumberColumns, document: Document) -> Numbers:
        """Of another source. Rows that the network was trained on are read, but never scored."""
        whole = self.with_past(table)
        if len(whole) > len(table):
            return self.unseen(whole, len(whole) - len(table))
        trained = self.rows_trained_on(table)
        if trained == len(table):
            raise RnnvizError(
                "The network was trained on every row of “{name}”, so a score on them would "
                "flatter it. Give later rows, or another series.",
                name=document.name,
            )
        if trained:
            document.notices.append(
                Message(
                    "Rows that were trained on, and so are not scored: {count:,}.", count=trained
                )
            )
        return self.unseen(table, max(trained, self.rows_to_start(table)))

    def with_past(self, table: NumberColumns) -> NumberColumns:
        """Another source's rows, after any of this corpus's that lead up to them."""
        return table

    def rows_trained_on(self, table: NumberColumns) -> int:
        """How many of another source's first rows are no fair test."""
        own = self.numbers
        return table.rows_through(own.table[: own.split]) if self.corpus.has_text else 0

    def rows_to_start(self, table: NumberColumns) -> int:
        """How many rows of another source are needed before the first that can be scored."""
        return 0

    def unseen(self, table: NumberColumns, split: int = 0) -> Numbers:
        """Other rows, to be scaled as this corpus's are."""
        return replace(self.numbers, table=table, split=split, generator="", length=0, other=None)

    def is_sound(self) -> bool:
        numbers = self.corpus.numbers
        if numbers is None or numbers.ahead != self.ahead or not numbers.input_names:
            return False
        held_out = numbers.held_out
        in_range = numbers.first_held_out > 0 and held_out.first_held_out >= 0
        scored = held_out.steps.scored[held_out.first_held_out :]
        return bool(in_range and scored.any() and numbers.trainable.sum() >= _FEWEST_TARGETS)

    def has_same_held_out(self, other: Corpus) -> bool:
        """The loss is in scaled units, so the scaled targets must agree."""
        assert other.numbers is not None
        one, two = self.numbers.held_out, other.numbers.held_out
        return np.array_equal(one.steps.y[one.first_held_out :], two.steps.y[two.first_held_out :])

    def held_out_steps(self) -> Ints:
        """Those that have a target."""
        numbers = self.numbers.held_out
        first = numbers.first_held_out
        return first + np.flatnonzero(numbers.steps.scored[first:])

    def corpus_summary(self) -> str:
        numbers = self.numbers
        return tr(
            "{rows:,} rows of {columns}, {held_out:,}\u00a0held\u00a0out",
            rows=len(numbers.table),
            columns=", ".join(column_title(name[:30]) for name in numbers.output_names),
            held_out=len(numbers.held_out.table) - numbers.held_out.split,
        )

    def corpus_details(self) -> dict[str, Any]:
        numbers = self.numbers
        table = numbers.table
        report = self.corpus.report
        first = last = None
        if table.times is not None:
            first, last = Calendar.of(table.times).iso(table.times[[0, -1]])
        return {
            "task": self.name,
            "rows": report.rows - sum(report.left_out.values()) or len(table),
            "steps": len(table),  # with those put in for absent dates
            "column": numbers.output_names[0],
            "inputs": numbers.input_names,
            "outputs": numbers.output_names,
            "missing": 0
            if numbers.generator
            else int(np.isnan(table.values[:, : numbers.outputs]).sum()),
            "first": first,
            "last": last,
            "held_out": len(self.held_out_steps()),
            "scaling": numbers.scale.method,
        }


def _require_held_out(numbers: Numbers, name: str) -> None:
    if not numbers.steps.scored[numbers.first_held_out :].any():
        raise RnnvizError("The rows of “{name}” that are held out have no targets.", name=name)
