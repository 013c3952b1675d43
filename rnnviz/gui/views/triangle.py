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
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.gui.views.common import terms
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.gradient_fall import describe_fall, way_back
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
        self.set_heading(tr("Each loss's gradient"), f"{symbol}. {hint}")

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
        inspection.hover_changed.connect(self.update)

    @property
    def first_row(self) -> int:
        """Only steps with a loss have a row: all of them, or those at the end."""
        return int(self.frame.passage.scored.argmax())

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
        t = max(self.inspection.selected, self.first_row)
        term = terms.chosen_term(self.inspection)
        steps = way_back(frame, t, term, terms.reads_backward(frame))
        falls = describe_fall(frame.gradients(term)[t], steps)
        return tr("Row t = {t} {falls}.", t=t, falls=falls)

    def cell(self, t: int, k: int) -> QRectF:
        grid = self.grid()
        count = len(self.frame.passage)
        first = self.first_row
        width = grid.width() / count
        height = grid.height() / (count - first)
        return QRectF(grid.left() + k * width, grid.top() + (t - first) * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        origin = self.cell(0, 0)
        t = math.floor((point.y() - origin.top()) / origin.height())
        k = math.floor((point.x() - origin.left()) / origin.width())
        return (t, k) if self.first_row <= t < len(self.frame.passage) else None

    def layer_key(self) -> tuple[object, ...]:
        scale = terms.term_scale(self.inspection)
        return self.frame.passage, self.logarithmic, scale.low, scale.high

    def draw_layer(self, painter: QPainter) -> None:
        passage = self.frame.passage
        grid = self.grid()
        line = theme.px(15)
        first = self.cell(0, 0)
        count = len(self.frame.passage)
        ink(painter, "muted", 10)
        named = first.height() >= theme.px(10.5)
        every = 1 if named else label_every(theme.px(13) / first.height())
        for t in range(self.first_row, count, every):
            box = QRectF(0, self.cell(t, 0).top(), grid.left() - 5, first.height())
            text = shown(passage.targets[t]) if named else f"t = {t}"
            draw_fitted(painter, box, text, 10, RIGHT)
        ink(painter, "muted", 10)
        painter.drawText(
            QRectF(0, grid.bottom() + 1, grid.left() - 8, line), RIGHT, tr("step {name}", name="k")
        )
        for k in range(0, count, label_every((text_width(str(count), 10) + 6) / first.width())):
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
        steps = np.arange(0, count, max(1, int(count / (2 * grid.width()))))
        losses = np.arange(self.first_row, count) if self.first_row else steps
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
        first = self.cell(0, 0)
        card = theme.colour("card")
        if min(first.width(), first.height()) > 7 and not self.first_row and is_triangle:
            left = first.x()
            top = first.y()
            width = first.width()
            height = first.height()
            for i in range(1, count):
                painter.fillRect(QRectF(left, top + i * height, i * width, 1), card)
                painter.fillRect(
                    QRectF(left + i * width, top + i * height, 1, (count - i) * height), card
                )
        if (k := self.inspection.hovered) is not None and k < count and not self.figure:
            draw_outline(
                painter,
                self.cell(max(k, self.first_row), k).united(self.cell(count - 1, k)),
                "ink",
                1,
            )
        if (t := self.marked) is not None and t >= self.first_row:
            draw_outline(painter, self.cell(t, 0).united(self.cell(t, self.end_of(t) - 1)))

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
