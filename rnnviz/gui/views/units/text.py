"""Running text, coloured by one unit's values."""

from collections.abc import Iterable, Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import tip
from rnnviz.gui.kit.painting import LEFT, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.signals import draw_signal_key, key_ends
from rnnviz.gui.views.units.tiles import LINE, Reading, Tile, draw_tiles, mark, tile_at
from rnnviz.i18n import tr
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID


class TextCanvas(Canvas):
    """The inspected text, then as much of the corpus as fits."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(5 * LINE)
        self.inspection = inspection
        self.reading: Reading | None = None
        self.setAccessibleName(tr("Text coloured by the unit's value"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def ready(self) -> bool:
        return self.reading is not None

    def sentence_tiles(self) -> list[Tile]:
        """Of a long text, the lines around the selected step."""
        assert self.reading is not None
        inputs, line = self.reading.frame.passage.inputs, theme.px(LINE)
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
            for tile in self._wrapped(tokens, self._corpus_top() + theme.px(LINE)):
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
        reading, line = self.reading, theme.px(LINE)
        assert reading is not None
        ink(painter, "ink", 11, bold=True)
        painter.drawText(QRectF(0, self._corpus_top(), 0, line), LEFT, tr("Start of the corpus"))
        draw_tiles(painter, self.corpus_tiles(), reading.top)
        key = QRectF(self.width() - theme.px(170), 0, theme.px(168), line)
        draw_signal_key(painter, key, *key_ends(reading.frame, reading.signal, reading.top))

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
        painter.drawText(QRectF(0, 0, 0, theme.px(LINE)), LEFT, heading)
        draw_tiles(painter, tiles, self.reading.top)
        for tile in tiles:
            if tile.place == self.inspection.selected and not self.figure:
                mark(painter, tile)

    def pressed(self, point: QPointF) -> None:
        if tile := tile_at(self.sentence_tiles(), point):
            self.inspection.select(tile.place)

    def describe(self, point: QPointF) -> str:
        tiles = self.sentence_tiles() if point.y() < self._corpus_top() else self.corpus_tiles()
        tile = tile_at(tiles, point)
        if tile is None or self.reading is None or np.isnan(tile.value):
            return ""
        return tip(self.reading.tip(tile.token, tile.value))

    def _corpus_top(self) -> float:
        return self.sentence_tiles()[-1].box.bottom() + 4

    def _wrapped(self, tokens: Iterable[tuple[str, float, int]], top: float) -> Iterator[Tile]:
        assert self.reading is not None
        x, line, edge = 2.0, theme.px(LINE), self.width() - 2
        gap = 0 if self.reading.frame.model.tokenizer.kind == "char" else 1
        for token, value, place in tokens:
            width = self.reading.width(token)
            if x + width > edge:
                x, top = 2, top + line
            yield Tile(QRectF(x, top, width, line - 2), token, value, place)
            x += width + gap
