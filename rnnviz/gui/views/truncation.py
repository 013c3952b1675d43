"""What truncation costs: how far each limit K leaves the gradient from the full one."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize

from rnnviz.analysis.truncation import TruncationCost, truncation_cost
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, number, tip
from rnnviz.gui.kit.widgets import label
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement, captioned, guide
from rnnviz.gui.views.common.plot import DASHED, Plot, key_entry, log10, pen, round_ticks
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_MOST_DOTS = 64
_ANGLE_TOPS = (30, 60, 100, 190)


class TruncationView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.cost = Measurement[TruncationCost]()
        texts = {
            "held-out": (tr("Held-out text"), tr("A batch of windows, cut as training cuts them.")),
            "sentence": (tr("This sentence"), tr("The inspected text, however long it is.")),
        }
        self.source = self.add_switch("truncation_text", texts)
        self.add_fit_button()
        self.verdict = label(wrap=True, rich=True)
        self.verdict.setFont(theme.font(12))
        self.body.addWidget(self.verdict)
        limit = tr("K, the most steps that a loss is followed back")
        self.errors = Plot(limit, tr("relative error (log)"), self.figure, self._describe)
        self.angles = Plot(limit, tr("degrees"), self.figure, self._describe)
        self.captions = self.add_charts({self.errors: 1, self.angles: 1})
        self._dots = {plot: pg.ScatterPlotItem(pxMode=True) for plot in (self.errors, self.angles)}
        for plot, dots in self._dots.items():
            plot.item.addItem(dots, ignoreBounds=True)

    def refresh(self, frame: Frame) -> None:
        model, source = frame.model, self.inspection.options.truncation_text
        passage = frame.passage if source == "sentence" else None
        inputs = (frame.snapshot.model, model.intervention, passage)
        source += ", what if" * bool(model.intervention)  # which has scales of its own
        work = partial(truncation_cost, model, passage)
        self.measure(self.cost, frame, inputs, work, (source, passage))

        cost = self.cost.result
        error, angle = (np.zeros(0),) * 2 if cost is None else (cost.error, cost.angle)
        scale = self.inspection.log_scales[f"error {source}"]
        scale.include(error, patient=self.session.running)
        self.errors.set_log_y_range(scale)
        self._draw(self.errors, log10(error), frame.reach, (scale.low, scale.high))
        ceiling = self.inspection.ceilings[f"angle {source}"]
        ceiling.raise_to(next(t for t in _ANGLE_TOPS if not (angle > 0.97 * t).any()))
        self.angles.set_y_range(0, ceiling.top)
        self._draw(self.angles, angle, frame.reach, (0, ceiling.top))

        self.set_heading(tr("What truncation costs"), self._hint(cost, passage is None))
        self.verdict.setText("" if cost is None else self._verdict(frame, cost))
        details = tr("‖truncated − full‖ / ‖full‖; an exact 0 is not drawn")
        self.captions[0].setText(captioned(tr("Relative error"), details))
        details = tr("0° points the same way; from 90° an update no longer helps")
        self.captions[1].setText(captioned(tr("Angle to the full gradient"), details))

    def table(self, frame: Frame) -> Table:
        cost = self.cost.result
        pairs = zip(cost.error.tolist(), cost.angle.tolist(), strict=True) if cost else ()
        rows = [(limit, *pair) for limit, pair in enumerate(pairs)]
        return Table(("K", "relative_error", "angle_degrees"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 440)

    def _draw(self, plot: Plot, values: Floats, reach: int, span: tuple[float, float]) -> None:
        limits, blue = np.arange(len(values)), theme.colours.blue
        last = max(1, len(values) - 1)
        plot.set_x_range(-0.02 * last, 1.02 * last)
        plot.set_ticks("bottom", [(k, f"{k:,.0f}") for k in round_ticks(0, last, 6, whole=True)])
        plot.line("cost", limits, values, pen(blue, 2 if len(values) < 400 else 1))
        dotted = np.isfinite(values) & (len(values) <= _MOST_DOTS)
        self._dots[plot].setData(limits[dotted], values[dotted], size=6, brush=blue, pen=None)
        guide(plot, "run", [reach, reach], span, theme.colours.orange)

    @staticmethod
    def _hint(cost: TruncationCost | None, held_out: bool) -> str:
        if cost is None:
            return tr("Measuring…")
        if held_out:
            text = tr(
                "The gradient of W and U, which are the matrices that truncation changes, summed "
                "over held-out windows ({count:,}, of up to {steps:,} steps). The full one goes "
                "back to the window's edge.",
                count=cost.windows,
                steps=cost.steps,
            )
        else:
            text = tr(
                "The gradient of W and U, which are the matrices that truncation changes, for "
                "the inspected text. The full one goes back to its start."
            )
        if len(cost.error) < cost.steps:
            text += " " + tr("K over {limit} would take too long.", limit=len(cost.error) - 1)
        return text

    @staticmethod
    def _verdict(frame: Frame, cost: TruncationCost) -> str:
        if np.isnan(cost.error).all():
            return tr("The full gradient is zero or overflows, so there is nothing to compare.")
        limit, settings = frame.reach, frame.model.settings
        if settings.truncate == limit:
            name = tr("This run: K = {limit}.", limit=limit)
        else:
            name = tr("This run: to the window's edge, at most {limit} steps.", limit=limit)
        parts = [key_entry(name, theme.colours.orange, DASHED)]
        if limit >= cost.steps - 1:
            parts.append(tr("That drops nothing here."))
        elif limit < len(cost.error):
            error, angle = number(100 * cost.error[limit]), number(cost.angle[limit])
            parts.append(tr("Error {error}%, angle {angle}°.", error=error, angle=angle))
        enough = int(np.flatnonzero(cost.error >= 0.01).max(initial=-1)) + 1
        if enough < min(len(cost.error), cost.steps - 1):
            parts.append(tr("From K = {limit} the error stays under 1%.", limit=enough))
        return " ".join(parts)

    def _describe(self, x: float, y: float) -> str:
        cost, limit = self.cost.result, round(x)
        if cost is None or not 0 <= limit < len(cost.error):
            return ""
        return tip(
            f"K = {limit}",
            f"{tr('Relative error')}: {exact(cost.error[limit])}",
            f"{tr('Angle to the full gradient')}: {exact(cost.angle[limit])}°",
        )
