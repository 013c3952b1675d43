"""What the two plots over training share: the update axis, marks, and rewinding."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html, value_text
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.kit.scales import round_up
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.plot import DOTTED, Plot, pen
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.training.history import Curves, Mark
from rnnviz.training.settings import SPECS

_MOST_POINTS = 500


def thinned(curves: Curves, name: str, peaks: bool = False) -> tuple[Floats, Floats]:
    """A column in at most a few hundred points: each the mean, or the peak, of its updates."""
    x, y = curves.column("update"), curves.column(name)
    # How many updates share a point. It is a power of two, so that it seldom changes.
    group = 2 ** (len(x) // _MOST_POINTS).bit_length()
    if group == 1:
        return x, y
    starts = np.arange(0, len(x), group)
    sizes = np.minimum(group, len(x) - starts)
    merged = np.fmax.reduceat(y, starts) if peaks else np.add.reduceat(y, starts) / sizes
    return x[starts + sizes - 1], merged


def nearest_row(curves: Curves, update: float) -> int | None:
    updates = curves.column("update")
    if not len(updates) or update > updates[-1] * 1.02 + 1:
        return None
    return int(np.abs(updates - update).argmin())


def mark_text(mark: Mark) -> str:
    if mark.name == "typed":
        return str(mark.value)
    if mark.name == "weights":
        return tr("weights of update {update:,}", update=mark.value)
    return f"{tr(SPECS[mark.name].label)} {value_text(mark.name, mark.value)}"


class HistoryView(View):
    hint_is_key = True
    dims_when_stale = False
    interval = 200

    def add_plot(self, y_label: str, tips: Callable[[float, float], str]) -> Plot:
        x_label = tr("update") if self.figure else tr("update (drag to rewind)")
        self.plot = Plot(x_label, y_label, self.figure, tips)
        self.plot.pressed.connect(lambda update, _: self.session.rewind(update))
        self.body.addWidget(self.plot, 1)
        self._marked: tuple[object, ...] = ()
        self._mark_items: list[Any] = []
        self._moment = pg.InfiniteLine(pen=pen(theme.colours.gradient, 2))
        self.plot.item.addItem(self._moment, ignoreBounds=True)
        self.session.controls_changed.connect(self.request_refresh)
        return self.plot

    def lay_out_updates(self, curves: Curves, last: int, top: float) -> float:
        """Sets the axis to reach `last`, and draws the marks up to `top`. Returns its end."""
        end = round_up(max(20, last + 1))
        self.plot.set_x_range(0, end)
        rewound = self.session.rewound
        self._moment.setVisible(rewound is not None)
        if rewound is not None:
            self._moment.setPos(rewound.update)
        if self._marked != (curves.marks, end, top, self.width()):
            self._marked = (curves.marks, end, top, self.width())
            self._draw_marks(curves.marks, end, top)
        return end

    def marks_near(self, curves: Curves, update: float) -> list[str]:
        near = 5 * self.plot.item.vb.viewPixelSize()[0]
        return [
            html(tr("at update {update:,}: {change}"), update=m.update, change=mark_text(m))
            for m in curves.marks
            if abs(m.update - update) <= near
        ]

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 420)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.request_refresh()

    def _draw_marks(self, marks: tuple[Mark, ...], end: float, top: float) -> None:
        for item in self._mark_items:
            self.plot.item.removeItem(item)
        self._mark_items = []
        per_pixel = end / max(1, self.width() - theme.px(110))
        taken: list[list[tuple[float, float]]] = [[], [], []]  # the labels' spans, by line
        # Marks that are close together share a label.
        for _, close in groupby(reversed(marks[-24:]), lambda m: m.update // (30 * per_pixel)):
            group = list(close)[::-1]
            for update in {mark.update for mark in group}:
                line = pg.InfiniteLine(update, pen=pen(theme.colours.W, 1, DOTTED))
                self._mark_items.append(line)
            words = ", ".join(map(mark_text, group[-3:]))
            at = group[-1].update
            width = (text_width(words, 10) + 10) * per_pixel
            on_the_left = at + width > end and at > width
            left = at - width if on_the_left else at
            for level, spans in enumerate(taken):
                if all(left + width < start or stop < left for start, stop in spans):
                    spans.append((left, left + width))
                    anchor = (1.0 if on_the_left else 0.0, 0.15 - 0.6 * level)
                    text = pg.TextItem(words, theme.colours.W, anchor=anchor)
                    text.setFont(theme.font(10))
                    text.setPos(at, top)
                    self._mark_items.append(text)
                    break
        for item in self._mark_items:
            self.plot.item.addItem(item, ignoreBounds=True)
