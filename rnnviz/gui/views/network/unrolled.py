"""The network with one column for each step."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import Pixels, as_image, as_squares, draw_pixels
from rnnviz.gui.kit.formatting import exact, shown, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    draw_fitted,
    draw_label,
    draw_outline,
    draw_upright,
    ink,
)
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.terms import rest_of_state
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis
from rnnviz.gui.views.network import arrows
from rnnviz.gui.views.network.wiring import Wiring
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.tasks.passage import Passage

_COMPACT_BELOW = 24  # a column's width


class UnrolledCanvas(StepCanvas):
    numbered = True

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 118)
        self.setAccessibleName(tr("Unrolled network"))
        self.lit: str | None = None  # the matrix whose copies are all lit up
        self.influence: tuple[Passage, int, Floats] | None = None  # on that step of that text
        self.folding = 0.0  # from unrolled at 0 to folded at 1
        # These two are worked out as the layer is drawn, and serve every frame over it.
        self._wires: list[arrows.MatrixArrow] = []
        self._drawn_rows: parts.RowLayout

    @property
    def compact(self) -> bool:
        return self.axis.column < theme.px(_COMPACT_BELOW)

    def rows(self) -> parts.RowLayout:
        height = self.height() - self.footer_height()
        if not self.compact:
            return parts.rows_for(height, self.axis.column * 0.58, self.frame.model)
        line = theme.px(10)
        inputs = min(theme.px(58), height * 0.42)
        state = min(height - inputs - 3 * line - 10, theme.px(240))
        input_top = state + 3 * line + 10
        return parts.RowLayout(0, 2, line, line + 6, state, input_top, inputs)

    @property
    def track(self) -> Track:
        """That of the inspected chain."""
        return Track.of(self.frame.model, self.frame.passage)

    def shown_rows(self, rows: parts.RowLayout) -> dict[int, parts.RowLayout]:
        """The place of each row of states. Narrow columns show the inspected row alone."""
        if self.compact:
            return {self.frame.row: rows}
        return {row: rows.at_layer(row) for row in range(len(rows.tops))}

    def wiring(self, rows: parts.RowLayout) -> Wiring:
        return Wiring(self.frame.model, rows, self.state_box)

    def visible_steps(self, steps: range) -> range:
        """Those of them that are on show, from left to right."""
        visible = self.axis.visible
        left, right = sorted((steps[0], steps[-1]))
        return range(max(visible.start, left), min(visible.stop, right + 1))

    def state_box(self, t: int, rows: parts.RowLayout) -> QRectF:
        (left,) = self._state_lefts(rows, range(t, t + 1))
        return QRectF(left, rows.state_top, rows.state_size, rows.state_size)

    def layer_key(self) -> tuple[object, ...]:
        model = self.frame.model
        return *super().layer_key(), self.lit, self.folding, model.architecture, model.chain

    def plot(self) -> QRectF:
        """The steps' numbers stay under the inputs, however much margin there is."""
        plot = super().plot()
        if self.ready():
            rows = self.rows()
            plot.setTop(rows.top)
            plot.setBottom(rows.input_top + rows.input_height + 1)
        return plot

    def draw_layer(self, painter: QPainter) -> None:
        rows = self.rows()
        self._wires = []
        self._drawn_rows = rows
        if not self.folding:
            self.draw_columns(painter)
        if not self.compact:
            self.draw_gutter_label(
                painter, (rows.top + rows.line) / 2, parts.target_name(self.frame)
            )
        guesses = rows.guess_top + rows.guess_height / 2
        self.draw_gutter_label(painter, guesses, tr("guess ô<sub>t</sub>"))
        self._name_rows(painter, rows)
        inputs = rows.input_top + rows.input_height / 2
        self.draw_gutter_label(painter, inputs, tr("input x<sub>t</sub>"))
        self.clip_to_columns(painter)
        if self.compact:
            self._name_inputs(painter, rows)
            return
        for t in self.axis.visible:
            self._fold(painter, t)
            self._draw_wiring(painter, t, rows)
        if not self.folding:
            self._draw_long_wires(painter, rows)
            self._draw_matrix_names(painter, rows)

    def draw(self, painter: QPainter) -> None:
        self.clip_to_columns(painter)
        rows = self._drawn_rows
        tracks = parts.tracks_of(self.frame)
        for row, own in self.shown_rows(rows).items():
            steps = self.axis.visible
            if tracks[row].is_reverse and not self.compact:  # no decoder goes on along its row
                steps = self.visible_steps(tracks[row].columns)
            if not steps:
                continue
            states = self.frame.traces[row].state[steps.start : steps.stop]
            pixels = parts.state_pixels(self.inspection, states)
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
                arrows.draw_shafts(painter, self.inspection, self._wires, rows.zoom)
                self._draw_guesses(painter, rows, self.axis.visible)
            self.draw_backward(painter, rows)
            self.draw_influence(painter, rows)
            self._mark_patch(painter, rows)

    def draw_backward(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """The selected loss's gradient, as arrows that are as wide as it is large."""
        frame = self.frame
        t = self.inspection.selected
        if not frame.passage.scored[t]:
            return
        shown_rows = self.shown_rows(rows)
        strengths = arrows.arrow_strengths(
            [frame.gradients(frame.carried_term, row)[t] for row in shown_rows]
        )
        by_row = dict(zip(shown_rows, strengths.tolist(), strict=True))
        for track in parts.tracks_of(frame):
            if (row := frame.model.row_of(track.index)) in shown_rows:
                self._draw_gradient(painter, track, shown_rows[row], by_row[row])
        if not self.compact:
            self.draw_attention(painter, rows, t)

    def draw_attention(self, painter: QPainter, rows: parts.RowLayout, t: int) -> None:
        """An arc from each state that the decoder's step t attends to."""
        if (alpha := self.frame.trace.attention) is None:
            return
        weights = np.nan_to_num(alpha[t - self.frame.passage.source])
        for k in np.flatnonzero(weights > 0.01).tolist():
            colour = theme.colour("matters", 60 + int(19 * weights[k]) * 10)
            pen = QPen(colour, 0.6 + rows.px(6) * weights[k])
            painter.strokePath(self.wiring(rows).arc_to_output(k, t), pen)

    def _draw_gradient(
        self, painter: QPainter, track: Track, rows: parts.RowLayout, strengths: list[float]
    ) -> None:
        """Along one chain. Each arrow is as wide as the gradient at the state that it points to."""
        t = self.inspection.selected
        steps_back = track.steps_back(t)
        steps = self.visible_steps(steps_back)
        first_kept = t - self.frame.reach
        scale = min(rows.zoom, rows.state_size / 24)  # small states have thinner arrows
        if self.compact:
            middle = rows.state_bottom + theme.px(12)
            for k in steps:
                colour, width = arrows.arrow_style(strengths[k], k >= first_kept, scale)
                painter.fillRect(self.cell(k, middle - width, 2 * width), colour)
            return

        shape = track.shape
        size = rows.state_size
        breadth = float(rows.px(16))
        near = range(steps.start - 1, steps.stop + 1)
        lefts = dict(zip(near, self._state_lefts(rows, near), strict=True))
        y = rows.state_top + size * 0.74 - breadth / 2
        way = "right" if track.is_reverse else "left"
        from_decoder = shape.decoder and track.chain.role == "forward"
        above = rows.guess_bottom
        if track.above:
            above = rows.tops[self.frame.model.row_of(track.above[0])] + size
        for k in steps:
            style = strengths[k], k >= first_kept, scale
            if k != steps_back[0] or from_decoder:
                left, right = sorted((lefts[k], lefts[k + track.direction]))
                place = (left + size + 1, y, right - left - size - 2, breadth)
                self.stamp(painter, place, arrows.draw_gradient_arrow, *style, way)
            # Between two directions' rows there is no room for the arrows that come down.
            comes_down = track.above or k == track.read_by_head(t)
            if comes_down and (track.is_decoder or not shape.bidirectional):
                x = lefts[k] + size / 2 + size * 0.4 - breadth / 2
                place = (x, above + 1, breadth, rows.state_top - above - 2)
                self.stamp(painter, place, arrows.draw_gradient_arrow, *style, "down")

    def _state_lefts(self, rows: parts.RowLayout, steps: range) -> list[int]:
        column = self.axis.column
        first = self.axis.left(0) + (column - rows.state_size) / 2
        return [int(first + t * column) for t in steps]

    def _draw_values(
        self, painter: QPainter, rows: parts.RowLayout, steps: range, pixels: Pixels
    ) -> None:
        squares = as_squares(pixels)
        padding = parts.state_padding(rows.state_size)
        if self.figure:
            for t, square in zip(steps, squares, strict=True):
                box = self.state_box(t, rows).adjusted(padding, padding, -padding, -padding)
                draw_pixels(painter, box, square)
        else:
            # Stretched once, all together, so that each copy is a plain one.
            side = round((rows.state_size - 2 * padding) * self.devicePixelRatioF())
            strip = as_image(squares.reshape(-1, squares.shape[2])).scaled(side, side * len(steps))
            strip.setDevicePixelRatio(self.devicePixelRatioF())
            top = int(rows.state_top) + padding
            for i, left in enumerate(self._state_lefts(rows, steps)):
                painter.drawImage(left + padding, top, strip, 0, i * side, side, side)

    def _draw_guesses(self, painter: QPainter, rows: parts.RowLayout, steps: range) -> None:
        first = self.cell(0, rows.guess_top, rows.guess_height, rows.scale)
        column = self.axis.column
        guessed = self.frame.guessed.tolist()
        lefts = {t: first.left() + t * column for t in steps if guessed[t]}
        parts.draw_guesses(self, painter, self.frame, lefts, first, rows.scale)

    def matrix_at(self, point: QPointF) -> str | None:
        """V, or the inspected chain's U or W, if the point is on its arrow."""
        t = self.axis.step_at(point.x())
        if t is None or self.compact:
            return None
        rows = self.rows()
        track = self.track
        box = self.state_box(t, rows)
        y = point.y()
        near = abs(point.x() - box.center().x()) < max(12, rows.state_size / 2)
        if near and rows.guess_bottom < y < rows.stack_top and self.frame.passage.scored[t]:
            return "V"
        if t not in track.columns:
            return None
        if near and rows.state_bottom < y < rows.below:
            return "U"
        beside = not box.left() <= point.x() <= box.right()
        on_the_way = beside and rows.state_top - 12 < y < rows.state_middle + 2
        return "W" if on_the_way and track.shape.cell.has_W else None

    def chain_at(self, point: QPointF) -> int | None:
        rows = self.rows()
        t = self.axis.step_at(point.x())
        if t is None or self.compact:
            return None
        for track in parts.tracks_of(self.frame):
            box = self.wiring(rows).box(track.index, t)
            if t in track.columns and box.top() <= point.y() <= box.bottom():
                return track.index
        return None

    def pressed(self, point: QPointF) -> None:
        if len(self.frame.model.chains) > 1 and (index := self.chain_at(point)) is not None:
            self.inspection.set_option("layer", index)
        super().pressed(point)

    def pointed(self, point: QPointF | None) -> None:
        super().pointed(point)
        lit = None if point is None else self.matrix_at(point)
        if lit != self.lit:
            self.lit = lit
            self.update()

    def describe(self, point: QPointF) -> str:
        frame = self.frame
        k = self.axis.step_at(point.x())
        t = self.inspection.selected
        if k is None:
            return ""
        if name := self.matrix_at(point):
            track = self.track
            if name == "V":
                track = track.with_chain(track.shape.head_chains[-1])
            matrix = parts.describe_matrix(frame, name, track)
            return matrix + parts.describe_flow(frame, name, track, k)
        lines = parts.describe_step(frame, k)
        for track in reversed(parts.tracks_of(frame)):
            if frame.passage.scored[t] and k in track.steps_back(t):
                row = frame.model.row_of(track.index)
                part = "s" if frame.carried_term == "s" else rest_of_state(frame.model.cell)
                state = f"{part}<sub>{k}</sub>"
                if len(frame.traces) > 1:
                    state += f"<sup>({parts.row_name(frame.model, row)})</sup>"
                value = exact(frame.gradients(frame.carried_term, row)[t, k])
                lines.append(f"‖∂E<sub>{t}</sub>/∂{state}‖ = {value}")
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

    def _name_inputs(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """They stand upright. If even that does not fit, only a few steps are named."""
        inputs = self.frame.passage.inputs
        line = theme.px(11)
        steps = list(self.axis.visible)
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
                draw = draw_fitted if len(text) == 1 else draw_upright
                draw(painter, box, text, 10)

    def _name_rows(self, painter: QPainter, rows: parts.RowLayout) -> None:
        if len(rows.tops) < 2:
            self.draw_gutter_label(painter, rows.state_middle, tr("state s<sub>t</sub>"))
            return
        for row, top in enumerate(rows.tops):
            name = parts.row_name(self.frame.model, row)
            if top == rows.state_top:
                name = f"<b style='color:{theme.colours.selected}'>{name}</b>"
            self.draw_gutter_label(painter, top + rows.state_size / 2, name)

    def _draw_wiring(self, painter: QPainter, t: int, rows: parts.RowLayout) -> None:
        frame = self.frame
        wiring = self.wiring(rows)
        scale = rows.zoom
        if frame.passage.scored[t]:
            target = self.cell(t, rows.top, rows.line - rows.top, 1)
            parts.draw_target(painter, target, frame, t, rows.font(12))
        source = self.cell(t, rows.input_top, rows.input_height, 1.5 * rows.scale)
        parts.draw_input(painter, source, frame, t, rows.font(12))
        for track in parts.tracks_of(frame):
            if t not in track.columns:
                continue
            for matrix, (start, end) in wiring.wires(track, t):
                if matrix == self.lit and (matrix == "V" or track.index == frame.model.chain):
                    painter.setPen(QPen(theme.colour(matrix, 60), rows.px(10)))
                    painter.drawLine(start, end)
                if matrix == "W" and not track.shape.cell.has_W:
                    arrows.draw_wire_head(painter, start, end, "muted", scale)
                    continue
                shaft = arrows.draw_wire_head(painter, start, end, matrix, scale)
                self._wires.append(
                    arrows.MatrixArrow(matrix, frame.model.row_of(track.index), t, shaft)
                )
            if track.shape.bidirectional and track.chain.role == "forward" and track.above:
                passing = wiring.round_the_reverse_chain(track, t)
                arrows.draw_wire_head(painter, *passing, "U", scale)
            parts.draw_state_frame(painter, wiring.box(track.index, t))

    def _draw_long_wires(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """A reverse chain finishes at step 0, far from the verdict or decoder that reads it."""
        passage = self.frame.passage
        shape = self.frame.model.architecture
        wiring = self.wiring(rows)
        if shape.bidirectional and shape.one_verdict:
            pen = QPen(theme.colour("V"), 1.2 * rows.scale)
            painter.strokePath(wiring.arc_to_output(0, len(passage) - 1), pen)
        if not shape.decoder:
            return
        pen = QPen(theme.colour("muted"), 1.2 * rows.scale)
        for track in parts.tracks_of(self.frame):
            if track.is_reverse:
                painter.strokePath(wiring.reverse_to_decoder(track), pen)
        edge = self.axis.left(passage.source)
        left = self.plot().left()
        painter.setPen(QPen(theme.colour("muted"), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(edge, rows.top), QPointF(edge, self.plot().bottom()))
        if edge - left > theme.px(60):
            box = QRectF(left + 4, rows.top, edge - left - 8, rows.line - rows.top)
            text = tr("the encoder reads; then the decoder writes")
            draw_label(painter, box, text, "muted", rows.font(11), LEFT)

    def _draw_matrix_names(self, painter: QPainter, rows: parts.RowLayout) -> None:
        """Beside every wire if there is room or the matrix is lit, and otherwise once in a row."""
        roomy = self.axis.column >= theme.px(40) and rows.state_size >= theme.px(22)
        line = rows.px(12)
        named = set()
        for matrix, row, t, shaft in self._wires:
            in_gutter = min(shaft.x1(), shaft.x2()) < self.plot().left()
            past_the_end = shaft.x1() > self.plot().right()
            repeated = (matrix, row) in named and not roomy and self.lit != matrix
            if in_gutter or past_the_end or repeated:
                continue
            state = self.state_box(t, rows.at_layer(row))
            gap = rows.stack_top - rows.guess_bottom
            if matrix == "W":
                x = self.axis.left(t if shaft.dx() > 0 else t + 1)
                y = shaft.y1() - rows.px(9)
            else:
                x = shaft.x2() - rows.px(9)
                y = state.bottom() + gap / 2 if matrix == "U" else rows.guess_bottom + gap / 2
                if shaft.dx() < 0:  # it passes to the right of the reverse chain
                    x = shaft.x2() + rows.px(9)
            if not self.plot().left() + line / 3 <= x <= self.plot().right() - line / 3:
                continue  # half a U would look like a J
            named.add((matrix, row))
            ink(painter, matrix, rows.font(10), bold=True)
            painter.drawText(QRectF(x - line, y - line / 2, 2 * line, line), CENTRE, matrix)

    def _draw_compact(self, painter: QPainter, rows: parts.RowLayout, pixels: Pixels) -> None:
        steps = self.axis.visible
        box = self.cell(steps.start, rows.state_top, rows.state_size)
        box.setWidth(len(steps) * self.axis.column)
        draw_pixels(painter, box, pixels.T)
        right = parts.guessed_right(self.frame)
        colours = [theme.colour(name).rgba() for name in ("grid", "right")]
        marks = np.where(right, colours[1], colours[0]).astype(np.uint32)
        marks[~self.frame.guessed] = 0
        box.setRect(box.left(), rows.guess_top, box.width(), rows.guess_height)
        draw_pixels(painter, box, marks[None, steps.start : steps.stop])

    def _mark_patch(self, painter: QPainter, rows: parts.RowLayout) -> None:
        if patch := self.frame.model.intervention.patch:
            for own in self.shown_rows(rows).values():
                draw_outline(painter, self.state_box(patch.step, own), "wrong", 3)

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

    def draw_influence(self, painter: QPainter, rows: parts.RowLayout) -> None:
        influence = self._current_influence()
        if not len(influence):
            return
        shades = parts.influence_shades(influence, self.swapping)
        inset = 0 if self.compact else 1.5 * rows.scale
        for k in range(self.axis.visible.start, min(len(influence), self.axis.visible.stop)):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shades[k])
            box = self.cell(k, rows.input_top, rows.input_height, inset)
            painter.drawRoundedRect(box, box.height() / 3, box.height() / 3)
