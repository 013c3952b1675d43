"""A sweep's losses: for each value its trials, their range and their mean."""

import math

from rnnviz.gui.kit.formatting import value_text
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.views.common.chart import Axis, Chart, Dots, Line, Series
from rnnviz.gui.views.series.methods import method_line
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS
from rnnviz.training.sweep import SweepResults


def sweep_chart(results: SweepResults, in_nats: bool) -> Chart:
    across = (-0.5, len(results.outcomes) - 0.5)
    baselines = results.baselines
    series: list[Series] = [method_line(name, across, [v, v]) for name, v in baselines.items()]
    places = []
    losses = []
    seeds = []
    for x, outcome in enumerate(results.outcomes):
        if (spread := outcome.loss) is not None:
            series.append(Line("", (x, x), (spread.lowest, spread.highest), "muted", width=1.5))
            series.append(Line(tr("mean"), (x - 0.2, x + 0.2), [spread.mean] * 2, "held_out"))
        for trial in outcome.trials:
            if trial.loss is not None:
                places.append(x)
                losses.append(trial.loss)
                seeds.append(f"{tr('Seed')} {trial.seed}")
    series.append(Dots(tr("one seed"), places, losses, "muted", notes=seeds))
    low, high = _range(losses) if in_nats else _log_range([*losses, *baselines.values()])
    diverged = [x for x, outcome in enumerate(results.outcomes) if outcome.diverged]
    if diverged:
        tops = [high - 0.04 * (high - low) if in_nats else high / 1.1] * len(diverged)
        series.append(
            Dots(tr("diverged"), diverged, tops, "wrong", size=11, shape="cross", valued=False)
        )
    names = [value_text(results.name, outcome.value) for outcome in results.outcomes]
    return Chart(
        Axis(tr(SPECS[results.name].label), labels=names),
        Axis(
            tr("held-out loss"), tr("nats") if in_nats else "", log=not in_nats, limits=(low, high)
        ),
        series,
    )


def _log_range(losses: list[float]) -> tuple[float, float]:
    """Squared errors may lie powers of ten apart."""
    positive = [loss for loss in losses if loss > 0] or [1.0]
    return min(positive) / 1.15, max(positive) * 1.25


def _range(losses: list[float]) -> tuple[float, float]:
    """The y range: round numbers, with room on top for the marks of trials that diverged."""
    low = min(losses, default=0)
    high = max(losses, default=5)
    step = round_up(max(high - low, min(0.2, high / 4), high / 100, 1e-12) / 5, (1, 2, 5, 10))
    bottom = max(-0.2, math.floor(low / step - 0.25)) * step
    top = math.ceil(high / step + 0.6) * step
    return bottom, top
