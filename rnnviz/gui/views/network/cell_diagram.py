"""Paints an opened cell: wires as wide as what they carry, and gates that open and shut."""

import math
from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPathStroker, QPen, QTextDocument, QTransform

from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import as_squares, draw_pixels, ink_on, signed
from rnnviz.gui.kit.formatting import fixed, shown
from rnnviz.gui.kit.painting import CENTRE, NO_PEN, draw_box, draw_rich, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.network_parts import state_top_value
from rnnviz.gui.views.network.cell_geometry import (
    COMPACT,
    ROOMY,
    Geometry,
    Style,
    WireLine,
    is_boxed,
)
from rnnviz.gui.views.network.cell_shapes import (
    draw_arrowhead,
    draw_cell_key,
    draw_dot,
    draw_elided,
    draw_minus,
    draw_valve,
)
from rnnviz.gui.views.network.opened_cell import OpenedCell, by_unit
from rnnviz.i18n import tr
from rnnviz.model.cells.diagram import Part, sub

_SMALLEST_FONT = 9.6
_LARGEST_SCALE = 2.4
_MOST_HEIGHT = 255  # that it asks for in a small window
_WINDOW_SHARE = 0.32
_THINNEST = 0.8  # of a wire that carries nothing
_WIDEST = 2  # times the usual width
_MATRICES = ("U", "W", "V")


