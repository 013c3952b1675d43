"""A cell's layout in pixels, at its natural size. The canvas scales it as a whole."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

from rnnviz.gui.kit import theme
from rnnviz.gui.views.network.cell_layout import U_RAIL, W_RAIL, CellLayout
from rnnviz.gui.views.network.cell_wires import Place, Segment
from rnnviz.model.cells.diagram import Part

_USUAL_COLUMNS = 7  # a cell with fewer has wider gaps


class Style(NamedTuple):
    """Sizes, at normal text."""

    font: int
    signal: tuple[int, int]  # the box of a gate, or of any other vector with a name
    state: tuple[int, int]
    matrix: tuple[int, int]
    token: tuple[int, int]
    sign: int
    gap: tuple[int, int]  # between columns, and between rows
    wire: float  # the width of one that carries a value of the usual size
    arrowhead: int
    square: int  # the side of the picture of all the units, or 0 for none
    key: int  # the height of the key at the foot, or 0 for none


ROOMY = Style(12, (86, 52), (78, 38), (40, 32), (78, 22), 28, (16, 14), 5.0, 8, 30, 17)
COMPACT = Style(10, (33, 27), (33, 27), (22, 20), (36, 16), 18, (6, 9), 2.6, 5, 0, 0)


class WireLine(NamedTuple):
    """A stretch of wire, in the direction in which it is shown flowing."""

    stretch: Segment
    path: QPainterPath
    arrowhead: QLineF | None  # from its neck to its tip
    label: QRectF | None  # room for a number


class Valve(NamedTuple):
    """A ⊙ at which a gate scales something."""

    part: Part
    gate: Part
    upright: bool  # whether what it scales comes in from below or above


def is_boxed(part: Part) -> bool:
    """Whether it has a box with its name and number."""
    return bool(part.symbol) or part.kind in ("block", "parameter")


class Geometry:
    def __init__(
        self, layout: CellLayout, style: Style, text_width: Callable[[Part], float]
    ) -> None:
        self.layout = layout
        self.style = style
        sizes = {part: self._size(part, text_width(part)) for part in layout.places}
        widths = dict.fromkeys(range(layout.columns), 0.0)
        heights = dict.fromkeys(range(layout.rows - 1, U_RAIL - 1, -1), 0.0)
        for part, (column, row) in layout.places.items():
            widths[round(column)] = max(widths[round(column)], sizes[part].width())
            heights[int(row)] = max(heights[int(row)], sizes[part].height())
        across, down = map(theme.px, style.gap)
        across += round(0.7 * across * max(0, _USUAL_COLUMNS - layout.columns))
        heights[W_RAIL] = theme.px(style.arrowhead) - down / 2
        self._xs = _grid_lines(list(widths.values()), across)
        self._ys = _grid_lines(list(heights.values()), down)
        self.key = QRectF(0, self._ys[-1], self._xs[-1], theme.px(style.key))
        self.size = QSizeF(self.key.right(), self.key.bottom())

        self.boxes: dict[Part, QRectF] = {}
        for part, place in layout.places.items():
            self.boxes[part] = QRectF(QPointF(), sizes[part])
            self.boxes[part].moveCenter(self.point(place))
        inside = QRectF(
            self.point((0.5, layout.rows - 0.5)), self.point((layout.columns - 1.5, 0.5))
        )
        for step in layout.diagram.of_kind("step"):
            self.boxes[step] = inside.adjusted(across / 2, down / 2, -across / 2, -down / 2)
        self.body = QRectF(inside.topLeft(), QPointF(inside.right(), self._ys[-1]))
        self._taken = list(self.boxes.values())
        for stretch in layout.stretches:
            for start, end in pairwise(map(self.point, stretch.places)):
                self._taken.append(QRectF(start, end).normalized().adjusted(-2, -2, 2, 2))
        self.forward: list[WireLine] = []
        self.backward: list[WireLine] = []
        for stretch in layout.stretches:
            points = self._corners(stretch)
            label = self._label(points)
            self.forward.append(
                WireLine(stretch, *self._shape(points, stretch.reaches_target), label)
            )
            back = self._shape(points[::-1], stretch.leaves_source)
            self.backward.append(WireLine(stretch, *back, label))
        self.valves = _valves(layout)

    def point(self, place: Place) -> QPointF:
        column, row = place
        x = np.interp(2 * column + 1, range(len(self._xs)), self._xs)
        y = np.interp(2 * (self.layout.rows - row) - 1, range(len(self._ys)), self._ys)
        return QPointF(x, y)

    def square(self, part: Part) -> QRectF:
        """Where a box shows all its units."""
        box = self.boxes[part]
        side = theme.px(self.style.square)
        return QRectF(box.left() + 4, box.bottom() - side - 4, side, side)

    def text_lines(self, part: Part) -> tuple[QRectF, QRectF]:
        """Where a box has its name, and its number."""
        room = self.boxes[part].adjusted(0, 1, 0, -1)
        if self.style.square:
            square = self.square(part)
            room = QRectF(square.topRight(), QPointF(room.right(), square.bottom()))
        half = room.height() / 2
        return room.adjusted(0, 0, 0, -half), room.adjusted(0, half, 0, 0)

    def _size(self, part: Part, text_width: float) -> QSizeF:
        style = self.style
        if part.kind in ("x", "output"):
            return QSizeF(*map(theme.px, style.token))
        if part.kind == "U":  # it sits on its rail
            return QSizeF(theme.px(style.matrix[0]), theme.px(style.token[1] + 2))
        if part.kind in ("W", "V"):
            return QSizeF(*map(theme.px, style.matrix))
        if not is_boxed(part):
            side = theme.px(style.sign)
            return QSizeF(max(side, text_width + side / 2), side)
        is_state = part.kind in ("before", "after")
        width, height = map(theme.px, style.state if is_state else style.signal)
        needed = text_width + 4
        if style.square:
            needed += theme.px(style.square) + 6
        return QSizeF(max(width, needed), height)

    def _corners(self, stretch: Segment) -> list[QPointF]:
        points = [self.point(place) for place in stretch.places]
        wire = stretch.wires[0]
        if stretch.leaves_source:
            points[0] = _on_edge(self.boxes[wire.source], points[1])
        if stretch.reaches_target:
            points[-1] = _on_edge(self.boxes[wire.target], points[-2])
        return points

    def _shape(self, points: list[QPointF], pointed: bool) -> tuple[QPainterPath, QLineF | None]:
        radius = theme.px(self.style.sign) / 2.5
        if not pointed:
            return _rounded(points, radius), None
        neck = _towards(points[-1], points[-2], theme.px(self.style.arrowhead))
        return _rounded([*points[:-1], neck], radius), QLineF(neck, points[-1])

    def _label(self, points: list[QPointF]) -> QRectF | None:
        """Over a level piece, or else beside an upright one, where it would touch nothing."""
        font = theme.px(self.style.font)
        room = QRectF(0, 0, 3 * font, font)
        clear = theme.px(self.style.wire) + 1
        for start, end in sorted(pairwise(points), key=lambda ends: -abs((ends[1] - ends[0]).x())):
            middle = (start + end) / 2
            if start.x() == end.x():
                room.moveCenter(middle + QPointF(room.width() / 2 + clear, 0))
            else:
                room.moveCenter(middle - QPointF(0, font / 2 + clear))
            fits = QLineF(start, end).length() >= 2 * font and room.right() <= self.size.width()
            if fits and not any(map(room.intersects, self._taken)):
                self._taken.append(room)
                return room
        return None


def _valves(layout: CellLayout) -> list[Valve]:
    found = []
    for stretch in layout.stretches:
        wire = stretch.wires[0]
        part = wire.target
        if not stretch.reaches_target or part.kind != "operation" or is_boxed(part):
            continue
        gates = [other.source for other in layout.diagram.into(part) if other.source.is_gate]
        if part.term and part.term.operation == "⊙" and gates and not wire.source.is_gate:
            upright = stretch.places[-1][0] == stretch.places[-2][0]
            found.append(Valve(part, gates[0], upright))
    return found


def _grid_lines(sizes: list[float], gap: float) -> list[float]:
    """The middles of the gaps, and of the columns or rows between them, in turn."""
    lines = [0.0]
    for size in sizes:
        start = lines[-1]
        lines += [start + (size + gap) / 2, start + size + gap]
    return lines


def _on_edge(box: QRectF, outside: QPointF) -> QPointF:
    """Where a level or upright line from that point meets the box."""
    x = min(max(outside.x(), box.left()), box.right())
    y = min(max(outside.y(), box.top()), box.bottom())
    return QPointF(x, y)


def _towards(start: QPointF, end: QPointF, distance: float) -> QPointF:
    line = QLineF(start, end)
    return line.pointAt(distance / line.length()) if line.length() > distance else end


def _rounded(points: list[QPointF], radius: float) -> QPainterPath:
    path = QPainterPath(points[0])
    for back, corner, ahead in zip(points, points[1:], points[2:], strict=False):
        path.lineTo(_towards(corner, (back + corner) / 2, radius))
        path.quadTo(corner, _towards(corner, (corner + ahead) / 2, radius))
    path.lineTo(points[-1])
    return path
