"""The one widget that draws a `Chart`: its caption and key, the plot, and any colour key."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import draw_colour_key
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.kit.widgets import column, label
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.chart import Axis, Chart, Heatmap, Limits, Line, Mark, plain, rich
from rnnviz.gui.views.common.chart_axes import (
    Span,
    Ticks,
    places,
    second_ticks,
    span_of,
    ticks_of,
    value_at,
)
from rnnviz.gui.views.common.chart_items import Items, colour_map
from rnnviz.gui.views.common.chart_words import axis_title, caption_of, colour_code, tooltip_of
from rnnviz.gui.views.common.free_plot import FreePlot
from rnnviz.gui.views.common.plot import Plot

_LONGEST_LABEL = 14  # characters of a category's name
_LABEL_LINES = 3  # on which the marks' labels may stand


class ColourKey(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(theme.px(28))
        self.heatmap: Heatmap | None = None

    def draw(self, painter: QPainter) -> None:
        if (heatmap := self.heatmap) is not None:
            width = min(self.width() - 8, theme.px(340))
            box = QRectF((self.width() - width) / 2, 2, width, self.height() - 2)
            low, high = heatmap.colour_range()
            draw_colour_key(painter, box, colour_map(heatmap), low, high, plain(heatmap.name))


class ChartWidget(QWidget):
    """Make it in a view's `build`, and call `show_chart` in its `refresh`."""

    pressed = Signal(float, float)  # a click or a drag, in the data's own units
    moved = Signal()  # the user has panned or zoomed, and `spans` has changed

    def __init__(self, view: View, captioned: bool = True, movable: bool = False) -> None:
        """A view that puts `key_of(chart)` in its own hint needs no caption."""
        super().__init__()
        self._view = view
        self._captioned = captioned
        self.chart: Chart | None = None
        self.spans: tuple[Span, Span] = ((0, 1), (0, 1))
        self.moved_by_hand = False  # while it is true, the ranges stay where the user put them
        self.plot = (FreePlot if movable else Plot)("", "", view.figure, self.describe)
        self.plot.pressed.connect(self._on_press)
        self.plot.item.vb.sigRangeChangedManually.connect(self._on_move)
        self.plot.installEventFilter(self)
        self.caption = label(style="hint", wrap=True, rich=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._column = column(self.caption, self.plot, gap=0)
        self._column.setStretch(1, 1)
        self.setLayout(self._column)
        self.caption.hide()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        policy.setHorizontalStretch(1)  # charts in a row share its width evenly
        self.setSizePolicy(policy)
        self._items = Items(self.plot.item, view.figure)
        self._colour_key: ColourKey | None = None
        self._labels: list[Any] = []
        self._applied: dict[str, object] = {}

    def show_chart(self, chart: Chart) -> None:
        view = self._view
        if view.x_limits or view.y_limits:
            x = self._limited(chart.x, view.x_limits)
            y = self._limited(chart.y, view.y_limits)
            chart = replace(chart, x=x, y=y, same_scale=False)  # or one would widen the other
        self.chart = chart
        view.charts[self] = chart
        if not self.moved_by_hand:
            self.spans = (
                span_of(chart, "x", view.inspection, view.session.running),
                span_of(chart, "y", view.inspection, view.session.running),
            )
        if self._captioned and self._changes("caption", text := caption_of(chart)):
            self.caption.setText(text)
            self.caption.setVisible(bool(text))
        self._lay_out(chart)
        self._items.draw(chart, self.spans)
        self._show_colour_key(chart.heatmap)

    def describe(self, x: float, y: float) -> str:
        """The tooltip for a place: on a log axis, that is the logarithm of a value."""
        if self.chart is None:
            return ""
        return tooltip_of(self.chart, x, y, self.plot.item.vb.viewPixelSize())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.chart is not None:
            self._lay_out(self.chart)
        return False

    def _limited(self, axis: Axis, limits: Limits | None) -> Axis:
        if limits is None:
            return axis
        if axis.log and any(end is not None and end <= 0 for end in limits):
            problem = RnnvizError("This axis is logarithmic, so its limits must be above 0.")
            self._view.analysis_failed.emit(problem)
            return axis
        low = axis.limits[0] if limits[0] is None else limits[0]
        high = axis.limits[1] if limits[1] is None else limits[1]
        if low is not None and high is not None and low >= high:
            return replace(axis, limits=limits)
        return replace(axis, limits=(low, high))

    def _lay_out(self, chart: Chart) -> None:
        """Sets the ranges, the ticks and the axes' names, which depend on the room."""
        plot = self.plot
        across, up = self.spans
        dotted = any(isinstance(series, Line) and series.dots == "all" for series in chart.series)
        marks = [series for series in chart.series if isinstance(series, Mark) and series.label]
        state = (chart.x, chart.y, chart.right, chart.title, self.spans, dotted, marks, plot.size())
        if not self._changes("layout", state):
            return
        self.setAccessibleName(plain(chart.title or chart.y.name))
        plot.setAccessibleName(self.accessibleName())
        room = max(1, plot.width() - theme.px(110 if chart.right else 70))
        height = max(1, plot.height() - theme.px(40))
        if chart.same_scale:
            middle = sum(across) / 2
            half = max(across[1] - middle, (up[1] - up[0]) / 2 * room / height)
            across = (middle - half, middle + half)
            up = (sum(up) / 2 - half * height / room, sum(up) / 2 + half * height / room)
        if not self.moved_by_hand:
            margin = 0.02 if dotted else 0  # so that no dot is cut in half
            plot.item.vb.setAspectLocked(chart.same_scale)
            plot.item.vb.invertY(chart.y.downward)
            plot.item.setRange(xRange=across, yRange=up, padding=margin)
        rows = max(2, min(8, height // theme.px(18)))
        if chart.y.labels:
            rows = max(2, height // theme.px(13))
        tick_width = theme.px(64)
        if chart.x.labels:
            widths = [text_width(_short(text), 10) for text in chart.x.labels]
            tick_width = round(max(widths)) + theme.px(8)
        columns = max(2, room // tick_width)
        if not chart.x.labels:
            columns = min(columns, 10)
        self._set_axis("bottom", axis_title(chart.x), ticks_of(chart.x, across, columns))
        self._set_axis("left", axis_title(chart.y), ticks_of(chart.y, up, rows))
        if chart.right is not None:
            self._set_axis("right", rich(chart.right.name), second_ticks(chart.right, up, rows))
        plot.item.showAxis("right", chart.right is not None)
        plot.item.layout.setContentsMargins(5, 7, 5 if chart.right else 18, 4)
        self._label_marks(chart, marks, room)

    def _set_axis(self, side: str, title: str, ticks: Ticks) -> None:
        if self._changes(side, title):
            self.plot.label_axis(side, title)
        ticks = [(place, _short(text)) for place, text in ticks]
        self.plot.set_ticks(side, ticks)
        if side != "bottom":
            widest = max((text_width(text, 10) for _, text in ticks), default=0)
            self.plot.item.getAxis(side).setWidth(max(widest, theme.px(16)) + theme.px(28))

    def _label_marks(self, chart: Chart, marks: list[Mark], room: int) -> None:
        """The last marks come first, and a label that finds no room is left to the tooltip."""
        for item in self._labels:
            self.plot.item.removeItem(item)
        self._labels = []
        (left, right), (_, top) = self.spans
        taken: list[list[Span]] = [[] for _ in range(_LABEL_LINES)]
        for mark in reversed(marks):
            anchor = (1.0, 0.85)
            place = (right, float(places(chart.y, mark.y or 0)))
            if mark.x is not None:
                place = (float(places(chart.x, mark.x)), top)
                width = (text_width(mark.label, 10) + 10) * (right - left) / room
                on_the_left = place[0] + width > right and place[0] - width > left
                start = place[0] - width if on_the_left else place[0]
                free = [all(start + width < a or b < start for a, b in line) for line in taken]
                if not any(free):
                    continue
                level = free.index(True)
                taken[level].append((start, start + width))
                anchor = (1.0 if on_the_left else 0.0, 0.15 - 0.6 * level)
            if np.isfinite(place).all():
                text = pg.TextItem(
                    mark.label,
                    colour_code(mark.colour),
                    anchor=anchor,
                    fill=theme.colour("card", 200),
                )
                text.setFont(theme.font(10))
                text.setPos(*place)
                text.setZValue(len(chart.series))
                self.plot.item.addItem(text, ignoreBounds=True)
                self._labels.append(text)

    def _show_colour_key(self, heatmap: Heatmap | None) -> None:
        if self._colour_key is None and heatmap is not None:
            self._colour_key = ColourKey()
            self._column.addWidget(self._colour_key)
        if self._colour_key is not None:
            self._colour_key.heatmap = heatmap
            self._colour_key.setVisible(heatmap is not None)
            self._colour_key.update()

    def _on_press(self, x: float, y: float) -> None:
        if self.chart is not None:
            self.pressed.emit(value_at(self.chart.x, x), value_at(self.chart.y, y))

    def _on_move(self) -> None:
        (left, right), (bottom, top) = self.plot.item.vb.viewRange()
        self.spans = ((left, right), (bottom, top))
        self.moved_by_hand = True
        if self.chart is not None:
            self.show_chart(self.chart)
        self.moved.emit()

    def _changes(self, name: str, value: object) -> bool:
        """Remembers the value, and returns whether it differs from the last one."""
        changed = self._applied.get(name) != value
        self._applied[name] = value
        return changed


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
