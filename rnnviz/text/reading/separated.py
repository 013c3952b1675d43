"""Cuts CSV and TSV text into rows. CleverCSV finds the separator and the quoting."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import median_low

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, no_progress
from rnnviz.text.limits import MAX_CORPUS_BYTES
from rnnviz.text.reading.rows import Cells, Row

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_SAMPLED_CHARACTERS = 12_000


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[Cells]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def quotes_pair_up(self, lines: Iterable[str]) -> bool:
        try:
            for _ in self.split(lines, strict=True):
                pass
        except csv.Error:
            return False
        return True


def has_tab_columns(head: str) -> bool:
    """Whether plain text is really a table. Tabs that only indent or trail do not count."""
    tabs = [line.strip().count("\t") for line in head.split("\n") if line.strip()]
    usual = median_low(tabs or [0])
    return usual > 0 and tabs.count(usual) >= max(3, 0.7 * len(tabs))


def separated_rows(
    chunks: list[str], name: str, progress: Progress, separators: str = SEPARATORS
) -> Iterator[Row]:
    """The rows that are not blank, numbered as a spreadsheet would number them."""
    csv.field_size_limit(MAX_CORPUS_BYTES)
    if chunks and (hint := re.match(r'"?sep=([^\n" ])"?\n', chunks[0])):  # Excel's own hint
        chunks[0] = "\n" + chunks[0][hint.end() :]
        dialect = _Dialect(hint[1])
    else:
        dialect = _dialect(chunks, separators)
    taken: list[str] = []  # the lines of the row that is being read

    def remembered() -> Iterator[str]:
        for line in lines_of(chunks, progress):
            taken.append(line)
            yield line
        taken.append("")  # so that a quote left open on the last line is noticed too

    line = 1
    for number, cells in enumerate(dialect.split(remembered()), 1):
        if len(taken) > 1 and not dialect.quotes_pair_up(taken):
            raise RnnvizError(
                "In “{name}”, a quote in the row at line {line} is never closed. Close it, or "
                "write it twice.",
                name=name,
                line=line,
            )
        line += len(taken)
        taken.clear()
        if any(map(str.strip, cells)):
            yield number, cells


def lines_of(chunks: list[str], progress: Progress = no_progress) -> Iterator[str]:
    """Each line, with its line end."""
    unfinished: list[str] = []
    for index, chunk in enumerate(chunks):
        progress(index / len(chunks))
        whole, line_end, rest = chunk.replace("\0", "").rpartition("\n")
        if line_end:
            yield from io.StringIO("".join([*unfinished, whole, line_end]))
            unfinished.clear()
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last


def _dialect(chunks: list[str], separators: str) -> _Dialect:
    head = "".join(chunks[:1]).replace("\0", "")
    if len(head) > _SAMPLED_CHARACTERS:
        head = head[: head.rfind("\n", 0, _SAMPLED_CHARACTERS) + 1 or _SAMPLED_CHARACTERS]
    # CleverCSV also cuts one column at its commas, and at the ; of &amp;, so its choice is checked.
    tables = [one for one in _candidates(head, separators) if not _is_one_column(head, one)]
    dialect = max(tables, key=lambda one: _regularity(head, one), default=_Dialect(_NO_SEPARATOR))
    # Programs that write tabs, or one text a line, often leave quotes as they are.
    if dialect.separator in ("\t", _NO_SEPARATOR) and any('"' in chunk for chunk in chunks):
        quoted = replace(dialect, quote='"')
        if quoted.quotes_pair_up(lines_of(chunks)) and not _joins_whole_rows(chunks, quoted):
            return quoted
        return _Dialect(dialect.separator, quote=None)
    return dialect


def _candidates(head: str, separators: str) -> list[_Dialect]:
    """The earlier ones win a tie."""
    from clevercsv import Detector

    present = [separator for separator in separators if separator in head]
    found = Detector().detect(head, delimiters=present) if present else None
    usual = [_Dialect(separator) for separator in present]
    if found is None or not found.delimiter:
        return usual
    escape = "\\" if found.escapechar == "\\" else None
    detected = _Dialect(found.delimiter, found.quotechar or None, escape)
    # A sample with no quoted cell says nothing about the rest, so the usual quote comes first.
    return [replace(detected, quote='"'), detected, *usual]


def _regularity(head: str, dialect: _Dialect) -> tuple[float, int]:
    """The share of the rows that have the usual number of cells, and how many they are."""
    widths = Counter(len(cells) for cells in dialect.split(io.StringIO(head)) if cells)
    usual = max((count for width, count in widths.items() if width > 1), default=0)
    return usual / max(1, widths.total()), usual


def _is_one_column(head: str, dialect: _Dialect) -> bool:
    """Whether the separator is only the punctuation of one column of prose."""
    rows = [cells for cells in dialect.split(io.StringIO(head)) if any(cells)]
    cut = [cells for cells in rows if len(cells) > 1]
    if 2 * len(cut) < len(rows) or not cut:
        return True
    separator = dialect.separator
    unspaced = head.count(separator) - head.count(separator + " ")
    if separator in "\t|" or unspaced >= len(rows) / 3:
        return False
    # A space follows it, as in prose. A table of that kind has one width and a column of values.
    usual = Counter(map(len, cut)).most_common(1)[0][1]
    if usual < 0.9 * len(rows):
        return True
    short_first = median_low(len(cells[0].split()) for cells in cut) == 1
    short_last = median_low(len(cells[-1].split()) for cells in cut) == 1
    return not (short_first or short_last or f'{separator} "' in head)


def _joins_whole_rows(chunks: list[str], dialect: _Dialect) -> bool:
    """Whether quotes join lines that each have all their cells. Such quotes are strays."""
    counts = Counter(line.count(dialect.separator) for line in lines_of(chunks) if line.strip())
    if len(counts) > 1 or 0 in counts:
        return False
    return any("\n" in cell for cells in dialect.split(lines_of(chunks)) for cell in cells)
