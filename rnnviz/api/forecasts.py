"""The work behind `Run.forecast`, and behind answering a file of numbers."""

from dataclasses import replace
from functools import partial

import numpy as np

from rnnviz.analysis.forecasting import horizon_errors, onward, series_of
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.api.questions import announce, with_array_choices
from rnnviz.api.results import AnsweredFile, Outlook
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import no_progress
from rnnviz.storage.answers import filled
from rnnviz.storage.kinds import CSV
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.tables import Table, forecast_table, number_cells, save_csv
from rnnviz.tasks.numbers.reading import read_stretch
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import Values
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source


def forecast(
    model: Model, horizon: int, source: Source | None, prefix: str | None, options: TextOptions
) -> Outlook:
    """Onward from the end of a source, of a typed prefix, or of the run's own series."""
    series, notices = _series(model, source, prefix, options)
    last = series.table.last_known
    if blank := len(series.table) - 1 - last:
        notices.append(
            Message(
                "The forecast starts after the last value. Gaps that follow it: {count:,}.",
                count=blank,
            )
        )
    found = onward(model, horizon, last, series)
    if len(series.input_names) > 1 and horizon > 1:
        notices.append(Message("The other inputs are not forecast. They keep their last values."))
    if Has.CORPUS not in model.has:
        notices.append(Message("This model has no held-out data, so the forecast has no band."))
        unknown = np.full(horizon, np.nan)
        return Outlook(found.values, found.times, unknown, unknown, notices=announce(notices))

    errors = horizon_errors(model, horizon)
    lower, upper = found.band(errors)
    if np.isnan(lower).any():
        notices.append(
            Message(
                "From step {step:,} on there is no band, as too few held-out errors reach so far.",
                step=int(np.isnan(lower).argmax()) + 1,
            )
        )
    task = with_numbers(model.task)
    copying = task.scores_of(task.held_out_outputs(model.weights)).copy_warning
    return Outlook(
        found.values,
        found.times,
        lower,
        upper,
        band_held=errors.held,
        band_tested=errors.tested,
        baselines=dict(found.baselines),
        rmse=dict(errors.rmse),
        warnings=tuple(filter(None, (errors.warning(), copying))),
        notices=announce(notices),
    )


def _series(
    model: Model, source: Source | None, prefix: str | None, options: TextOptions
) -> tuple[Numbers, list[Message]]:
    own = series_of(model)
    task = with_numbers(model.task)
    if source is not None:
        column = options.column or with_array_choices(source, {}).get("column")
        document, table = task.read_alike(source, replace(options, column=column), no_progress)
        return task.unseen(task.with_past(table)), document.notices
    if prefix is not None:
        return task.typed(task.split(prefix)), []
    if Has.CORPUS not in model.has:
        raise RnnvizError("This model was imported without its series. Give one with --file.")
    return own.whole, []


def outlook_table(outlook: Outlook) -> Table:
    return forecast_table(
        outlook.values, outlook.times, outlook.lower, outlook.upper, outlook.baselines
    )


def answer_numbers(
    model: Model, source: Source, options: TextOptions, out: str, outputs: Outputs
) -> AnsweredFile:
    """Writes the file's own rows, each with the network's outputs for it."""
    outputs.also_reads(source)
    outputs.check(out, CSV)
    task = with_numbers(model.task)
    document, table = task.read_inputs(source, options)
    numbers = task.unseen(task.with_past(table))
    found = read_stretch(model.weights, numbers, 0, len(numbers.table), hold=model.hold()).outputs
    if numbers.ahead:  # the forecast of a row is made at the row before
        found = np.vstack(([[np.nan]], found[:-1]))
        found[numbers.table.last_known + 2 :] = np.nan  # these are more than one step ahead
    if task.rows_trained_on(table):
        document.notices.append(
            Message(
                "The network was trained on rows of this file, so its predictions for them "
                "flatter it. Use eval for a fair score."
            )
        )
    answers, answered = _beside_own_rows(document, numbers, found)
    notices = announce(document.notices)
    outputs.write(out, CSV, partial(save_csv, answers))
    return AnsweredFile(len(answers.rows), answered, None, notices)


def _beside_own_rows(document: Document, numbers: Numbers, found: Values) -> tuple[Table, int]:
    """The table, and how many of its rows have an answer."""
    if document.placed_rows is None:
        raise RnnvizError("“{name}” is built in, and is no file to answer.", name=document.name)
    placed = list(document.placed_rows())
    # A row with too many cells must not push its answer out of line.
    width = max(len(document.columns), *(len(cells) for cells, _ in placed))
    answers = np.full((len(placed), numbers.outputs), np.nan)
    for row, (_, step) in enumerate(placed):
        if step is not None and step >= -len(found):
            answers[row] = found[step]
    rows = [
        (*filled(cells, width), *number_cells(answer))
        for (cells, _), answer in zip(placed, answers, strict=True)
    ]
    single = numbers.outputs == 1
    added = ["prediction" if single else f"prediction {name}" for name in numbers.output_names]
    columns = (*filled(list(document.columns), width), *added)
    return Table(columns, rows, as_written=True), int((~np.isnan(answers[:, 0])).sum())
