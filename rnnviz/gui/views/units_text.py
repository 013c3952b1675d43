"""Tokens drawn on the colour of one unit's value: as running text, and as lists of contexts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter

from rnnviz.analysis.units import Scan
from rnnviz.gui import theme
from rnnviz.gui.colour_maps import DIVERGING, draw_key, ink_on, signed
from rnnviz.gui.formatting import exact, html, number, shown, tip
from rnnviz.gui.inspection import Frame, Inspection
from rnnviz.gui.painting import LEFT, RIGHT, draw_box, draw_fitted, draw_outline, ink, text_width
from rnnviz.gui.views.canvas import Canvas
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.text.vocabulary import BOUNDARY_ID

LISTED = 12
_LINE = 21
_WIDEST_TOKEN = 130
_GATES = "iforz"


@dataclass(frozen=True, eq=False)
class Reading:
    """One unit's values, on the inspected text and on the scanned corpus."""

    frame: Frame
    scan: Scan | None
    signal: str
    unit: int
    top: float  # the value at the red end of the colours

    def of_sentence(self) -> Floats:
        return self.frame.trace.signals[self.signal][:, self.unit]

    def token(self, position: int) -> str:
        assert self.scan is not None
        return self.frame.model.vocabulary.tokens[int(self.scan.ids[position])]

    def value(self, position: int) -> float:
        assert self.scan is not None
        return float(self.scan.values[position, self.unit])

    def text_up_to(self, end: int, position: int) -> str:
        """From the start of the position's piece."""
        assert self.scan is not None
        positions = range(self.scan.piece_of(position).start, end)
        return self.frame.model.tokenizer.join(map(self.token, positions))

    def width(self, token: str) -> float:
        padding = 1 if self.frame.model.tokenizer.kind == "char" else 7
        return min(round(text_width(_face(token))) + padding + 1, theme.px(_WIDEST_TOKEN))

    def tip(self, token: str, value: float) -> str:
        return html(
            tr("after {token}: {name} = {value}"),
            token=shown(token),
            name=f"{self.signal}[{self.unit}]",
            value=exact(value),
        )


class Tile(NamedTuple):
    box: QRectF
    token: str
    value: float
    place: int  # the step, or the position in the corpus


def _face(token: str) -> str:
    return token if token == " " else shown(token)


def _draw_tiles(painter: QPainter, tiles: Sequence[Tile], top: float) -> None:
    pixels = signed(np.array([tile.value for tile in tiles]), top).tolist()
    for tile, pixel in zip(tiles, pixels, strict=True):
        if np.isnan(tile.value):
            painter.setPen(theme.colour("muted"))
        else:
            painter.fillRect(tile.box, QColor.fromRgb(pixel))
            painter.setPen(ink_on(pixel))
        draw_fitted(painter, tile.box, _face(tile.token))


def _mark(painter: QPainter, tile: Tile) -> None:
    """In two tones, one of which stands out on any colour."""
    draw_outline(painter, tile.box, "card", 1.5)
    draw_outline(painter, tile.box.adjusted(-1, -1, 1, 1), "ink", 1.5)


def _tile_at(tiles: Iterable[Tile], point: QPointF) -> Tile | None:
    return next((tile for tile in tiles if tile.box.contains(point)), None)


