"""Reads a user's file for a trained model, and answers each of its rows."""

from dataclasses import dataclass, replace

from rnnviz.analysis.model import Model
from rnnviz.analysis.own_columns import OwnColumns
from rnnviz.analysis.prediction import best_answers
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.tasks.task import Answer
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.prefixed import FIRST_WORD
from rnnviz.text.sources import Source
from rnnviz.text.user_records import Records, read_records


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
    too_wide = 0
    for index, record in enumerate(records.rows):
        if index % 64 == 0:
            progress(0.1 + 0.2 * index / len(records.rows))
        if len(record.cells) > len(records.columns):  # its text may be in any of its cells
            too_wide += 1
        elif tokens := task.cut_entry(record.text):
            texts[index] = task.shortened(tokens)
            if len(tokens) > task.most_tokens:
                too_long += 1
    if not texts:
        raise RnnvizError("“{name}” holds no text to answer.", name=records.document.name)
    found = best_answers(model, list(texts.values()), part_of(progress, 0.3, 1))
    by_row = dict(zip(texts, found, strict=True))

    notices = [*records.document.omissions(), *records.document.notices]
    if too_wide:
        notices.append(
            Message(
                "Rows with more cells than the header, left unanswered: {count:,}. Put quotes "
                "round a text that has the separator in it.",
                count=too_wide,
            )
        )
    if empty := len(records.rows) - len(texts) - too_wide:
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
    own = OwnColumns.of(model)
    if not labelled:
        own = replace(own, label=None)

    def read(options: TextOptions) -> Records:
        records = read_records(source, options, model.task.answer_form, progress, labelled)
        if not labelled and records.document.format == FIRST_WORD:
            first_words = {str(record.answer) for record in records.rows}
            if not first_words <= set(model.outputs.tokens):  # so they are part of the texts
                return read_records(source, options, None, progress)
        return records

    given = replace(given, task=model.settings.task)
    records, notices = own.read(source, given, read, lambda records: records.document)
    records.document.notices += notices
    return records
