"""Where the decoder looks: a row for each token that it writes, a column for each that was read."""

import math

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import draw_pixels
from rnnviz.gui.kit.formatting import exact, html, shown, tip
from rnnviz.gui.kit.painting import RIGHT, draw_fitted, draw_label, draw_outline, draw_upright
from rnnviz.gui.kit.tints import draw_tint_key, tinted
from rnnviz.gui.session.inspection import Frame, Inspection
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import FrameCanvas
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
        self.set_heading(f"{tr('Attention')} &nbsp;α(t,k)", hint)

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

    def ready(self) -> bool:
        return super().ready() and self.frame.trace.attention is not None

    def cell(self, t: int, k: int) -> QRectF:
        passage = self.frame.passage
        margin = theme.px(22 if self._by_character() else 62)  # for the tokens
        width = min(theme.px(60), (self.width() - margin - 2) / passage.source)
        room = self.height() - margin - theme.px(20)
        height = min(1.5 * width, room / (len(passage) - passage.source))
        return QRectF(margin + k * width, 2 + (t - passage.source) * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        origin = self.cell(0, 0)
        passage = self.frame.passage
        t = math.floor((point.y() - origin.top()) / origin.height())
        k = math.floor((point.x() - origin.left()) / origin.width())
        return (t, k) if passage.source <= t < len(passage) and 0 <= k < passage.source else None

    def draw(self, painter: QPainter) -> None:
        passage = self.frame.passage
        alpha = self.frame.trace.attention
        t = self.marked
        assert alpha is not None
        source = passage.source
        first = self.cell(source, 0)
        grid = first.united(self.cell(len(passage) - 1, source - 1))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_pixels(painter, grid, tinted(alpha, "matters"))
        for step in range(source, len(passage), math.ceil(theme.px(11) / first.height())):
            box = QRectF(0, self.cell(step, 0).top(), grid.left() - 3, first.height())
            draw_label(painter, box, shown(passage.targets[step]), "ink", 11, RIGHT)
        for k in range(0, source, math.ceil(theme.px(9) / first.width())):
            box = QRectF(self.cell(0, k).left(), grid.bottom() + 2, first.width(), grid.left() - 6)
            if self._by_character():
                draw_fitted(painter, box, shown(passage.inputs[k]), 11)
            else:
                draw_upright(painter, box, shown(passage.inputs[k]), 11, RIGHT)
        if t is not None and t >= source:
            draw_outline(painter, self.cell(t, 0).united(self.cell(t, source - 1)))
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
