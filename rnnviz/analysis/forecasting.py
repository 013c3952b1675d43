"""A series' forecasts: one step ahead, onward from any row, and their errors by horizon.

Rows count from the start of the series, and every value is in the series' own units.
"""

import math
from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr, translatable
from rnnviz.model.arrays import Ints
from rnnviz.model.output import prediction
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.tasks.measures import baseline_warning
from rnnviz.tasks.numbers.reading import read_stretch
from rnnviz.tasks.numbers.simple_forecasts import SimpleForecasts
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.table import Values
from rnnviz.text.reading.timeline import Calendar

NETWORK = translatable("network")
BAND = 0.8  # the share of real values that the band is meant to hold
LONGEST_HORIZON = 10_000
_MOST_ORIGINS = 1024
_MOST_FORECASTS = 250_000  # origins times horizon


@dataclass(frozen=True, eq=False)
class OneStep:
    """For each row, the forecast of it that was made at the row before."""

    rows: Ints
    real: Values  # NaN for a gap
    forecasts: dict[str, Values]  # the network's and each baseline's, by a name to translate


@dataclass(frozen=True, eq=False)
class HorizonErrors:
    """On the held-out rows. Arrays have an entry for each step ahead, or NaN if it is unknown."""

    rmse: dict[str, Values]  # the network's and each baseline's, over the same targets
    counts: Ints  # of those targets
    widths: Values  # the band's reach to either side, in units of the recent size of the changes
    held: float  # how often a band from the earlier half held in the later half
    tested: int  # the number of forecasts behind that share

    def warning(self) -> str | None:
        """A sentence, if the network does not beat the baselines at the farthest known horizon."""
        known = np.flatnonzero(self.counts)
        if not len(known):
            return None
        scores = {name: float(rmse[known[-1]]) for name, rmse in self.rmse.items()}
        warning = baseline_warning("rmse", scores.pop(NETWORK), scores)
        return warning and tr("At step {step:,}: {warning}", step=known[-1] + 1, warning=warning)


@dataclass(frozen=True, eq=False)
class Onward:
    """The rows after one, each forecast from the forecasts before it."""

    row: int  # the last that was read
    forecasts: dict[str, Values]  # the network's and each baseline's
    real: Values  # what came, or NaN
    times: list[str] | None  # as ISO dates
    size: float  # of the recent changes at that row

    @property
    def values(self) -> Values:
        return self.forecasts[NETWORK]

    @property
    def baselines(self) -> dict[str, Values]:
        return {name: values for name, values in self.forecasts.items() if name != NETWORK}

    def band(self, errors: HorizonErrors) -> tuple[Values, Values]:
        """Its lower and upper edges. They are NaN where too few errors are known."""
        reach = self.size * _padded(errors.widths, len(self.values))
        return self.values - reach, self.values + reach


def band_sentence(held: float, tested: int) -> str:
    meant = tr("The band is meant to hold {share:.0%} of the real values.", share=BAND)
    if not tested:
        return f"{meant} {tr('Too few rows are held out to test that.')}"
    found = tr(
        "When it was made from the earlier half of the held-out rows, it held {held:.0%} of "
        "{count:,} forecasts in the later half.",
        held=held,
        count=tested,
    )
    return f"{meant} {found}"


def series_of(model: Model) -> Numbers:
    """The run's own."""
    if Has.SERIES not in model.has:
        raise RnnvizError("Only a network that was trained with the task forecast can forecast.")
    return with_numbers(model.task).numbers


def one_step(model: Model, first: int, end: int, progress: Progress = no_progress) -> OneStep:
    """For the rows from `first` up to `end`. Row 0 has no forecast, and is left out."""
    series = series_of(model)
    first = max(first, 1)
    end = min(end, len(series.table))
    rows = np.arange(first, end)
    read = read_stretch(
        model.weights, series, first - 1, end - 1, hold=model.hold(), progress=progress
    )
    forecasts = {NETWORK: read.outputs, **_simple(model, series, rows - 1, 1)}
    return OneStep(rows, series.table.values[rows, 0], {n: v[:, 0] for n, v in forecasts.items()})


def onward(
    model: Model,
    horizon: int,
    row: int | None = None,
    series: Numbers | None = None,
    progress: Progress = no_progress,
) -> Onward:
    """From a row of the run's own series, or of another. By default, from its last value."""
    series = series or series_of(model)
    table = series.table
    row = table.last_known if row is None else range(len(table))[row]
    forecasts = _all_methods(model, series, np.array([row]), horizon, progress)
    if not np.isfinite(forecasts[NETWORK]).all():
        raise RnnvizError("The forecast overflows. Ask for fewer steps.")
    times = None
    if table.times is not None:
        timeline = Calendar.of(table.times)
        coming = np.concatenate((table.times[row + 1 :][:horizon], timeline.following(horizon)))
        times = timeline.iso(coming[:horizon])
    real = _padded(table.values[row + 1 :, 0], horizon)
    by_method = {name: values[0] for name, values in forecasts.items()}
    return Onward(row, by_method, real, times, float(series.sizes[row, 0]))


