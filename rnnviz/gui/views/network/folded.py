"""The network with one loop for each chain, holding the selected step's values."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from rnnviz.analysis.notation import Notation
from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import as_squares, draw_pixels
from rnnviz.gui.kit.formatting import html, tip
from rnnviz.gui.kit.painting import CENTRE, LEFT, RIGHT, draw_rich, ink, rich_width
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.network import arrows
from rnnviz.gui.views.network.wiring import Wiring
from rnnviz.i18n import tr
from rnnviz.model.cells.slopes import carried_parts

_HALF_TOKEN = 36  # half the width of a token's box, before the diagram is scaled


class FoldedCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 112)
        self.lit: str | None = None
        self.setAccessibleName(tr("The network, folded"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def draw(self, painter: QPainter) -> None:
        frame = self.frame
        t = self.inspection.selected
        rows = self._rows()
        wiring = Wiring(frame.model, rows, self._state_box)
        if frame.passage.scored[t]:
            target = self._token_box(rows.top, rows.line - rows.top)
            guess = self._token_box(rows.guess_top, rows.guess_height)
            parts.draw_target(painter, target, frame, t, rows.font(12))
            parts.draw_guesses(self, painter, frame, {t: guess.left()}, guess, rows.scale)
            self._caption(painter, target, parts.target_name(frame).replace(">t<", f">{t}<"))
            self._caption(painter, guess, html(tr("guess ô<sub>{t}</sub>"), t=t))
            self._say_what_else_V_reads(painter, guess)
        for track in parts.tracks_of(frame):
            if t in track.columns:
                self._draw_state(painter, wiring.box(track.index, t), track)
                self._draw_wires(painter, wiring, track)
                self._draw_loop(painter, wiring.box(track.index, t), track)
        source = self._token_box(rows.input_top, rows.input_height)
        parts.draw_input(painter, source, frame, t, rows.font(12))
        self._caption(painter, source, html(tr("input x<sub>{t}</sub>"), t=t))

    def _token_box(self, top: float, height: float) -> QRectF:
        half = self._rows().px(_HALF_TOKEN)
        return QRectF(self.width() // 2 - half, top, 2 * half, height)

    def _caption(self, painter: QPainter, beside: QRectF, markup: str) -> None:
        rows = self._rows()
        room = self.width() / 2 - rows.px(_HALF_TOKEN + 10)
        ink(painter, "muted", rows.font(11))
        draw_rich(painter, QRectF(0, beside.top(), room, beside.height()), markup, RIGHT)

    def _note(self, painter: QPainter, left: float, beside: QRectF, markup: str) -> None:
        """To the right of a part. It is left out if it does not fit."""
        room = self.width() - left - 2
        for size in (self._rows().font(11), 10):
            if rich_width(markup, size) <= room:
                ink(painter, "muted", size)
                draw_rich(painter, QRectF(left, beside.top(), room, beside.height()), markup, LEFT)
                return

    def _draw_state(self, painter: QPainter, box: QRectF, track: Track) -> None:
        frame = self.frame
        t = self.inspection.selected
        states = frame.traces[frame.model.row_of(track.index)].state[t : t + 1]
        squares = as_squares(parts.state_pixels(self.inspection, states))[0]
        padding = parts.state_padding(box.width())
        parts.draw_state_frame(painter, box)
        draw_pixels(painter, box.adjusted(padding, padding, -padding, -padding), squares)
        name = html(tr("state s<sub>{t}</sub>"), t=t)
        if chain := parts.chain_name(frame.model, track.index):
            in_full = f"{chain}: {name}"
            rows = self._rows()
            if rich_width(in_full, rows.font(11)) < self.width() / 2 - rows.px(_HALF_TOKEN + 10):
                name = in_full
            else:
                name = parts.row_name(frame.model, frame.model.row_of(track.index))
        self._caption(painter, box, name)

    def _draw_wires(self, painter: QPainter, wiring: Wiring, track: Track) -> None:
        """Those of U and V."""
        t = self.inspection.selected
        rows = self._rows()
        row = self.frame.model.row_of(track.index)
        gap = rows.stack_top - rows.guess_bottom
        wires = []
        for matrix, (start, end) in wiring.wires(track, t):
            if matrix == "W":
                continue
            if self._is_lit(matrix, track):
                painter.setPen(QPen(theme.colour(matrix, 60), rows.px(10)))
                painter.drawLine(start, end)
            shaft = arrows.draw_wire_head(painter, start, end, matrix, rows.zoom)
            wires.append(arrows.MatrixArrow(matrix, row, t, shaft))
            side = 1 if shaft.dx() < 0 else -1
            ink(painter, matrix, rows.font(12), bold=True)
            label = QRectF(end.x() + side * rows.px(12) - 20, end.y(), 40, gap)
            painter.drawText(label, CENTRE, matrix)
        if track.shape.bidirectional and track.chain.role == "forward" and track.above:
            passing = wiring.round_the_reverse_chain(track, t)
            arrows.draw_wire_head(painter, *passing, "U", rows.zoom)
        arrows.draw_shafts(painter, self.inspection, wires, rows.zoom)

    def _is_lit(self, matrix: str, track: Track) -> bool:
        return self.lit == matrix and (matrix == "V" or track.index == self._track().index)

    def pointed(self, point: QPointF | None) -> None:
        self.lit = None if point is None else self._matrix_at(point)
        self.update()

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        if self.lit:
            return parts.describe_matrix(frame, self.lit, self._track())
        near = abs(point.x() - self.width() / 2) < self._rows().px(_HALF_TOKEN)
        return tip(*parts.describe_step(frame, self.inspection.selected)) if near else ""

    def _track(self) -> Track:
        return Track.of(self.frame.model, self.frame.passage).at(self.inspection.selected)

    def _matrix_at(self, point: QPointF) -> str | None:
        t = self.inspection.selected
        rows = self._rows()
        state = self._state_box(t, rows)
        track = self._track()
        state.moveTop(rows.tops[self.frame.model.row_of(track.index)])
        if abs(point.x() - state.center().x()) >= state.width() / 2:
            loop = state.adjusted(state.width(), -8, state.width() + rows.px(24), 8)
            return "W" if loop.contains(point) and track.shape.cell.has_W else None
        if rows.guess_bottom < point.y() < rows.stack_top:
            return "V" if self.frame.passage.scored[t] else None
        gap = rows.stack_top - rows.guess_bottom
        return "U" if state.bottom() < point.y() < state.bottom() + gap else None

    def _rows(self) -> parts.RowLayout:
        return parts.rows_for(
            self.height(), min(self.width() / 10, theme.px(150)), self.frame.model
        )

    def _state_box(self, t: int, rows: parts.RowLayout) -> QRectF:
        """Every step has the same place."""
        size = rows.state_size
        return QRectF(int((self.width() - size) / 2), rows.state_top, size, size)

    def _say_what_else_V_reads(self, painter: QPainter, guess: QRectF) -> None:
        """A context, or the other direction's last state, has no place in one step's picture."""
        track = self._track()
        if track.shape.feature_size > track.shape.hidden:
            features = Notation(track, self.inspection.selected).features
            note = tr("V reads {features}", features=features)
            self._note(painter, guess.right() + 14, guess, note)

    def _draw_loop(self, painter: QPainter, state: QRectF, track: Track) -> None:
        """Out of the state's right side, round a half circle, and back in."""
        rows = self._rows()
        t = self.inspection.selected
        has_W = track.shape.cell.has_W
        colour = "W" if has_W else "muted"
        radius = state.height() * 0.3
        top = state.center().y() - radius
        bottom = state.center().y() + radius
        turn = state.right() + max(rows.px(12), state.width() * 0.45)
        loop = QPainterPath(QPointF(state.right(), top))
        loop.lineTo(turn, top)
        loop.arcTo(QRectF(turn - radius, top, 2 * radius, 2 * radius), 90, -180)
        back = QPointF(state.right() + 1, bottom)
        loop.lineTo(
            arrows.draw_wire_head(painter, QPointF(turn, bottom), back, colour, rows.zoom).p2()
        )
        if self._is_lit("W", track):
            painter.strokePath(loop, QPen(theme.colour("W", 60), rows.px(10)))
        level = arrows.wire_levels(self.inspection)["W"][self.frame.model.row_of(track.index)][t]
        painter.strokePath(loop, arrows.wire_pen(colour, arrows.wire_width(level, rows.zoom)))
        left = turn + radius + rows.px(6)
        if has_W:
            ink(painter, "W", rows.font(12), bold=True)
            painter.drawText(QRectF(left, state.top(), 100, state.height()), LEFT, "W")
            left += rows.px(20)
        notation = Notation(track, t)
        if track.previous(t) == "start":
            note = tr("starts from the encoder's last state")
        else:
            before = ", ".join(map(notation.before, carried_parts(track.shape.cell)))
            note = tr("brings {before} back in", before=before)
        self._note(painter, left, state, note)
