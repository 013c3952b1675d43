"""What truncation costs: how far each limit K leaves the gradient from the full one."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize

from rnnviz.analysis.gradient_samples import reads_running_text
from rnnviz.analysis.matrices import shown_parameters
from rnnviz.analysis.model import Model
from rnnviz.analysis.truncation import TruncationCost, truncation_cost
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, number, tip
from rnnviz.gui.kit.scales import round_ticks
from rnnviz.gui.kit.widgets import label
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement, captioned, guide
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.gui.views.common.plot import DASHED, Plot, key, key_entry, log10, pen
from rnnviz.gui.views.common.terms import training_limit
from rnnviz.i18n import plural, tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_MOST_DOTS = 64
_ANGLE_TOPS = (30, 60, 100, 190)


class TruncationView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.cost = Measurement[TruncationCost]()
        texts = {
            "held-out": (tr("Held-out text"), tr("One batch, made as training makes them.")),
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
        model = frame.model
        source = self.inspection.options.truncation_text
        passage = frame.passage if source == "sentence" else None
        inputs = (frame.snapshot.model, model.intervention, passage)
        if model.intervention:
            source += ", what if"  # which has scales of its own
        work = partial(truncation_cost, model, passage)
        self.measure(self.cost, frame, inputs, work, (source, passage))

        cost = self.cost.result
        errors: list[Floats] = []
        angles: list[Floats] = []
        if cost is not None:
            errors.append(cost.error)
            angles.append(cost.angle)
            if len(model.chains) > 1:
                errors.append(cost.chain_error)
                angles.append(cost.chain_angle)
        limit = training_limit(frame)
        scale = self.inspection.log_scales[f"error {source}"]
        scale.include(np.ravel(errors), patient=self.session.running)
        self.errors.set_log_y_range(scale)
        self._draw(self.errors, [log10(line) for line in errors], limit, (scale.low, scale.high))
        ceiling = self.inspection.ceilings[f"angle {source}"]
        ceiling.raise_to(next(t for t in _ANGLE_TOPS if not (np.ravel(angles) > 0.97 * t).any()))
        self.angles.set_y_range(0, ceiling.top)
        self._draw(self.angles, angles, limit, (0, ceiling.top))

        self.set_heading(tr("What truncation costs"), self._hint(model, cost, passage is None))
        self.verdict.setText("" if cost is None else self._verdict(frame, cost))
        lines = ""
        if len(model.chains) > 1:
            network = key_entry(tr("whole network"), theme.colours.forward)
            chain = key_entry(chain_name(model, model.chain), theme.colours.W)
            lines = f"<br>{key([network, chain])}"
        details = tr("‖truncated − full‖ / ‖full‖; an exact 0 is not drawn")
        self.captions[0].setText(captioned(tr("Relative error"), details + lines))
        details = tr("0° points the same way; from 90° an update no longer helps")
        self.captions[1].setText(captioned(tr("Angle to the full gradient"), details + lines))

    def table(self, frame: Frame) -> Table:
        names = ["K", "relative_error", "angle_degrees"]
        if len(frame.model.chains) > 1:
            names += ["layer_relative_error", "layer_angle_degrees"]
        rows = []
        if (cost := self.cost.result) is not None:
            values = np.column_stack((cost.error, cost.angle, cost.chain_error, cost.chain_angle))
            rows = [(limit, *row[: len(names) - 1]) for limit, row in enumerate(values.tolist())]
        return Table(tuple(names), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 440)

    def _draw(
        self, plot: Plot, lines: list[Floats], limit: int | None, span: tuple[float, float]
    ) -> None:
        """`lines` has the whole network's values, and then any for the inspected chain."""
        values = lines[0] if lines else np.zeros(0)
        limits = np.arange(len(values))
        last = max(1, len(values) - 1)
        plot.set_x_range(-0.02 * last, 1.02 * last)
        plot.set_ticks("bottom", [(k, f"{k:,.0f}") for k in round_ticks(0, last, 6, whole=True)])
        blue = theme.colours.forward
        plot.line("cost", limits, values, pen(blue, 2 if len(values) < 400 else 1))
        dotted = np.isfinite(values) & (len(values) <= _MOST_DOTS)
        self._dots[plot].setData(limits[dotted], values[dotted], size=6, brush=blue, pen=None)
        drawn = ["cost"]
        if len(lines) > 1:
            stroke = pen(theme.colours.W, 1.5 if len(values) < 400 else 1)
            plot.line("chain", limits, lines[1], stroke)
            drawn.append("chain")
        if limit is not None:
            guide(plot, "run", [limit, limit], span, theme.colours.gradient)
            drawn.append("run")
        plot.keep_only(drawn)

    @staticmethod
    def _hint(model: Model, cost: TruncationCost | None, held_out: bool) -> str:
        if cost is None:
            return tr("Measuring…")
        shape = model.architecture
        names = ", ".join(name for name in shown_parameters(shape) if name != "V")
        if not held_out:
            subject = tr("The gradient of {names} for the inspected text.", names=names)
        elif reads_running_text(model):
            subject = tr(
                plural(
                    "The gradient of {names} for {count:,} held-out window. The full one goes "
                    "back to the window's edge.",
                    "The gradient of {names}, summed over {count:,} held-out windows. The full "
                    "one goes back to the window's edge.",
                    cost.windows,
                ),
                names=names,
            )
        else:
            subject = tr(
                plural(
                    "The gradient of {names} for {count:,} held-out example.",
                    "The gradient of {names}, summed over {count:,} held-out examples.",
                    cost.windows,
                ),
                names=names,
            )
        sentences = [subject]
        if shape.bidirectional:
            sentences.append(tr("K counts steps in both directions."))
        if shape.decoder:
            sentences.append(tr("Crossing from the decoder into the encoder counts as one step."))
        if shape.attention:
            sentences.append(tr("Attention takes no step, so even K = 0 reaches the encoder."))
        if len(cost.error) <= cost.longest_path:
            sentences.append(tr("K over {limit} would take too long.", limit=len(cost.error) - 1))
        return " ".join(sentences)

    @staticmethod
    def _verdict(frame: Frame, cost: TruncationCost) -> str:
        if np.isnan(cost.error).all():
            return tr("The full gradient is zero or overflows, so there is nothing to compare.")
        limit = training_limit(frame)
        if limit is None:
            parts = [tr("This run does not truncate.")]
        else:
            if frame.model.settings.truncate == limit:
                name = tr("This run: K = {limit}.", limit=limit)
            else:
                name = tr("This run: to the window's edge, so K is at most {limit}.", limit=limit)
            parts = [key_entry(name, theme.colours.gradient, DASHED)]
            if limit >= cost.longest_path:
                parts.append(tr("That drops nothing here."))
            elif limit < len(cost.error):
                error = number(100 * cost.error[limit])
                angle = number(cost.angle[limit])
                parts.append(tr("Error {error}%, angle {angle}°.", error=error, angle=angle))
        too_large = (cost.error >= 0.01) | (cost.chain_error >= 0.01)
        enough = int(np.flatnonzero(too_large).max(initial=-1)) + 1
        if enough < min(len(cost.error), cost.longest_path):
            parts.append(tr("From K = {limit} the error stays under 1%.", limit=enough))
        return " ".join(parts)

    def _describe(self, x: float, y: float) -> str:
        cost = self.cost.result
        frame = self.inspection.frame
        limit = round(x)
        if cost is None or frame is None or not 0 <= limit < len(cost.error):
            return ""
        lines = [
            f"K = {limit}",
            f"{tr('Relative error')}: {exact(cost.error[limit])}",
            f"{tr('Angle to the full gradient')}: {exact(cost.angle[limit])}°",
        ]
        if len(frame.model.chains) > 1:
            name = chain_name(frame.model, frame.model.chain)
            lines.append(
                f"{name}: {exact(cost.chain_error[limit])}, {exact(cost.chain_angle[limit])}°"
            )
        return tip(*lines)
