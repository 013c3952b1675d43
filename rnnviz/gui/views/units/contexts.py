"""The contexts that drive a unit furthest."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import number, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_box, draw_fitted, ink
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.units.tiles import LINE, Reading, Tile, draw_tiles, mark, tile_at
from rnnviz.i18n import tr


class ContextList(Canvas):
    """A context in each row, lined up on the token after which the value was taken."""

    def __init__(self, heading: str, send: Callable[[int], object]) -> None:
        super().__init__(5 * LINE)
        self.heading, self._send = heading, send
        self.reading: Reading | None = None
        self.positions: list[int] = []
        self.current = 0
        self.setAccessibleName(heading)
        self.setAccessibleDescription(tr("Up and Down choose a context, and Enter inspects it."))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def ready(self) -> bool:
        return self.reading is not None

    def row_box(self, index: int) -> QRectF:
        line = theme.px(LINE)
        return QRectF(1, (index + 1) * line + 2, self.width() - 2, line - 2)

    def on_show(self) -> list[int]:
        return self.positions[: (self.height() - 2) // theme.px(LINE) - 1]

    def layer_key(self) -> tuple[object, ...]:
        assert self.reading is not None
        return self.reading.scan, self.reading.unit, self.reading.top

    def draw_layer(self, painter: QPainter) -> None:
        assert self.reading is not None
        ink(painter, "ink", 11, bold=True)
        painter.drawText(self.row_box(-1), LEFT, self.heading)
        if not self.positions:
            ink(painter, "muted", 11)
            done = self.reading.scan is not None
            text = tr("No values to show.") if done else tr("Reading the corpus…")
            painter.drawText(self.row_box(0), LEFT, text)
        for index, position in enumerate(self.on_show()):
            box, tiles = self.row_box(index), self._tiles(index)
            box.setWidth(theme.px(50))
            ink(painter, "muted")
            draw_fitted(painter, box, number(self.reading.value(position), 4), 11, RIGHT)
            draw_tiles(painter, tiles, self.reading.top)
            mark(painter, tiles[0])

    def draw(self, painter: QPainter) -> None:
        pointed = None if self.pointer is None else self._row_at(self.pointer)
        for index in {pointed, self.current if self.hasFocus() else None}:
            if index is not None and index < len(self.on_show()):
                draw_box(painter, self.row_box(index).adjusted(0, -1, 0, 1), None, "blue", 3)

    def pointed(self, point: QPointF | None) -> None:
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self._row_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and index is not None:
            self.current = index
            self._send(self.positions[index])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, last = Qt.Key, len(self.on_show()) - 1
        if event.key() in (key.Key_Up, key.Key_Down):
            self.current = max(0, min(last, self.current + (-1, 1)[event.key() == key.Key_Down]))
            self.update()
        elif event.key() in (key.Key_Return, key.Key_Enter) and self.current <= last:
            self._send(self.positions[self.current])
        else:
            event.ignore()

    def describe(self, point: QPointF) -> str:
        if (index := self._row_at(point)) is None or self.reading is None:
            return ""
        tiles = self._tiles(index)
        tile = tile_at(tiles, point) or tiles[0]
        return tip(self.reading.tip(tile.token, tile.value), tr("Click to inspect this text."))

    def _row_at(self, point: QPointF) -> int | None:
        index = int((point.y() - 1) // theme.px(LINE)) - 1
        return index if 0 <= index < len(self.on_show()) else None

    def _tiles(self, index: int) -> list[Tile]:
        """The token itself, then those after it and those before it, as far as they fit."""
        reading, box, position = self.reading, self.row_box(index), self.positions[index]
        assert reading is not None and reading.scan is not None
        piece, tiles = reading.scan.piece_of(position), list[Tile]()
        anchor = round(box.right() - max(box.width() / 4, reading.width(reading.token(position))))
        sides = {1: range(position, piece.stop), -1: range(position - 1, piece.start - 1, -1)}
        for way, positions in sides.items():
            x = float(anchor)
            for at in positions:
                width = reading.width(token := reading.token(at))
                width = max(width, theme.px(14)) if at == position else width  # room for its mark
                left = x if way == 1 else x - width
                if tiles and not theme.px(56) <= left <= box.right() - width:
                    break
                place = QRectF(left, box.top(), width - 1, box.height())
                tiles.append(Tile(place, token, reading.value(at), at))
                x += way * width
        return tiles
