"""A sweep's losses: for each value its trials, their range and their mean."""

import math

import pyqtgraph as pg

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, tip, value_text
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.views.common.plot import Plot, pen
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS
from rnnviz.training.sweep import SweepResults


class SweepPlot(Plot):
    def __init__(self, figure: bool) -> None:
        super().__init__("", tr("held-out loss (nats)"), figure)
        self.results: SweepResults | None = None
        self.trials = pg.ScatterPlotItem(size=7, pen=None, brush=theme.colours.right)
        self.diverged = pg.ScatterPlotItem(size=11, pen=None, brush=theme.colours.wrong, symbol="x")
        for marks in (self.trials, self.diverged):
            marks.opts["useCache"] = not figure  # so that an SVG stays vector art
            marks.setZValue(1)
            self.item.addItem(marks, ignoreBounds=True)

    def show_results(self, results: SweepResults) -> None:
        self.results = results
        outcomes = results.outcomes
        self.label_axis("bottom", tr(SPECS[results.name].label))
        self.item.setXRange(-0.5, len(outcomes) - 0.5, padding=0)
        names = [value_text(results.name, outcome.value)[:12] for outcome in outcomes]
        name_width = theme.px(6 * max(map(len, names)) + 8)
        names_that_fit = max(1, (self.width() - theme.px(80)) // name_width)
        self.set_ticks("bottom", list(enumerate(names))[:: math.ceil(len(names) / names_that_fit)])
        points = [
            (x, trial.loss)
            for x, outcome in enumerate(outcomes)
            for trial in outcome.trials
            if trial.loss is not None
        ]
        low, high = _range([loss for _, loss in points])
        self.set_y_range(low, high)
        self.trials.setData(pos=points)
        top = high - (high - low) * 0.04
        self.diverged.setData(pos=[(x, top) for x, o in enumerate(outcomes) if o.diverged])
        drawn = []
        for x, outcome in enumerate(outcomes):
            if (spread := outcome.loss) is not None:
                ends = (spread.lowest, spread.highest)
                mean = (spread.mean, spread.mean)
                self.line((x, "range"), (x, x), ends, pen(theme.colours.right, 1.5))
                self.line((x, "mean"), (x - 0.2, x + 0.2), mean, pen(theme.colours.ink, 2))
                drawn += [(x, "range"), (x, "mean")]
        self.keep_only(drawn)

    def describe(self, x: float, loss: float) -> str:
        if self.results is None or not 0 <= round(x) < len(self.results.outcomes):
            return ""
        outcome = self.results.outcomes[round(x)]
        lines = [html("<b>{value}</b>", value=value_text(self.results.name, outcome.value))]
        if outcome.loss:
            lines.append(f"{tr('mean')}: {exact(outcome.loss.mean)}")
        for trial in outcome.trials[:20]:
            score = tr("diverged") if trial.loss is None else exact(trial.loss)
            lines.append(f"{tr('Seed')} {trial.seed}: {score}")
        return tip(*lines)


def _range(losses: list[float]) -> tuple[float, float]:
    """The y range: round numbers, with room on top for the marks of trials that diverged."""
    low, high = min(losses, default=0), max(losses, default=5)
    step = round_up(max(high - low, 0.2, high / 100) / 5, (1, 2, 5, 10))
    bottom = max(-0.2, math.floor(low / step - 0.25)) * step
    top = math.ceil(high / step + 0.6) * step
    return bottom, top
