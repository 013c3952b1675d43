"""Reads one column of a CSV or TSV file, however a spreadsheet saved it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import TYPE_CHECKING

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.text.limits import MAX_CORPUS_BYTES
from rnnviz.text.reading.columns import choose_column, column_amount
from rnnviz.text.reading.document import Document

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t,;|"
_SAMPLED_CHUNKS = 8
_SAMPLED_ROWS = 2000
_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+$€£(]?\d[\d.,:/ %)-]*")

_HEADINGS = re.compile(
    r"(?i)(?:\w*name|word|text|title|item|value)s?|\w+_\w+|姓名|名字|名称|词语?|文本|内容"
)

Row = list[str]


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True

    def rows(self, lines: Iterable[str], strict: bool = False) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def sample(self, chunks: Sequence[str]) -> list[Row]:
        rows = filter(_filled, self.rows(_lines(chunks[:_SAMPLED_CHUNKS])))
        return [[cell.strip() for cell in row] for row in islice(rows, _SAMPLED_ROWS)]


def has_tab_columns(head: str) -> bool:
    """Whether plain text is really a table. Tabs that only indent or trail do not count."""
    tabs = [line.strip().count("\t") for line in head.split("\n") if line.strip()]
    usual = median_low(tabs or [0])
    return usual > 0 and tabs.count(usual) >= max(3, 0.7 * len(tabs))


def table_cells(
    chunks: list[str],
    wanted: str | None,
    document: Document,
    progress: Progress,
    separator: str | None = None,
) -> Iterator[str]:
    columns, sample, rows = read_table(chunks, wanted, document, progress, separator)
    if columns:
        amounts = [
            column_amount(row[i] for row in sample if i < len(row)) for i in range(len(columns))
        ]
        chosen = choose_column(document.name, columns, amounts, wanted)
        document.columns, document.column = columns, columns[chosen]
        yield from (row[chosen] for row in rows if chosen < len(row))


def read_table(
    chunks: list[str],
    wanted: str | None,
    document: Document,
    progress: Progress,
    separator: str | None = None,
) -> tuple[tuple[str, ...], list[Row], Iterator[Row]]:
    """The columns' names, the first rows, and all the rows. `wanted` may name a column."""
    csv.field_size_limit(MAX_CORPUS_BYTES)
    dialect = _dialect(chunks, separator or _SEPARATORS)
    if dialect is None:
        dialect = _Dialect("\0", _quoting_holds(chunks, "\0"))
    sample = dialect.sample(chunks)
    if not sample:
        return (), [], iter(())
    top = _first_table_row(sample, wanted)
    first, body = sample[top], sample[top + 1 :]
    header = first if wanted in first or _is_header(first, body) else None
    body = body if header else [first, *body]
    columns = _column_names(header or [""] * len(first))
    rows = islice(_all_rows(chunks, dialect, document.name, progress), top, None)
    return columns, body, _body(rows, header, len(columns), document)


def _body(rows: Iterator[Row], header: Row | None, width: int, document: Document) -> Iterator[Row]:
    overlong = 0
    for row in rows:
        overlong += _filled(row[width:])
        if not (header and _repeats(header, row)):
            yield row
    if overlong:
        document.notices.append(
            Message(
                "Rows with more cells than the header, whose text may be cut short: {count:,}. "
                "Put quotes round a cell that holds the separator.",
                count=overlong,
            )
        )


def _all_rows(chunks: list[str], dialect: _Dialect, name: str, progress: Progress) -> Iterator[Row]:
    ended = False

    def watched() -> Iterator[str]:
        for index, chunk in enumerate(chunks):
            progress(index / len(chunks))
            yield chunk

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from _lines(watched())
        ended = True

    reader = dialect.rows(lines())
    line = 1
    for row in reader:
        if ended:  # only an open quote makes the reader look past the last line
            raise RnnvizError(
                "In “{name}”, a quote in the row at line {line} is never closed. Close it, or "
                "write it twice.",
                name=name,
                line=line,
            )
        line = reader.line_num + 1
        if _filled(row):
            yield row


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    parts: list[str] = []
    for chunk in chunks:
        *ended, rest = chunk.replace("\0", "").split("\n")
        for line in ended:
            yield "".join([*parts, line, "\n"])
            parts = []
        parts.append(rest)
    yield "".join(parts)


