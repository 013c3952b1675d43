"""The network with one loop for each chain, holding the selected step's values."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from rnnviz.analysis.notation import Notation
from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import as_squares, draw_pixels
from rnnviz.gui.kit.formatting import html, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_outline, draw_rich, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.network.wiring import Wiring
from rnnviz.i18n import tr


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
        shape = frame.model.architecture
        scored = frame.passage.scored[t]
        x = self._state_box(t, rows).center().x()
        half = theme.px(42)

        def box(top: float, height: float) -> QRectF:
            return QRectF(x - half, top, 2 * half, height)

        def caption(beside: QRectF, markup: str) -> None:
            ink(painter, "muted", 12)
            draw_rich(
                painter, QRectF(0, beside.top(), x - half - 14, beside.height()), markup, RIGHT
            )

        def name_arrow(matrix: str, end: QPointF, top: float) -> None:
            ink(painter, "forward", 12, bold=True)
            painter.drawText(QRectF(end.x() - 20, top, 14, gap), RIGHT, matrix)

        gap = rows.stack_top - rows.guess_bottom  # between one row and the next
        if scored:
            target = box(0, rows.line)
            guess = box(rows.guess_top, rows.guess_height)
            parts.draw_target(painter, target, frame, t)
            parts.draw_guesses(self, painter, frame, {t: guess.left()}, guess)
            start, end = wiring.to_output(t)
            if shape.one_verdict and shape.bidirectional:  # V reads the reverse chain too
                start = QPointF(x, rows.stack_top - 1)
                end = QPointF(x, rows.guess_bottom + 1)
            parts.draw_weight_arrow(painter, start, end, self.lit == "V")
            name_arrow("V", end, rows.guess_bottom)
            caption(target, parts.target_name(frame).replace(">t<", f">{t}<"))
            caption(guess, html(tr("guess ô<sub>{t}</sub>"), t=t))
            self._say_what_else_V_reads(painter, guess)
        for track in parts.tracks_of(frame):
            if t not in track.columns:
                continue
            state = wiring.box(track.index, t)
            states = frame.traces[frame.model.row_of(track.index)].state[t : t + 1]
            draw_pixels(painter, state, as_squares(parts.state_pixels(self.inspection, states))[0])
            draw_outline(painter, state, "muted", 1)
            name = html(tr("state s<sub>{t}</sub>"), t=t)
            chain = parts.chain_name(frame.model, track.index)
            caption(state, f"{chain}: {name}" if chain else name)
            lit = self.lit if track.index == self._track().index else None
            start, end = wiring.from_below(track, t)
            parts.draw_weight_arrow(painter, start, end, lit == "U")
            name_arrow("U", end, state.bottom())
            if shape.bidirectional and track.chain.role == "forward" and (track.above or scored):
                parts.draw_weight_arrow(painter, *wiring.round_the_reverse_chain(track, t), False)
            self._draw_loop(painter, state, track, lit == "W")
        source = box(rows.input_top, rows.input_height)
        parts.draw_input(painter, source, frame, t)
        caption(source, html(tr("input x<sub>{t}</sub>"), t=t))

    def pointed(self, point: QPointF | None) -> None:
        self.lit = None if point is None else self._matrix_at(point)
        self.update()

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        if self.lit:
            return parts.describe_matrix(frame, self.lit, self._track())
        near = abs(point.x() - self.width() / 2) < theme.px(42)
        return tip(*parts.describe_step(frame, self.inspection.selected)) if near else ""

    def _track(self) -> Track:
        return Track.of(self.frame.model, self.frame.passage).at(self.inspection.selected)

    def _matrix_at(self, point: QPointF) -> str | None:
        t = self.inspection.selected
        rows = self._rows()
        state = self._state_box(t, rows)
        track = self._track()
        state.moveTop(rows.tops[self.frame.model.row_of(track.index)])
        if abs(point.x() - state.center().x()) >= 20:
            loop = state.adjusted(state.width(), -8, theme.px(70), 8)
            return "W" if loop.contains(point) and track.shape.cell.has_W else None
        if rows.guess_bottom < point.y() < rows.stack_top:
            return "V" if self.frame.passage.scored[t] else None
        gap = rows.stack_top - rows.guess_bottom
        return "U" if state.bottom() < point.y() < state.bottom() + gap else None

    def _rows(self) -> parts.RowLayout:
        return parts.rows_for(self.height(), theme.px(56), self.frame.model)

    def _state_box(self, t: int, rows: parts.RowLayout) -> QRectF:
        """Every step has the same place."""
        size = rows.state_size
        return QRectF(int((self.width() - size) / 2), rows.state_top, size, size)

    def _say_what_else_V_reads(self, painter: QPainter, guess: QRectF) -> None:
        """A context, or the other direction's last state, has no place in one step's picture."""
        track = self._track()
        if track.shape.feature_size > track.shape.hidden:
            features = Notation(track, self.inspection.selected).features
            ink(painter, "muted", 12)
            beside = QRectF(guess.right() + 14, guess.top(), 400, guess.height())
            draw_rich(painter, beside, tr("V reads {features}", features=features), LEFT)

    def _draw_loop(self, painter: QPainter, state: QRectF, track: Track, lit: bool) -> None:
        reach = theme.px(58)
        out = QPointF(state.right() + 1, state.top() + state.height() * 0.2)
        back = QPointF(state.right() + 8, state.top() + state.height() * 0.8)
        loop = QPainterPath(out)
        loop.cubicTo(out + QPointF(reach, -14), back + QPointF(reach, 14), back)
        painter.strokePath(
            loop, QPen(theme.colour("forward" if lit else "muted"), 2.6 if lit else 1.2)
        )
        parts.draw_weight_arrow(painter, back + QPointF(2, 0.3), back - QPointF(7, 1), lit)
        beside = QRectF(state.right() + reach * 0.75 + 10, state.top(), 400, state.height())
        if track.shape.cell.has_W:
            ink(painter, "forward", 12, bold=True)
            painter.drawText(beside, LEFT, "W")
            beside.translate(theme.px(20), 0)
        notation = Notation(track, self.inspection.selected)
        if track.previous(notation.t) == "start":
            note = tr("starts from the encoder's last state")
        else:
            before = ", ".join(map(notation.before, track.shape.cell.state))
            note = tr("brings {before} back in", before=before)
        ink(painter, "muted", 12)
        draw_rich(painter, beside, note, LEFT)
