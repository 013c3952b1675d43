"""A widget that a view paints by itself."""

import math
from collections.abc import Callable, Hashable

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFocusEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import PagePainter, draw_outline
from rnnviz.gui.kit.widgets import came_by_tab
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection

_MOST_STAMPS = 1000


class Canvas(QWidget):
    """`draw_layer` is kept as a picture until `layer_key` changes; `draw` paints over it."""

    def __init__(self, least_height: int = 40) -> None:
        super().__init__()
        self.figure = False  # when true nothing is cached, so that an SVG stays vector art
        self.on_page = False  # whether it is part of a figure of a chosen size
        self.small = False  # and whether that page is small
        self.pointer: QPointF | None = None
        self._layer: tuple[Hashable, QPixmap] | None = None
        self._stamps: dict[Hashable, QPixmap] = {}
        self._ratio = 1.0
        self._tabbed_to = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setMinimumHeight(theme.px(least_height))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def ready(self) -> bool:
        """Whether there is anything to draw."""
        return True

    def layer_key(self) -> Hashable:
        """All that `draw_layer` depends on, besides the size. None for no layer."""
        return None

    def draw_layer(self, painter: QPainter) -> None:
        """What stays the same from frame to frame."""

    def draw(self, painter: QPainter) -> None:
        """What changes."""

    def describe(self, point: QPointF) -> str:
        """The tooltip for a point, as rich text."""
        return ""

    def pressed(self, point: QPointF) -> None:
        """Called for a click or a drag at the point."""

    def pointed(self, point: QPointF | None) -> None:
        """Called when the pointer moves to the point, or with None when it leaves."""

    def stamp(
        self,
        painter: QPainter,
        place: tuple[float, float, float, float],
        draw: Callable[..., None],
        *details: Hashable,
    ) -> None:
        """Like `draw(painter, box, *details)`, but from a kept picture, at a tenth of the cost."""
        x, y, width, height = place
        if self.figure:
            draw(painter, QRectF(x, y, width, height), *details)
            return
        key = (draw, width, height, details)
        picture = self._stamps.get(key)
        if picture is None:
            if len(self._stamps) >= _MOST_STAMPS:
                del self._stamps[next(iter(self._stamps))]
            picture = self._picture(
                QSize(math.ceil(width), math.ceil(height)),
                theme.colour("card", 0),
                lambda own: draw(own, QRectF(0, 0, width, height), *details),
            )
            self._stamps[key] = picture
        painter.drawPixmap(round(x), round(y), picture)

    def redraw(self) -> None:
        """Repaints, and keeps an open tooltip's numbers current."""
        self.update()
        if self.pointer is not None and QToolTip.isVisible():
            self._show_tip(self.pointer)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ratio != self.devicePixelRatioF():  # the window is on another screen
            self._ratio = self.devicePixelRatioF()
            self._layer = None
            self._stamps = {}
        with (PagePainter if self.on_page else QPainter)(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            ready = self.ready()
            key = self.layer_key() if ready else None
            if key is None or self.figure:
                painter.fillRect(self.rect(), theme.colour("card"))
                if key is not None:
                    painter.save()
                    self.draw_layer(painter)
                    painter.restore()
            else:
                painter.drawPixmap(0, 0, self._cached_layer(key))
            if ready:
                self.draw(painter)
            if self._tabbed_to and self.hasFocus():
                painter.resetTransform()
                painter.setClipping(False)
                draw_outline(
                    painter, QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), "accent", 1
                )

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._tabbed_to = came_by_tab(event)
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.ready():
            self.pressed(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.ready():
            self.pointer = event.position()
            self.pointed(self.pointer)
            if event.buttons() & Qt.MouseButton.LeftButton:
                self.pressed(self.pointer)
            if self.pointer is not None:  # the press may have moved the canvas from under it
                self._show_tip(self.pointer)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.pointed(None)

    def _show_tip(self, point: QPointF) -> None:
        if self.ready():
            QToolTip.showText(self.mapToGlobal(point.toPoint()), self.describe(point), self)

    def _cached_layer(self, key: Hashable) -> QPixmap:
        key = (key, self.width(), self.height())
        if self._layer is None or self._layer[0] != key:
            self._layer = key, self._picture(self.size(), theme.colour("card"), self.draw_layer)
        return self._layer[1]

    def _picture(self, size: QSize, ground: QColor, draw: Callable[[QPainter], None]) -> QPixmap:
        picture = QPixmap(size.expandedTo(QSize(1, 1)) * self._ratio)
        picture.setDevicePixelRatio(self._ratio)
        picture.fill(ground)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(painter)
        return picture


class FrameCanvas(Canvas):
    """A canvas that draws the inspection's current frame."""

    def __init__(self, inspection: Inspection, least_height: int = 40) -> None:
        super().__init__(least_height)
        self.inspection = inspection

    @property
    def frame(self) -> Frame:
        assert self.inspection.frame is not None
        return self.inspection.frame

    @property
    def marked(self) -> int | None:
        """The selected step, unless this is a figure that leaves the selection out."""
        plain = self.figure and not self.inspection.options.figure_notes
        return None if plain else self.inspection.selected

    def ready(self) -> bool:
        return self.inspection.frame is not None
