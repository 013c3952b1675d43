"""A chart of labelled dots on two principal axes. The dots glide to their new places."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QVariantAnimation, Signal
from PySide6.QtGui import QPainter, QTransform

from rnnviz.analysis.maps import Projection
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import percent
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.chart import Axis, Chart, Dots, Line, Series
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, Ints

_GLIDE_MS = 350
_MOST_LABELS = 160
_NEAR = 14  # pixels


class Group(NamedTuple):
    """Small dots of one colour, with one entry in the key."""

    name: str
    colour: str
    members: Ints  # counted from the first small dot


class Map(NamedTuple):
    projection: Projection
    places: Floats  # (dots, 2), the large dots first
    labels: Sequence[str]
    large: int  # how many are large
    large_name: str
    groups: Sequence[Group]
    joined: bool = False  # whether a line runs through the large dots
    note: str = ""


class MapChart(ChartWidget):
    chosen = Signal(int)  # a dot's index

    def __init__(self, view: View, tooltip: Callable[[int], str]) -> None:
        """`tooltip` tells of one dot. Its token says more than its coordinates would."""
        super().__init__(view, movable=True)
        self._tooltip = tooltip
        self.map: Map | None = None
        self.places: Floats = np.zeros((0, 2))  # where the dots are now, perhaps on their way
        self._from: Floats = self.places
        self._selected = -1
        self._glide = QVariantAnimation(self, duration=_GLIDE_MS, startValue=0.0, endValue=1.0)
        self._glide.valueChanged.connect(self._on_glide)
        self._words = _Labels()
        self.plot.item.addItem(self._words, ignoreBounds=True)
        self.pressed.connect(self._choose)
        view.session.run_changed.connect(self._follow_data)

    def show_map(self, new: Map | None, glide: bool = False) -> None:
        self.map = new
        self._glide.stop()
        self._from = self.places
        places = new.places if new else np.zeros((0, 2))
        moved = places.shape == self._from.shape and not np.array_equal(places, self._from)
        if glide and moved and not self._view.figure:
            self._glide.start()
        else:
            self.places = places
        self._draw()

    def select(self, index: int) -> None:
        """Marks one of the large dots."""
        self._selected = index
        self._draw()

    def rescale(self) -> None:
        self._follow_data()
        self._view.inspection.fit_scales()
        self._draw()

    def describe(self, x: float, y: float) -> str:
        index = self._nearest(x, y)
        return "" if index is None else self._tooltip(index)

    def _follow_data(self) -> None:
        self.moved_by_hand = False
        self._applied.pop("layout", None)

    def _choose(self, x: float, y: float) -> None:
        if (index := self._nearest(x, y)) is not None:
            self.chosen.emit(index)

    def _nearest(self, x: float, y: float) -> int | None:
        if not len(self.places):
            return None
        dx, dy = ((self.places - (x, y)) / self.plot.item.vb.viewPixelSize()).T
        pixels = np.hypot(dx, dy)
        return int(pixels.argmin()) if pixels.min() < _NEAR else None

    def _on_glide(self, share: float) -> None:
        if self.map is not None and self.map.places.shape == self._from.shape:
            self.places = self._from + (self.map.places - self._from) * share
            self._draw()

    def _draw(self) -> None:
        shown = self.map
        if shown is None:
            self._words.show_words(self.places, (), 0)
            self.show_chart(Chart(Axis(""), Axis(""), []))
            return
        large = self.places[: shown.large]
        small = self.places[shown.large :]
        series: list[Series] = []
        for group in shown.groups:
            x, y = small[group.members].T
            series.append(Dots(group.name, x, y, group.colour, size=5))
        x, y = large.T
        if shown.joined:
            series.append(Line("", x, y, "muted", width=1))
        series.append(Dots(shown.large_name, x, y, "ink", size=8, shape="square", outline="card"))
        if 0 <= self._selected < len(large):
            x, y = large[[self._selected]].T
            series.append(Dots("", x, y, "selected", size=15, outline="card"))
        view = type(self._view).__name__
        across, up = (map_axis(shown.projection, side, view) for side in (0, 1))
        self.show_chart(Chart(across, up, series, note=shown.note))
        self._words.show_words(self.places, shown.labels, shown.large)


def map_axis(projection: Projection, side: int, view: str) -> Axis:
    if projection.ranks:
        name = tr("principal axis {rank}", rank=projection.ranks[side])
    elif projection.axes.shape[1] <= 2:
        name = tr("unit {unit}", unit=side)
    else:
        name = tr("turned axis {rank}", rank=side + 1)
    share = percent(projection.shares[side])
    title = tr("{name}: {share} of the variance", name=name, share=share)
    return Axis(title, held=f"{view}, axis {side}")


class _Labels(pg.GraphicsObject):  # type: ignore[misc]
    """The dots' words. They are written in order, wherever there is still room."""

    def __init__(self) -> None:
        super().__init__()
        self.setZValue(1000)
        self.show_words(np.zeros((0, 2)), (), 0)

    def show_words(self, places: Floats, labels: Sequence[str], large: int) -> None:
        self.places = places
        self.labels = labels
        self.large = large
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        # In the widget's own pixels, so that the words keep their size at any zoom.
        to_pixels = self.sceneTransform()
        painter.setTransform(QTransform(to_pixels).inverted()[0], combine=True)
        room = to_pixels.mapRect(self.boundingRect())
        x = self.places[:, 0] * to_pixels.m11() + to_pixels.dx()
        y = self.places[:, 1] * to_pixels.m22() + to_pixels.dy()
        inside = (room.left() < x) & (x < room.right()) & (room.top() < y) & (y < room.bottom())
        self._label(painter, np.flatnonzero(inside), x, y, room)

    def _label(self, painter: QPainter, shown: Ints, x: Floats, y: Floats, room: QRectF) -> None:
        """Each label takes some squares of a grid, and is left out if those are taken."""
        cell = theme.px(7)
        taken: set[tuple[int, int]] = set()
        count = 0
        for index in shown.tolist():
            text = self.labels[index]
            large = index < self.large
            size = 12 if large else 11
            left = x[index] + theme.px(5)
            base = max(y[index] - theme.px(3), room.top() + 2 * cell)
            column = int(left // cell)
            line = int(base // cell)
            if (column, line) in taken:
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
