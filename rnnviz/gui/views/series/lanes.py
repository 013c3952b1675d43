"""The inspected steps as curves, in the columns' own units: a lane for each column."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, tick_text, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_label, draw_line, draw_rule, text_width
from rnnviz.gui.kit.scales import round_ticks
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.linear_scale import LinearScale
from rnnviz.gui.views.common.network_parts import describe_step
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.text.numbers.table import NumberColumns, column_title

MOST_LANES = 4  # of outputs, and of inputs
_TALL = 42  # a lane with room for ticks


class Lane(NamedTuple):
    name: str
    real: Floats
    network: Floats | None = None  # None for an input
    naive: Floats | None = None

    def ends(self) -> tuple[float, float]:
        """They follow the real values, and give way to the network's only in large steps."""
        known = np.r_[self.real, [] if self.naive is None else self.naive]
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if len(known) else (0, 0)
        margin = 0.12 * (high - low or abs(high) or 1)
        own = np.r_[low, [] if self.network is None else self.network[np.isfinite(self.network)]]

        def room(needed: float) -> float:
            return margin * 2.0 ** math.ceil(math.log2(min(max(needed / margin, 1), 1e30)))

        return float(low - room(low - own.min())), float(high + room(own.max() - high))


def lanes_of(frame: Frame, changes: bool) -> list[Lane]:
    """The outputs, and then the inputs. With `changes`, a forecast is less the last value."""
    numbers = frame.model.corpus.numbers
    steps = frame.passage.numbers
    assert numbers is not None and steps is not None and frame.trace.prediction is not None
    outputs = steps.in_own_units(frame.trace.prediction)
    inputs = [Lane(*pair) for pair in zip(numbers.input_names, steps.read.T, strict=True)]
    if not numbers.ahead:
        columns = zip(numbers.output_names, steps.wanted.T, outputs.T, strict=True)
        return [*(Lane(*each) for each in columns), *inputs]
    last = NumberColumns(numbers.input_names, steps.read).filled[:, 0]
    if frame.stretch is not None:  # a gap at its start is filled from the rows before it
        last = frame.stretch.numbers.table.filled[frame.stretch.first : frame.stretch.end, 0]
    base = last if changes else 0
    series = Lane(inputs[0].name, steps.wanted[:, 0] - base, outputs[:, 0] - base, last - base)
    return [series, *inputs[1:]]


