"""The whole t × k table of gradients."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import draw_pixels
from rnnviz.gui.kit.formatting import decade, html, shown, tip
from rnnviz.gui.kit.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_fitted,
    draw_label,
    draw_outline,
    ink,
    text_width,
)
from rnnviz.gui.kit.scales import label_every
from rnnviz.gui.kit.tints import draw_tint_key, tinted
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common import terms
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.chart import Axis, Limits, counting_axis
from rnnviz.gui.views.common.gradient_fall import describe_fall, way_back
from rnnviz.gui.views.common.time_axis import within
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table


class TriangleView(View):
    hint_below = True
    interval = 100

    def build(self) -> None:
        self.canvas = TriangleCanvas(self.inspection)
        self.add_canvas(self.canvas)
        self.add_switch("gradient_axis", terms.axis_choices())

    def refresh(self, frame: Frame) -> None:
        term = terms.chosen_term(self.inspection)
        reverse = terms.reads_backward(frame)
        symbol = terms.symbol(frame.model.cell, term, "t", "k", reverse)
        hint = tr("A row for each loss. Going left is going back in time; fainter is weaker.")
        if reverse:
            hint = tr(
                "A row for each loss. This chain reads backward, so the gradient travels to the "
                "right; fainter is weaker."
            )
        if len(frame.passage) - 1 > frame.reach:
            hint = tr(
                "A row for each loss; fainter is weaker. Grey: {reason}.",
                reason=terms.limit_text(frame),
            )
        self.canvas.limits = self.x_limits, self.y_limits
        self.set_heading(tr("Each loss's gradient"), f"{symbol}. {hint}")

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        steps = range(len(frame.passage))
        first_loss = int(frame.passage.scored.argmax())
        return {"x": counting_axis(steps), "y": counting_axis(steps[first_loss:])}

    def table(self, frame: Frame) -> Table:
        term = terms.chosen_term(self.inspection)
        values = frame.gradients(term)
        trace = frame.trace
        rows = [
            (t, trace.targets[t], k, trace.inputs[k], values[t, k], terms.dropped(frame, t, k))
            for t in np.flatnonzero(trace.scored).tolist()
            for k in range(self.canvas.end_of(t))
        ]
        return Table(("t", "target", "k", "input", terms.COLUMNS[term], "dropped"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(680, 660)


class TriangleCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 110)
        self.setAccessibleName(tr("Each loss's gradient"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.limits: tuple[Limits | None, Limits | None] = (None, None)  # a figure's, on k and t
        inspection.hover_changed.connect(self.update)

    @property
    def rows(self) -> range:
        """Only steps with a loss have a row: all of them, or those at the end."""
        passage = self.frame.passage
        return within(range(int(passage.scored.argmax()), len(passage)), self.limits[1])

    @property
    def columns(self) -> range:
        return within(range(len(self.frame.passage)), self.limits[0])

    def end_of(self, t: int) -> int:
        """How many steps the loss at t can depend on."""
        return terms.steps_reached(self.frame, t)

    def grid(self) -> QRectF:
        left = theme.px(64)
        top = theme.px(18)  # for the sentence
        height = self.height() - top - theme.px(34)
        if self.frame.passage.scored.sum() == 1:
            height = min(height, theme.px(90))
        return QRectF(left, top, self.width() - left - 6, height)

    @property
    def logarithmic(self) -> bool:
        return self.inspection.options.gradient_axis == "log"

    def sentence(self) -> str:
        """How the selected loss's gradient falls or grows."""
        frame = self.frame
        t = min(max(self.inspection.selected, self.rows[0]), self.rows[-1])
        term = terms.chosen_term(self.inspection)
        steps = way_back(frame, t, term, terms.reads_backward(frame))
        falls = describe_fall(frame.gradients(term)[t], steps)
        return tr("Row t = {t} {falls}.", t=t, falls=falls)

    def cell(self, t: int, k: int) -> QRectF:
        grid = self.grid()
        rows = self.rows
        columns = self.columns
        width = grid.width() / len(columns)
        height = grid.height() / len(rows)
        left = grid.left() + (k - columns.start) * width
        return QRectF(left, grid.top() + (t - rows.start) * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        origin = self.cell(0, 0)
        t = math.floor((point.y() - origin.top()) / origin.height())
        k = math.floor((point.x() - origin.left()) / origin.width())
        return (t, k) if t in self.rows else None

    def layer_key(self) -> tuple[object, ...]:
        scale = terms.term_scale(self.inspection)
        return self.frame.subject, self.logarithmic, scale.low, scale.high

    def draw_layer(self, painter: QPainter) -> None:
        passage = self.frame.passage
        grid = self.grid()
        line = theme.px(15)
        first = self.cell(0, 0)
        count = len(self.frame.passage)
        ink(painter, "muted", 10)
        named = first.height() >= theme.px(10.5)
        every = 1 if named else label_every(theme.px(13) / first.height())
        for t in self.rows[::every]:
            box = QRectF(0, self.cell(t, 0).top(), grid.left() - 5, first.height())
            text = shown(passage.targets[t]) if named else f"t = {t}"
            draw_fitted(painter, box, text, 10, RIGHT)
        ink(painter, "muted", 10)
        painter.drawText(
            QRectF(0, grid.bottom() + 1, grid.left() - 8, line), RIGHT, tr("step {name}", name="k")
        )
        for k in self.columns[:: label_every((text_width(str(count), 10) + 6) / first.width())]:
            box = QRectF(self.cell(0, k).left(), grid.bottom() + 1, first.width(), line)
            if box.center().x() + text_width(str(k), 10) / 2 < self.width():
                painter.drawText(box, CENTRE, str(k))
        scale = terms.term_scale(self.inspection)
        key = QRectF(grid.left(), grid.bottom() + line + 3, min(grid.width(), theme.px(320)), line)
        if self.logarithmic:
            painter.drawText(QRectF(0, key.top(), grid.left() - 8, line), RIGHT, tr("log scale"))
            draw_tint_key(painter, key, "gradient", decade(scale.low), decade(scale.high))
        else:
            draw_tint_key(painter, key, "gradient", "0", tr("the row's largest"))

    def draw(self, painter: QPainter) -> None:
        frame = self.frame
        grid = self.grid()
        count = len(self.frame.passage)
        # No more cells than there are pixels to show them.
        rows = self.rows
        columns = self.columns
        steps = np.array(columns[:: max(1, int(len(columns) / (2 * grid.width())))])
        losses = np.array(rows[:: max(1, int(len(rows) / (2 * grid.width())))])
        table = np.fmin(frame.gradients(terms.chosen_term(self.inspection))[losses], 1e300)
        if self.logarithmic:
            shares = terms.term_scale(self.inspection).share(table[:, steps])
        else:
            largest = table.max(axis=1, keepdims=True)
            shares = table[:, steps] / np.where(largest > 0, largest, 1)
        pixels = tinted(shares, "gradient")
        lag = losses[:, None] - steps
        if count - 1 > frame.reach:
            dropped = lag > frame.reach
            pixels[dropped] = tinted(0.12 + 0.88 * shares[dropped], "muted")
        draw_label(
            painter, QRectF(2, 0, self.width() - 4, theme.px(15)), self.sentence(), "ink", 11, LEFT
        )
        is_triangle = self.end_of(0) == 1
        if is_triangle:
            pixels[lag < 0] = 0
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_pixels(painter, grid, pixels)
        first = self.cell(rows[0], columns[0])
        if min(first.width(), first.height()) > 7:
            card = theme.colour("card")
            for i in range(1, len(rows)):
                y = grid.top() + i * first.height()
                painter.fillRect(QRectF(grid.left(), y, grid.width(), 1), card)
            for i in range(1, len(columns)):
                x = grid.left() + i * first.width()
                painter.fillRect(QRectF(x, grid.top(), 1, grid.height()), card)
        if (k := self.inspection.hovered) is not None and k < count and not self.figure:
            column = self.cell(max(k, rows[0]), k).united(self.cell(count - 1, k))
            draw_outline(painter, column, "selected", 1)
        if (t := self.marked) is not None and t in rows:
            row = self.cell(t, 0).united(self.cell(t, self.end_of(t) - 1))
            draw_outline(painter, row.intersected(grid))

    def pressed(self, point: QPointF) -> None:
        if (cell := self.cell_at(point)) is not None:
            self.inspection.select(cell[0])

    def pointed(self, point: QPointF | None) -> None:
        cell = None if point is None else self.cell_at(point)
        self.inspection.hover(cell[1] if cell and 0 <= cell[1] < self.end_of(cell[0]) else None)

    def describe(self, point: QPointF) -> str:
        cell = self.cell_at(point)
        if cell is None or not 0 <= cell[1] < self.end_of(cell[0]):
            return ""
        t, k = cell
        passage = self.frame.passage
        words = html(
            tr("from predicting {target} back to reading {token}"),
            target=shown(passage.targets[t]),
            token=shown(passage.inputs[k]),
        )
        return tip(
            *terms.describe_term(self.frame, terms.chosen_term(self.inspection), t, k), words
        )
