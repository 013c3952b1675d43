"""The network as its single loop, holding the selected step's values."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import as_squares, draw_pixels
from rnnviz.gui.kit.formatting import fixed, html, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_outline, draw_rich, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.i18n import tr


class FoldedCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 112)
        self.lit: str | None = None
        self.setAccessibleName(tr("The network, folded"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def draw(self, painter: QPainter) -> None:
        frame, t = self.frame, self.inspection.selected
        rows, state, passage = *self._places(), frame.passage
        x, half = state.center().x(), theme.px(42)

        def box(top: float, height: float) -> QRectF:
            return QRectF(x - half, top, 2 * half, height)

        def caption(beside: QRectF, markup: str) -> None:
            ink(painter, "muted", 12)
            draw_rich(
                painter, QRectF(0, beside.top(), x - half - 14, beside.height()), markup, RIGHT
            )

        if passage.scored[t]:
            target, guess = box(0, rows.line), box(rows.guess_top, rows.guess_height)
            parts.draw_target(painter, target, frame, t)
            parts.draw_guesses(self, painter, frame, {t: guess.left()}, guess)
            ends = QPointF(x, rows.stack_top - 1), QPointF(x, rows.guess_bottom + 1)
            parts.draw_weight_arrow(painter, *ends, self.lit == "V")
            caption(target, parts.target_name(frame).replace(">t<", f">{t}<"))
            caption(guess, html(tr("guess ô<sub>{t}</sub>"), t=t))
        for layer, trace in enumerate(frame.traces):
            own = rows.at_layer(layer)
            state.moveTop(own.state_top)
            pixels = parts.state_pixels(self.inspection, trace.state[t : t + 1])
            draw_pixels(painter, state, as_squares(pixels)[0])
            draw_outline(painter, state, "muted", 1)
            name = html(tr("state s<sub>{t}</sub>"), t=t)
            caption(state, f"{name}<sup>({layer})</sup>" if len(frame.traces) > 1 else name)
            lit = self.lit if layer == frame.model.chain else None
            ends = QPointF(x, own.below), QPointF(x, state.bottom() + 1)
            parts.draw_weight_arrow(painter, *ends, lit == "U")
            self._draw_loop(painter, state, t, lit == "W")
            ink(painter, "blue", 12, bold=True)
            beside = QRectF(x - 20, state.bottom(), 14, own.below - state.bottom())
            painter.drawText(beside, RIGHT, "U")
        source = box(rows.input_top, rows.input_height)
        parts.draw_input(painter, source, frame, t)
        caption(source, html(tr("input x<sub>{t}</sub>"), t=t))
        ink(painter, "blue", 12, bold=True)
        if passage.scored[t]:
            beside = QRectF(x - 20, rows.guess_bottom, 14, rows.stack_top - rows.guess_bottom)
            painter.drawText(beside, RIGHT, "V")

    def pointed(self, point: QPointF | None) -> None:
        self.lit = None if point is None else self._matrix_at(point)
        self.update()

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        if self.lit:
            return parts.describe_matrix(frame, self.lit)
        near = abs(point.x() - self.width() / 2) < theme.px(42)
        return tip(*parts.describe_step(frame, self.inspection.selected)) if near else ""

    def _matrix_at(self, point: QPointF) -> str | None:
        rows, state = self._places()
        if abs(point.x() - state.center().x()) >= 20:
            loop = state.adjusted(state.width(), -8, theme.px(70), 8)
            return "W" if loop.contains(point) else None
        if rows.guess_bottom < point.y() < rows.stack_top:
            return "V"
        return "U" if state.bottom() < point.y() < rows.below else None

    def _places(self) -> tuple[parts.Rows, QRectF]:
        rows = parts.rows_for(self.height(), theme.px(56), self.frame.model)
        size = rows.state_size
        return rows, QRectF(int((self.width() - size) / 2), rows.state_top, size, size)

    def _draw_loop(self, painter: QPainter, state: QRectF, t: int, lit: bool) -> None:
        reach = theme.px(58)
        out = QPointF(state.right() + 1, state.top() + state.height() * 0.2)
        back = QPointF(state.right() + 8, state.top() + state.height() * 0.8)
        loop = QPainterPath(out)
        loop.cubicTo(out + QPointF(reach, -14), back + QPointF(reach, 14), back)
        painter.strokePath(
            loop, QPen(theme.colour("blue" if lit else "muted"), 2.6 if lit else 1.2)
        )
        parts.draw_weight_arrow(painter, back + QPointF(2, 0.3), back - QPointF(7, 1), lit)
        beside = QRectF(state.right() + reach * 0.75 + 10, state.top(), 400, state.height())
        ink(painter, "blue", 12, bold=True)
        painter.drawText(beside, LEFT, "W")
        ink(painter, "muted", 12)
        note = html(
            tr("brings s<sub>{before}</sub> back in, one step later"), before=fixed(t - 1, 0)
        )
        draw_rich(painter, beside.translated(theme.px(20), 0), note, LEFT)
