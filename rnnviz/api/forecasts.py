"""The work behind `Run.forecast`, and behind answering a file of numbers."""

import math
from functools import partial

import numpy as np

from rnnviz.analysis.forecasting import BAND, NETWORK, horizon_errors, onward, series_of
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.api.questions import announce
from rnnviz.api.results import AnsweredFile, Outlook
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr
from rnnviz.progress import no_progress
from rnnviz.storage.kinds import CSV
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.tables import Table, save_csv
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
        baselines={name: values for name, values in found.forecasts.items() if name != NETWORK},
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


def band_sentence(outlook: Outlook) -> str:
    meant = tr("The band is meant to hold {share:.0%} of the real values.", share=BAND)
    if not outlook.band_tested:
        return f"{meant} {tr('Too few rows are held out to test that.')}"
    tested = tr(
        "When it was made from the earlier half of the held-out rows, it held {held:.0%} of "
        "{count:,} forecasts in the later half.",
        held=outlook.band_held,
        count=outlook.band_tested,
    )
    return f"{meant} {tested}"


def outlook_table(outlook: Outlook) -> Table:
    columns: dict[str, list[object]] = {"step": list(range(1, len(outlook.values) + 1))}
    if outlook.times is not None:
        columns["time"] = list(outlook.times)
    numbers = {"value": outlook.values, "lower": outlook.lower, "upper": outlook.upper}
    columns |= {name: _cells(values) for name, values in (numbers | outlook.baselines).items()}
    return Table(tuple(columns), list(zip(*columns.values(), strict=True)))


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
    cells = [_cells(column) for column in numbers.steps.read.T]
    if table.times is not None:
        names.insert(0, "time")
        cells.insert(0, list(Timeline.of(table.times).iso(table.times)))
    single = numbers.outputs == 1
    names += ["prediction" if single else f"prediction {name}" for name in numbers.output_names]
    cells += [_cells(column) for column in found.T]
    notices = announce(document.notices)
    answers = Table(tuple(names), list(zip(*cells, strict=True)))
    outputs.write(out, CSV, partial(save_csv, answers))
    return AnsweredFile(len(table), len(table) - numbers.ahead, None, notices)


def _cells(values: np.ndarray) -> list[object]:
    return [None if math.isnan(value) else value for value in values.tolist()]
