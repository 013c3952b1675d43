"""The unrolled network when it has a backward chain, or a decoder and its attention."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import LEFT, draw_label, draw_outline
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.network.arrows import arrow_strengths, arrow_style, draw_gradient_arrow
from rnnviz.gui.views.network.unrolled import UnrolledCanvas
from rnnviz.i18n import tr


class WiredCanvas(UnrolledCanvas):
    def goes_backward(self, rows: parts.Rows) -> bool:
        row = rows.tops.index(rows.state_top) if rows.tops else self.frame.row
        return self.frame.model.settings.bidirectional and row % 2 == 1

    def row_name(self, row: int) -> str:
        settings = self.frame.model.settings
        if not settings.bidirectional:
            return super().row_name(row)
        if settings.layers > 1:
            return f"{tr('layer {layer}', layer=row // 2)}{'←' if row % 2 else '→'}"
        return tr("backward") if row % 2 else tr("forward")

    def steps_in(self, rows: parts.Rows) -> range:
        steps, source = self.axis.visible, self.frame.passage.source
        only_encoder = source and self.goes_backward(rows) and not self.compact
        return range(steps.start, min(steps.stop, source)) if only_encoder else steps

    def matrix_at(self, point: QPointF) -> str | None:
        """Each chain has its own, so there are no copies to light up across the picture."""
        return None

    def pressed(self, point: QPointF) -> None:
        model, rows, t = self.frame.model, self.rows(), self.axis.step_at(point.x())
        if t is None:
            return
        for index, chain in enumerate(model.chains if rows.tops else ()):
            top, there = rows.tops[model.row_of(index)], 0 < self.frame.passage.source <= t
            if top <= point.y() <= top + rows.state_size and (chain.role == "decoder") == there:
                self.inspection.set_option("layer", index)
        self.inspection.select(t)

    def draw_backward(self, painter: QPainter, rows: parts.Rows) -> None:
        t, layers, broad = self.inspection.selected, self.layers(rows), float(theme.px(14))
        if not self.frame.passage.scored[t]:
            return
        strengths = arrow_strengths(self.inspection, [trace for trace, _ in layers]).tolist()
        for (trace, own), strength in zip(layers, strengths, strict=True):
            backward, reached = self.goes_backward(own), (trace.grad_state[t] > 0).tolist()
            for k in (k for k in self.steps_in(own) if reached[k]):
                sender = k - 1 if backward else k + 1
                if self.compact:
                    colour, width = arrow_style(
                        strength[k], True, "purple" if backward else "orange"
                    )
                    painter.fillRect(
                        self.cell(k, own.state_bottom + theme.px(12) - width, 2 * width), colour
                    )
                elif 0 <= sender < len(reached) and reached[sender]:
                    left, right = (self.state_box(n, own) for n in sorted((k, sender)))
                    y = own.state_top + own.state_size * 0.74 - broad / 2
                    place = (left.right() + 1, y, right.left() - left.right() - 2, broad)
                    way = "right" if backward else "left"
                    self.stamp(painter, place, draw_gradient_arrow, strength[k], True, way)
        if not self.compact:
            self._draw_attention(painter, rows)

    def _draw_attention(self, painter: QPainter, rows: parts.Rows) -> None:
        t, alpha = self.inspection.selected, self.frame.trace.attention
        if alpha is not None:
            weights = np.nan_to_num(alpha[t - self.frame.passage.source])
            for k in np.flatnonzero(weights > 0.01).tolist():
                colour = theme.colour("green", 60 + int(19 * weights[k]) * 10)
                self._draw_arc(painter, rows, k, t, colour, 0.6 + theme.px(5) * weights[k])

    def _draw_arc(
        self, painter: QPainter, rows: parts.Rows, k: int, t: int, colour: QColor, width: float
    ) -> None:
        """From the top state at k to the output at t."""
        start = QPointF(self.state_box(k, rows).center().x(), rows.stack_top - 1)
        end = QPointF(self.state_box(t, rows).center().x() - 3, rows.guess_bottom + 2)
        rise = min(rows.stack_top - rows.guess_top, abs(end.x() - start.x()) / 2)
        path = QPainterPath(start)
        path.cubicTo(start - QPointF(0, rise), QPointF(end.x() - 30, rows.stack_top - 2), end)
        painter.strokePath(path, QPen(colour, width))

    def _draw_wiring(self, painter: QPainter, t: int, rows: parts.Rows) -> None:
        def arrow(x: float, y: float, to_x: float, to_y: float) -> None:
            parts.draw_weight_arrow(painter, QPointF(x, y), QPointF(to_x, to_y), False)

        passage, below = self.frame.passage, float(rows.input_top)
        parts.draw_input(
            painter, self.cell(t, rows.input_top, rows.input_height, 1.5), self.frame, t
        )
        here = [own for _, own in self.layers(rows) if t in self.steps_in(own)]
        for index, own in enumerate(here):
            box, backward = self.state_box(t, own), self.goes_backward(own)
            y, x = box.top() + box.height() * 0.28, box.center().x()
            draw_outline(painter, box.adjusted(-0.5, -0.5, 0.5, 0.5), "muted", 1)
            if backward:  # it reads what the forward chain reads, and both feed what is above
                arrow(box.left() - 5, below, box.left() + 1, box.bottom() + 1)
                arrow(self.state_box(t + 1, own).left() - 1, y, box.right() + 1, y)
                if index + 1 < len(here) or passage.scored[t]:
                    above = here[index + 1].state_bottom if here[index + 1 :] else rows.guess_bottom
                    arrow(box.right() + 5, here[index - 1].state_top, box.right(), above + 1)
            else:
                below = here[index - 1].state_top if index else below
                arrow(x, below, x, box.bottom() + 1)
                arrow(self.state_box(t - 1, own).right() + 1, y, box.left() - 1, y)
        if passage.scored[t]:
            parts.draw_target(painter, self.cell(t, 0, rows.line, 1), self.frame, t)
            if self.frame.model.architecture.one_verdict:  # the backward chain ends at 0
                self._draw_arc(painter, rows, 0, t, theme.colour("muted"), 1.1)
            else:
                arrow(x, here[-1].state_top - 1, x, rows.guess_bottom + 1)

    def _draw_matrix_names(self, painter: QPainter, rows: parts.Rows) -> None:
        if source := self.frame.passage.source:
            edge, left = self.axis.left(source), self.plot().left()
            painter.setPen(QPen(theme.colour("muted"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(edge, 0), QPointF(edge, self.height()))
            if edge - left > theme.px(60):
                box = QRectF(left + 4, 0, edge - left - 8, rows.line)
                draw_label(
                    painter,
                    box,
                    tr("the encoder reads; then the decoder writes"),
                    "muted",
                    11,
                    LEFT,
                )
