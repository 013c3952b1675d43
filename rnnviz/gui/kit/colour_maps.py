"""Numbers as colours, in maps that are safe for colour-blind readers."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import LEFT, RIGHT, ink, text_width
from rnnviz.model.arrays import Floats

Pixels = NDArray[np.uint32]  # premultiplied ARGB
DIVERGING = "CET-D1"  # from blue through white to red
SEQUENTIAL = "viridis"  # from dark to bright


@cache
def _table(name: str) -> Pixels:
    from pyqtgraph import colormap

    red, green, blue = colormap.get(name).getLookupTable(nPts=255, alpha=False).astype(np.uint32).T
    table: Pixels = 0xFF000000 | red << 16 | green << 8 | blue
    return table


def coloured(shares: Floats, name: str) -> Pixels:
    """`shares` run from 0 to 1."""
    if name == DIVERGING and theme.colours is theme.DARK:
        name = "CET-D4"  # through a dark middle, so that zero does not glare
    clipped = np.fmin(np.fmax(shares, 0), 1)  # unlike np.clip, this turns NaN into 0
    pixels: Pixels = _table(name).take((clipped * 254 + 0.5).astype(int))
    return pixels


def signed(values: Floats, top: float) -> Pixels:
    """From −top in blue to +top in red."""
    return coloured(values / (2 * top) + 0.5, DIVERGING)


def ink_on(pixel: int) -> QColor:
    """Black or white, whichever is easier to read on that colour."""
    colour = QColor.fromRgb(int(pixel))
    bright = 0.3 * colour.red() + 0.59 * colour.green() + 0.11 * colour.blue() > 135
    return QColor("#1b2230" if bright else "#ffffff")


def as_image(pixels: Pixels) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape
    form = QImage.Format.Format_ARGB32_Premultiplied
    return QImage(pixels.data, width, height, 4 * width, form).copy()


def draw_pixels(painter: QPainter, box: QRectF, pixels: Pixels) -> None:
    """Stretched over the box with crisp edges."""
    image = as_image(pixels)
    engine = painter.paintEngine()
    if engine.type() in (engine.Type.SVG, engine.Type.Pdf):  # viewers blur small images
        across = math.ceil(2 * box.width() / image.width())
        down = math.ceil(2 * box.height() / image.height())
        image = image.scaled(image.width() * max(1, across), image.height() * max(1, down))
    painter.drawImage(box, image)


def as_squares(pixels: Pixels) -> Pixels:
    """(n, H) as n small grids, (n, rows, columns), with unused places clear."""
    count, units = pixels.shape
    columns = math.ceil(math.sqrt(units)) if units > 3 else units
    rows = math.ceil(units / columns)
    grids = np.zeros((count, rows * columns), np.uint32)
    grids[:, :units] = pixels
    return grids.reshape(count, -1, columns)


def draw_key(
    painter: QPainter,
    box: QRectF,
    name: str,
    low: str,
    high: str,
    span: tuple[float, float] = (0, 1),
) -> None:
    """A colour bar between its two end labels."""
    ink(painter, "muted", 11)
    painter.drawText(box, LEFT, low)
    painter.drawText(box, RIGHT, high)
    bar = box.adjusted(text_width(low, 11) + 5, 0, -text_width(high, 11) - 5, 0)
    bar.setTop(box.center().y() - 4)
    bar.setHeight(8)
    draw_pixels(painter, bar, coloured(np.linspace(*span, 128)[None], name))
