"""Amounts as tints of one of the theme's colours, so that a heatmap keeps that colour's meaning."""

from functools import cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import Pixels, draw_pixels
from rnnviz.gui.kit.painting import LEFT, RIGHT, ink, text_width
from rnnviz.model.arrays import Floats


@cache
def _tints(none: str, full: str) -> Pixels:
    ends = [(c.red(), c.green(), c.blue()) for c in (QColor(none), QColor(full))]
    red, green, blue = np.linspace(ends[0], ends[1], 255).round().astype(np.uint32).T
    table: Pixels = 0xFF000000 | red << 16 | green << 8 | blue
    return table


def tinted(shares: Floats, colour: str) -> Pixels:
    """From nearly the card's colour at 0 to the full colour at 1. NaN counts as 0."""
    table = _tints(theme.colours.page, getattr(theme.colours, colour))
    pixels: Pixels = table.take((np.fmin(np.fmax(shares, 0), 1) * 254 + 0.5).astype(int))
    return pixels


def draw_tint_key(painter: QPainter, box: QRectF, colour: str, low: str, high: str) -> None:
    """A bar of the tints between its two end labels."""
    ink(painter, "muted", 11)
    painter.drawText(box, LEFT, low)
    painter.drawText(box, RIGHT, high)
    left = box.left() + text_width(low, 11) + 5
    right = box.right() - text_width(high, 11) - 5
    bar = QRectF(left, box.center().y() - 4, right - left, 8)
    draw_pixels(painter, bar, tinted(np.linspace(0, 1, 128)[None], colour))
