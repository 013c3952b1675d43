"""A ranking as labelled bars, any of which can be chosen."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_box, draw_fitted, draw_label, text_width
from rnnviz.gui.views.common.canvas import Canvas

_ROW = 21


class Bar(NamedTuple):
    name: str
    share: float  # of the full length
    text: str
    colour: str = "forward"


class RankedBars(Canvas):
    chosen = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(4 * _ROW)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.heading = ""
        self._current = -1
        self.bars: Sequence[Bar] = ()
        self.lit: Container[int] = ()

    def row_box(self, index: int) -> QRectF:
        return QRectF(0, (index + 1) * theme.px(_ROW), self.width(), theme.px(_ROW))

    def on_show(self) -> Sequence[Bar]:
        return self.bars[: self.height() // theme.px(_ROW) - 1]

    def draw(self, painter: QPainter) -> None:
        painter.setPen(theme.colour("muted"))
        draw_fitted(painter, self.row_box(-1), self.heading, 11, LEFT)
        name_width = min(theme.px(140), self.width() * 0.45)
        number_width = max((text_width(bar.text, 11) for bar in self.on_show()), default=0) + 8
        for index, bar in enumerate(self.on_show()):
            box = self.row_box(index)
            if index in self.lit or (index == self._current and self.hasFocus()):
                draw_box(painter, box, "selected_soft" if index in self.lit else "grid")
            name_box = QRectF(2, box.top(), name_width, box.height())
            draw_label(painter, name_box, bar.name, "ink", 12, RIGHT)
            length = max(1, min(1, bar.share) * (box.width() - name_width - number_width - 12))
            inside = QRectF(name_width + 8, box.top() + 4, length, box.height() - 8)
            painter.fillRect(inside, theme.colour(bar.colour))
            draw_label(painter, box.adjusted(0, 0, -3, 0), bar.text, "muted", 11, RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position())) is not None:
            self._current = index
            self.chosen.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        count = len(self.on_show())
        key = Qt.Key
        if count and event.key() in (key.Key_Up, key.Key_Down):
            self._current = (self._current + (1 if event.key() == key.Key_Down else -1)) % count
            self.update()
        elif event.key() in (key.Key_Return, key.Key_Enter) and 0 <= self._current < count:
            self.chosen.emit(self._current)
        else:
            event.ignore()

    def _index_at(self, point: QPointF) -> int | None:
        index = int(point.y() // theme.px(_ROW)) - 1
        return index if 0 <= index < len(self.on_show()) else None