@np.errstate(all="ignore")
def horizon_errors(model: Model, horizon: int, progress: Progress = no_progress) -> HorizonErrors:
    """From every held-out row onward, or from an even sample of them if they are many."""
    _require_horizon(horizon)
    series = series_of(model).held_out
    model.corpus.require_text()
    values = series.table.values[:, 0]
    origins = np.arange(series.first_held_out, len(values) - 1)
    reach = min(horizon, len(origins))
    most = int(np.clip(_MOST_FORECASTS // reach, 64, _MOST_ORIGINS))
    if len(origins) > most:  # at random, as even steps could all fall on the same day of the week
        origins = np.sort(np.random.default_rng(0).choice(origins, most, replace=False))
    targets = origins[:, None] + np.arange(1, reach + 1)
    real = np.r_[values, np.nan].take(targets, mode="clip")
    known = ~np.isnan(real)
    counts = known.sum(axis=0)
    forecasts = _all_methods(model, series, origins, reach, progress)
    rmse = {
        name: _padded(np.sqrt(np.square(found - real).sum(axis=0, where=known) / counts), horizon)
        for name, found in forecasts.items()
    }

    # Errors are measured against the recent changes, so that the band grows and shrinks with them.
    misses = np.abs(forecasts[NETWORK] - real) / series.sizes[origins, :1]
    middle = (series.split + len(values)) // 2
    trial_widths = _widths(misses, known & (targets < middle))
    tested = known & (origins[:, None] >= middle - 1) & ~np.isnan(trial_widths)
    held = float((misses <= trial_widths)[tested].sum() / np.float64(tested.sum()))
    widths = _padded(_widths(misses, known), horizon)
    return HorizonErrors(
        rmse, np.pad(counts, (0, horizon - reach)), widths, held, int(tested.sum())
    )


def _widths(misses: Values, known: np.ndarray) -> Values:
    """A new miss is equally likely to take each of the n + 1 places among n known ones."""
    widths = np.full(misses.shape[1], np.nan)
    for h in range(len(widths)):
        ordered = np.sort(misses[known[:, h], h])
        place = math.ceil(BAND * (len(ordered) + 1) - 1e-9)
        if place <= len(ordered):
            widths[h] = ordered[place - 1]
    return widths


def _all_methods(
    model: Model, series: Numbers, origins: Ints, horizon: int, progress: Progress
) -> dict[str, Values]:
    """Each is (origins, horizon)."""
    _require_horizon(horizon)
    network = _fed_back(model, series, origins, horizon, progress)
    return {NETWORK: network, **_simple(model, series, origins, horizon)}


def _simple(model: Model, series: Numbers, origins: Ints, horizon: int) -> dict[str, Values]:
    if Has.CORPUS not in model.has:  # there is nothing to fit them on
        return {}
    return SimpleForecasts.of(series_of(model)).onward(series.table, origins, horizon)


@np.errstate(all="ignore")
def _fed_back(
    model: Model, series: Numbers, origins: Ints, horizon: int, progress: Progress
) -> Values:
    """Each forecast is read as if it were the next row. Any further inputs stay as they were."""
    scale = series.scale
    span = int(origins[0]), int(origins[-1]) + 1
    reading = part_of(progress, 0, 0.5)
    state = read_stretch(model.weights, series, *span, origins, model.hold(), reading).states
    now = series.table.filled[origins]
    before = series.table.filled[np.maximum(origins - 1, 0)]
    sizes = series.sizes[origins]
    forecasts = np.zeros((len(origins), horizon))
    for h in range(horizon):
        progress(0.5 + 0.5 * h / horizon)
        x, offset, unit = scale.reading(now, before, sizes)
        record = model.unroll(x[None], state)
        state = record.final_state()
        forecasts[:, h] = (offset + unit * prediction(model.weights, record.features[0]))[:, 0]
        before = now
        now = np.column_stack((forecasts[:, h], now[:, 1:]))
        sizes[:, 0] = scale.next_size(sizes[:, 0], now[:, 0] - before[:, 0], origins + h + 1)
    return forecasts


def _require_horizon(horizon: int) -> None:
    if not (isinstance(horizon, int | np.integer) and 1 <= horizon <= LONGEST_HORIZON):
        raise RnnvizError(
            "The horizon must be a whole number from 1 to {most:,}, not {value}.",
            most=LONGEST_HORIZON,
            value=horizon,
        )


def _padded(values: Values, length: int) -> Values:
    """Cut to that length, or filled up with NaN."""
    values = values[:length]
    return np.pad(values, (0, length - len(values)), constant_values=np.nan)
