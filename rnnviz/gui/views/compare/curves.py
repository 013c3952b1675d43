"""The compared runs overlaid: learning curves, and gradient against distance."""

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtWidgets import QWidget

from rnnviz.analysis.traits import Has
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit.formatting import percent
from rnnviz.gui.kit.widgets import row
from rnnviz.gui.session.kept import compared
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.chart import Axis, Chart, Line, Mark
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.history_plot import update_axis
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

_PERCENTS = (0, 102)


class Overlays(QWidget):
    """The list of runs above the charts is their key."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self._session = view.session
        self.gradients: dict[LiveRun, Floats] = {}
        self.verb_scores: dict[LiveRun, dict[int, float]] = {}  # on `agreement`, by update
        self.verbs = ChartWidget(view, captioned=False)
        self.loss = ChartWidget(view, captioned=False)
        self.accuracy = ChartWidget(view, captioned=False)
        self.gradient = ChartWidget(view, captioned=False)
        self.setLayout(row(self.verbs, self.loss, self.accuracy, self.gradient, gap=0))

    def draw(self) -> None:
        runs = compared(self._session)[::-1]  # so that the current run is drawn on top
        self.gradients = {run: self.gradients[run] for run in runs if run in self.gradients}
        self.verb_scores = {run: self.verb_scores[run] for run in runs if run in self.verb_scores}
        updates = update_axis(max(run.snapshot.update for run in runs))
        losses = []
        accuracies = []
        for run in runs:
            x, loss, accuracy = np.array(run.snapshot.curves.evaluations).T
            notes = [f"{tr('accuracy')} {percent(share, 1)}" for share in accuracy.tolist()]
            losses.append(self._line(run, x, loss, notes if np.isfinite(accuracy).any() else None))
            if run.snapshot.model.task.by_accuracy:
                accuracies.append(self._line(run, x, 100 * accuracy))
        limits = _loss_limits(runs, losses)
        y = Axis(tr("held-out loss"), tr("nats"), limits=limits, column="valid_loss")
        if Has.NUMBERS in runs[0].snapshot.model.has:
            y = Axis(tr("held-out loss"), log=True, column="valid_loss")
        self.loss.show_chart(Chart(updates, y, losses))

        self.accuracy.setVisible(bool(accuracies))
        y = Axis(tr("accuracy"), "%", limits=_PERCENTS, column="valid_accuracy_percent")
        self.accuracy.show_chart(Chart(updates, y, accuracies))

        self.verbs.setVisible(bool(self.verb_scores))
        lines = [
            self._line(run, list(scores), [100 * share for share in scores.values()])
            for run, scores in self.verb_scores.items()
        ]
        y = Axis(tr("singular or plural is right"), "%", limits=_PERCENTS, column="verbs_percent")
        self.verbs.show_chart(Chart(updates, y, [Mark(y=50, label=tr("chance")), *lines]))

        lines = [self._line(run, np.arange(len(g)), g) for run, g in self.gradients.items()]
        distance = Axis(tr("distance t − k, in steps"), whole=True, column="distance")
        # No symbol would suit every run: an LSTM's state includes c, and that of `delta` is S.
        y = Axis(tr("mean gradient at the state"), log=True, held="compare", column="gradient")
        self.gradient.show_chart(Chart(distance, y, lines))

    def _line(
        self, run: LiveRun, x: ArrayLike, y: ArrayLike, notes: list[str] | None = None
    ) -> Line:
        # The current run is thinner, so that a copy of it shows from underneath.
        width = 1.75 if run is self._session.run else 2.5
        colour = self._session.runs.colour_of(run)
        return Line(run.name, x, y, colour, width=width, dots="last", notes=notes or ())


def _loss_limits(runs: list[LiveRun], lines: list[Line]) -> tuple[float, float]:
    """In half nats. A diverging loss may leave by the top, or it would flatten the rest."""
    uniform = max(run.snapshot.model.task.blind_loss for run in runs)
    losses = np.concatenate([line.ys for line in lines])
    finite = losses[np.isfinite(losses)]
    low = finite.min(initial=uniform - 0.5)
    high = min(finite.max(initial=uniform), 2 * uniform)
    return max(0, math.floor(2 * low) / 2), math.ceil(2 * high) / 2
