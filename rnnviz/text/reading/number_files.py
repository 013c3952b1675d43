"""Opens a file of numbers as a table, and tells such a file from one of text."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading import dates, files, numbers, reader
from rnnviz.text.reading.decoding import decode
from rnnviz.text.reading.document import Document, LeftOut
from rnnviz.text.reading.records import json_table
from rnnviz.text.reading.rows import SAMPLED_ROWS, Cells, InputTable, Row
from rnnviz.text.reading.separated import SEPARATORS, lines_of, separated_rows
from rnnviz.text.reading.tables import table_of
from rnnviz.text.reading.time_columns import is_bookkeeping, time_columns
from rnnviz.text.reading.workbook import workbook_rows
from rnnviz.text.tokens.normalise import watched_chunks

_HEAD_ROWS = 200
_FEW_CODES = 3  # a column with no more values than this is a label, or a stream of bits


def open_table(
    path: Path,
    options: TextOptions,
    decimal: str,
    document: Document,
    progress: Progress,
    text: str | None = None,
) -> tuple[InputTable, str]:
    """The table, and the separator that its rows have, if it is known."""
    suffix = reader.suffix_of(path)
    if suffix in reader.WORKBOOKS:
        document.format = "Excel"
        return _table(workbook_rows(path, document, progress), options, document), ""
    if text is None:
        text = reader.decoded(path, options, document, part_of(progress, 0, 0.1))
    reader.require_no_web_page(text[: files.BLOCK], suffix, document.name)
    if suffix in reader.JSON:
        document.format = "JSON"
        return json_table(text, document.name, progress), ""
    document.format = translatable("a table")
    rows, separator = _rows(text, suffix, decimal, document.name, part_of(progress, 0.1, 1))
    return _table(rows, options, document), separator


def is_series(path: Path, encoding: str | None = None, text: str | None = None) -> bool:
    """Whether a file is a table of numbers, with no column of text to learn from."""
    suffix = reader.suffix_of(path)
    document = Document(files.display_name(path))
    try:
        if suffix in reader.WORKBOOKS:
            rows = workbook_rows(path, document, no_progress)
        elif suffix in reader.JSON:
            return False
        else:
            head = (
                text[: files.BLOCK]
                if text is not None
                else decode(files.read_head(path), document.name, encoding)[0]
            )
            head = "\n".join(head.splitlines()[:-1][:_HEAD_ROWS])
            rows, _ = _rows(head, suffix, "auto", document.name, no_progress)
        table = _table(islice(rows, _HEAD_ROWS), TextOptions(), document)
    except RnnvizError:
        return False
    has_numbers = False
    dated = time_columns(table)
    for index in range(len(table.columns)):
        cells = table.values(index)
        if numbers.are_numbers(cells):
            counts = bool(dated) and index not in dated  # beside dates, even 0, 1 and 2 are counts
            is_measured = counts or len(set(cells)) > _FEW_CODES
            has_numbers |= is_measured and not is_bookkeeping(table, index)
        elif _is_text(cells):
            return False
    return has_numbers and len(table.sample) > _FEW_CODES


def _is_text(cells: list[str]) -> bool:
    """Dates are no text, and nor is a column that repeats a station's name or a wind's."""
    words = {c for c in cells if re.search(r"[^\W\d]", c) and not dates.looks_like_date(c)}
    return len(words) > max(12, len(cells) / 4) or len(words) > 0.6 * len(cells)


def _rows(
    text: str, suffix: str, decimal: str, name: str, progress: Progress
) -> tuple[Iterator[Row], str]:
    chunks = list(watched_chunks(text, no_progress))
    lines = [line.strip() for line in islice(lines_of(chunks[:1]), _HEAD_ROWS) if line.strip()]
    lines = lines[len(lines) // 4 :]  # without titles
    # Beside one of the other separators, a comma is part of a number.
    for separator in "\t;|" if decimal == "comma" else "\t;|,":
        if sum(separator in line for line in lines) > 0.6 * len(lines):
            return separated_rows(chunks, name, progress, separator), separator
    if suffix not in reader.TABLES and sum(" " in line for line in lines) > 0.6 * len(lines):
        cut = enumerate(map(str.split, lines_of(chunks, progress)), 1)
        return ((number, cells) for number, cells in cut if cells), " "
    return separated_rows(chunks, name, progress, SEPARATORS.replace(",", "")), ""


def _table(rows: Iterator[Row], options: TextOptions, document: Document) -> InputTable:
    """Over numbers, the header is plain to see: it is the fullest row above the first of them."""
    first = list(islice(rows, SAMPLED_ROWS))
    if options.header != "auto":
        return table_of(chain(first, rows), options, document)
    sample = [[cell.strip() for cell in cells] for _, cells in first]
    start = next((index for index, cells in enumerate(sample) if _is_data(cells)), 0)
    width = len(sample[start]) if sample else 0
    above = [
        index
        for index, cells in enumerate(sample[:start])
        if width == 1 or len(cells) > 1 or start == 1
    ]
    top = max(above, key=lambda i: (sum(map(bool, sample[i])), i if width == 1 else -i), default=0)
    titles = top if above else start
    document.leave_out(LeftOut.TITLE, titles)
    header = TextOptions(header="yes" if above else "no")
    return table_of(chain(first[titles:], rows), header, document)


def _is_data(cells: Cells) -> bool:
    if cells == ["", *map(str, range(len(cells) - 1))]:  # the header that pandas writes
        return False
    filled = [cell for cell in cells if not numbers.is_gap(cell)]
    values = [cell for cell in filled if numbers.is_number(cell) or dates.looks_like_date(cell)]
    starts_with_one = bool(values) and values[0] == cells[0]
    return starts_with_one or 2 * len(values) > len(filled) or len(values) > 1
