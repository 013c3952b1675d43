"""Reads another source for a run to be scored on, from the columns that the run learnt from."""

from dataclasses import replace
from pathlib import Path

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.corpus import Corpus, Report, TextOptions
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.sources import PastedText, Source

_LISTED = 30


def read_held_out(model: Model, source: Source, given: TextOptions) -> Corpus:
    """The run's corpus with `source` as its held-out part, and the report about that source."""
    given = replace(given, lag=model.settings.lag, layout=model.settings.layout)
    if Has.NUMBERS in model.has:  # such a task knows its own columns
        return model.task.with_held_out(source, given)
    own_column, own_label = _own_columns(model)
    wanted = replace(
        given,
        column=given.column or (own_column if own_column != given.label else None),
        label=given.label or (own_label if own_label != given.column else None),
    )
    try:
        corpus = model.task.with_held_out(source, wanted)
    except RnnvizError as error:
        if wanted == given or _is_pipe(source):
            raise
        # The source may name its columns differently, or not at all.
        try:
            corpus = model.task.with_held_out(source, given)
        except UnsettledError as question:
            lacked = [name for name in (wanted.column, wanted.label) if name]
            lacked = [name for name in lacked if name not in question.columns]
            if question.setting == "label" and lacked:
                raise _lacks(lacked[0], question.columns) from None
            raise error from None
        except RnnvizError:
            raise error from None
        return _with_other_columns(model, corpus, {wanted.column, wanted.label}, given, error)
    by_place = wanted.column != given.column and str(wanted.column).isdigit()
    if by_place and corpus.report.column != wanted.column and not _is_pipe(source):
        # The run's file had no header. This one has, and may order its columns differently.
        return model.task.with_held_out(source, given)
    return corpus


def _own_columns(model: Model) -> tuple[str | None, str | None]:
    """The names of the text's column and the answer's, as far as the run knows them."""
    from rnnviz.text.reading.columns import choose_column

    report = model.corpus.report
    chosen = model.settings.label
    if "label" in model.task.unused:
        return report.column, None
    if report.label or not report.columns:
        return report.column, report.label or chosen
    # A run file from version 0.1 holds the label's column only as the user typed it, if at all.
    others = [name for name in report.columns if name != report.column]
    if chosen is None:
        return report.column, others[0] if len(others) == 1 else None
    index = choose_column(model.corpus.name, report.columns, [0] * len(report.columns), chosen)
    return report.column, report.columns[index]


def _with_other_columns(
    model: Model,
    corpus: Corpus,
    wanted: set[str | None],
    given: TextOptions,
    error: RnnvizError,
) -> Corpus:
    """Accepts columns that are not the run's only where the source leaves no choice."""
    report = corpus.report
    if not report.columns:
        return corpus
    missing = sorted({*filter(None, wanted)} - {given.column, given.label, *report.columns})
    if not missing:
        raise error  # the columns are there, so the fault is in what they hold
    used = _used(report)
    # A column that the run passed over in training is no stand-in for one of its own.
    passed_over = set(model.corpus.report.columns) - wanted
    if len(report.columns) > len(used) or passed_over.intersection(used):
        raise _lacks(missing[0], report.columns)
    notice = Message(
        "This source has no column “{column}”, so these were read: {columns}.",
        column=missing[0],
        columns=" → ".join(used),
    )
    return replace(corpus, report=replace(report, notices=(*report.notices, notice)))


def _lacks(column: str, columns: tuple[str, ...]) -> RnnvizError:
    return RnnvizError(
        "The run learnt from the column “{column}”, which this source lacks. It has: "
        "{columns}. Say which to read with --column or --label.",
        column=column,
        columns=", ".join(columns[:_LISTED]),
    )


def _used(report: Report) -> list[str]:
    return [name for name in (report.column, report.label) if name]


def _is_pipe(source: Source) -> bool:
    """A pipe cannot be read twice."""
    return not isinstance(source, PastedText) and Path(source).is_fifo()
