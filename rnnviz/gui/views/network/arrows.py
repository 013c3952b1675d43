"""Arrows that are as wide as what flows in them: forward through U, W and V, and back."""

import math
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import NO_PEN, draw_arrow
from rnnviz.gui.session.inspection import Inspection
from rnnviz.model.arrays import Floats

_WIDTHS = 8  # wires of equal width are drawn in one call, so there are only a few widths
# In pixels, before a diagram is scaled.
_THINNEST = 0.7
_WIDEST_WIRE = 4.2
_WIDEST_GRADIENT = 8
_HEAD_LENGTH = 5.5
_HEAD_HALF_WIDTH = 3.8


class MatrixArrow(NamedTuple):
    """What a matrix carries at one step. Its head holds still, and its shaft changes width."""

    matrix: str
    row: int
    step: int
    shaft: QLineF


def draw_wire_head(
    painter: QPainter, start: QPointF, end: QPointF, colour: str, scale: float
) -> QLineF:
    """Draws the head and the thinnest shaft, and returns the shaft."""
    length = math.hypot(end.x() - start.x(), end.y() - start.y())
    if not length:
        return QLineF(start, end)
    along = (end - start) / length
    head = min(_HEAD_LENGTH * scale, 0.6 * length)
    neck = end - along * head
    aside = QPointF(-along.y(), along.x()) * head * _HEAD_HALF_WIDTH / _HEAD_LENGTH
    shaft = QLineF(start, neck + along / 2)
    painter.setPen(wire_pen(colour, _THINNEST * scale))
    painter.drawLine(shaft)
    painter.setPen(NO_PEN)
    painter.setBrush(theme.colour(colour))
    painter.drawPolygon([end, neck + aside, neck - aside])
    return shaft


def wire_levels(inspection: Inspection) -> dict[str, list[list[int]]]:
    """From 0 to `_WIDTHS`, indexed by matrix, row and step. All share a scale that holds still."""
    assert inspection.frame is not None
    traces = inspection.frame.traces
    sizes = np.array([[trace.flow[matrix] for trace in traces] for matrix in "UWV"])
    ceiling = inspection.ceilings["wires"]
    ceiling.include(sizes, least=1.0)
    shares = np.fmin(sizes / ceiling.top, 1)
    return dict(zip("UWV", np.rint(shares * _WIDTHS).astype(int).tolist(), strict=True))


def wire_width(level: int, scale: float) -> float:
    return scale * max(_THINNEST, _WIDEST_WIRE * level / _WIDTHS)


def draw_shafts(
    painter: QPainter, inspection: Inspection, wires: list[MatrixArrow], scale: float
) -> None:
    levels = wire_levels(inspection)
    alike = defaultdict(list)
    for matrix, row, step, shaft in wires:
        alike[matrix, levels[matrix][row][step]].append(shaft)
    for (matrix, level), shafts in alike.items():
        if level > 1:  # or else the shaft that came with the head is wide enough
            painter.setPen(wire_pen(matrix, wire_width(level, scale)))
            painter.drawLines(shafts)


def wire_pen(colour: str, width: float) -> QPen:
    return _pen(getattr(theme.colours, colour), width)


@lru_cache(128)
def _pen(shade: str, width: float) -> QPen:
    return QPen(QColor(shade), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)


def arrow_strengths(gradients: list[Floats]) -> Floats:
    """The gradient of E_t at each state, as a share of the largest.

    It is rounded to a few values, so that the arrows' pictures can be cached.
    """
    sizes = np.fmin(gradients, 1e300)
    return np.asarray(np.round(sizes / (sizes.max() or 1) * 24) / 24)


def arrow_style(strength: float, kept: bool, scale: float) -> tuple[QColor, float]:
    opacity = min(255, 80 + int(700 * strength))  # what is thinner than a pixel fades instead
    shade = theme.colour("gradient" if kept else "dropped", opacity)
    return shade, scale * max(0.5, _WIDEST_GRADIENT * strength)


def draw_gradient_arrow(
    painter: QPainter, box: QRectF, strength: float, kept: bool, scale: float, way: str
) -> None:
    """Only a reverse chain's gradient goes to the right."""
    x, y = box.center().x(), box.center().y()
    ends = {
        "left": (QPointF(box.right(), y), QPointF(box.left(), y)),
        "right": (QPointF(box.left(), y), QPointF(box.right(), y)),
        "down": (QPointF(x, box.top()), QPointF(x, box.bottom())),
    }
    draw_arrow(painter, *ends[way], *arrow_style(strength, kept, scale))
