"""A plot that pans and zooms, and labelled points for it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QTransform
from PySide6.QtWidgets import QToolTip

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.views.common.plot import Plot
from rnnviz.model.arrays import Floats, Ints

_GLIDE_MS = 350
_MOST_LABELS = 160


class FreePlot(Plot):
    """Drag to pan, and turn the wheel to zoom. `pressed` reports a plain click."""

    def __init__(
        self, x_label: str, y_label: str, figure: bool, tips: Callable[[float, float], str]
    ) -> None:
        super().__init__(x_label, y_label, figure, tips)
        self.item.setMouseEnabled(True, True)
        self.item.getAxis("bottom").setHeight(theme.px(34))
        self.moved_by_hand = False
        self.item.vb.sigRangeChangedManually.connect(self._on_moved)
        self.widget.scene().sigMouseClicked.connect(self._on_click)

    def show_box(self, left: float, right: float, bottom: float, top: float) -> None:
        self.item.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and not event.buttons():
            x, y = self.data_at(event.position())
            text = self.describe(x, y) if self.item.vb.viewRect().contains(x, y) else ""
            QToolTip.showText(event.globalPosition().toPoint(), text, self)
        return False

    def _on_moved(self) -> None:
        self.moved_by_hand = True

    def _on_click(self, event: Any) -> None:
        at = self.item.vb.mapSceneToView(event.scenePos())
        if self.item.vb.viewRect().contains(at):
            self.pressed.emit(at.x(), at.y())


class Points(pg.GraphicsObject):  # type: ignore[misc]
    """Dots that glide to new places. They are labelled in order, wherever there is still room.

    `path` is how many of the first dots are drawn large. With `joined`, a line runs through those.
    """

    def __init__(self, plot: FreePlot) -> None:
        super().__init__()
        self._plot = plot
        self.places: Floats = np.zeros((0, 2))
        self._from: Floats = self.places
        self._to: Floats = self.places
        self.labels: Sequence[str] = ()
        self.colours: Ints = np.zeros(0, np.uint32)
        self.path = 0
        self.joined = False
        self.selected = -1
        self._glide = QVariantAnimation(plot, duration=_GLIDE_MS, startValue=0.0, endValue=1.0)
        self._glide.valueChanged.connect(self._on_glide)
        self._extent = np.zeros(4)  # how far the plot reaches left, down, right and up from 0
        plot.item.addItem(self, ignoreBounds=True)

    def move_to(self, places: Floats, glide: bool) -> None:
        if np.array_equal(places, self._to):
            self.update()
            return
        self._glide.stop()
        self._from = self.places
        self._to = places
        if glide and places.shape == self.places.shape:
            self._glide.start()
        else:
            self.places = places
        self.update()
        if len(places) and not self._plot.moved_by_hand:  # the range only widens
            reach = np.concatenate((-places.min(0), places.max(0)))
            self._extent = np.fmax(self._extent, 1.1 * reach + 1e-6)
            left, bottom, right, top = self._extent.clip(0, 1e100)
            self._plot.show_box(-left, right, -bottom, top)

    def fit(self) -> None:
        self._extent = np.zeros(4)
        self._plot.moved_by_hand = False
        places = self._to
        self._to = np.zeros((0, 2))
        self.move_to(places, glide=False)

    def nearest(self, x: float, y: float) -> int | None:
        if not len(self.places):
            return None
        dx, dy = ((self.places - (x, y)) / self._plot.item.vb.viewPixelSize()).T
        pixels = np.hypot(dx, dy)
        return int(pixels.argmin()) if pixels.min() < 14 else None

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        # In the widget's own pixels, so that dots and words keep their size at any zoom.
        to_pixels = self.sceneTransform()
        painter.setTransform(QTransform(to_pixels).inverted()[0], combine=True)
        room = to_pixels.mapRect(self.boundingRect())
        x = self.places[:, 0] * to_pixels.m11() + to_pixels.dx()
        y = self.places[:, 1] * to_pixels.m22() + to_pixels.dy()
        inside = (room.left() < x) & (x < room.right()) & (room.top() < y) & (y < room.bottom())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for pixel in np.unique(self.colours[self.path :]).tolist():
            colour = QColor.fromRgb(pixel)
            these = inside & (self.colours == pixel)
            colour.setAlpha(130)
            painter.setPen(QPen(colour, theme.px(5), c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints([QPointF(*at) for at in zip(x[these], y[these], strict=True)])
        large_dots = np.column_stack((x, y))[: self.path].clip(-1e5, 1e5)
        path = [QPointF(*at) for at in large_dots.tolist()]
        if self.joined:
            painter.setPen(QPen(theme.colour("ink", 170), 1.4))
            painter.drawPolyline(path)
        for index, point in enumerate(path):
            painter.setPen(theme.colour("card"))
            painter.setBrush(theme.colour("selected" if index == self.selected else "muted"))
            radius = theme.px(6 if index == self.selected else 4)
            painter.drawEllipse(point, radius, radius)
        self._label(painter, np.flatnonzero(inside), x, y, room)

    def _label(self, painter: QPainter, shown: Ints, x: Floats, y: Floats, room: QRectF) -> None:
        """Each label takes some squares of a grid, and is left out if those are taken."""
        cell = theme.px(7)
        taken: set[tuple[int, int]] = set()
        count = 0
        for index in shown.tolist():
            text = self.labels[index]
            large = index < self.path
            size = 12 if large else 11
            left = x[index] + theme.px(5)
            base = y[index] - theme.px(3)
            column, line = int(left // cell), int(base // cell)
            if (column, line) in taken or base < room.top() + 2 * cell:
                continue
            width = text_width(text, size, bold=large)
            across = range(column, int((left + width) // cell) + 1)
            if left + width > room.right() or any((c, line) in taken for c in across):
                continue
            taken.update((c, n) for c in (*across, across.stop) for n in range(line - 2, line + 3))
            if large:
                painter.fillRect(
                    QRectF(left, base - 1.6 * cell, width, 2 * cell), theme.colour("card", 200)
                )
            painter.setFont(theme.font(size, bold=large))
            painter.setPen(theme.colour("ink" if large else "muted"))
            painter.drawText(QPointF(left, base), text)
            count += 1
            if count == _MOST_LABELS:
                return

    def _on_glide(self, share: float) -> None:
        self.places = self._from + (self._to - self._from) * share
        self.update()