def _filled(row: Row) -> bool:
    return any(map(str.strip, row))


def _repeats(header: Row, row: Row) -> bool:
    return row[0].strip() == header[0] and [cell.strip() for cell in row] == header


def _dialect(chunks: list[str], separators: str) -> _Dialect | None:
    """The separator that gives the most rows one width. None means a single column.

    csv.Sniffer takes a title above the header, or the commas of one prose column, for the table.
    """
    if chunks and (hint := re.match(r'"?sep=([^\n" ])"?\n', chunks[0])):
        chunks[0] = "\n" + chunks[0][hint.end() :]
        return _Dialect(hint[1])
    best, best_score = None, (0.0, 0)
    for separator in separators:
        # Programs that write tabs often leave quotes as they are.
        dialect = _Dialect(separator, separator != "\t" or _quoting_holds(chunks, separator))
        rows = dialect.sample(chunks[:2])
        widths = [len(row) for row in rows]
        if not (common := Counter(width for width in widths if width > 1).most_common(1)):
            continue
        width, count = common[0]
        # A lone first cell is a title only if a regular table follows it, perhaps with notes.
        table = len(widths) - widths.index(width) - widths[::-1].index(width)
        regular = count >= max(0.9 * table, 0.5 * len(widths))
        if widths[0] == 1 and (not regular or _is_prose(chunks[0], separator)):
            continue
        if (score := (count / len(widths), width)) > best_score:
            best, best_score = dialect, score
    return best


def _is_prose(text: str, separator: str) -> bool:
    """Whether the separator serves as punctuation, which has a space after it."""
    return text.count(separator) - text.count(separator + " ") < text.count("\n") / 3


def _quoting_holds(chunks: list[str], separator: str) -> bool:
    try:
        for _ in _Dialect(separator).rows(_lines(chunks[:_SAMPLED_CHUNKS]), strict=True):
            pass
    except csv.Error as error:
        return len(chunks) > _SAMPLED_CHUNKS and "end of data" in str(error)
    return True


def _first_table_row(rows: list[Row], wanted: str | None) -> int:
    """Skips titles and notes, which fill fewer cells than the table's rows do."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_low(filled[len(filled) // 2 :])
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        unnamed_index = filled[index] == usual - 1 and not row[0] and len(row) == usual
        if filled[index] >= usual or unnamed_index or (wanted in row and filled[index] > 1):
            return index
    return 0


def _is_header(first: Row, body: list[Row]) -> bool:
    """False when the first row looks like the rows below it."""
    like_data = False
    for index, cell in enumerate(first):
        below = [row[index] for row in body[:200] if index < len(row) and row[index]]
        if not cell or not below:
            continue
        if sum(bool(_NUMBER.fullmatch(value)) for value in below) > 0.8 * len(below):
            if not _NUMBER.fullmatch(cell):
                return True
            like_data = True
        elif len(cell.split()) > 4 or len(cell) > 40 or cell[-1] in ".!。！":
            like_data = True
        elif cell in below[:20]:
            like_data |= first not in body  # unless it is the header again
        elif first not in body and _is_phrase_like(cell, below):
            like_data = True
        elif len(first) == 1 and not _HEADINGS.fullmatch(cell):
            # A list of names: nothing but a different look sets a heading apart.
            alike = [v for v in below if _look(v) == _look(cell) and len(v) < 3 * len(cell)]
            like_data = len(alike) > len(below) / 4
    return not like_data


def _is_phrase_like(cell: str, below: list[str]) -> bool:
    """Whether a short phrase is about as long as those below it, and mostly in their words."""
    words = cell.split()
    known = {word for value in below for word in value.split()}
    as_long = median_low(len(value.split()) for value in below) <= len(words) + 1
    return len(words) > 2 and as_long and sum(word in known for word in words) > len(words) / 2


def _look(cell: str) -> tuple[bool, ...]:
    return " " in cell, cell.islower(), cell.isupper(), cell.isascii()


def _column_names(header: Row) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or str(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)
