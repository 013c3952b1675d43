"""The work behind `Run.forecast`."""

from dataclasses import replace

import numpy as np

from rnnviz.analysis.forecasting import horizon_errors, onward, series_of
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.api.questions import announce, with_array_choices
from rnnviz.api.results import Outlook
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import no_progress
from rnnviz.storage.tables import Table, forecast_table
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.sources import Source


def forecast(
    model: Model, horizon: int, source: Source | None, prefix: str | None, options: TextOptions
) -> Outlook:
    """Onward from the end of a source, of a typed prefix, or of the run's own series."""
    series, notices = _series(model, source, prefix, options)
    found = onward(model, horizon, series=series)
    if blank := len(series.table) - 1 - found.row:
        notices.append(
            Message(
                "The forecast starts after the last value. Gaps that follow it: {count:,}.",
                count=blank,
            )
        )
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
