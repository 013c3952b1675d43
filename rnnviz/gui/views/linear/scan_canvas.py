"""Draws a scan: a column for each step, a row for each round, and the loop beneath."""

from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from rnnviz.analysis.parallel_scan import ParallelScan
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import fixed, shown, tip
from rnnviz.gui.kit.painting import (
    RIGHT,
    draw_arrow,
    draw_box,
    draw_label,
    draw_outline,
    draw_rule,
)
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.i18n import tr


def short(value: complex, places: int = 2) -> str:
    if not np.iscomplexobj(value):
        return fixed(value.real, places)
    sign = "−" if value.imag < 0 else "+"
    return f"{fixed(value.real, places)}{sign}{fixed(abs(value.imag), places)}i"


class ScanCanvas(FrameCanvas):
    """A box is (r, i): its round, and its place in the chain's own order."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection, 240)
        self.setAccessibleName(tr("In parallel"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._scan: ParallelScan | None = None

    def show_scan(self, scan: ParallelScan | None) -> None:
        self._scan = scan

    def ready(self) -> bool:
        """A shorter text can arrive before the view has dropped the last one's scan."""
        if not super().ready() or self._scan is None:
            return False
        return max(self._scan.steps) < len(self.frame.chain_steps)

    @property
    def scan(self) -> ParallelScan:
        assert self._scan is not None
        return self._scan

    @property
    def chosen(self) -> tuple[int, int]:
        steps = self.scan.steps
        t = self.frame.own_step(self.inspection.selected)
        i = steps.index(t) if t in steps else 0
        r = self.inspection.options.scan_round
        return min(i.bit_length() if r is None else r, self.scan.rounds), i

    def column_step(self, i: int) -> int:
        return self.frame.chain_steps[self.scan.steps[i]]

    def box(self, r: int, i: int) -> QRectF:
        """The loop's row comes after the last round's."""
        steps = self.scan.steps
        gutter = theme.px(66)
        head = theme.px(36)
        across = min(theme.px(130), (self.width() - gutter) / len(steps))
        down = min(theme.px(120), (self.height() - head) / (self.scan.rounds + 1.65))
        height = min(theme.px(46), 0.62 * down)
        left = gutter + (self.width() - gutter - across * len(steps)) / 2
        place = steps[i] - min(steps)
        return QRectF(left + (place + 0.06) * across, head + r * down, 0.88 * across, height)

    def draw(self, painter: QPainter) -> None:
        scan = self.scan
        A, b, loop = scan.as_numbers()
        last = scan.rounds + 1
        count = len(scan.steps)
        self._draw_margins(painter)
        self._draw_arrows(painter)
        for i in range(count):
            for r in range(last):
                box = self.box(r, i)
                if i < 2**r:  # it reaches back to the first step, so its b is the state
                    draw_box(painter, box, "forward_soft", "forward")
                else:
                    draw_box(painter, box, "card", "line")
                half = box.adjusted(2, 1, -2, -box.height() / 2)
                factor = tr("matrix A") if A is None else f"A {short(A[r, i])}"
                draw_label(painter, half, factor, "muted", 12)
                lower = half.translated(0, box.height() / 2 - 1)
                draw_label(painter, lower, f"b {short(b[r, i])}", "ink", 12)
            box = self.box(last, i)
            draw_box(painter, box, "forward_soft", "forward")
            draw_label(painter, box.adjusted(2, 0, -2, 0), short(loop[i]), "ink", 12)
        draw_outline(painter, self.box(*self.chosen))

    def _draw_margins(self, painter: QPainter) -> None:
        scan = self.scan
        count = len(scan.steps)
        whole = self.box(0, 0).united(self.box(0, count - 1))
        for i in range(count):
            t = self.column_step(i)
            box = self.box(0, i)
            line = QRectF(box.left(), 0, box.width(), theme.px(15))
            draw_label(painter, line, str(t), "muted", 10)
            token = shown(self.frame.passage.inputs[t])
            draw_label(painter, line.translated(0, theme.px(16)), token, "ink", 13)
        rounds = [tr("round {r}", r=r) for r in range(1, scan.rounds + 1)]
        for r, name in enumerate((tr("each step"), *rounds, tr("the loop"))):
            box = self.box(r, 0)
            place = QRectF(whole.left() - theme.px(68), box.top(), theme.px(62), box.height())
            draw_label(painter, place, name, "muted", 12, RIGHT)
        between = (self.box(scan.rounds, 0).bottom() + self.box(scan.rounds + 1, 0).top()) / 2
        draw_rule(painter, whole.left(), whole.right(), between, "line", dashed=True)

    def _draw_arrows(self, painter: QPainter) -> None:
        """Those that lead to the chosen box stand out."""
        scan = self.scan
        chosen_round, chosen_place = self.chosen
        needed: set[int] = set()
        for r in range(scan.rounds, 0, -1):
            if r == chosen_round:
                needed = {chosen_place}
            gap = 2 ** (r - 1)
            for i in sorted(range(len(scan.steps)), key=lambda i: i in needed):
                colour = theme.colour("forward" if i in needed else "line")
                below = self.box(r, i)
                for j in (i, i - gap) if i >= gap else (i,):
                    above = self.box(r - 1, j)
                    start = QPointF(above.center().x(), above.bottom())
                    aside = 0 if j == i else 0.25 * below.width() * scan.steps.step
                    end = QPointF(below.center().x() - aside, below.top())
                    draw_arrow(painter, start, end, colour, 1.8 if i in needed else 1)
            needed |= {i - gap for i in needed if i >= gap}
        for i in range(1, len(scan.steps)):
            left, right = sorted((self.box(scan.rounds + 1, j) for j in (i - 1, i)), key=QRectF.x)
            y = left.center().y()
            ends = [QPointF(left.right(), y), QPointF(right.left(), y)][:: scan.steps.step]
            draw_arrow(painter, ends[0], ends[1], theme.colour("forward"))

    def box_at(self, point: QPointF) -> tuple[int, int] | None:
        boxes = product(range(self.scan.rounds + 2), range(len(self.scan.steps)))
        return next((place for place in boxes if self.box(*place).contains(point)), None)

    def pressed(self, point: QPointF) -> None:
        if place := self.box_at(point):
            step = self.column_step(place[1])
            self.inspection.set_option("scan_round", min(place[0], self.scan.rounds))
            self.inspection.select(step)

    def describe(self, point: QPointF) -> str:
        if (place := self.box_at(point)) is None:
            return ""
        r, i = place
        A, b, loop = self.scan.as_numbers()
        if r > self.scan.rounds:
            return tip(f"{self.scan.part} = {short(loop[i], 7)}")
        first = self.column_step(max(0, i + 1 - 2**r))
        covers = tr("Steps {first} to {last}, as one step", first=first, last=self.column_step(i))
        factor = "" if A is None else f"A = {short(A[r, i], 7)}"
        return tip(covers, factor, f"b = {short(b[r, i], 7)}")
