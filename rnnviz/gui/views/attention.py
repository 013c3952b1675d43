"""Where the decoder looks: a row for each token that it writes, a column for each that was read."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import draw_pixels
from rnnviz.gui.kit.formatting import exact, html, shown, tip
from rnnviz.gui.kit.painting import RIGHT, draw_fitted, draw_label, draw_outline, draw_upright
from rnnviz.gui.kit.tints import draw_tint_key, tinted
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.chart import Axis, Limits, counting_axis
from rnnviz.gui.views.common.time_axis import within
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table


class AttentionView(View):
    hint_below = True
    interval = 100

    def build(self) -> None:
        self.canvas = AttentionCanvas(self.inspection)
        self.add_canvas(self.canvas)

    def refresh(self, frame: Frame) -> None:
        hint = tr(
            "A row for each token written, a column for each token read. Each row adds up to 1."
        )
        self.canvas.limits = self.x_limits, self.y_limits
        self.set_heading(f"{tr('Attention')} &nbsp;α(t,k)", hint)

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        steps = range(len(frame.passage))
        source = frame.passage.source
        return {"x": counting_axis(steps[:source]), "y": counting_axis(steps[source:])}

    def table(self, frame: Frame) -> Table:
        passage = frame.passage
        alpha = frame.trace.attention
        assert alpha is not None
        rows = zip(passage.targets[passage.source :], alpha.tolist(), strict=True)
        return Table(("target", *passage.inputs[: passage.source]), [(y, *row) for y, row in rows])

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(560, 580)


class AttentionCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 160)
        self.setAccessibleName(tr("Attention"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.limits: tuple[Limits | None, Limits | None] = (None, None)  # a figure's, on k and t

    def ready(self) -> bool:
        return super().ready() and self.frame.trace.attention is not None

    @property
    def columns(self) -> range:
        """The encoder's steps."""
        return within(range(self.frame.passage.source), self.limits[0])

    @property
    def rows(self) -> range:
        """The decoder's steps."""
        passage = self.frame.passage
        return within(range(passage.source, len(passage)), self.limits[1])

    def cell(self, t: int, k: int) -> QRectF:
        rows = self.rows
        columns = self.columns
        margin = theme.px(22 if self._by_character() else 62)  # for the tokens
        width = min(theme.px(60), (self.width() - margin - 2) / len(columns))
        height = min(1.5 * width, (self.height() - margin - theme.px(20)) / len(rows))
        left = margin + (k - columns.start) * width
        return QRectF(left, 2 + (t - rows.start) * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        origin = self.cell(0, 0)
        t = math.floor((point.y() - origin.top()) / origin.height())
        k = math.floor((point.x() - origin.left()) / origin.width())
        return (t, k) if t in self.rows and k in self.columns else None

    def draw(self, painter: QPainter) -> None:
        passage = self.frame.passage
        alpha = self.frame.trace.attention
        assert alpha is not None
        rows = self.rows
        columns = self.columns
        first = self.cell(rows[0], columns[0])
        grid = first.united(self.cell(rows[-1], columns[-1]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        weights = alpha[np.array(rows) - passage.source][:, columns]
        draw_pixels(painter, grid, tinted(weights, "matters"))
        for t in rows[:: math.ceil(theme.px(11) / first.height())]:
            box = QRectF(0, self.cell(t, 0).top(), grid.left() - 3, first.height())
            draw_label(painter, box, shown(passage.targets[t]), "ink", 11, RIGHT)
        for k in columns[:: math.ceil(theme.px(9) / first.width())]:
            box = QRectF(self.cell(0, k).left(), grid.bottom() + 2, first.width(), grid.left() - 6)
            if self._by_character():
                draw_fitted(painter, box, shown(passage.inputs[k]), 11)
            else:
                draw_upright(painter, box, shown(passage.inputs[k]), 11, RIGHT)
        if self.marked is not None and self.marked in rows:
            top = self.cell(self.marked, 0).top()
            draw_outline(painter, QRectF(grid.left(), top, grid.width(), first.height()))
        key = QRectF(grid.left(), grid.bottom() + grid.left(), theme.px(160), theme.px(16))
        draw_tint_key(painter, key, "matters", "α = 0", "1")

    def pressed(self, point: QPointF) -> None:
        if cell := self.cell_at(point):
            self.inspection.select(cell[0])

    def describe(self, point: QPointF) -> str:
        passage = self.frame.passage
        alpha = self.frame.trace.attention
        if alpha is None or (cell := self.cell_at(point)) is None:
            return ""
        t, k = cell
        text = tr("writing {y}, it looks at {x}: {weight}")
        weight = exact(alpha[t - passage.source, k])
        return tip(
            html(text, y=shown(passage.targets[t]), x=shown(passage.inputs[k]), weight=weight)
        )

    def _by_character(self) -> bool:
        return self.frame.model.tokenizer.kind == "char"
