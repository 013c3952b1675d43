"""Numbers as colours, in maps that are safe for colour-blind readers."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import tick_text
from rnnviz.gui.kit.painting import CENTRE, LEFT, NO_PEN, RIGHT, ink, text_width
from rnnviz.gui.kit.scales import round_ticks
from rnnviz.model.arrays import Floats

Pixels = NDArray[np.uint32]  # premultiplied ARGB
DIVERGING = "diverging"  # from blue to red, as the theme has it
SEQUENTIAL = "forward"  # from faint to full, in the blue of what the network computes
GOLD = "matters"  # from nothing to full, for how much something matters
_SMOOTH_SIDE = 560  # pixels
_CONTOURS = 12


@cache
def _table(name: str) -> Pixels:
    from pyqtgraph import colormap

    red, green, blue = colormap.get(name).getLookupTable(nPts=255, alpha=False).astype(np.uint32).T
    table: Pixels = 0xFF000000 | red << 16 | green << 8 | blue
    return table


@cache
def _ramp(faint: str, full: str) -> Pixels:
    start, end = (np.array(QColor(code).getRgb(), float) for code in (faint, full))
    red, green, blue, alpha = np.linspace(start, end, 255).round().astype(np.uint32).T
    table: Pixels = alpha << 24 | red << 16 | green << 8 | blue
    return table


def coloured(shares: Floats, name: str) -> Pixels:
    """`shares` run from 0 to 1."""
    colours = theme.colours
    if name == DIVERGING:
        table = _table(colours.diverging)
    elif name == GOLD:
        table = _ramp(colours.page, colours.matters)
    else:
        table = _ramp(colours.forward_soft, colours.forward)
    clipped = np.fmin(np.fmax(shares, 0), 1)  # unlike np.clip, this turns NaN into 0
    pixels: Pixels = table.take((clipped * 254 + 0.5).astype(int))
    return pixels


def signed(values: Floats, top: float) -> Pixels:
    """From −top in blue to +top in red."""
    return coloured(values / (2 * top) + 0.5, DIVERGING)


def smooth_surface(values: Floats, low: float, high: float, name: str) -> Pixels:
    """A grid of samples as a large, smooth picture, with contour lines at round heights."""
    heights = np.nan_to_num(values, nan=high).clip(low, high)
    for _ in range(2):  # once along each axis
        heights = _enlarged(heights).T
    pixels = coloured((heights - low) / (high - low), name)
    first, second, *_ = round_ticks(low, high, _CONTOURS)
    levels = heights / (second - first)
    slope = np.hypot(*np.gradient(levels)) + 1e-12  # in levels per pixel
    pixels_from_contour = np.abs(levels - np.round(levels)) / slope
    on_contour = np.clip(1 - pixels_from_contour, 0, 1)
    nearest = np.round(levels) * (second - first)
    # Flat ground has no contour, and nor has a height that the surface only touches.
    on_contour[(slope < 1e-4) | (nearest <= low) | (nearest >= high)] = 0
    channels = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)
    line = np.array([theme.colour("ink").rgba()], np.uint32).view(np.uint8).astype(float)
    blended = channels + (line - channels) * (0.3 * on_contour[..., None])
    lined: Pixels = blended.astype(np.uint8).view(np.uint32)[..., 0]
    return lined


def _enlarged(rows: Floats) -> Floats:
    """More rows, on a cubic curve through the given ones that never overshoots its neighbours."""
    at = np.linspace(0, len(rows) - 1, _SMOOTH_SIDE)
    index = np.minimum(at.astype(int), len(rows) - 2)
    u = (at - index)[:, None]
    slopes = np.gradient(rows, axis=0)
    before, after = rows[index], rows[index + 1]
    rise = after - before
    bend = (1 - u) * (slopes[index] - rise) - u * (slopes[index + 1] - rise)
    curve: Floats = before + u * rise + u * (1 - u) * bend
    return curve.clip(np.minimum(before, after), np.maximum(before, after))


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


def draw_colour_key(
    painter: QPainter,
    box: QRectF,
    name: str,
    low: float,
    high: float,
    title: str = "",
    exceeded: bool = False,
) -> None:
    """A colour bar with round ticks under it, after its title. It needs 24 px of height.

    With `exceeded`, its ends are pointed, to say that larger values share their colours.
    """
    ink(painter, "muted", 11)
    painter.drawText(QRectF(box.left(), box.top(), 0, theme.px(10)), LEFT, title)
    left = box.left() + text_width(title, 11) + theme.px(12)
    bar = QRectF(left, box.top() + 1, box.right() - left - theme.px(14), theme.px(8))
    pixels = coloured(np.linspace(0, 1, 128)[None], name)
    draw_pixels(painter, bar, pixels)
    if exceeded:
        painter.setPen(NO_PEN)
        for pixel, x, way in ((pixels[0, 0], bar.left(), -1), (pixels[0, -1], bar.right(), 1)):
            painter.setBrush(QColor.fromRgb(int(pixel)))
            point = QPointF(x + way * bar.height(), bar.center().y())
            painter.drawPolygon([QPointF(x, bar.top()), point, QPointF(x, bar.bottom())])
    ink(painter, "muted", 10)
    ticks = round_ticks(low, high, max(2, int(bar.width()) // theme.px(48)))
    if len(ticks) == 3 and sum(text_width(tick_text(v), 10) for v in ticks) + 8 > bar.width():
        ticks = ticks[::2]  # the middle label would touch the others
    for value in ticks:
        x = bar.left() + bar.width() * (value - low) / (high - low)
        painter.drawLine(QPointF(x, bar.bottom()), QPointF(x, bar.bottom() + 2))
        painter.drawText(QRectF(x, bar.bottom() + 2, 0, theme.px(13)), CENTRE, tick_text(value))
