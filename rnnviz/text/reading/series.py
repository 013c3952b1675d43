"""Reads a table of numbers as a series: oldest first, in even steps, with NaN for each gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading import files, numbers
from rnnviz.text.reading.columns import listed
from rnnviz.text.reading.dates import Integers, Times
from rnnviz.text.reading.document import Document, LeftOut
from rnnviz.text.reading.number_files import is_series, open_table
from rnnviz.text.reading.rows import Cells, InputTable, UnsettledError
from rnnviz.text.reading.series_columns import SeriesColumns, choose_series_columns
from rnnviz.text.reading.time_columns import read_times
from rnnviz.text.reading.timeline import Calendar

__all__ = ["NumberTable", "is_series", "read_series"]

Values = NDArray[np.float64]
_FEW_ROWS = 0.02  # the share of rows that may lack a date, or share one, and just be left out


@dataclass(frozen=True, eq=False)
class NumberTable:
    targets: tuple[str, ...]
    inputs: tuple[str, ...]
    values: Values  # a column for each target, and then for each input
    timeline: Calendar | None
    candidates: tuple[str, ...]  # the columns that could be the series
    document: Document

    def column(self, name: str) -> Values:
        return self.values[:, (self.targets + self.inputs).index(name)]

    @property
    def missing(self) -> int:
        return int(np.isnan(self.values[:, : len(self.targets)]).sum())

    @property
    def absent(self) -> int:
        """How many rows were put in where the file has none."""
        return len(self.values) - self.document.used

    def report(self) -> list[Message]:
        taken = Message(
            "Read “{name}” as a series of numbers: {columns}.",
            name=self.document.name,
            columns=listed([f"“{name}”" for name in self.targets + self.inputs]),
        )
        lines = [taken, *self.document.account()[1:], *self.document.notices]
        if self.missing:
            gaps = Message(
                "Gaps: {count:,}, of which {absent:,} have no row in the file.",
                count=self.missing,
                absent=self.absent * len(self.targets),
            )
            lines.append(gaps)
        return lines


def read_series(
    path: Path,
    *,
    column: str | None = None,
    label: str | None = None,
    inputs: str | None = None,
    time: str | None = None,
    missing: str | None = None,
    header: str = "auto",
    decimal: str = "auto",
    encoding: str | None = None,
    text: str | None = None,
    progress: Progress = no_progress,
) -> NumberTable:
    """If `text` is given, that is read, and the path is only its name."""
    document = Document(files.display_name(path))
    options = TextOptions(header=header, encoding=encoding)
    table, separator = open_table(path, options, decimal, document, part_of(progress, 0, 0.6), text)
    chosen = choose_series_columns(table, document.name, column, label, inputs, time)
    document.take_columns(table.columns, chosen.targets[0], None)
    lines, cells = _cells(table, chosen.numbers + chosen.time + chosen.counters, document.name)
    mark = decimal
    if decimal == "auto":
        mark = _decimal_mark(table, chosen, cells, separator, document)
    gaps = [gap.strip() for gap in (missing or "").split(",")]
    parsed = [numbers.parse_column(cells[index], mark, gaps) for index in chosen.numbers]
    values = np.column_stack([values for values, _ in parsed])
    words = np.column_stack([words for _, words in parsed])
    progress(0.7)

    times = None
    if chosen.time:
        names = [table.columns[index] for index in chosen.time]
        times = read_times(names, [cells[i] for i in chosen.time], chosen.order, document.name)
        rows = _dated_rows(times, values, lines, cells[chosen.time[0]], document)
    else:
        rows = _rows_between_notes(values, words, cells, chosen, document)
    progress(0.9)
    for row, place in np.argwhere(words[rows])[:1]:
        index = chosen.numbers[place]
        raise RnnvizError(
            "In row {row} of “{name}”, the column “{column}” has “{cell}”, which is not a number. "
            "Correct it, or say that it stands for a gap (--missing).",
            row=int(lines[rows[row]]),
            name=document.name,
            column=table.columns[index],
            cell=cells[index][rows[row]][:40],
        )
    values = values[rows]
    names = [table.columns[index] for index in chosen.numbers]
    _blank_stand_ins(values, names, missing, document.name)

    timeline = None
    if times is not None:
        values, steps, timeline = _in_time_order(values, times[rows], document)
    else:
        document.used = len(values)
        document.notices.append(Message("No dates were read, so the first row is the oldest."))
        steps = _with_blank_lines(lines[rows]) if len(table.columns) == 1 else np.arange(len(rows))
        values = _spread(values, steps)

    def placed_rows() -> Iterator[tuple[Cells, int | None]]:
        again, _ = open_table(path, options, decimal, Document(document.name), no_progress, text)
        used = steps >= 0
        step_of = dict(zip(rows[used].tolist(), (steps[used] - len(values)).tolist(), strict=True))
        return ((cells, step_of.get(row)) for row, (_, cells) in enumerate(again.rows))

    document.placed_rows = placed_rows
    count = len(chosen.targets)
    candidates = tuple(table.columns[index] for index in chosen.candidates)
    return NumberTable(
        tuple(names[:count]), tuple(names[count:]), values, timeline, candidates, document
    )


def _cells(
    table: InputTable, wanted: list[int], name: str
) -> tuple[Integers, dict[int, list[str]]]:
    """The number of each row in the file, and the cells of the wanted columns."""
    lines = []
    columns: dict[int, list[str]] = {index: [] for index in wanted}
    width = len(table.columns)
    for line, cells in table.rows:
        if len(cells) > width and all(map(numbers.is_number, filter(None, cells[width - 1 :]))):
            question = Message(
                "Row {row} of “{name}” has more cells than the header. Put quotes round numbers "
                "that hold a comma. If the file is one column with decimal commas, say so "
                "(--decimal comma).",
                row=line,
                name=name,
            )
            raise UnsettledError(question, "decimal", ("comma",))
        lines.append(line)
        for index, column in columns.items():
            column.append(cells[index])
    return np.array(lines), columns


def _decimal_mark(
    table: InputTable,
    chosen: SeriesColumns,
    cells: dict[int, list[str]],
    separator: str,
    document: Document,
) -> str:
    own = [cell for index in chosen.numbers for cell in cells[index]]
    others = (cell for index in chosen.candidates for cell in table.values(index))
    if mark := numbers.decimal_mark(own) or numbers.decimal_mark(others):
        return mark
    # Semicolons part the cells where decimal commas are usual, so 1.234 may be a thousand there.
    doubtful = ",." if separator == ";" else ","
    for cell in own:
        if any(mark in cell for mark in doubtful) and numbers.is_number(cell):
            question = Message(
                "In “{name}”, {number} could have a decimal mark or a thousands separator. Say "
                "which decimal mark the file uses (--decimal point or --decimal comma).",
                name=document.name,
                number=cell.strip(),
            )
            if separator == "," and any(one.isdigit() and len(one) <= 3 for one in own):
                break  # 987 beside "1,234"
            raise UnsettledError(question, "decimal", ("point", "comma"))
    return "point"


def _dated_rows(
    times: Times, values: Values, lines: Integers, cells: Sequence[str], document: Document
) -> Integers:
    dated = ~np.isnat(times)
    has_numbers = ~np.isnan(values).all(axis=1)
    lost = np.flatnonzero(~dated & has_numbers)
    if len(lost) > max(3, _FEW_ROWS * len(times)) or not (dated & has_numbers).any():
        row = lost[0] if len(lost) else 0
        question = Message(
            "In row {row} of “{name}”, “{cell}” cannot be read as a date. Name the column of "
            "dates (--time), or take the rows in the order of the file (--time none).",
            row=int(lines[row]),
            name=document.name,
            cell=cells[row][:40],
        )
        raise UnsettledError(question, "time", ("none",))
    document.leave_out(LeftOut.NO_DATE, len(lost))
    document.leave_out(LeftOut.NO_NUMBERS, int((~dated & ~has_numbers).sum()))
    return np.flatnonzero(dated)


def _rows_between_notes(
    values: Values,
    words: NDArray[np.bool_],
    cells: dict[int, list[str]],
    chosen: SeriesColumns,
    document: Document,
) -> Integers:
    """From the first row of numbers to the last. A row such as “Total” is not one of them."""
    is_data = ~np.isnan(values).all(axis=1) & ~words.all(axis=1)
    for index in chosen.counters:
        is_data &= ~numbers.parse_column(cells[index], "point")[1] | (index in chosen.numbers)
    found = np.flatnonzero(is_data)
    rows = np.arange(found[0], found[-1] + 1) if len(found) else np.arange(len(values))
    document.leave_out(LeftOut.NO_NUMBERS, len(values) - len(rows))
    return rows


def _blank_stand_ins(values: Values, names: list[str], missing: str | None, source: str) -> None:
    if missing == "none":
        return
    given = [numbers.number(gap, "point") for gap in (missing or "").split(",")]
    values[np.isin(values, [gap for gap in given if gap is not None])] = np.nan
    for name, column in zip(names, values.T, strict=True):
        if np.isnan(column).all():
            raise RnnvizError(
                "The column “{column}” of “{name}” has no numbers.", column=name, name=source
            )
        if missing is None and (value := numbers.likely_stand_in(column)) is not None:
            question = Message(
                "In the column “{column}” of “{name}”, {value} looks like a stand-in for gaps "
                "(rows: {count:,}). Say that it is one (--missing {value}), or that it is a real "
                "value (--missing none).",
                column=name,
                name=source,
                value=f"{value:.10g}",
                count=int((column == value).sum()),
            )
            raise UnsettledError(question, "missing", (f"{value:.10g}", "none"))


def _in_time_order(
    values: Values, times: Times, document: Document
) -> tuple[Values, Integers, Calendar]:
    """Also gives each row's step, which is -1 if another row with that time has taken it."""
    distinct, first, same_as = np.unique(times, return_index=True, return_inverse=True)
    kept = values[first][same_as]
    differing = ~((values == kept) | (np.isnan(values) & np.isnan(kept))).all(axis=1)
    timeline = Calendar.of(distinct)
    if differing.sum() > _FEW_ROWS * len(times):
        question = Message(
            "“{name}” has several rows for {date}, with different numbers, so it may hold several "
            "series. Keep one of them in the file, name all the columns of the time (--time "
            "A,B), or take the rows in the order of the file (--time none).",
            name=document.name,
            date=timeline.iso(times[differing][:1])[0],
        )
        raise UnsettledError(question, "time", ("none",))
    document.used = len(first)
    document.leave_out(LeftOut.SAME_TIME, int(differing.sum()))
    document.leave_out(LeftOut.REPEATED, len(times) - len(first) - int(differing.sum()))
    start, end = timeline.iso(distinct[[0, -1]])
    document.notices.append(Message("The dates run from {start} to {end}.", start=start, end=end))
    if (np.diff(first) < 0).any():
        document.notices.append(Message("The rows were put in order, with the oldest first."))
    places = timeline.places()
    if places is None:
        document.notices.append(
            Message("The times are not evenly spaced. Each row counts as one step all the same.")
        )
        places = np.arange(len(first))
    else:
        timeline = timeline.filled(places)
    return _spread(values[first], places), np.where(differing, -1, places[same_as]), timeline


def _with_blank_lines(lines: Integers) -> Integers:
    """In a file of one column, a blank line is an empty cell, unless it is double spaced."""
    places = lines - lines[0]
    return places if places[-1] < 1.5 * len(places) else np.arange(len(lines))


def _spread(values: Values, places: Integers) -> Values:
    spread = np.full((places[-1] + 1, values.shape[1]), np.nan)
    spread[places] = values
    return spread
