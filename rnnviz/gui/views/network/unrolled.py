"""The network with one column for each step."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from rnnviz.analysis.passage import Passage
from rnnviz.analysis.trace import Trace
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import Pixels, as_image, as_squares, draw_pixels
from rnnviz.gui.kit.formatting import exact, shown, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    draw_fitted,
    draw_outline,
    draw_upright,
    ink,
)
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis
from rnnviz.gui.views.network.arrows import arrow_strengths, arrow_style, draw_gradient_arrow
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

_COMPACT_BELOW = 24  # a column's width


class UnrolledCanvas(StepCanvas):
    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 112)
        self.setAccessibleName(tr("Unrolled network"))
        self.lit: str | None = None  # the matrix whose copies are all lit up
        self.influence: tuple[Passage, int, Floats] | None = None  # on that step of that text
        self.folding = 0.0  # from unrolled at 0 to folded at 1

    @property
    def compact(self) -> bool:
        return self.axis.column < theme.px(_COMPACT_BELOW)

    def rows(self) -> parts.Rows:
        height = self.plot().height()
        if not self.compact:
            return parts.rows_for(height, self.axis.column * 0.56, self.frame.model)
        line, inputs = theme.px(10), min(theme.px(58), height * 0.42)
        state = height - inputs - 3 * line - 10
        return parts.Rows(0, 2, line, line + 6, state, height - inputs, inputs)

    def layers(self, rows: parts.Rows) -> list[tuple[Trace, parts.Rows]]:
        """Each layer's numbers and place. Narrow columns show the inspected layer alone."""
        if self.compact:
            return [(self.frame.trace, rows)]
        return [(trace, rows.at_layer(layer)) for layer, trace in enumerate(self.frame.traces)]

    def row_name(self, row: int) -> str:
        return tr("layer {layer}", layer=row)

    def steps_in(self, rows: parts.Rows) -> range:
        """Those on show at which that row has a state."""
        return self.axis.visible

    def state_box(self, t: int, rows: parts.Rows) -> QRectF:
        (left,) = self._state_lefts(rows, range(t, t + 1))
        return QRectF(left, rows.state_top, rows.state_size, rows.state_size)

    def layer_key(self) -> tuple[object, ...]:
        model = self.frame.model
        return *super().layer_key(), self.lit, self.folding, model.chains, model.chain

    def draw_layer(self, painter: QPainter) -> None:
        rows = self.rows()
        if not self.folding:
            self.draw_columns(painter)
        if not self.compact:
            self.draw_gutter_label(painter, rows.line / 2, parts.target_name(self.frame))
        middles = (rows.guess_top + rows.guess_height / 2, rows.input_top + rows.input_height / 2)
        self.draw_gutter_label(painter, middles[0], tr("guess ô<sub>t</sub>"))
        if len(rows.tops) < 2:
            self.draw_gutter_label(painter, rows.state_middle, tr("state s<sub>t</sub>"))
        for layer, top in enumerate(rows.tops if len(rows.tops) > 1 else ()):
            name = self.row_name(layer)
            if top == rows.state_top:
                name = f"<b style='color:{theme.colours.blue}'>{name}</b>"
            self.draw_gutter_label(painter, top + rows.state_size / 2, name)
        self.draw_gutter_label(painter, middles[1], tr("input x<sub>t</sub>"))
        self.clip_to_columns(painter)
        if self.compact:
            self._name_inputs(painter, rows)
            return
        for t in self.axis.visible:
            self._fold(painter, t)
            self._draw_wiring(painter, t, rows)
        if not self.folding:
            self._draw_matrix_names(painter, rows)

    def draw(self, painter: QPainter) -> None:
        self.clip_to_columns(painter)
        rows = self.rows()
        for trace, own in self.layers(rows):
            if not (steps := self.steps_in(own)):
                continue
            pixels = parts.state_pixels(self.inspection, trace.state[steps.start : steps.stop])
            if self.compact:
                self._draw_compact(painter, own, pixels)
            elif self.folding:
                for i, t in enumerate(steps):
                    self._fold(painter, t)
                    self._draw_values(painter, own, range(t, t + 1), pixels[i : i + 1])
                    self._draw_guesses(painter, rows, range(t, t + 1))
            else:
                self._draw_values(painter, own, steps, pixels)
        if not self.folding:
            if not self.compact:
                self._draw_guesses(painter, rows, self.axis.visible)
            self.draw_backward(painter, rows)
            self.draw_influence(painter, rows)
            self._mark_patch(painter, rows)

    def draw_backward(self, painter: QPainter, rows: parts.Rows) -> None:
        """The selected loss's gradient, as arrows whose width follows its logarithm."""
        t, layers = self.inspection.selected, self.layers(rows)
        if not self.frame.passage.scored[t]:
            return
        shares = arrow_strengths(self.inspection, [trace for trace, _ in layers])
        above = rows.guess_bottom
        for (_, own), own_shares in zip(layers[::-1], shares[::-1], strict=True):
            self._draw_arrows_into(painter, own, own_shares, above)
            above = own.state_bottom

    def _draw_arrows_into(
        self, painter: QPainter, rows: parts.Rows, shares: Floats, above: float
    ) -> None:
        """Each is as wide as the gradient at the state that it points to."""
        frame, t, steps = self.frame, self.inspection.selected, self.axis.visible
        strengths = shares.tolist()
        first_kept, size, broad = t - frame.reach, rows.state_size, float(theme.px(14))
        lefts = self._state_lefts(rows, range(steps.start, steps.stop + 1))
        y, compact = rows.state_top + size * 0.74 - broad / 2, self.compact
        for i, k in enumerate(range(steps.start, min(t + 1, steps.stop))):
            if compact:
                colour, width = arrow_style(strengths[k], k >= first_kept)
                middle = rows.state_bottom + theme.px(12)
                painter.fillRect(self.cell(k, middle - width, 2 * width), colour)
                continue
            style = strengths[k], k >= first_kept
            if k < t:
                place = (lefts[i] + size + 1, y, lefts[i + 1] - lefts[i] - size - 2, broad)
                self.stamp(painter, place, draw_gradient_arrow, *style, "left")
            if k == t or rows.state_top != rows.stack_top:  # from V, or from the layer above
                x = lefts[i] + size / 2 + min(9, size * 0.36) - broad / 2
                place = (x, above + 1, broad, rows.state_top - above - 2)
                self.stamp(painter, place, draw_gradient_arrow, *style, "down")

    def _state_lefts(self, rows: parts.Rows, steps: range) -> list[int]:
        column = self.axis.column
        first = self.axis.left(0) + (column - rows.state_size) / 2
        return [int(first + t * column) for t in steps]

    def _draw_values(
        self, painter: QPainter, rows: parts.Rows, steps: range, pixels: Pixels
    ) -> None:
        squares, size = as_squares(pixels), int(rows.state_size)
        if self.figure:
            for t, square in zip(steps, squares, strict=True):
                draw_pixels(painter, self.state_box(t, rows), square)
        else:
            # Stretched once, all together, so that each copy is a plain one.
            side = round(size * self.devicePixelRatioF())
            strip = as_image(squares.reshape(-1, squares.shape[2])).scaled(side, side * len(steps))
            strip.setDevicePixelRatio(self.devicePixelRatioF())
            for i, left in enumerate(self._state_lefts(rows, steps)):
                painter.drawImage(left, int(rows.state_top), strip, 0, i * side, side, side)

    def _draw_guesses(self, painter: QPainter, rows: parts.Rows, steps: range) -> None:
        first, column = self.cell(0, rows.guess_top, rows.guess_height, 1), self.axis.column
        guessed = self.frame.guessed.tolist()
        lefts = {t: first.left() + t * column for t in steps if guessed[t]}
        parts.draw_guesses(self, painter, self.frame, lefts, first)

    def matrix_at(self, point: QPointF) -> str | None:
        t, rows = self.axis.step_at(point.x()), self.rows()
        if t is None or self.compact:
            return None
        box, y = self.state_box(t, rows), point.y()
        near = abs(point.x() - box.center().x()) < max(12, rows.state_size / 2)
        if near and rows.guess_bottom < y < rows.stack_top and self.frame.passage.scored[t]:
            return "V"
        if near and rows.state_bottom < y < rows.below:
            return "U"
        beside = not box.left() <= point.x() <= box.right()
        return "W" if beside and rows.state_top - 12 < y < rows.state_middle + 2 else None

    def pressed(self, point: QPointF) -> None:
        rows = self.rows()
        for layer, top in enumerate(rows.tops if len(rows.tops) > 1 else ()):
            if top <= point.y() <= top + rows.state_size:
                self.inspection.set_option("layer", layer)
        super().pressed(point)

    def pointed(self, point: QPointF | None) -> None:
        super().pointed(point)
        lit = None if point is None else self.matrix_at(point)
        if lit != self.lit:
            self.lit = lit
            self.update()

    def describe(self, point: QPointF) -> str:
        frame, k, t = self.frame, self.axis.step_at(point.x()), self.inspection.selected
        if name := self.matrix_at(point):
            return parts.describe_matrix(frame, name)
        if k is None:
            return ""
        lines = parts.describe_step(frame, k)
        if (k <= t or not frame.model.architecture.is_stack) and frame.passage.scored[t]:
            for layer, trace in reversed(list(enumerate(frame.traces))):
                mark = f"<sup>({self.row_name(layer)})</sup>" * (len(frame.traces) > 1)
                value = exact(trace.grad_state[t, k])
                lines.append(f"‖∂E<sub>{t}</sub>/∂s<sub>{k}</sub>{mark}‖ = {value}")
        if k < len(influence := self._current_influence()):
            if self.swapping:
                lines.append(parts.describe_influence(influence[k], frame.passage.targets[t]))
            else:
                name = f"‖∂z<sub>{t}</sub>[y<sub>{t}</sub>]/∂x<sub>{k}</sub>‖"
                lines.append(f"{name} = {exact(influence[k])}")
        return tip(*lines)

    def _fold(self, painter: QPainter, t: int) -> None:
        """Slides a column toward the middle, fading it unless it is the selected one."""
        if self.folding:
            gap = self.width() / 2 - self.axis.left(t) - self.axis.column / 2
            painter.resetTransform()
            painter.translate(gap * self.folding, 0)
            painter.setOpacity(1 if t == self.inspection.selected else 1 - self.folding)

    def _name_inputs(self, painter: QPainter, rows: parts.Rows) -> None:
        """Upright; and where even that does not fit, just those at the ends and in focus."""
        inputs, line, steps = self.frame.passage.inputs, theme.px(11), list(self.axis.visible)
        if self.axis.column < line:
            picked = (self.inspection.hovered, self.inspection.selected, steps[1], steps[-1])
            steps = [t for t in picked if t is not None and t in self.axis.visible]
        ink(painter)
        taken: list[float] = []
        for t in steps:
            x = self.cell(t, 0, 0).center().x()
            x = min(max(x, self.plot().left() + line / 2), self.plot().right() - line / 2)
            if all(abs(x - other) > line - 1 for other in taken):
                taken.append(x)
                box = QRectF(x - line / 2, rows.input_top, line, rows.input_height)
                text = shown(inputs[t])
                (draw_fitted if len(text) == 1 else draw_upright)(painter, box, text, 10)

    def _draw_wiring(self, painter: QPainter, t: int, rows: parts.Rows) -> None:
        passage, state = self.frame.passage, self.state_box(t, rows)
        x = state.center().x()
        if passage.scored[t]:
            target = self.cell(t, 0, rows.line, 1)
            parts.draw_target(painter, target, self.frame, t)
            ends = QPointF(x, rows.stack_top - 1), QPointF(x, rows.guess_bottom + 1)
            parts.draw_weight_arrow(painter, *ends, self.lit == "V")
        box = self.cell(t, rows.input_top, rows.input_height, 1.5)
        parts.draw_input(painter, box, self.frame, t)
        for _, own in self.layers(rows):
            state, lit = self.state_box(t, own), self.lit if own == rows else None
            ends = QPointF(x, own.below), QPointF(x, state.bottom() + 1)
            parts.draw_weight_arrow(painter, *ends, lit == "U")
            y = state.top() + state.height() * 0.28
            start = QPointF(self.state_box(t - 1, own).right() + 1, y)
            parts.draw_weight_arrow(painter, start, QPointF(state.left() - 1, y), lit == "W")
            draw_outline(painter, state.adjusted(-0.5, -0.5, 0.5, 0.5), "muted", 1)

    def _draw_matrix_names(self, painter: QPainter, rows: parts.Rows) -> None:
        """On every arrow if there is room or the matrix is lit, and otherwise once."""
        scored, steps = self.frame.passage.scored, self.axis.visible
        first = steps.start + (self.axis.left(steps.start) < self.plot().left() - 1)
        first_output = next((t for t in steps if t >= first and scored[t]), -1)
        roomy, line = self.axis.column > theme.px(80), theme.px(13)
        ink(painter, "blue", 11, bold=True)
        for t in steps:
            state = self.state_box(t, rows)
            x = state.center().x()
            if scored[t] and (roomy or self.lit == "V" or t == first_output):
                box = QRectF(
                    x - line - 2, rows.guess_bottom, line, rows.stack_top - rows.guess_bottom
                )
                painter.drawText(box, CENTRE, "V")
            if roomy or self.lit == "U" or t == first:
                box = QRectF(x + 5, state.bottom(), line, rows.below - state.bottom())
                painter.drawText(box, LEFT, "U")
            if t and (roomy or self.lit == "W" or t == first + 1):
                top = state.top() + state.height() * 0.28 - line - 3
                painter.drawText(QRectF(self.axis.left(t) - line, top, 2 * line, line), CENTRE, "W")

    def _draw_compact(self, painter: QPainter, rows: parts.Rows, pixels: Pixels) -> None:
        steps = self.axis.visible
        box = self.cell(steps.start, rows.state_top, rows.state_size)
        box.setWidth(len(steps) * self.axis.column)
        draw_pixels(painter, box, pixels.T)
        right = parts.guessed_right(self.frame)
        colours = [theme.colour(name).rgba() for name in ("grid", "green")]
        marks = np.where(self.frame.guessed, np.take(colours, right.astype(int)), 0).astype(
            np.uint32
        )
        box.setRect(box.left(), rows.guess_top, box.width(), rows.guess_height)
        draw_pixels(painter, box, marks[None, steps.start : steps.stop])

    def _mark_patch(self, painter: QPainter, rows: parts.Rows) -> None:
        if patch := self.frame.model.intervention.patch:
            for _, own in self.layers(rows):
                draw_outline(painter, self.state_box(patch.step, own), "red", 3)

    @property
    def swapping(self) -> bool:
        return (
            self.inspection.options.influence == "swap"
            or not self.frame.model.architecture.is_stack
        )

    def _current_influence(self) -> Floats:
        question = self.frame.passage, self.inspection.selected
        if self.inspection.options.memory and self.influence and self.influence[:2] == question:
            return self.influence[2]
        return np.zeros(0)

    def draw_influence(self, painter: QPainter, rows: parts.Rows) -> None:
        shades = parts.influence_shades(influence := self._current_influence(), self.swapping)
        for k in range(self.axis.visible.start, min(len(influence), self.axis.visible.stop)):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shades[k])
            box = self.cell(k, rows.input_top, rows.input_height, 0 if self.compact else 1.5)
            painter.drawRoundedRect(box, 5, 5)
