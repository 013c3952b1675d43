"""Draws one step of a matrix memory: kept + value keyᵀ = matrix, and matrix · query = answer."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from rnnviz.analysis.lookup import table_step
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, draw_key, draw_pixels, signed
from rnnviz.gui.kit.formatting import exact, html, number, shown, tip
from rnnviz.gui.kit.painting import draw_label, draw_outline, draw_rich, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import Term
from rnnviz.model.cells.linear import table_form

# Along the picture, in sides of a matrix.
_STRIP = 0.08
_WIDTH = 5.75


class TablePatch(NamedTuple):
    box: QRectF
    values: Floats  # as they are drawn, in rows and columns
    symbol: str  # rich text
    caption: str = ""


class TableCanvas(FrameCanvas):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 150)
        self.setAccessibleName(tr("Memory as a table"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def ready(self) -> bool:
        return super().ready() and table_form(self.frame.model.cell) is not None

    def place(self, x: float, width: float, y: float = 0, height: float = 1) -> QRectF:
        """In sides of a matrix, from the first one's top left corner."""
        above = theme.px(38)
        room = (self.height() - above - theme.px(44)) / (1 + 1.5 * _STRIP)
        side = max(1, min(room, self.width() / _WIDTH, theme.px(300)))
        left = (self.width() - _WIDTH * side) / 2
        top = above + 1.5 * _STRIP * side
        return QRectF(left + x * side, top + y * side, width * side, height * side)

    def patches(self) -> list[TablePatch]:
        frame = self.frame
        form = table_form(frame.model.cell)
        assert form is not None
        own = frame.own_step(self.inspection.selected)
        step = table_step(frame.chain, own)
        t = frame.chain_steps[own]

        def show(symbol: str) -> str:
            name = symbol.removesuffix("_before")
            return sub(name, t if name == symbol else t - frame.chain.steps.step)

        def text(term: Term) -> str:
            return term.text(show)

        key = self.place(1.65, 1, -1.5 * _STRIP, _STRIP)
        written = f"({text(form.value)}) {text(form.key)}<sup>T</sup>"
        return [
            TablePatch(self.place(0.1, 1), step.kept, text(form.kept), tr("before writing")),
            TablePatch(self.place(1.65, 1), step.written, written, tr("written: value × key")),
            TablePatch(self.place(3.05, 1), step.matrix, show(form.part), tr("after writing")),
            TablePatch(self.place(4.5, _STRIP), step.query[:, None], text(form.query), tr("query")),
            TablePatch(
                self.place(5.2, _STRIP), step.answer[:, None], show(form.answer), tr("answer")
            ),
            TablePatch(
                self.place(1.65 - 1.5 * _STRIP, _STRIP), step.value[:, None], text(form.value)
            ),
            TablePatch(key, step.key[None], text(form.key)),
        ]

    def draw(self, painter: QPainter) -> None:
        patches = self.patches()
        matrices = patches[:3]
        top = _largest(np.array([patch.values for patch in matrices]))
        line = theme.px(18)
        for index, patch in enumerate(patches):
            scale = top if index < len(matrices) else _largest(patch.values)
            draw_pixels(painter, patch.box, signed(np.nan_to_num(patch.values), scale))
            draw_outline(painter, patch.box, "line", 1)
            if patch.caption:
                middle = patch.box.center().x()
                under = QRectF(middle - 5 * line, patch.box.bottom() + 2, 10 * line, line)
                ink(painter, "ink", 13)
                draw_rich(painter, under, patch.symbol)
                draw_label(painter, under.translated(0, line + 2), patch.caption, "muted", 11)
        for x, sign in ((1.32, "+"), (2.85, "="), (4.28, "·"), (4.89, "=")):
            draw_label(painter, self.place(x - 0.2, 0.4), sign, "ink", 22)

        t = self.frame.chain_steps[self.frame.own_step(self.inspection.selected)]
        token = shown(self.frame.passage.inputs[t])[:20]
        headings = (
            (self.place(0.1, 3.95), tr("Step {t} reads “{x}”, and writes")),
            (self.place(4.05, 1.7), tr("Then it looks up")),
        )
        for box, heading in headings:
            ink(painter, "ink", 12, bold=True)
            draw_rich(
                painter, QRectF(box.left(), 4, box.width(), line), html(heading, t=t, x=token)
            )
        key = patches[-1].box
        draw_label(painter, key.adjusted(0, -line, 0, -key.height()), tr("key"), "muted", 11)
        bar = patches[2].box
        bar = QRectF(bar.left(), bar.top() - line, bar.width(), line)
        draw_key(painter, bar, DIVERGING, number(-top, 2), number(top, 2))

    def describe(self, point: QPointF) -> str:
        for box, values, symbol, _ in self.patches():
            if box.contains(point):
                rows, columns = values.shape
                i = min(rows - 1, int((point.y() - box.top()) / box.height() * rows))
                j = min(columns - 1, int((point.x() - box.left()) / box.width() * columns))
                index = f"{i}, {j}" if min(rows, columns) > 1 else max(i, j)
                return tip(f"{symbol} [{index}] = {exact(values[i, j])}")
        return ""


def _largest(values: Floats) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
