"""The selected step's cell, opened: its wiring, with the live vector on each wire."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from rnnviz.analysis.notation import Notation
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, as_squares, draw_key, draw_pixels, ink_on
from rnnviz.gui.kit.formatting import exact, fixed, html, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_arrow,
    draw_box,
    draw_fitted,
    draw_outline,
    draw_rich,
    ink,
    text_width,
)
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.network.general_diagrams import diagram_of
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, norms
from rnnviz.model.cells.diagram import COLUMNS, Diagram, Place, Wire, sub
from rnnviz.model.cells.equations import equations_of


class CellCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 136)
        self._held: tuple[tuple[Frame, int], dict[str, Floats]] | None = None
        self.setAccessibleName(tr("The cell, opened"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def notation(self) -> Notation:
        t = self.inspection.selected
        return Notation(Track.of(self.frame.model, self.frame.passage).at(t), t)

    @property
    def values(self) -> dict[str, Floats]:
        """By node. A matrix of the state gives each unit the norm of its row."""
        key = self.frame, self.inspection.selected
        if self._held is None or self._held[0] != key:
            track = self.notation.track
            chain = self.frame.record.chains[track.index]
            found = cell_values(chain, track.own_step(self.inspection.selected))
            values = {name: v if v.ndim == 1 else norms(v) for name, v in found.items()}
            # A diagram may show a vector in two places.
            values |= {f"{name} again": vector for name, vector in values.items()}
            self._held = key, values
        return self._held[1]

    def diagram(self) -> Diagram:
        drawing = diagram_of(self.notation)
        for symbol, node in drawing.nodes.items():
            if self._is_matrix(symbol):
                drawing.nodes[symbol] = node._replace(name=f"‖{node.name}‖")
        return drawing

    def layer_key(self) -> Hashable:
        model = self.frame.model
        top = parts.state_top_value(self.inspection)
        return model.architecture, model.chain, self.frame.passage, self.inspection.selected, top

    def draw_layer(self, painter: QPainter) -> None:
        drawing = self.diagram()
        nodes = [self.node_box(node.place) for node in drawing.nodes.values()]
        signs = [self._sign_box(place, text) for place, text in drawing.signs.items()]
        for wire in drawing.wires:
            self._draw_wire(painter, wire, nodes + signs)
        for box, text in zip(signs, drawing.signs.values(), strict=True):
            self._draw_sign(painter, box, text)
        for box, node in zip(nodes, drawing.nodes.values(), strict=True):
            draw_box(painter, box, "card", "line")
            name = self._text_box(box, 0)
            ink(painter, "muted", 11)
            if "<" in node.name:
                draw_rich(painter, name, node.name, LEFT)
            else:
                draw_fitted(painter, name, node.name, 11, LEFT)
            if node.squash and self._has_room(box, node.squash):
                ink(painter, "muted", 9)
                painter.drawText(self._text_box(box, 1).adjusted(0, 2, -2, 0), RIGHT, node.squash)
        self._draw_input(painter, self._token_box(drawing.token))
        top = f"{parts.state_top_value(self.inspection):g}"
        width = theme.px(112)
        key = QRectF(self.width() - width - 2, self.height() - theme.px(16), width, theme.px(16))
        draw_key(painter, key, DIVERGING, f"≤−{top}", f"≥{top}")

    def draw(self, painter: QPainter) -> None:
        nodes = self.diagram().nodes
        unit = self.inspection.unit
        vectors = np.stack([self.values[name] for name in nodes])
        squares = as_squares(parts.state_pixels(self.inspection, vectors))
        _, down, across = squares.shape
        for node, vector, square in zip(nodes.values(), vectors, squares, strict=True):
            box = self.node_box(node.place)
            glyph = self.glyph_box(box)
            draw_pixels(painter, glyph, square)
            draw_outline(painter, glyph, "line", 1)
            width, height = glyph.width() / across, glyph.height() / down
            row, column = divmod(unit, across)
            left = glyph.left() + column * width
            top = glyph.top() + row * height
            painter.setPen(ink_on(square.flat[unit]))
            painter.drawRect(QRectF(left, top, width, height))
            painter.setPen(theme.colour("ink"))
            draw_fitted(painter, self._text_box(box, 1), fixed(vector[unit], 3), 12, LEFT)

    def describe(self, point: QPointF) -> str:
        drawing = self.diagram()
        notation = self.notation
        for name, node in drawing.nodes.items():
            if self.node_box(node.place).contains(point):
                pointed = self._unit_at(point)
                unit = self.inspection.unit if pointed is None else pointed
                value = html(
                    tr("unit {unit}: {value}"), unit=unit, value=exact(self.values[name][unit])
                )
                about = self._formula(name) or node.name
                if self._is_matrix(name):
                    about += "<br>" + tr("This is a matrix. Each unit shows the norm of its row.")
                return tip(about, value)
        if self._token_box(drawing.token).contains(point):
            if notation.track.chain.below:
                return tip(tr("This layer's input x is the state of the layer below."))
            token = parts.describe_step(self.frame, notation.t)[0]
            return tip(token, parts.decoder_reads(self.frame, notation.t))
        for place, text in drawing.signs.items():
            if self._sign_box(place, text).contains(point):
                if text in ("W", "U"):
                    return parts.describe_matrix(self.frame, text, notation.track)
                return tip(tr("Multiplies unit by unit.")) if text == "⊙" else ""
        return ""

    def pressed(self, point: QPointF) -> None:
        if (unit := self._unit_at(point)) is not None:
            self.inspection.select_unit(unit)

    def node_box(self, place: Place) -> QRectF:
        return self._around(place, *self._node_size())

    def glyph_box(self, node: QRectF) -> QRectF:
        side = node.height() - 6
        return QRectF(node.left() + 3, node.top() + 3, side, side)

    def _has_room(self, node: QRectF, squash: str) -> bool:
        """For the activation's name beside the value. The tooltip gives it too."""
        return text_width("−0.000") + text_width(squash, 9) + 4 < self._text_box(node, 1).width()

    def _is_matrix(self, symbol: str) -> bool:
        shape = self.frame.model.architecture
        part = symbol.removesuffix(" again").removesuffix("_before")
        return part in shape.cell.state_shapes(shape.hidden)

    def _formula(self, symbol: str) -> str:
        notation = self.notation
        if symbol == "a":
            return f"{sub('a', notation.t)} = {notation.total}"
        return notation.equation(symbol) if symbol in equations_of(notation.cell) else ""

    def _draw_input(self, painter: QPainter, box: QRectF) -> None:
        notation = self.notation
        t = notation.t
        draw_box(painter, box, "forward_soft")
        ink(painter, "muted", 11)
        if notation.track.chain.below:
            below = sub("s", t) + f"<sup>({notation.track.chain.layer - 1})</sup>"
            if len(notation.track.chain.below) > 1:
                below += "<sup>⇄</sup>"
            draw_rich(painter, box.adjusted(5, 0, 0, 0), f"{sub('x', t)} = {below}", LEFT)
            return
        draw_rich(painter, box.adjusted(5, 0, 0, 0), sub("x", t), LEFT)
        token = self.frame.passage.inputs[t]
        unknown = token not in notation.track.vocabulary(self.frame.model)
        parts.draw_token(
            painter, box.adjusted(text_width(f"x{t}", 11) + 5, 0, -2, 0), token, unknown
        )

    def _unit_at(self, point: QPointF) -> int | None:
        # Counted from 1, as a square's spare places are filled with 0.
        numbers = np.arange(1, self.frame.model.architecture.hidden + 1, dtype=np.uint32)
        units = as_squares(numbers[None])[0]
        for node in self.diagram().nodes.values():
            glyph = self.glyph_box(self.node_box(node.place))
            inside = (point - glyph.topLeft()) / glyph.width()
            if 0 <= inside.x() < 1 and 0 <= inside.y() < 1:
                found = int(units[int(inside.y() * len(units)), int(inside.x() * units.shape[1])])
                return found - 1 if found else None
        return None

    def _node_size(self) -> tuple[float, float]:
        width = min(theme.px(124), self.width() / (COLUMNS + 1) * 0.93)
        return width, min(theme.px(40), max(theme.px(29), self.height() * 0.23))

    def _point(self, place: Place) -> QPointF:
        column, level = place
        width, height = self._node_size()
        top = height / 2 + 2
        last = self.height() - theme.px(10)
        rail = last - max(9, self.height() * 0.07)
        gates = rail - max(11, self.height() * 0.09) - height / 2
        if not self.frame.model.cell.blocks:  # its diagram has no rails
            gates = self.height() - top - theme.px(4)
        y = (top, (top + gates) / 2, gates, rail, last)[level]
        x = width / 2 + 1 + column / COLUMNS * (self.width() - width - 3)
        return QPointF(int(x) + 0.5, int(y) + 0.5)

    def _around(self, place: Place, width: float, height: float) -> QRectF:
        half = QPointF(width // 2, height // 2)
        return QRectF(self._point(place) - half, self._point(place) + half)

    def _token_box(self, place: Place) -> QRectF:
        return self._around(place, self._node_size()[0], theme.px(18))

    def _sign_box(self, place: Place, text: str) -> QRectF:
        side = theme.px(17)
        return self._around(place, side if text in "⊙+" else text_width(text, 11) + 12, side)

    def _text_box(self, node: QRectF, line: int) -> QRectF:
        left = node.left() + node.height() + 1
        height = node.height() / 2 - 1
        return QRectF(left, node.top() + 1 + line * height, node.right() - left - 1, height)

    def _draw_wire(self, painter: QPainter, wire: Wire, boxes: list[QRectF]) -> None:
        """Its arrowhead stops at the edge of the part that it leads into."""
        *points, end = map(self._point, wire.places)
        colour = theme.colour(wire.colour)
        last = QLineF(points[-1], end)
        box = next(box for box in boxes if box.contains(end))
        last.setLength(last.length() - (box.width() if last.dx() else box.height()) / 2)
        painter.setPen(QPen(colour, wire.width))
        painter.drawPolyline(points)
        draw_arrow(painter, last.p1(), last.p2(), colour, wire.width)

    def _draw_sign(self, painter: QPainter, box: QRectF, text: str) -> None:
        draw_box(painter, box, "page", "muted", box.height() / 2)
        if text == "⊙":  # the sign's own circle is the ⊙'s
            dot = QRectF(box.center() - QPointF(2, 2), box.center() + QPointF(2, 2))
            draw_box(painter, dot, "ink", radius=2)
        else:
            ink(painter, "forward" if text in ("W", "U") else "ink", 11, bold=len(text) == 1)
            painter.drawText(box, CENTRE, text)
