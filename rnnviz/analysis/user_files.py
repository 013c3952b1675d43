"""Reads a user's file for a trained model, and answers each of its rows."""

from dataclasses import dataclass, replace
from pathlib import Path

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import best_answers
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.tasks.task import Answer
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.sources import PastedText, Source
from rnnviz.text.user_records import Records, read_records

_LISTED_COLUMNS = 30


@dataclass(frozen=True)
class FileAnswers:
    records: Records
    answers: list[Answer | None]  # for each row; None if it has no text
    notices: list[Message]

    @property
    def answered(self) -> int:
        return sum(answer is not None for answer in self.answers)


def answer_rows(
    model: Model, source: Source, given: TextOptions, progress: Progress = no_progress
) -> FileAnswers:
    task = model.task
    records = records_for(model, source, given, part_of(progress, 0, 0.1))
    texts = {}
    too_long = 0
    for index, record in enumerate(records.rows):
        progress(0.1 + 0.2 * index / len(records.rows))
        if tokens := task.cut_entry(record.text):
            texts[index] = task.shortened(tokens)
            if len(tokens) > task.most_tokens:
                too_long += 1
    if not texts:
        raise RnnvizError("“{name}” holds no text to answer.", name=records.document.name)
    found = best_answers(model, list(texts.values()), part_of(progress, 0.3, 1))
    by_row = dict(zip(texts, found, strict=True))

    notices = list(records.document.notices)
    if empty := len(records.rows) - len(texts):
        notices.append(Message("Rows with no text, left unanswered: {count:,}.", count=empty))
    if too_long:
        notices.append(
            Message(
                "Texts cut to {limit:,} tokens: {count:,}.", limit=task.most_tokens, count=too_long
            )
        )
    return FileAnswers(records, [by_row.get(row) for row in range(len(records.rows))], notices)


def records_for(
    model: Model, source: Source, given: TextOptions, progress: Progress, labelled: bool = False
) -> Records:
    """From the columns that the model learnt from, unless others are given or must be meant."""
    report = model.corpus.report
    form = model.task.answer_form
    given = replace(given, task=model.settings.task)
    own = replace(given, column=given.column or report.column)
    with_label = replace(own, label=given.label or report.label)
    # The file may lack the run's column of answers, or name its columns differently.
    if labelled:
        attempts = [(with_label, form), (own, form), (given, form)]
    elif own.column:
        attempts = [(own, form), (own, None), (given, form)]
    else:
        attempts = [(given, form)]
    if not isinstance(source, PastedText) and Path(source).is_fifo():  # it can be read only once
        attempts = attempts[:1]

    errors = []
    for options, answer_form in dict.fromkeys(attempts):
        try:
            records = read_records(source, options, answer_form, progress)
        except RnnvizError as error:
            errors.append(error)
            continue
        by_place = options.column != given.column and str(options.column).isdigit()
        if by_place and records.document.column != options.column and len(attempts) > 1:
            continue  # the run's file had no header, and this one may order its columns differently
        if options.column != own.column:
            _require_no_choice(records, "column", own.column)
        if labelled and options.label != with_label.label:
            _require_no_choice(records, "label", with_label.label)
        return records
    raise errors[0]


def _require_no_choice(records: Records, setting: str, missing: str | None) -> None:
    used = {records.document.column, records.document.label} - {None}
    if used and len(records.columns) > len(used):
        question = Message(
            "The run learnt from the column “{column}”, which this source lacks. It has: "
            "{columns}. Say which to read with --column or --label.",
            column=missing,
            columns=", ".join(records.columns[:_LISTED_COLUMNS]),
        )
        raise UnsettledError(question, setting, records.columns)