class TextCanvas(Canvas):
    """The inspected text, then as much of the corpus as fits."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(5 * _LINE)
        self.inspection = inspection
        self.reading: Reading | None = None
        self.setAccessibleName(tr("Text coloured by the unit's value"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def ready(self) -> bool:
        return self.reading is not None

    def sentence_tiles(self) -> list[Tile]:
        """Of a long text, the lines around the selected step."""
        assert self.reading is not None
        inputs, line = self.reading.frame.passage.inputs, theme.px(_LINE)
        steps = zip(inputs, self.reading.of_sentence().tolist(), range(len(inputs)), strict=True)
        tiles, room = list(self._wrapped(steps, line)), max(1, (self.height() // line - 2) // 2)
        selected = tiles[min(self.inspection.selected, len(tiles) - 1)]
        skipped = (selected.box.top() - line) // (room * line) * room * line
        page = [tile for tile in tiles if 0 <= tile.box.top() - line - skipped < room * line]
        return [tile._replace(box=tile.box.translated(0, -skipped)) for tile in page]

    def corpus_tiles(self) -> list[Tile]:
        reading, tiles = self.reading, []
        if reading is not None and reading.scan is not None:
            # Words show where a sentence ends by themselves; characters need the line breaks.
            breaks = reading.frame.model.tokenizer.kind == "char"
            read = np.flatnonzero((reading.scan.ids[1:-1] != BOUNDARY_ID) | breaks) + 1
            tokens = ((reading.token(at), reading.value(at), at) for at in read.tolist())
            for tile in self._wrapped(tokens, self._corpus_top() + theme.px(_LINE)):
                if tile.box.bottom() > self.height():
                    break
                tiles.append(tile)
        return tiles

    def corpus_positions(self) -> list[int]:
        return [tile.place for tile in self.corpus_tiles() if not np.isnan(tile.value)]

    def layer_key(self) -> tuple[object, ...]:
        reading = self.reading
        assert reading is not None
        return reading.scan, reading.signal, reading.unit, reading.top, self._corpus_top()

    def draw_layer(self, painter: QPainter) -> None:
        reading, line = self.reading, theme.px(_LINE)
        assert reading is not None
        ink(painter, "ink", 11, bold=True)
        painter.drawText(QRectF(0, self._corpus_top(), 0, line), LEFT, tr("Start of the corpus"))
        _draw_tiles(painter, self.corpus_tiles(), reading.top)
        key, top = QRectF(self.width() - theme.px(170), 0, theme.px(168), line), f"{reading.top:g}"
        if reading.signal in _GATES or reading.frame.model.settings.cell == "relu":
            draw_key(painter, key, DIVERGING, "0", top, (0.5, 1))
        else:
            draw_key(painter, key, DIVERGING, f"−{top}", f"+{top}")

    def draw(self, painter: QPainter) -> None:
        assert self.reading is not None
        tiles, heading = self.sentence_tiles(), tr("Inspected text")
        if len(tiles) < len(self.reading.frame.passage):
            heading = tr(
                "Inspected text, steps {first} to {last} (arrow keys move on)",
                first=tiles[0].place,
                last=tiles[-1].place,
            )
        ink(painter, "ink", 11, bold=True)
        painter.drawText(QRectF(0, 0, 0, theme.px(_LINE)), LEFT, heading)
        _draw_tiles(painter, tiles, self.reading.top)
        for tile in tiles:
            if tile.place == self.inspection.selected and not self.figure:
                _mark(painter, tile)

    def pressed(self, point: QPointF) -> None:
        if tile := _tile_at(self.sentence_tiles(), point):
            self.inspection.select(tile.place)

    def describe(self, point: QPointF) -> str:
        tiles = self.sentence_tiles() if point.y() < self._corpus_top() else self.corpus_tiles()
        tile = _tile_at(tiles, point)
        if tile is None or self.reading is None or np.isnan(tile.value):
            return ""
        return tip(self.reading.tip(tile.token, tile.value))

    def _corpus_top(self) -> float:
        return self.sentence_tiles()[-1].box.bottom() + 4

    def _wrapped(self, tokens: Iterable[tuple[str, float, int]], top: float) -> Iterator[Tile]:
        assert self.reading is not None
        x, line, edge = 2.0, theme.px(_LINE), self.width() - 2
        gap = 0 if self.reading.frame.model.tokenizer.kind == "char" else 1
        for token, value, place in tokens:
            width = self.reading.width(token)
            if x + width > edge:
                x, top = 2, top + line
            yield Tile(QRectF(x, top, width, line - 2), token, value, place)
            x += width + gap


class ContextList(Canvas):
    """A context in each row, lined up on the token after which the value was taken."""

    def __init__(self, heading: str, send: Callable[[int], object]) -> None:
        super().__init__(5 * _LINE)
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
        line = theme.px(_LINE)
        return QRectF(1, (index + 1) * line + 2, self.width() - 2, line - 2)

    def on_show(self) -> list[int]:
        return self.positions[: (self.height() - 2) // theme.px(_LINE) - 1]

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
            _draw_tiles(painter, tiles, self.reading.top)
            _mark(painter, tiles[0])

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
        tile = _tile_at(tiles, point) or tiles[0]
        return tip(self.reading.tip(tile.token, tile.value), tr("Click to inspect this text."))

    def _row_at(self, point: QPointF) -> int | None:
        index = int((point.y() - 1) // theme.px(_LINE)) - 1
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
