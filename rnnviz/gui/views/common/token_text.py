"""Text whose tokens lie on the colour of some value: as running lines, or as a list of contexts."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent

from rnnviz.analysis.model import Model
from rnnviz.analysis.scan import Scan
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import ink_on, signed
from rnnviz.gui.kit.formatting import exact, html, shown, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_fitted, draw_outline, ink, text_width
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.i18n import tr
from rnnviz.model.arrays import Flags, Floats
from rnnviz.text.tokens.records import LINE_BREAK

LINE = 21
_WIDEST_TOKEN = 130
_LEAD = 56  # the room for the number before a context


class Strip(NamedTuple):
    tokens: Sequence[str]
    values: Floats  # NaN for no colour
    places: Sequence[int]  # what a click on each token reports
    underlined: Floats | None = None
    anchor: int | None = None  # a context takes one row, lined up on this token
    lead: str = ""  # and begins with this
    line_starts: Flags | None = None  # the tokens that begin an example


class Tile(NamedTuple):
    box: QRectF
    strip: Strip
    at: int

    @property
    def place(self) -> int:
        return self.strip.places[self.at if self.strip.anchor is None else self.strip.anchor]


def strip_of(scan: Scan, rows: range, values: Floats) -> Strip:
    """Those rows of a scan. The places are positions in its text."""
    positions = scan.positions[rows]
    tokens = scan.text.vocabulary.decode(scan.text.ids[positions])
    return Strip(tokens, values[rows], positions.tolist(), line_starts=scan.example_starts(rows))


def context_of(scan: Scan, row: int, values: Floats, lead: str) -> Strip:
    rows = scan.around(row, 70)
    return strip_of(scan, rows, values)._replace(anchor=rows.index(row), lead=lead)


class TokenText(Canvas):
    chosen = Signal(int)  # a place
    opened = Signal(int)  # by a double click, or Enter
    dragged = Signal(int, int)  # from the first place to the last

    def __init__(self, name: str, lines: int = 2) -> None:
        super().__init__((lines + 1) * LINE)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.heading = name
        self.top = 1.0
        self.marked = range(0)
        self.strips: Sequence[Strip] = ()
        self.explain: Callable[[Tile], str] = _value_after
        self._key: Hashable = None
        self._tight = False  # characters have no space between them
        self._breaks: set[str] = set()  # the tokens that end a line
        self._backward = False
        self._tiles: list[Tile] | None = None
        self._drag_start: int | None = None

    def show_text(
        self, model: Model, key: Hashable, heading: str, strips: Sequence[Strip], top: float
    ) -> None:
        """`key` is all that the strips depend on, and `top` the value that is full red."""
        if self._key == (key, heading, top):
            return
        self._key = key, heading, top
        self._tiles = None
        self.heading = heading
        self.strips = strips
        self.top = top
        self._tight = model.tokenizer.kind == "char"
        self._backward = model.chains[model.chain].role == "reverse"
        # In prose a boundary ends a sentence, and the lines' own ends are not kept.
        lined = self._tight or model.corpus.layout != "prose"
        self._breaks = set()
        if lined and Has.ONE_VOCABULARY in model.has:
            self._breaks = {LINE_BREAK, model.tokenizer.boundary}

    @property
    def tiles(self) -> list[Tile]:
        if self._tiles is None:
            self._tiles = []
            row_count = self.height() // theme.px(LINE) - 1
            strips = self.strips[:row_count]
            middle = self._middle(strips)
            for row, strip in enumerate(strips, 1):
                if strip.anchor is None:
                    self._tiles += self._wrapped(strip)
                else:
                    self._tiles += self._row(strip, row, middle)
        return self._tiles

    def layer_key(self) -> Hashable:
        return self._key, self.heading

    def draw_layer(self, painter: QPainter) -> None:
        ink(painter, "ink", 11, bold=True)
        painter.drawText(QRectF(2, 0, 0, theme.px(LINE)), LEFT, self.heading)
        values = np.array([tile.strip.values[tile.at] for tile in self.tiles], float)
        for tile, pixel in zip(self.tiles, signed(values, self.top).tolist(), strict=True):
            box, strip, at = tile
            if at == strip.anchor:
                painter.setPen(theme.colour("muted"))
                lead = QRectF(0, box.top(), theme.px(50), box.height())
                draw_fitted(painter, lead, strip.lead, 11, RIGHT)
            painter.setPen(theme.colour("ink"))
            if not np.isnan(strip.values[at]):
                painter.fillRect(box, QColor.fromRgb(pixel))
                painter.setPen(ink_on(pixel))
            draw_fitted(painter, box, _face(strip.tokens[at]))
            if strip.underlined is not None and strip.underlined[at]:
                under = QRectF(box.left(), box.bottom() - 1, box.width() + 1, 2.5)
                painter.fillRect(under, theme.colour("ink"))

    def draw(self, painter: QPainter) -> None:
        for tile in self.tiles:
            anchored = tile.at == tile.strip.anchor
            if anchored or (tile.strip.anchor is None and tile.place in self.marked):
                chosen = tile.place in self.marked
                draw_outline(painter, tile.box, "card", 1.5)  # one of two tones shows on any colour
                draw_outline(
                    painter, tile.box.adjusted(-1, -1, 1, 1), "selected" if chosen else "muted"
                )

    def tile_at(self, point: QPointF) -> Tile | None:
        return next((t for t in self.tiles if t.box.adjusted(0, 0, 1, 2).contains(point)), None)

    def describe(self, point: QPointF) -> str:
        tile = self.tile_at(point)
        return tip(self.explain(tile)) if tile else ""

    def pressed(self, point: QPointF) -> None:
        if (tile := self.tile_at(point)) is not None:
            if self._drag_start is None:
                self._drag_start = tile.place
            first, last = sorted((self._drag_start, tile.place))
            self.marked = range(first, last + 1)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start = self._drag_start
        self._drag_start = None
        if start is not None and self.marked:
            self.dragged.emit(self.marked[0], self.marked[-1])
            self.chosen.emit(start)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (tile := self.tile_at(event.position())) is not None:
            self.opened.emit(tile.place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down choose among contexts."""
        places = [tile.place for tile in self.tiles if tile.at == tile.strip.anchor]
        here = next((i for i, place in enumerate(places) if place in self.marked), -1)
        if places and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            place = places[(here + (1 if event.key() == Qt.Key.Key_Down else -1)) % len(places)]
            self.marked = range(place, place + 1)
            self.update()
            self.chosen.emit(place)
        elif here >= 0 and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(places[here])
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._tiles = None

    def _width(self, token: str) -> float:
        padding = 1 if self._tight else 7
        return min(round(text_width(_face(token))) + padding + 1, theme.px(_WIDEST_TOKEN))

    def _wrapped(self, strip: Strip) -> Iterator[Tile]:
        line = theme.px(LINE)
        gap = 0 if self._tight else 1
        x = 2.0
        y = line
        for at, token in enumerate(strip.tokens):
            width = self._width(token)
            new_example = at > 0 and strip.line_starts is not None and strip.line_starts[at]
            after_break = at > 1 and strip.tokens[at - 1] in self._breaks
            if new_example or after_break or x + width > self.width() - 2:
                x = 2
                y += line
            if y + line > self.height() + 1:
                return
            yield Tile(QRectF(x, y, width, line - 2), strip, at)
            x += width + gap

    def _middle(self, strips: Sequence[Strip]) -> float:
        """Where the anchors line up. Short contexts stay beside their numbers."""
        # Most of the room goes to the side that the chain has read.
        farthest = self.width() * (0.35 if self._backward else 0.75)
        needed = 0.0
        for strip in strips:
            before = sum(map(self._width, strip.tokens[: strip.anchor or 0]))
            needed = max(needed, theme.px(_LEAD) + before)
            if needed >= farthest:
                return farthest
        return needed

    def _row(self, strip: Strip, row: int, middle: float) -> Iterator[Tile]:
        """The anchor, then the tokens after it and those before it, as far as they fit."""
        line = theme.px(LINE)
        anchor = strip.anchor or 0
        middle = round(min(middle, self.width() - self._width(strip.tokens[anchor]) - 2))
        for way, steps in {1: range(anchor, len(strip.tokens)), -1: range(anchor)[::-1]}.items():
            x = float(middle)
            for at in steps:
                width = self._width(strip.tokens[at])
                left = x if way == 1 else x - width
                if at != anchor and not theme.px(_LEAD) <= left <= self.width() - width:
                    break
                yield Tile(QRectF(left, row * line, width - 1, line - 2), strip, at)
                x += way * width


def _face(token: str) -> str:
    return token if token == " " else shown(token)


def _value_after(tile: Tile) -> str:
    token = shown(tile.strip.tokens[tile.at])
    value = tile.strip.values[tile.at]
    if np.isnan(value):
        return html("{token}", token=token)
    return html(tr("after {token}: {value}"), token=token, value=exact(value))
