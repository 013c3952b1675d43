"""The loss at each step, against a uniform guess."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import fixed, loss_text, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_fitted, draw_label, draw_rich, draw_rule, ink
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.chart import Axis
from rnnviz.gui.views.common.linear_scale import LinearScale
from rnnviz.gui.views.common.network_parts import describe_step, with_loss_unit
from rnnviz.gui.views.common.time_axis import RowView, StepCanvas, TimeAxis
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table


class LossView(RowView):
    def build(self) -> None:
        self.canvas = LossCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        self.total = Total(self.inspection)
        self.add_canvas(self.total, place=False)
        self.controls.addWidget(self.total)
        self.add_fit_button()

    def refresh(self, frame: Frame) -> None:
        hint = tr(
            "surprise in nats; dashed: a blind guess, ln {count:,}",
            count=len(frame.model.outputs),
        )
        if Has.NUMBERS in frame.model.has:
            hint = tr("½‖ô − y‖², in scaled units; dashed: the mean for an output of zero")
        self.set_heading(tr("Loss per step &nbsp;E<sub>t</sub>"), hint)

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return super().own_axes(frame) | {"y": Axis("")}

    def table(self, frame: Frame) -> Table:
        trace = frame.trace
        steps = (t for t in range(len(trace.loss)) if trace.scored[t])
        if Has.NUMBERS in frame.model.has:
            return Table(
                ("t", "target", "loss"), [(t, trace.targets[t], trace.loss[t]) for t in steps]
            )
        rows = [(t, trace.targets[t], trace.target_probability[t], trace.loss[t]) for t in steps]
        return Table(("t", "target", "probability", "loss"), rows)


class Total(FrameCanvas):
    """Painted, because a label that changed at every frame would lay the window out again."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self.setFixedSize(theme.px(106), theme.px(18))

    def layer_key(self) -> bool:
        return True

    def draw_layer(self, painter: QPainter) -> None:
        ink(painter)
        draw_rich(painter, QRectF(0, 1, theme.px(64), self.height()), tr("total E ="), RIGHT)

    def draw(self, painter: QPainter) -> None:
        ink(painter)
        box = QRectF(theme.px(68), 0, theme.px(38), self.height())
        draw_fitted(painter, box, loss_text(self._total(), 1), align=LEFT)

    def describe(self, point: QPointF) -> str:
        total = with_loss_unit(self.frame.model, self._total())
        return tip(tr("The sum over these steps: {value}", value=total))

    def _total(self) -> float:
        return float(self.frame.trace.loss.sum())


class LossCanvas(StepCanvas):
    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 42)
        self.setAccessibleName(tr("Loss per step"))

    def tokens_below(self) -> tuple[str, ...]:
        return self.frame.passage.names

    @property
    def uniform(self) -> float:
        return self.frame.model.task.blind_loss

    def layer_key(self) -> tuple[object, ...]:
        self.inspection.ceilings["loss"].include(self.frame.trace.loss, least=self.uniform)
        return *super().layer_key(), self.y_range(), self.uniform

    def y_range(self) -> tuple[float, float]:
        return self.limited(0, self.inspection.ceilings["loss"].top)

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)
        plot = self.plot()
        scale = self._scale()
        self.draw_linear_ticks(painter, scale)
        if scale.low <= self.uniform <= scale.high:
            y = scale.y(self.uniform)
            draw_rule(painter, plot.left(), plot.right(), y, "muted", dashed=True)

    def draw(self, painter: QPainter) -> None:
        self.clip_to_columns(painter)
        column = self.axis.column
        line = theme.px(12)
        scale = self._scale()
        uniform = scale.y(self.uniform)
        trace = self.frame.trace
        losses = trace.loss.tolist()
        scored = trace.scored.tolist()
        heights = np.fmax(scale.heights(trace.loss), 1).tolist()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, column < 6)
        first_left = self.axis.left(0)
        labelled = column >= theme.px(26)
        only_bar = sum(scored) == 1 and not scored[0]
        colour = theme.colour("forward")
        for t in self.axis.visible:
            if not scored[t]:
                continue
            left = first_left + t * column
            y = scale.bottom - heights[t]
            painter.fillRect(QRectF(left + column * 0.18, y, column * 0.64, heights[t]), colour)
            if not labelled and only_bar:  # there is room beside it
                beside = (left - theme.px(44), y - line / 2, theme.px(40), line)
                self.stamp(painter, beside, draw_label, fixed(losses[t]), "ink", 11, RIGHT)
            elif labelled:
                # The label goes inside the bar if the dashed line would otherwise run through it.
                inside = uniform < y < uniform + line and heights[t] > line
                place = (left, y if inside else y - line, column, line)
                text_colour = "on_accent" if inside else "muted"
                self.stamp(painter, place, draw_label, fixed(losses[t], 1), text_colour, 10)

    def describe(self, point: QPointF) -> str:
        if (t := self.axis.step_at(point.x())) is None:
            return ""
        loss = f"E<sub>{t}</sub> = {with_loss_unit(self.frame.model, self.frame.trace.loss[t])}"
        return tip(loss if self.frame.passage.scored[t] else "", *describe_step(self.frame, t))

    def _scale(self) -> LinearScale:
        return LinearScale(*self.y_range(), top=theme.px(12), bottom=self.plot().bottom() - 5)
