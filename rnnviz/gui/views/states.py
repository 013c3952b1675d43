"""Hidden states: a row for each unit, a column for each step."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QScrollBar

from rnnviz.analysis.ordering import similar_units_together
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import as_image, draw_pixels, ink_on, signed
from rnnviz.gui.kit.formatting import exact, fixed, html, shown, tip
from rnnviz.gui.kit.painting import CENTRE, draw_arrow, draw_outline
from rnnviz.gui.kit.widgets import describe
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.chart import Axis, counting_axis
from rnnviz.gui.views.common.network_parts import chain_name, state_top_value
from rnnviz.gui.views.common.signals import SignalChoice, SignalKey, chosen_signal, signal_label
from rnnviz.gui.views.common.time_axis import RowView, StepCanvas, TimeAxis, gutters, within
from rnnviz.i18n import tr
from rnnviz.model.arrays import Ints
from rnnviz.storage.tables import Table

_ZOOMED_ROW = 6


def unit_order(inspection: Inspection) -> Ints:
    assert inspection.frame is not None
    hidden = inspection.frame.model.settings.hidden
    order = inspection.unit_order
    if inspection.options.sort and order is not None and len(order) == hidden:
        return order
    return np.arange(hidden)


def _steps_with_states(frame: Frame) -> range:
    """An encoder's reverse row has none under the decoder's steps."""
    if frame.model.chains[frame.model.chain].role == "reverse":
        return frame.chain_steps
    return range(len(frame.passage))


class StatesView(RowView):
    figure_height = 420

    def build(self) -> None:
        self.canvas = StatesCanvas(self.inspection, self.time_axis())
        self.add_canvas(self.canvas)
        self.key = SignalKey(self.inspection)
        self.add_canvas(self.key, place=False)
        self.controls.addWidget(self.key)
        self.signal = self.add_control(SignalChoice(self.inspection))
        magnify = tr("Give each unit a taller row, and scroll through them.")
        self.magnify = self.add_switch("magnify", {True: (tr("Magnify"), magnify)})
        sort = tr("Put units that behave alike side by side. The order holds until you sort again.")
        self.sort = self.add_switch("sort", {True: (tr("Sort"), sort)})

    def refresh(self, frame: Frame) -> None:
        signal = chosen_signal(self.inspection)
        self.signal.sync(frame)
        self.magnify.setVisible(frame.model.settings.hidden > 16)
        hint = tr("a row for each unit") if self.signal.count() == 1 or self.figure else ""
        name = html("{name}", name=signal_label(frame, signal))
        self.set_heading(f"{name} &nbsp;{signal}<sub>t</sub>", hint)
        self.sort.setVisible(Has.CORPUS in frame.model.has)
        if not self.inspection.options.sort:
            self.inspection.unit_order = None
            self.forget_analyses()
        elif self.inspection.unit_order is None:
            model = frame.model
            self.analyse(model, lambda _: similar_units_together(model), self._keep_order)
        self.canvas.fit_scroll_bar()

    def needs_every_frame(self) -> bool:
        return self.inspection.options.sort and self.inspection.unit_order is None

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return super().own_axes(frame) | {"y": counting_axis(range(frame.model.settings.hidden))}

    def table(self, frame: Frame) -> Table:
        signal = chosen_signal(self.inspection)
        order = unit_order(self.inspection)
        values = frame.trace.signals[signal][_steps_with_states(frame)][:, order].tolist()
        rows = [(t, frame.trace.inputs[t], *row) for t, row in enumerate(values)]
        return Table(("t", "input", *(f"{signal}[{unit}]" for unit in order)), rows)

    def _keep_order(self, order: Ints) -> None:
        self.inspection.unit_order = order
        self.forget_analyses()  # or one that is still waiting would move the rows again


class StatesCanvas(StepCanvas):
    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 28)
        self.setAccessibleName(tr("Hidden states"))
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        describe(self.scroll_bar, tr("Scroll through the units"))
        self.scroll_bar.valueChanged.connect(self.update)
        self.scroll_bar.hide()

    def tokens_below(self) -> tuple[str, ...]:
        return self.frame.passage.inputs

    def units(self) -> Ints:
        """Those on show, from the top down."""
        if self.figure:
            order = unit_order(self.inspection)
            return order[within(range(len(order)), self.y_limits)]
        first = self.scroll_bar.value()
        return unit_order(self.inspection)[first : first + self._row_count()]

    def fit_scroll_bar(self) -> None:
        hidden_rows = self.frame.model.settings.hidden - self._row_count()
        self.scroll_bar.setRange(0, hidden_rows)
        self.scroll_bar.setPageStep(self._row_count())
        self.scroll_bar.setGeometry(self.width() - 9, 0, 9, self.height())
        self.scroll_bar.setVisible(hidden_rows > 0)

    def layer_key(self) -> tuple[object, ...]:
        return *super().layer_key(), self.units().tobytes(), self.inspection.unit

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)
        units = self.units().tolist()
        height = self.plot().height()
        line = theme.px(13)
        row = height / len(units)
        chosen = units.index(self.inspection.unit) if self.inspection.unit in units else None
        wanted = [*range(len(units))] if row >= line else [0, len(units) - 1]
        taken: list[float] = []
        for index in wanted if chosen is None else [chosen, *wanted]:
            y = min(max((index + 0.5) * row, line / 2), height - line / 2)
            if all(abs(y - other) >= line - 1 for other in taken):
                taken.append(y)
                name = tr("unit {unit}", unit=units[index])
                self.draw_gutter_label(painter, y, f"{name}&nbsp;")
        if chosen is not None and not self.figure:
            tip_of = QPointF(gutters()[0], max(3, (chosen + 0.5) * row))
            draw_arrow(painter, tip_of - QPointF(6, 0), tip_of, theme.colour("selected"), 1)

    def draw(self, painter: QPainter) -> None:
        self.clip_to_columns(painter)
        height = self.plot().height()
        stop = min(self.axis.visible.stop, _steps_with_states(self.frame).stop)
        if steps := range(self.axis.visible.start, stop):
            self._draw_values(painter, steps)
        if (hovered := self.inspection.hovered) is not None and not self.figure:
            draw_outline(painter, self.cell(hovered, 0, height - 1), "ink", 1)
        if self.marked is not None:
            draw_outline(painter, self.cell(self.marked, 1, height - 2))

    def _draw_values(self, painter: QPainter, steps: range) -> None:
        axis = self.axis
        height = self.plot().height()
        signal = chosen_signal(self.inspection)
        values = self.frame.trace.signals[signal][steps.start : steps.stop, self.units()].T
        pixels = signed(values, state_top_value(self.inspection, signal))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        box = QRectF(axis.left(steps.start), 0, len(steps) * axis.column, height)
        if self.figure:
            draw_pixels(painter, box, pixels)
        else:  # an image that is known to be opaque is copied rather than blended
            image = as_image(pixels)
            image.reinterpretAsFormat(QImage.Format.Format_RGB32)
            painter.drawImage(box, image)
        if axis.column > 12:
            first = axis.left(0)
            column = axis.column
            card = theme.colour("card")
            bottom = int(height)
            for t in steps[1:]:
                painter.fillRect(int(first + t * column), 0, 1, bottom, card)
        row = height / len(values)
        if row >= theme.px(12) and axis.column >= theme.px(36):
            painter.setFont(theme.font(11))
            for (j, i), value in np.ndenumerate(values):
                painter.setPen(ink_on(pixels.item(j, i)))
                painter.drawText(self.cell(steps[i], j * row, row), CENTRE, fixed(float(value)))

    def unit_at(self, y: float) -> int:
        units = self.units()
        return int(units[min(len(units) - 1, max(0, int(y / self.plot().height() * len(units))))])

    def pressed(self, point: QPointF) -> None:
        self.inspection.select_unit(self.unit_at(point.y()))
        super().pressed(point)
        if point.x() < gutters()[0]:
            self._open_unit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        t = self.axis.step_at(event.position().x())
        self._open_unit(None if t is None else self.frame.chain_at(t))

    def _open_unit(self, chain: int | None = None) -> None:
        """An encoder and its decoder share a row, so the column says whose unit is meant."""
        if Has.CORPUS not in self.frame.model.has:
            return
        if chain not in (None, self.frame.model.chain):
            self.inspection.set_option("layer", chain)
        self.inspection.view_requested.emit("units")

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        t = self.axis.step_at(point.x())
        chain = None if t is None else frame.chain_at(t)
        if t is None or chain is None:
            return ""
        unit = self.unit_at(point.y())
        signal = chosen_signal(self.inspection)
        value = exact(frame.trace.signals[signal][t, unit])
        token = shown(frame.trace.inputs[t])
        lines = [
            html("{s}<sub>{t}</sub>[{j}] = {v}", s=signal, t=t, j=unit, v=value),
            html(tr("unit {unit}, after reading {token}"), unit=unit, token=token),
        ]
        if not frame.model.architecture.is_stack:
            lines.append(chain_name(frame.model, chain))
        if Has.CORPUS in frame.model.has:
            lines.append(tr("Double-click to see what this unit responds to."))
        return tip(*lines)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.ready():
            self.fit_scroll_bar()

    def _row_count(self) -> int:
        hidden = self.frame.model.settings.hidden
        if self.figure or not self.inspection.options.magnify:
            return hidden
        return min(hidden, max(1, int(self.plot().height()) // theme.px(_ZOOMED_ROW)))
