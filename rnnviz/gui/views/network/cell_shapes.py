"""The small shapes of an opened cell, and its key."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, coloured, draw_pixels
from rnnviz.gui.kit.painting import CENTRE, LEFT, NO_PEN, RIGHT, draw_box, ink, text_width
from rnnviz.i18n import in_context, tr


def draw_elided(painter: QPainter, box: QRectF, text: str) -> None:
    cut = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, CENTRE, cut)


def draw_dot(painter: QPainter, box: QRectF) -> None:
    painter.setPen(NO_PEN)
    painter.setBrush(theme.colour("ink"))
    painter.drawEllipse(box.center(), box.height() / 12, box.height() / 12)


def draw_arrowhead(painter: QPainter, head: QLineF, width: float) -> None:
    side = head.normalVector()
    side.setLength(width / 2 + head.length() / 3)
    aside = side.p2() - side.p1()
    painter.drawPolygon([head.p1() + aside, head.p2(), head.p1() - aside])


def draw_minus(painter: QPainter, arrowhead: QLineF) -> None:
    """Beside the tip, on the side that the wires' numbers leave free."""
    side = arrowhead.normalVector()
    side.setLength(-1.6 * arrowhead.length())
    middle = arrowhead.center() + side.p2() - side.p1()
    painter.drawText(QRectF(middle, middle), CENTRE, "−")


def draw_valve(painter: QPainter, box: QRectF, opening: float, upright: bool) -> None:
    """Two shutters close in on the flow through a ⊙, and meet when its gate is 0."""
    half = math.degrees(math.acos(opening))
    painter.setPen(NO_PEN)
    painter.setBrush(theme.colour("ink"))
    for middle in (0, 180) if upright else (90, 270):
        painter.drawChord(box, round(16 * (middle - half)), round(32 * half))  # in 1/16 degrees


def draw_cell_key(
    painter: QPainter, box: QRectF, ends: tuple[str, str], gates: bool, note: str
) -> None:
    """The squares' colours between their two `ends`, what a gate looks like, and a note."""
    gap = theme.px(5)
    x = box.left() + gap

    def write(text: str) -> float:
        ink(painter, "muted")
        painter.drawText(QRectF(x, box.top(), 0, box.height()), LEFT, text)
        return text_width(text) + gap

    x += write(ends[0])
    bar = QRectF(x, box.center().y() - 4, theme.px(56), 8)
    draw_pixels(painter, bar, coloured(np.linspace(0, 1, 64)[None], DIVERGING))
    x += bar.width() + gap
    x += write(ends[1])
    painter.drawText(box.adjusted(0, 0, -gap, 0), RIGHT, note)
    if not gates:
        return
    side = box.height() - 4
    states = {0.9: tr(in_context("gate", "open")), 0.1: tr(in_context("gate", "shut"))}
    for opening, word in states.items():
        valve = QRectF(x + 2 * gap, box.top() + 3, side, side)
        draw_box(painter, valve, "card", "ink", side / 2)
        draw_dot(painter, valve)
        draw_valve(painter, valve, opening, upright=False)
        x = valve.right() + gap
        x += write(word)
