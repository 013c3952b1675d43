"""The part of rnnviz predict that is for a series."""

import math
from argparse import Namespace

from rnnviz.analysis.forecasting import band_sentence
from rnnviz.api import Run
from rnnviz.cli import output
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.storage.tables import TABLE_SUFFIXES

READING_OPTIONS = ("encoding", "column", "header", "inputs", "time", "missing", "decimal")
_MOST_SHOWN = 60


def show_forecast(saved: Run, arguments: Namespace) -> None:
    if (arguments.prefix or "").lower().endswith(TABLE_SUFFIXES):
        raise RnnvizError(
            "To go on from the end of a file, give --file {name}.", name=arguments.prefix
        )
    given = {
        name: getattr(arguments, name) for name in (*READING_OPTIONS, "silence", "layer", "best")
    }
    outlook = saved.forecast(
        arguments.horizon, arguments.file, prefix=arguments.prefix, out=arguments.out, **given
    )
    if arguments.json:
        output.show_json(output.scores(outlook))
        return
    steps = range(len(outlook.values))
    names = outlook.times or [str(h + 1) for h in steps]
    rows = [[tr("date") if outlook.times else tr("step"), tr("forecast"), tr("lower"), tr("upper")]]
    rows[0] += [f"RMSE {tr(name)}" for name in outlook.rmse]
    columns = (outlook.values, outlook.lower, outlook.upper)
    for h in steps[:_MOST_SHOWN]:
        numbers = [_shown(column[h], 7) for column in columns]
        rows.append([names[h], *numbers, *(_shown(rmse[h], 4) for rmse in outlook.rmse.values())])
    output.show_table(rows)
    if len(steps) > _MOST_SHOWN:
        text = tr("These are the first {count} steps. --out and --json give them all.")
        output.show(text.format(count=_MOST_SHOWN))
    if outlook.rmse:
        output.show("\n" + tr("Each RMSE is over the run's held-out rows, that many steps ahead."))
        output.show(band_sentence(outlook.band_held, outlook.band_tested))
    for warning in outlook.warnings:
        output.show(warning)
    if arguments.out is not None:
        output.say(tr("Saved {name}.", name=arguments.out))


def _shown(value: float, digits: int) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}g}"