class CellCanvas(Canvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self.inspection = inspection
        self.opened: OpenedCell | None = None
        self._geometries: dict[Style, Geometry] = {}
        self._key: Hashable = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def cell(self) -> OpenedCell:
        assert self.opened is not None
        return self.opened

    def show_cell(self, opened: OpenedCell) -> None:
        self.opened = opened
        notation = opened.notation
        track = notation.track
        key = opened.layout, track.shape, track.passage, track.index, notation.t, opened.loss
        if key != self._key:
            self._key = key
            self._geometries = {}
            self._ask_for_height()
        self.redraw()

    def showEvent(self, event: QEvent) -> None:
        self._ask_for_height()

    def hideEvent(self, event: QEvent) -> None:
        self._ask_for_height()

    def resizeEvent(self, event: QEvent) -> None:
        self._ask_for_height()

    def ready(self) -> bool:
        return self.opened is not None

    def layer_key(self) -> Hashable:
        return self._key, state_top_value(self.inspection), self.inspection.unit

    def fitted(self) -> tuple[Geometry, QTransform]:
        """The roomy style if its text would be legible, and what takes it to the canvas."""
        geometry = self._geometry(ROOMY)
        smallest = ROOMY.font if self.on_page else _SMALLEST_FONT  # a page shrinks it further
        if self._scale(geometry.size) * ROOMY.font < smallest:
            geometry = self._geometry(COMPACT)
        scale = self._scale(geometry.size)
        margin = (QSizeF(self.size()) - geometry.size * scale) / 2
        return geometry, QTransform(scale, 0, 0, scale, margin.width(), margin.height())

    def draw_layer(self, painter: QPainter) -> None:
        geometry, transform = self.fitted()
        painter.setTransform(transform, combine=True)
        side = theme.px(geometry.style.sign)
        draw_box(painter, geometry.body, "page", "line", side / 2)
        band = "forward_soft" if self.cell.loss is None else "gradient_soft"
        for row in geometry.layout.roads:
            middle = geometry.point((0, row)).y()
            road = QRectF(geometry.body.left(), middle - side / 2, geometry.body.width(), side)
            draw_box(painter, road.adjusted(1, 0, -1, 0), band, radius=0)
        for part in geometry.boxes:
            self._draw_part(painter, geometry, part)
        ink(painter, "ink", geometry.style.font + 2, bold=True)
        for line in geometry.forward:
            if line.arrowhead is not None and _is_taken_away(self.cell, line):
                draw_minus(painter, line.arrowhead)
        if geometry.style.key:
            top = state_top_value(self.inspection)
            ends = (f"≤−{top:g}", f"≥{top:g}") if self.cell.loss is None else ("−", "+")
            note = tr("norms over all units")
            if self.cell.loss is None:
                note = tr("unit {unit}", unit=self.inspection.unit)
            draw_cell_key(painter, geometry.key, ends, bool(geometry.valves), note)

    def draw(self, painter: QPainter) -> None:
        geometry, transform = self.fitted()
        painter.setTransform(transform, combine=True)
        unit = self.inspection.unit
        lines = self._lines(geometry)
        numbers = [self.cell.carried(line.stretch.wires, unit) for line in lines]
        for line, number in zip(lines, numbers, strict=True):
            self._draw_wire(painter, geometry.style, line, number)
        for part, gate, upright in geometry.valves:
            draw_valve(painter, geometry.boxes[part], self.cell.opening(gate, unit), upright)

        ink(painter, "muted", geometry.style.font)
        for line, number in zip(lines, numbers, strict=True):
            if line.label is not None and number is not None and self._needs_number(line):
                painter.drawText(line.label, CENTRE, self._written(number))
        ink(painter, "ink" if self.cell.loss is None else "gradient", geometry.style.font)
        boxed = [part for part in geometry.boxes if is_boxed(part)]
        for part in boxed:
            number = self.cell.number(self.cell.flow.parts[part], unit)
            painter.drawText(geometry.text_lines(part)[1], CENTRE, self._written(number))
        for part in geometry.layout.diagram.of_kind("output"):
            guess = self.cell.frame.trace.guesses[self.cell.notation.t]
            ink(painter, "ink", geometry.style.font)
            draw_elided(painter, self._token_room(geometry, part), shown(guess))
        if geometry.style.square:
            self._draw_squares(painter, geometry, boxed)

    def describe(self, point: QPointF) -> str:
        geometry, transform = self.fitted()
        point = transform.inverted()[0].map(point)
        for part, box in geometry.boxes.items():
            if box.contains(point):
                pointed = self._unit_at(geometry, point)
                unit = self.inspection.unit if pointed is None else pointed
                return self.cell.describe_part(part, unit)
        stroker = QPainterPathStroker()
        stroker.setWidth(_WIDEST * theme.px(geometry.style.wire))
        for line in self._lines(geometry):
            if stroker.createStroke(line.path).contains(point):
                return self.cell.describe_wires(line.stretch.wires, self.inspection.unit)
        return ""

    def pressed(self, point: QPointF) -> None:
        geometry, transform = self.fitted()
        unit = self._unit_at(geometry, transform.inverted()[0].map(point))
        if unit is not None:
            self.inspection.select_unit(unit)

    def _ask_for_height(self) -> None:
        """Enough for the roomy style, and more in a tall window. Hidden, it asks for none."""
        if self.figure or self.opened is None or not self.isVisible():
            self.setMinimumHeight(0)
            return
        legible = self._geometry(ROOMY).size.height() * _SMALLEST_FONT / ROOMY.font + 3
        wanted = max(min(legible, theme.px(_MOST_HEIGHT)), _WINDOW_SHARE * self.window().height())
        self.setMinimumHeight(int(wanted))

    def _scale(self, size: QSizeF) -> float:
        fits = min((self.width() - 2) / size.width(), (self.height() - 2) / size.height())
        return min(fits, _LARGEST_SCALE)

    def _geometry(self, style: Style) -> Geometry:
        def text_width(part: Part) -> float:
            document = QTextDocument()
            document.setDefaultFont(theme.font(style.font))
            document.setDocumentMargin(0)
            document.setHtml(self._title(part))
            return document.idealWidth()

        if style not in self._geometries:
            self._geometries[style] = Geometry(self.cell.layout, style, text_width)
        return self._geometries[style]

    def _title(self, part: Part) -> str:
        name = self.cell.names[part]
        activation = self.cell.activation(part)
        if not activation:
            return name
        return f"<b>{name}</b> <span style='color:{theme.colours.muted}'>{activation}</span>"

    def _lines(self, geometry: Geometry) -> list[WireLine]:
        return geometry.forward if self.cell.loss is None else geometry.backward

    def _written(self, number: float) -> str:
        """In five characters or so. A gradient keeps its digits however small it is."""
        if self.cell.loss is not None and 0 < number < 0.001:
            return f"{number:.0e}".replace("e-0", "e-").replace("-", "−")
        if self.cell.loss is not None and 0 < number < 0.1:
            return fixed(number, 3)
        return fixed(number, 2 if 0 < abs(number) < 10 else 0)

    def _needs_number(self, line: WireLine) -> bool:
        """It does not if a box at one of its ends has the same."""
        stretch = line.stretch
        wire = stretch.wires[0]
        siblings = self.cell.layout.diagram.out_of(wire.source)
        if wire.source.kind in ("U", "W"):
            return wire.source.kind == "W" and len(siblings) == 1
        if wire.target.kind in ("U", "V"):
            return False
        if self.cell.loss is None:
            return not is_boxed(wire.source) and all(w.target.kind != "after" for w in siblings)
        if len(stretch.wires) == 1 and wire.target.kind == "after":
            return False
        return not is_boxed(wire.source) or len(stretch.wires) < len(siblings)

    def _draw_part(self, painter: QPainter, geometry: Geometry, part: Part) -> None:
        box = geometry.boxes[part]
        style = geometry.style
        name = self.cell.names[part]
        radius = theme.px(style.sign) / 4
        if part.kind in _MATRICES:
            draw_box(painter, box, part.kind, radius=radius)
            ink(painter, "card", round(style.font * 1.3), bold=True)
            draw_rich(painter, box, name)
        elif part.kind in ("x", "output"):
            self._draw_token(painter, geometry, part)
        elif is_boxed(part):
            draw_box(painter, box, "card", "muted", radius)
            ink(painter, "ink", style.font)
            draw_rich(painter, geometry.text_lines(part)[0], self._title(part))
            if style.square and part.kind not in ("before", "after"):
                ink(painter, "muted", style.font)
                above = QRectF(box.topLeft(), QPointF(box.right(), geometry.square(part).top()))
                draw_elided(painter, above.adjusted(2, 0, -2, 0), self.cell.caption(part))
        elif part.kind == "step":
            draw_box(painter, box, "card", "muted", radius)
            ink(painter, "ink", style.font + 3)
            painter.drawText(box, CENTRE, name)
        else:
            draw_box(painter, box, "card", "ink", box.height() / 2)
            if name == "⊙":  # the part's own circle is the sign's
                draw_dot(painter, box)
            else:
                ink(painter, "ink", round(style.font * 1.4) if len(name) == 1 else style.font)
                painter.drawText(box, CENTRE, name)

    def _draw_token(self, painter: QPainter, geometry: Geometry, part: Part) -> None:
        """The guess changes with the weights, so `draw` writes that."""
        notation = self.cell.notation
        box = geometry.boxes[part]
        draw_box(painter, box, "forward_soft")
        ink(painter, "muted", geometry.style.font)
        if part.kind == "x" and notation.track.chain.below:
            below = f"{sub('s', notation.t)}<sup>({notation.track.chain.layer - 1})</sup>"
            draw_rich(painter, box, f"x = {below}" if geometry.style.square else below)
            return
        room = self._token_room(geometry, part)
        if geometry.style.square:
            symbol = QRectF(box.topLeft(), room.bottomLeft())
            draw_rich(painter, symbol, "x" if part.kind == "x" else "ô")
        if part.kind == "x":
            token = notation.track.passage.inputs[notation.t]
            model = self.cell.frame.model
            known = Has.NUMBERS in model.has or token in notation.track.vocabulary(model)
            ink(painter, "ink", geometry.style.font)
            draw_elided(painter, room, shown(token) if known else "<unk>")

    def _token_room(self, geometry: Geometry, part: Part) -> QRectF:
        for_symbol = theme.px(16) if geometry.style.square else 0
        return geometry.boxes[part].adjusted(for_symbol, 0, 0, 0)

    def _draw_wire(
        self, painter: QPainter, style: Style, line: WireLine, number: float | None
    ) -> None:
        width = _THINNEST
        if number is None:
            width = 1.5
        else:
            width += _WIDEST * theme.px(style.wire) * self.cell.share(number)
        colour = self._wire_colour(line, number)
        pen = QPen(colour, width)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.strokePath(line.path, pen)
        painter.setPen(NO_PEN)
        painter.setBrush(colour)
        if line.arrowhead is not None:
            draw_arrowhead(painter, line.arrowhead, width)
        if not line.stretch.reaches_target:  # a fork, which a crossing must not look like
            fork = line.path.pointAtPercent(1 if self.cell.loss is None else 0)
            radius = width / 2 + style.wire / 3
            painter.drawEllipse(fork, radius, radius)

    def _wire_colour(self, line: WireLine, number: float | None) -> QColor:
        source = line.stretch.wires[0].source
        if self.cell.loss is not None:
            if source.kind == "V":  # it has no number, but is where the gradient comes in
                number = self.cell.carried(tuple(self.cell.layout.diagram.into(source)), 0)
            flows = bool(number) and not self.cell.is_truncated
            return theme.colour("gradient" if flows else "dropped")
        if source.kind in _MATRICES:
            return theme.colour(source.kind)
        return theme.colour("muted" if source.is_gate else "forward")

    def _draw_squares(self, painter: QPainter, geometry: Geometry, boxed: list[Part]) -> None:
        """Every unit's value or gradient. The unit that the numbers are for is marked."""
        hidden = self.cell.notation.track.shape.hidden
        vectors = [np.resize(by_unit(self.cell.flow.parts[part]), hidden) for part in boxed]
        top = state_top_value(self.inspection)
        if self.cell.gradients is not None:  # a typical entry, where the gradient is largest
            top = self.cell.gradients.peak / math.sqrt(hidden) or 1
        squares = as_squares(signed(np.stack(vectors), top))
        _, down, across = squares.shape
        unit = self.inspection.unit % hidden
        row, column = divmod(unit, across)
        marked = self.cell.loss is None
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for part, pixels in zip(boxed, squares, strict=True):
            square = geometry.square(part)
            draw_pixels(painter, square, pixels)
            if marked:
                size = QSizeF(square.width() / across, square.height() / down)
                corner = square.topLeft() + QPointF(column * size.width(), row * size.height())
                painter.setPen(QPen(ink_on(pixels.flat[unit]), 0.8))
                painter.drawRect(QRectF(corner, size))

    def _unit_at(self, geometry: Geometry, point: QPointF) -> int | None:
        if not geometry.style.square:
            return None
        # Counted from 1, as a square's spare places are filled with 0.
        numbers = np.arange(1, self.cell.notation.track.shape.hidden + 1, dtype=np.uint32)
        units = as_squares(numbers[None])[0]
        for part in filter(is_boxed, geometry.boxes):
            square = geometry.square(part)
            inside = (point - square.topLeft()) / square.width()
            if 0 <= inside.x() < 1 and 0 <= inside.y() < 1:
                found = int(units[int(inside.y() * len(units)), int(inside.x() * units.shape[1])])
                return found - 1 if found else None
        return None


def _is_taken_away(cell: OpenedCell, line: WireLine) -> bool:
    """Whether it brings the y of an x − y."""
    wire = line.stretch.wires[0]
    if wire.operand != 1 or len(cell.layout.diagram.into(wire.target)) != 2:
        return False
    return wire.target.term is not None and wire.target.term.operation == "−"
