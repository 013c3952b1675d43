"""What truncation costs: how far each limit K leaves the gradient from the full one."""

from functools import partial

import numpy as np

from rnnviz.analysis.gradient_samples import reads_running_text
from rnnviz.analysis.matrices import shown_parameters
from rnnviz.analysis.model import Model
from rnnviz.analysis.truncation import TruncationCost, truncation_cost
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.kit.widgets import label, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Line,
    Mark,
    Series,
)
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.chart_words import key_entry
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.gui.views.common.terms import training_limit
from rnnviz.i18n import plural, tr
from rnnviz.model.arrays import Floats


class TruncationView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.cost = Measurement[TruncationCost]()
        texts = {
            "held-out": (tr("Held-out data"), tr("One batch, made as training makes them.")),
            "sentence": (tr("This sequence"), tr("The inspected sequence, however long it is.")),
        }
        self.source = self.add_switch("truncation_text", texts)
        self.add_fit_button()
        self.verdict = label(wrap=True, rich=True)
        self.verdict.setFont(theme.font(12))
        self.body.addWidget(self.verdict)
        self.errors = ChartWidget(self)
        self.angles = ChartWidget(self)
        self.body.addLayout(row(self.errors, self.angles), 1)
        if self.narrow:
            self.leave_out(self.angles)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        source = self.inspection.options.truncation_text
        passage = frame.passage if source == "sentence" else None
        inputs = (frame.snapshot.model, model.intervention, passage)
        if model.intervention:
            source += ", what if"  # which has scales of its own
        work = partial(truncation_cost, model, passage)
        self.measure(self.cost, frame, inputs, work, (source, passage and frame.subject))

        cost = self.cost.result
        limits = Axis(tr("K, the most steps that a loss is followed back"), whole=True, column="K")
        errors = Chart(
            limits,
            Axis(tr("relative error"), log=True, held=f"error {source}", column="relative_error"),
            [] if cost is None else _series(frame, cost.error, cost.chain_error),
            title=tr("Relative error"),
            note=tr("‖truncated − full‖ / ‖full‖; an exact 0 is not drawn"),
        )
        angles = Chart(
            limits,
            Axis(tr("angle"), tr("degrees"), held=f"angle {source}", column="angle_degrees"),
            [] if cost is None else _series(frame, cost.angle, cost.chain_angle),
            title=tr("Angle to the full gradient"),
            note=tr("0° points the same way; from 90° an update no longer helps"),
        )
        self.errors.show_chart(errors)
        self.angles.show_chart(angles)
        self.set_heading(tr("What truncation costs"), self._hint(model, cost, passage is None))
        self.verdict.setText("" if cost is None else self._verdict(frame, cost))

    @staticmethod
    def _hint(model: Model, cost: TruncationCost | None, held_out: bool) -> str:
        if cost is None:
            return tr("Measuring…")
        shape = model.architecture
        names = ", ".join(name for name in shown_parameters(shape) if name != "V")
        if not held_out:
            subject = tr("The gradient of {names} for the inspected sequence.", names=names)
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
            parts = [key_entry(Mark(name))]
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


def _series(frame: Frame, network: Floats, chain: Floats) -> list[Series]:
    """The whole network's values, the inspected chain's if there are others, and the run's K."""
    model = frame.model
    several = len(model.chains) > 1
    limits = np.arange(len(network))
    name = tr("whole network")
    series: list[Series] = [
        Line(name, limits, network, "gradient", dots="all", in_key=several, column="network")
    ]
    if several:
        name = chain_name(model, model.chain)
        series.append(Line(name, limits, chain, theme.colours.series[0], column="layer"))
    if (limit := training_limit(frame)) is not None:
        series.append(Mark(x=limit))
    return series