class LanesCanvas(StepCanvas):
    drawn = Signal(object)  # the values of a stroke of the mouse

    numbered = True

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 84)
        self.setAccessibleName(tr("The series and its forecast"))
        self.drawing = False
        self._stroke: dict[int, float] = {}  # a value for each step that the mouse has passed
        self._paper: LinearScale | None = None  # the scale, which holds still under the mouse

    def ready(self) -> bool:
        """A run on tokens can arrive in the middle of a drag."""
        return super().ready() and self.frame.passage.numbers is not None

    def lanes(self) -> list[Lane]:
        every = lanes_of(self.frame, self.inspection.options.changes and not self.drawing)
        outputs = [lane for lane in every if lane.network is not None]
        return outputs[:MOST_LANES] + every[len(outputs) :][:MOST_LANES]

    def footer_height(self) -> int:
        return theme.px(15)

    def scales(self, lanes: list[Lane]) -> list[LinearScale]:
        shares = np.array([1 if lane.network is None else 2 for lane in lanes])
        shares[0] *= 2 if lanes[0].naive is not None else 1
        edges = np.r_[0, shares.cumsum()] / shares.sum() * self.plot().height()
        ends = [self.limited(*lanes[0].ends()), *(lane.ends() for lane in lanes[1:])]
        return [LinearScale(*ends[i], edges[i] + 2, edges[i + 1] - 1) for i in range(len(lanes))]

    def draw(self, painter: QPainter) -> None:
        lanes = self.lanes()
        scales = self.scales(lanes)
        if self._paper is not None:
            scales[0] = self._paper
        for lane, scale in zip(lanes, scales, strict=True):
            self._draw_axis(painter, lane, scale)
        self.clip_to_columns(painter)
        if self._stroke:
            steps, values = self._stroke_so_far()
            self._draw_values(painter, steps, values, scales[0], "selected", 2)
            return
        steps = np.arange(len(self.frame.passage), dtype=float)
        for lane, scale in zip(lanes, scales, strict=True):
            if lane.network is None:
                self._draw_input(painter, steps, lane.real, scale)
                continue
            self._draw_values(painter, steps, lane.real, scale, "ink", 1.5)
            self._draw_values(painter, steps, lane.network, scale, "forward", 2)
            if lane.naive is not None:  # on top, so that it shows if the network lies along it
                draw_line(painter, *self._places(steps, lane.naive, scale), "muted", 1.5, True)

    def _places(self, steps: Floats, values: Floats, scale: LinearScale) -> tuple[Floats, Floats]:
        x = self.axis.left(0) + (steps + 0.5) * self.axis.column
        shares = np.clip((values - scale.low) / (scale.high - scale.low), -100, 100)
        return x, scale.bottom - shares * (scale.bottom - scale.top)

    def _draw_values(
        self,
        painter: QPainter,
        steps: Floats,
        values: Floats,
        scale: LinearScale,
        colour: str,
        width: float,
    ) -> None:
        x, y = self._places(steps, values, scale)
        draw_line(painter, x, y, colour, width)
        known = np.pad(np.isfinite(y), 1)
        painter.setBrush(theme.colour(colour))
        for t in np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:]):  # no line reaches these
            painter.drawEllipse(QPointF(x[t], y[t]), 3, 3)

    def _draw_input(
        self, painter: QPainter, steps: Floats, values: Floats, scale: LinearScale
    ) -> None:
        """As bars if zero is in sight, which suits pulses and marks."""
        if not scale.low <= 0 <= scale.high:
            self._draw_values(painter, steps, values, scale, "muted", 1)
            return
        x, y = self._places(steps, np.nan_to_num(values), scale)
        zero = scale.y(0)
        draw_rule(painter, self.plot().left(), self.plot().right(), zero)
        width = max(1, self.axis.column * 0.4)
        for t in self.axis.visible:
            bar = QRectF(x[t] - width / 2, zero, width, y[t] - zero).normalized()
            painter.fillRect(bar, theme.colour("muted"))

    def _draw_axis(self, painter: QPainter, lane: Lane, scale: LinearScale) -> None:
        name = column_title(lane.name)
        plot = self.plot()
        line = theme.px(13)
        height = scale.bottom - scale.top
        draw_rule(painter, plot.left(), plot.right(), scale.bottom, "line")
        box = QRectF(0, (scale.top + scale.bottom - line) / 2, plot.left() - 5, line)
        if height < theme.px(_TALL):
            known = lane.real[np.isfinite(lane.real)]
            if height >= 2 * line and len(known):  # the range stands in for the ticks
                ends = dict.fromkeys(tick_text(float(f"{v:.3g}")) for v in (min(known), max(known)))
                text = "…".join(ends)
                if text_width(text, 10) <= box.width():  # half a range would mislead
                    draw_label(painter, box.translated(0, line / 2), text, "muted", 10, RIGHT)
                    box.translate(0, -line / 2)
            draw_label(painter, box, name, "muted", 11, RIGHT)
            return
        for value in round_ticks(scale.low, scale.high, min(6, int(height / theme.px(20)))):
            y = scale.y(value)
            draw_rule(painter, plot.left(), plot.right(), y)
            box.moveTop(max(scale.top, min(y - line / 2, scale.bottom - line)))
            draw_label(painter, box, tick_text(value), "muted", 11, RIGHT)
        if self.inspection.options.changes and lane.naive is not None:
            name = name if self.drawing else tr("{name}, less its last value", name=name)
        corner = QRectF(plot.left() + 4, scale.top, plot.width() / 2, line)
        draw_label(painter, corner, name, "muted", 11, LEFT)

    def draw_layer(self, painter: QPainter) -> None:
        """The selected column, where the held-out rows begin, and each target's date."""
        plot = self.plot()
        stretch = self.frame.stretch
        names = [str(t) for t in range(self.axis.count)]
        heading = tr("step {name}", name="t")
        if stretch is not None and not stretch.numbers.length:
            names = stretch.target_names
            heading = tr("row") if stretch.numbers.table.times is None else tr("date")
        foot = QRectF(0, plot.bottom() + 1, plot.left() - 5, theme.px(14))
        draw_label(painter, foot, heading, "muted", 11, RIGHT)
        painter.save()
        self.clip_to_columns(painter)
        for step, alpha in ((self.inspection.hovered, 130), (self.marked, 255)):
            if step is not None:
                painter.fillRect(
                    self.cell(step, 0, plot.height()), theme.colour("selected_soft", alpha)
                )
        if stretch is not None and stretch.numbers.first_held_out < stretch.end - 1:
            left = self.axis.left(max(0, stretch.numbers.first_held_out - stretch.first))
            strip = QRectF(left, plot.bottom() + 1, plot.right() - left, theme.px(14))
            painter.fillRect(strip, theme.colour("held_out", 36))
        width = text_width(names[-1], 10) + theme.px(16)
        for t in self.axis.visible[:: math.ceil(width / self.axis.column)]:
            middle = self.cell(t, 0, 0).center().x()
            box = QRectF(middle - width / 2, foot.top(), width, foot.height())
            if plot.left() - theme.px(8) <= box.left() and box.right() <= self.width():
                draw_label(painter, box, names[t], "muted", 10)
                painter.drawLine(QPointF(middle, plot.bottom() - 3), QPointF(middle, plot.bottom()))
        painter.restore()

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        if self.drawing or (t := self.axis.step_at(point.x())) is None:
            return ""
        lines = [html("<b>{name}</b>", name=frame.stretch.target_names[t])] if frame.stretch else []
        for lane in lanes_of(frame, changes=False)[: 4 * MOST_LANES]:
            value = tr("unknown") if np.isnan(lane.real[t]) else exact(lane.real[t])
            lines.append(html("{name}: {value}", name=column_title(lane.name), value=value))
            for name, values in ((tr("network"), lane.network), (tr("naive"), lane.naive)):
                if values is not None:
                    lines[-1] += f"; {name}: {number(values[t], 5)}"
        return tip(*lines, *describe_step(frame, t))

    # Drawing a series with the mouse

    def pressed(self, point: QPointF) -> None:
        if not self.drawing:
            super().pressed(point)
        elif (t := self.axis.step_at(point.x())) is not None:
            paper = self._paper = self._paper or self.scales(self.lanes())[0]
            share = (paper.bottom - point.y()) / (paper.bottom - paper.top)
            span = paper.high - paper.low
            self._stroke[t] = round(paper.low + share * span, 3 - math.floor(math.log10(span)))
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._stroke and event.button() == Qt.MouseButton.LeftButton:
            _, values = self._stroke_so_far()
            self._stroke = {}
            self._paper = None
            self.update()
            if len(values) > 1:
                self.drawn.emit(values)

    def _stroke_so_far(self) -> tuple[Floats, Floats]:
        """A quick mouse skips some columns, which get the values in between."""
        passed, values = np.array(sorted(self._stroke.items())).T
        steps = np.arange(passed[0], passed[-1] + 1)
        return steps, np.interp(steps, passed, values).round(12)
