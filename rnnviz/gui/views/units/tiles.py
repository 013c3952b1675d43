"""Tokens drawn on the colour of one unit's value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from rnnviz.analysis.units import Scan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import ink_on, signed
from rnnviz.gui.kit.formatting import exact, html, shown
from rnnviz.gui.kit.painting import draw_fitted, draw_outline, text_width
from rnnviz.gui.session.inspection import Frame
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

LINE = 21
_WIDEST_TOKEN = 130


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


def draw_tiles(painter: QPainter, tiles: Sequence[Tile], top: float) -> None:
    pixels = signed(np.array([tile.value for tile in tiles]), top).tolist()
    for tile, pixel in zip(tiles, pixels, strict=True):
        if np.isnan(tile.value):
            painter.setPen(theme.colour("muted"))
        else:
            painter.fillRect(tile.box, QColor.fromRgb(pixel))
            painter.setPen(ink_on(pixel))
        draw_fitted(painter, tile.box, _face(tile.token))


def mark(painter: QPainter, tile: Tile) -> None:
    """In two tones, one of which stands out on any colour."""
    draw_outline(painter, tile.box, "card", 1.5)
    draw_outline(painter, tile.box.adjusted(-1, -1, 1, 1), "ink", 1.5)


def tile_at(tiles: Iterable[Tile], point: QPointF) -> Tile | None:
    return next((tile for tile in tiles if tile.box.contains(point)), None)
