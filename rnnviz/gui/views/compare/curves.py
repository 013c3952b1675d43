"""The compared runs overlaid: learning curves, and gradient against distance."""

import math

import numpy as np
from PySide6.QtWidgets import QWidget

from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, percent, tip
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.kit.widgets import row
from rnnviz.gui.session.kept import compared
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.plot import DASHED, Plot, key_entry, log10, pen
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table


class Overlays(QWidget):
    def __init__(self, session: Session, figure: bool) -> None:
        super().__init__()
        self._session = session
        self.gradients: dict[LiveRun, Floats] = {}
        self._stacked: list[LiveRun] = []
        self.loss = Plot(tr("update"), tr("held-out loss (nats)"), figure, self._describe_update)
        self.accuracy = Plot(tr("update"), tr("accuracy (%)"), figure, self._describe_update)
        self.verbs = Plot(tr("update"), tr("verbs with the right number (%)"), figure)
        self.verb_scores: dict[LiveRun, dict[int, float]] = {}  # on `agreement`, by update
        self.gradient = Plot(
            tr("distance t − k (steps)"),
            tr("mean ‖∂E<sub>t</sub>/∂s<sub>k</sub>‖ (log)"),
            figure,
            self._describe_distance,
        )
        self.gradient.setAccessibleName(tr("Gradient against distance"))
        self.setLayout(row(self.verbs, self.loss, self.accuracy, self.gradient, gap=0))

    def draw(self) -> None:
        runs = compared(self._session)
        self.gradients = {run: self.gradients[run] for run in runs if run in self.gradients}
        if self._stacked != [*runs, *self.gradients]:  # anew, so that the current run is on top
            self._stacked = [*runs, *self.gradients]
            for plot in (self.loss, self.accuracy, self.gradient):
                plot.keep_only(())
        with_accuracy = [run for run in runs if run.snapshot.model.task.by_accuracy]
        self.accuracy.setVisible(bool(with_accuracy))
        self._draw_verbs(runs)
        scale = self._session.inspection.log_scales["compare"]
        uniform = max(math.log(len(run.snapshot.corpus.outputs)) for run in runs)
        low = uniform / 2
        high = uniform
        for run in reversed(runs):
            stroke = pen(self._session.runs.colour_of(run), 1.75 if run is runs[0] else 2.5)
            updates, losses, accuracies = np.array(run.snapshot.curves.evaluations).T
            finite = losses[np.isfinite(losses)]
            low = finite.min(initial=low)
            high = finite.max(initial=high)
            self.loss.line(run, updates, losses, stroke)
            if run in with_accuracy:
                self.accuracy.line(run, updates, 100 * accuracies, stroke)
            if (sizes := self.gradients.get(run)) is not None:
                scale.include(sizes, patient=self._session.running)
                self.gradient.line(run, np.arange(len(sizes)), log10(sizes), stroke)
        for plot in (self.loss, self.accuracy, self.verbs):
            plot.set_x_range(0, round_up(max(100, *(run.snapshot.update for run in runs))))
        # A diverging loss may leave by the top, or it would flatten the rest.
        self.loss.set_y_range(math.floor(low), math.ceil(min(high, 2 * uniform)))
        self.accuracy.set_y_range(0, 102)
        self.gradient.set_x_range(0, max([2, *map(len, self.gradients.values())]) - 1)
        self.gradient.set_log_y_range(scale)

    def table(self) -> Table:
        rows: list[tuple[object, ...]] = []
        for run in compared(self._session):
            rows += [(run.name, *point, None, None) for point in run.snapshot.curves.evaluations]
            sizes = self.gradients.get(run, ())
            rows += [(run.name, None, None, None, *point) for point in enumerate(sizes)]
        columns = ("run", "update", "valid_loss", "valid_accuracy", "distance", "gradient")
        return Table(columns, rows)

    def _draw_verbs(self, runs: list[LiveRun]) -> None:
        self.verb_scores = {run: self.verb_scores[run] for run in runs if run in self.verb_scores}
        self.verbs.setVisible(bool(self.verb_scores))
        self.verbs.keep_only(self.verb_scores)
        self.verbs.set_y_range(0, 102)
        self.verbs.line("chance", (0, 1e6), (50, 50), pen(theme.colours.muted, 1, DASHED))
        for run, scores in self.verb_scores.items():
            stroke = pen(self._session.runs.colour_of(run), 2.5)
            self.verbs.line(run, [*scores], [100 * share for share in scores.values()], stroke)

    def _entry(self, run: LiveRun, values: str) -> str:
        return f"{key_entry(run.name, self._session.runs.colour_of(run))}: {values}"

    def _describe_update(self, update: float, height: float) -> str:
        lines = []
        text = tr("update {update:,}, loss {loss}, accuracy {right}")
        for run in compared(self._session):
            near = run.snapshot.curves.held_out_near(update)
            loss = exact(near.loss)
            right = percent(near.accuracy, 1)
            lines.append(self._entry(run, html(text, update=near.update, loss=loss, right=right)))
        return tip(*lines)

    def _describe_distance(self, distance: float, height: float) -> str:
        at = round(distance)
        return tip(
            f"t − k = {at}",
            *(self._entry(r, exact(g[at])) for r, g in self.gradients.items() if at < len(g)),
        )
