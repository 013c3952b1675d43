"""Reads another source for a model from the columns that it learnt from, as far as it has them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpora.signals import PROBLEMS
from rnnviz.text.corpus import Corpus, TextOptions
from rnnviz.text.reading.columns import choose_column, listed
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.sources import PastedText, Source, corpus_name
from rnnviz.training.settings import checked

_T = TypeVar("_T")


class Taken(Protocol):
    """A source's columns, and the two that were read as the text and its answer."""

    @property
    def columns(self) -> tuple[str, ...]: ...
    @property
    def column(self) -> str | None: ...
    @property
    def label(self) -> str | None: ...


@dataclass(frozen=True)
class OwnColumns:
    column: str | None
    label: str | None
    columns: tuple[str, ...] = ()  # all those of the training data
    may_ask: bool = True  # whether the user has a way to name other columns

    @classmethod
    def of(cls, model: Model) -> "OwnColumns":
        report = model.corpus.report
        return cls(report.column, _own_label(model), report.columns)

    def read(
        self,
        source: Source,
        given: TextOptions,
        read: Callable[[TextOptions], _T],
        taken: Callable[[_T], Taken],
    ) -> tuple[_T, list[Message]]:
        """What `read` gives, and a notice if other columns had to stand in for these."""
        with_column = replace(given, column=given.column or _unless(self.column, given.label))
        wanted = replace(with_column, label=given.label or _unless(self.label, given.column))
        if wanted == given or _is_pipe(source):
            return read(wanted), []
        try:
            found = read(wanted)
        except RnnvizError as error:
            failure = error
        else:
            by_place = wanted.column != given.column and str(wanted.column).isdigit()
            if by_place and taken(found).column != wanted.column:
                # The model's file had no header. This one has, and its order may differ.
                return read(given), []
            return found, []

        # The source may name its columns differently, or not at all.
        for options in dict.fromkeys(one for one in (with_column, given) if one != wanted):
            try:
                found = read(options)
            except UnsettledError as question:
                if question.setting == "label" and (lacks := _lacks(wanted, options, question)):
                    raise _question(lacks, question.columns) from None
            except RnnvizError:
                continue
            else:
                return found, self._stand_ins(taken(found), wanted, given, failure)
        raise failure

    def read_corpus(
        self, source: Source, given: TextOptions, read: Callable[[TextOptions], Corpus]
    ) -> Corpus:
        corpus, notices = self.read(source, given, read, lambda corpus: corpus.report)
        report = replace(corpus.report, notices=(*corpus.report.notices, *notices))
        return replace(corpus, report=report)

    def _stand_ins(
        self, taken: Taken, wanted: TextOptions, given: TextOptions, failure: RnnvizError
    ) -> list[Message]:
        """Accepts other columns only where the source leaves no choice."""
        if not taken.columns:
            return []
        lacks = _lacks(wanted, given, taken)
        if not lacks:
            raise failure  # the columns are there, so the fault is in what they hold
        missing = next(iter(lacks.values()))
        if missing.isdigit():  # a place in a file with no header, which says nothing of this one
            return []
        used = [name for name in (taken.column, taken.label) if name]
        # A column that was passed over in training is no stand-in for one of the model's own.
        passed_over = set(self.columns) - {wanted.column, wanted.label}
        stand_ins = {getattr(taken, setting) for setting in lacks}
        if self.may_ask and (len(taken.columns) > len(used) or passed_over & stand_ins):
            raise _question(lacks, taken.columns)
        notice = Message(
            "This source has no column “{column}”, so these were read: {columns}.",
            column=missing,
            columns=" → ".join(used if wanted.label else used[:1]),
        )
        return [notice]


def items_to_score(model: Model, source: Source, chosen: int | None) -> int:
    """How long the examples of a generated source may be: by default, as in training."""
    if chosen is None:
        return model.settings.items
    built_in = BUILT_IN.get(corpus_name(source))
    if not (built_in and built_in.drill) and corpus_name(source) not in PROBLEMS:
        raise RnnvizError(
            "Items can be chosen only for the corpora parity, pairs, adding and flip-flop."
        )
    return int(checked("items", chosen))


def read_held_out(model: Model, source: Source, given: TextOptions) -> Corpus:
    """The model's corpus with `source` as its held-out part, and the report about that source."""
    given = replace(given, lag=model.settings.lag, layout=model.settings.layout)
    if Has.NUMBERS in model.has:  # such a task knows its own columns
        return model.task.with_held_out(source, given)
    return OwnColumns.of(model).read_corpus(
        source, given, lambda options: model.task.with_held_out(source, options)
    )


def _own_label(model: Model) -> str | None:
    report = model.corpus.report
    chosen = model.settings.label
    if "label" in model.task.unused:
        return None
    if report.label or not report.columns:
        return report.label or chosen
    # A run file from version 0.1 holds the label's column only as the user typed it, if at all.
    others = [name for name in report.columns if name != report.column]
    if chosen is None:
        return others[0] if len(others) == 1 else None
    index = choose_column(model.corpus.name, report.columns, [0] * len(report.columns), chosen)
    return report.columns[index]


def _unless(name: str | None, other: str | None) -> str | None:
    return None if name == other else name


def _lacks(
    wanted: TextOptions, given: TextOptions, source: Taken | UnsettledError
) -> dict[str, str]:
    """The model's own columns that the source lacks, by the setting that would replace each."""
    present = {name.casefold() for name in source.columns}
    return {
        setting: name
        for setting in ("column", "label")
        if (name := getattr(wanted, setting)) != getattr(given, setting)
        and name.casefold() not in present
    }


def _question(lacks: dict[str, str], columns: tuple[str, ...]) -> UnsettledError:
    setting, missing = next(iter(lacks.items()))
    question = Message(
        "The run learnt from the column “{column}”, which this source lacks. It has: "
        "{columns}. Say which to read with --column or --label.",
        column=missing,
        columns=listed(columns),
    )
    return UnsettledError(question, setting, columns)


def _is_pipe(source: Source) -> bool:
    """A pipe cannot be read twice."""
    return not isinstance(source, PastedText) and Path(source).is_fifo()
