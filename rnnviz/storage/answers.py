"""A model's answers and mistakes as tables, beside the user's own cells."""

from pathlib import Path

from rnnviz.analysis.review import Review
from rnnviz.analysis.user_files import FileAnswers
from rnnviz.i18n import Message, plural
from rnnviz.storage.tables import Table
from rnnviz.text.reading.rows import JsonCell


def answers_table(found: FileAnswers) -> Table:
    records = found.records
    # A row with too many cells must not push its answer out of line.
    width = max(len(records.columns), *(len(record.cells) for record in records.rows))
    rows = []
    for record, answer in zip(records.rows, found.answers, strict=True):
        added = (None, None) if answer is None else (answer.text, answer.probability)
        cells = [cell.written if isinstance(cell, JsonCell) else cell for cell in record.cells]
        rows.append((*filled(cells, width), *added))
    columns = (*filled(list(records.columns), width), "prediction", "probability")
    return Table(columns, rows, as_written=True)


def answers_saved(count: int, column: str | None, path: str | Path) -> Message:
    if column is None:
        text = plural(
            "Answered {count:,} row, and wrote {path}.",
            "Answered {count:,} rows, and wrote {path}.",
            count,
        )
        return Message(text, path=path)
    text = plural(
        "Answered {count:,} row from the column “{column}”, and wrote {path}.",
        "Answered {count:,} rows from the column “{column}”, and wrote {path}.",
        count,
    )
    return Message(text, column=column, path=path)


def mistakes_table(found: Review) -> Table:
    """In the order of the file. A tagger has a row for each wrong tag."""
    rows = []
    for mistake in sorted(found.mistakes, key=lambda mistake: mistake.case.row or 0):
        row: list[object] = [mistake.case.row, mistake.text]
        if found.by_word:
            row += [mistake.part + 1, mistake.words[mistake.part]]
        rows.append([*row, mistake.truth, mistake.guess, mistake.probability])
    place = ("position", "word") if found.by_word else ()
    columns = ("row", "text", *place, "true", "prediction", "probability")
    return Table(columns, rows, as_written=True)


def filled(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
