"""A whole column of numbers in one strip, however long it is."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from rnnviz.analysis.stretch import Stretch, row_names
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import number, plain_tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_label, draw_line, draw_outline
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.time_axis import gutters
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.text.numbers.data import Numbers


def outline(values: Floats, pixels: int) -> tuple[Floats, Floats]:
    """Rows and values to join. Each pixel keeps its least and its greatest, so no spike is lost."""
    if len(values) <= 2 * pixels:
        return np.arange(len(values), dtype=float), values
    starts = np.linspace(0, len(values), pixels, endpoint=False).astype(int)
    ends = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return starts.repeat(2).astype(float), np.column_stack(ends).ravel()


class WholeSeries(Canvas):
    """The first column, with the held-out rows shaded."""

    def __init__(self, least_height: int) -> None:
        super().__init__(least_height)
        self.numbers: Numbers | None = None
        self.setAccessibleName(tr("The whole series"))

    def show_numbers(self, numbers: Numbers | None) -> None:
        self.numbers = numbers
        self.update()

    def ready(self) -> bool:
        return self.numbers is not None

    def layer_key(self) -> Numbers | None:
        return self.numbers

    def plot(self) -> QRectF:
        left, right = gutters()
        return QRectF(left, 2, max(1, self.width() - left - right), self.height() - theme.px(15))

    def x_of(self, row: float) -> float:
        assert self.numbers is not None
        return self.plot().left() + self.plot().width() * row / len(self.numbers.table)

    def row_at(self, x: float) -> int:
        assert self.numbers is not None
        rows = len(self.numbers.table)
        return max(0, min(int((x - self.plot().left()) / self.plot().width() * rows), rows - 1))

    def draw_layer(self, painter: QPainter) -> None:
        numbers = self.numbers
        assert numbers is not None
        plot = self.plot()
        line = theme.px(12)
        split = self.x_of(numbers.split)
        painter.fillRect(plot, theme.colour("grid", 110))
        held_out = QRectF(QPointF(split, plot.top()), plot.bottomRight())
        painter.fillRect(held_out, theme.colour("held_out", 36))
        foot = QRectF(plot.left(), plot.bottom() + 1, plot.width(), line)
        first, last = row_names(numbers, [0, len(numbers.table) - 1])
        draw_label(painter, foot, first.split()[0], "muted", 10, LEFT)
        draw_label(painter, foot, last.split()[0], "muted", 10, RIGHT)
        if numbers.split < len(numbers.table):
            foot.setRight(split)
            draw_label(painter, foot, tr("held out from here") + " ↗", "muted", 10, RIGHT)
        gutter = QRectF(0, plot.top() - 2, plot.left() - 5, line)
        if numbers.length:  # separate examples, which would run together into one block
            gutter.moveTop(plot.center().y() - line / 2)
            draw_label(painter, gutter, tr("examples"), "muted", 10, RIGHT)
            return
        rows, values = outline(numbers.table.values[:, 0], int(plot.width()))
        low = float(np.nanmin(values))
        high = float(np.nanmax(values))
        y = plot.bottom() - plot.height() * (values - low) / (high - low or 1)
        x = plot.left() + plot.width() * (rows + 0.5) / len(numbers.table)
        draw_line(painter, x, y, "muted", 1)
        draw_label(painter, gutter, number(high), "muted", 10, RIGHT)
        gutter.moveBottom(plot.bottom() + 2)
        draw_label(painter, gutter, number(low), "muted", 10, RIGHT)

    def describe(self, point: QPointF) -> str:
        assert self.numbers is not None
        return plain_tip(row_names(self.numbers, [self.row_at(point.x())])[0])


class Overview(WholeSeries):
    """With a box round the stretch that the views show. Drag it, or use the arrow keys."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(42)
        self._inspection = inspection
        self.setMaximumHeight(theme.px(130))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def draw(self, painter: QPainter) -> None:
        if (stretch := self._inspection.stretch) is not None:
            plot = self.plot()
            box = QRectF(0, plot.top(), 0, plot.height())
            box.setWidth(max(5, self.x_of(stretch.end) - self.x_of(stretch.first)))
            box.moveCenter(QPointF(self.x_of(stretch.first + len(stretch) / 2), plot.center().y()))
            painter.fillRect(box, theme.colour("accent", 50))
            draw_outline(painter, box, "accent", 1.5)

    def pressed(self, point: QPointF) -> None:
        assert self.numbers is not None
        half = 0 if self.numbers.length else len(Stretch.at(self.numbers)) // 2
        self._inspection.show_stretch(max(0, self.row_at(point.x()) - half))
        self.update()  # the box keeps up with the mouse, even if the views are behind

    def describe(self, point: QPointF) -> str:
        return super().describe(point) + plain_tip(tr("Click or drag to show these rows."))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        stretch = self._inspection.stretch
        way = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if stretch is None or way is None:
            event.ignore()
        else:
            stride = stretch.numbers.length or len(stretch) // 4
            self._inspection.show_stretch(max(0, stretch.first + way * stride))
