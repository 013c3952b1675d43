"""A file's records as the user wrote them, with or without answers, and with none dropped."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, no_progress
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source, locate

Entry = str | list[str]  # a list is already cut into tokens


class Record(NamedTuple):
    number: int  # the row or line in the file, from 1
    cells: list[str]  # one for each column
    text: Entry
    answer: Entry | None


@dataclass(frozen=True)
class Records:
    columns: tuple[str, ...]
    rows: list[Record]
    document: Document


def read_records(
    source: Source, options: TextOptions, form: AnswerForm | None, progress: Progress = no_progress
) -> Records:
    from rnnviz.text.labelled import read_pairs
    from rnnviz.text.reading import reader, tables

    path = Path(locate(str(source), progress)[0])
    document = Document(path.name)
    if reader.suffix_of(path) in reader.TABLES:
        text = reader.decoded(path, options, document, progress)
        columns, _, body = tables.read_table([text], options.column, document, progress)
        cells = [*body]
        answers = {}
        try:
            document, pairs = read_pairs(source, options, form or AnswerForm.LABEL, progress)
            answers = dict(enumerate(pairs))
        except RnnvizError:
            document.column = columns[0]
        rows = [Record(i + 2, row, *answers.get(i, (row[0], None))) for i, row in enumerate(cells)]
        return Records(columns, rows, document)
    try:
        document, pairs = read_pairs(source, options, form or AnswerForm.LABEL, progress)
    except RnnvizError:
        lines = reader.decoded(path, options, document, progress).splitlines()
        return Records(("text",), [Record(n, [t], t, None) for n, t in enumerate(lines, 1)], document)
    rows = [
        Record(n, [e if isinstance(e, str) else " ".join(e) for e in pair], *pair)
        for n, pair in enumerate(pairs, 1)
    ]
    return Records(("text", "label"), rows, document)
