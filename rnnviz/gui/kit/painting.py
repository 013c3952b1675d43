"""Drawing that the views share. Painting holds the GIL, so these make few calls."""

import math
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QStaticText, QTransform

from rnnviz.gui.kit import theme
from rnnviz.model.arrays import Floats

CENTRE = int(Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip)
LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip)
RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip)
NO_PEN = Qt.PenStyle.NoPen
_SMALLEST_FONT = 10
_SUBSCRIPT_FONT = 15  # Qt draws a subscript at two thirds of this, which is the smallest font


class PagePainter(QPainter):
    """With this painter, `draw_rich` draws no subscript smaller than the smallest font."""


def with_legible_subscripts(markup: str) -> str:
    style = f"style='font-size:{theme.px(_SUBSCRIPT_FONT)}px'"
    return markup.replace("<sub>", f"<sub {style}>").replace("<sup>", f"<sup {style}>")


def ink(painter: QPainter, colour: str = "ink", size: int = 12, bold: bool = False) -> None:
    """Sets the colour and font of the text that follows."""
    painter.setPen(theme.colour(colour))
    painter.setFont(theme.font(size, bold))


def text_width(text: str, size: int = 12, bold: bool = False) -> float:
    return _width(text, theme.font(size, bold))


@lru_cache(4096)
def _width(text: str, font: QFont) -> float:
    return QFontMetricsF(font).horizontalAdvance(text)


@lru_cache(4096)
def _fitted(text: str, width: int, size: int, scale: int) -> tuple[str, int]:
    """The text and the font size that fit. `scale` only keeps text sizes apart in the cache."""
    for smaller in range(size, min(size, _SMALLEST_FONT) - 1, -1):
        if text_width(text, smaller) <= width:
            return text, smaller
    metrics = QFontMetricsF(theme.font(_SMALLEST_FONT))
    return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width), _SMALLEST_FONT


def draw_fitted(
    painter: QPainter, box: QRectF, text: str, size: int = 12, align: int = CENTRE
) -> None:
    """Plain text in the pen's colour, shrunk and if need be cut short to fit the box."""
    text, size = _fitted(text, math.ceil(box.width()), size, theme.px(100))
    painter.setFont(theme.font(size))
    painter.drawText(box, align, text)


@lru_cache(512)
def _laid_out(markup: str, font: QFont, colour: int) -> QStaticText:
    text = QStaticText(markup)
    text.setTextFormat(Qt.TextFormat.RichText)
    text.prepare(QTransform(), font)
    return text


def unbroken(markup: str) -> str:
    """Qt would otherwise break a line after the slash of a derivative."""
    return f"<div style='white-space:pre'>{markup}</div>"


def draw_rich(painter: QPainter, box: QRectF, markup: str, align: int = CENTRE) -> None:
    """One line of our own markup, such as s<sub>t</sub>. Never users' text unescaped."""
    if isinstance(painter, PagePainter) and painter.font().pixelSize() < theme.px(_SUBSCRIPT_FONT):
        markup = with_legible_subscripts(markup)
    text = _laid_out(unbroken(markup), painter.font(), painter.pen().color().rgb())
    spare = box.width() - text.size().width()
    x = box.left()
    if align == RIGHT:
        x += spare
    elif align != LEFT:
        x += spare / 2
    painter.drawStaticText(QPointF(x, box.center().y() - text.size().height() / 2), text)


def rich_width(markup: str, size: int) -> float:
    return _laid_out(unbroken(markup), theme.font(size), 0).size().width()


def draw_upright(
    painter: QPainter, box: QRectF, text: str, size: int = 11, align: int = CENTRE
) -> None:
    """Plain text that reads upward. RIGHT puts its end at the top of the box."""
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    draw_fitted(painter, QRectF(0, 0, box.height(), box.width()), text, size, align)
    painter.restore()


def draw_label(
    painter: QPainter, box: QRectF, text: str, colour: str, size: int, align: int = CENTRE
) -> None:
    """Like `draw_fitted`, but it sets its own colour, as `Canvas.stamp` requires."""
    painter.setPen(theme.colour(colour))
    draw_fitted(painter, box, text, size, align)


def draw_if_it_fits(painter: QPainter, box: QRectF, text: str, colour: str, size: int) -> None:
    """For a number, which would mislead if it were cut short."""
    if text_width(text, _SMALLEST_FONT) <= int(box.width()):
        draw_label(painter, box, text, colour, size)


def draw_box(
    painter: QPainter, box: QRectF, fill: str | None, border: str | None = None, radius: float = 5
) -> None:
    painter.setPen(theme.colour(border) if border else NO_PEN)
    painter.setBrush(theme.colour(fill) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, radius, radius)


def draw_outline(
    painter: QPainter, box: QRectF, colour: str = "selected", width: float = 2
) -> None:
    line = QPen(theme.colour(colour), width)
    line.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    painter.setPen(line)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)


def draw_rule(
    painter: QPainter,
    left: float,
    right: float,
    y: float,
    colour: str = "grid",
    dashed: bool = False,
) -> None:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(theme.colour(colour), 1, style))
    painter.drawLine(QPointF(left, int(y) + 0.5), QPointF(right, int(y) + 0.5))


def draw_line(
    painter: QPainter, x: Floats, y: Floats, colour: str, width: float, dotted: bool = False
) -> None:
    """Joins the points, and leaves a gap wherever y is NaN."""
    style = Qt.PenStyle.DotLine if dotted else Qt.PenStyle.SolidLine
    pen = QPen(theme.colour(colour), width, style)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setPen(pen)
    known = np.flatnonzero(np.isfinite(y))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        painter.drawPolyline(list(map(QPointF, x[run].tolist(), y[run].tolist())))


def draw_arrow(
    painter: QPainter, start: QPointF, end: QPointF, colour: QColor, width: float = 1.2
) -> None:
    x, y = start.x(), start.y()
    dx, dy = end.x() - x, end.y() - y
    length = math.hypot(dx, dy)
    if not length:
        return
    dx, dy = dx / length, dy / length
    half_shaft = width / 2
    half_head = 2.2 + half_shaft * 1.3
    neck = length - min(4.5 + width * 0.8, 0.7 * length)  # where the head begins
    # Each corner is (a, b): how far along the arrow it lies, and how far to one side.
    one_side = [(0, half_shaft), (neck, half_shaft), (neck, half_head)]
    other_side = [(a, -b) for a, b in reversed(one_side)]
    outline = [*one_side, (length, 0), *other_side]
    painter.setPen(NO_PEN)
    painter.setBrush(colour)
    painter.drawPolygon([QPointF(x + a * dx - b * dy, y + a * dy + b * dx) for a, b in outline])
