"""The work behind `Run.forecast`, and behind answering a file of numbers."""

from functools import partial

import numpy as np

from rnnviz.analysis.forecasting import horizon_errors, onward, series_of
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.api.questions import announce
from rnnviz.api.results import AnsweredFile, Outlook
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import no_progress
from rnnviz.storage.kinds import CSV
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.tables import Table, forecast_table, number_cells, save_csv
from rnnviz.tasks.numbers.reading import read_stretch
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.reading.timeline import Timeline
from rnnviz.text.sources import Source


def forecast(
    model: Model, horizon: int, source: Source | None, prefix: str | None, options: TextOptions
) -> Outlook:
    """Onward from the end of a source, of a typed prefix, or of the run's own series."""
    series, notices = _series(model, source, prefix, options)
    found = onward(model, horizon, series=series)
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
        document, table = task.read_alike(source, options, no_progress)
        return task.unseen(table), document.notices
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
    """Writes the rows as they were read, oldest first, each with the network's outputs for it."""
    outputs.also_reads(source)
    outputs.check(out, CSV)
    task = with_numbers(model.task)
    document, table = task.read_inputs(source, options)
    numbers = task.unseen(table)
    found = read_stretch(model.weights, numbers, 0, len(table), hold=model.hold()).outputs
    if numbers.ahead:  # the forecast of a row is made at the row before
        found = np.vstack(([[np.nan]], found[:-1]))
    names = list(numbers.input_names)
    cells = [number_cells(column) for column in numbers.steps.read.T]
    if table.times is not None:
        names.insert(0, "time")
        cells.insert(0, list(Timeline.of(table.times).iso(table.times)))
    single = numbers.outputs == 1
    names += ["prediction" if single else f"prediction {name}" for name in numbers.output_names]
    cells += [number_cells(column) for column in found.T]
    notices = announce(document.notices)
    answers = Table(tuple(names), list(zip(*cells, strict=True)))
    outputs.write(out, CSV, partial(save_csv, answers))
    return AnsweredFile(len(table), len(table) - numbers.ahead, None, notices)
