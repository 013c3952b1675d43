"""From the rows of a CSV file or a sheet to a table: its header, and the rows below it."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from rnnviz.i18n import Message
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.columns import choose_column, column_amount
from rnnviz.text.reading.document import Document, LeftOut
from rnnviz.text.reading.header import FirstRow, first_full_row, judge
from rnnviz.text.reading.rows import SAMPLED_ROWS, Cells, InputTable, Row, UnsettledError


def table_of(rows: Iterator[Row], options: TextOptions, document: Document) -> InputTable:
    """Titles and repeats of the header are left out, and counted in `document`."""
    first = list(islice(rows, SAMPLED_ROWS))
    if not first:
        return InputTable.of((), rows)
    sample = [[cell.strip() for cell in cells] for _, cells in first]
    top = _header_row(sample, options, document)
    if top is None:
        header = None
        width = Counter(map(len, sample)).most_common(1)[0][0]
        columns = _column_names([""] * width)
    else:
        header = sample[top]
        columns = _column_names(header)
        document.leave_out(LeftOut.TITLE, top)
        del first[: top + 1]
    return InputTable.of(columns, _body(chain(first, rows), header, len(columns), document))


def text_column(table: InputTable, wanted: str | None, document: Document) -> Iterator[str]:
    """The cells of the column that is wanted, or else of the one with the most text."""
    if not table.columns:
        return
    width = len(table.columns)
    amounts = [column_amount(table.values(index)) for index in range(width)]
    chosen = choose_column(document.name, table.columns, amounts, wanted)
    document.take_columns(table.columns, chosen, None)
    for _, cells in table.rows:
        if len(cells) > width:
            document.leave_out(LeftOut.TOO_WIDE)
        elif not cells[chosen].strip():
            document.leave_out(LeftOut.NO_TEXT)
        else:
            document.used += 1
            yield cells[chosen]


def _header_row(sample: list[Cells], options: TextOptions, document: Document) -> int | None:
    if options.header == "no":
        return None
    given = (options.column, options.label)
    wanted = {name.strip().casefold() for name in given if name and not name.isdigit()}
    top = first_full_row(sample, wanted)
    verdict = judge(sample[top], sample[top + 1 :], wanted)
    if top and verdict is FirstRow.DATA:  # the rows above are no titles, but have empty cells
        top = next(i for i, cells in enumerate(sample) if i == top or sum(map(bool, cells)) > 1)
        verdict = judge(sample[top], sample[top + 1 :], wanted)
    if options.header == "yes" or verdict is FirstRow.NAMES:
        return top
    if verdict is FirstRow.DOUBTFUL:
        question = Message(
            "The first row of “{name}” could be the names of its columns, or data: {row}. Say "
            "whether it has a header (--header yes or --header no).",
            name=document.name,
            row=", ".join(f"“{cell[:40]}”" for cell in sample[top][:6]),
        )
        raise UnsettledError(question, "header")
    if verdict is FirstRow.LIKELY_NAMES:
        document.header_guessed = True
        return top
    return None


def _body(
    rows: Iterator[Row], header: Cells | None, width: int, document: Document
) -> Iterator[Row]:
    """Short rows are filled up. A row stays too wide only if its extra cells hold something."""
    for number, cells in rows:
        if header and cells[0].strip() == header[0] and [*map(str.strip, cells)] == header:
            document.leave_out(LeftOut.HEADER_AGAIN)
            continue
        if len(cells) != width and not any(map(str.strip, cells[width:])):
            cells = (cells + [""] * width)[:width]
        yield number, cells


def _column_names(header: Cells) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or str(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)
