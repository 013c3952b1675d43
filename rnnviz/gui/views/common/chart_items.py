"""The pyqtgraph items that draw each kind of series."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import DIVERGING, GOLD, SEQUENTIAL, coloured, smooth_surface
from rnnviz.gui.views.common.chart import Axis, Band, Bars, Chart, Dots, Heatmap, Line, Mark, Series
from rnnviz.gui.views.common.chart_axes import Span, cell_size, places
from rnnviz.gui.views.common.chart_words import colour_code
from rnnviz.model.arrays import Floats

_STYLES = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
}
_SYMBOLS = {"round": "o", "square": "s", "cross": "x"}
_LONG_LINE = 400  # points, beyond which a wide line is too slow to draw
_FIGURE_PIXELS = 800  # the least along each side of a heatmap
_MOST_DOTS = 64  # on a line


@lru_cache(256)
def _pen(code: str, width: float, stroke: str) -> QPen:
    made: QPen = pg.mkPen(code, width=width, style=_STYLES[stroke])
    return made


def colour_map(heatmap: Heatmap) -> str:
    if heatmap.gold:
        return GOLD
    return DIVERGING if heatmap.signed else SEQUENTIAL


class _SmoothImage(pg.ImageItem):  # type: ignore[misc]
    def paint(self, painter: QPainter, *rest: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *rest)


class Items:
    """Keeps each item from one drawing to the next, as making them is slow."""

    def __init__(self, plot: Any, figure: bool) -> None:
        self._plot = plot
        self._figure = figure
        # By the series' place in the chart and the item's class: the item, and what it shows.
        self._items: dict[tuple[int, type], tuple[Any, object]] = {}
        self._used: set[tuple[int, type]] = set()
        self._spans: tuple[Span, Span] = ((0, 1), (0, 1))

    def draw(self, chart: Chart, spans: tuple[Span, Span]) -> None:
        self._used = set()
        self._spans = spans
        for index, series in enumerate(chart.series):
            self._draw_series(index, chart, series)
        for key in self._items.keys() - self._used:
            self._plot.removeItem(self._items.pop(key)[0])

    def _draw_series(self, index: int, chart: Chart, series: Series) -> None:
        if isinstance(series, Heatmap):
            self._heatmap(index, series)
            return
        code = colour_code(series.colour)
        if isinstance(series, Mark):
            across, up = (np.array(span, float) for span in self._spans)
            x = across if series.x is None else self._places(chart.x, [series.x] * 2, 0)
            y = up if series.y is None else self._places(chart.y, [series.y] * 2, 1)
            self._line(index, x, y, code, series.width, series.stroke)
            return
        x = self._places(chart.x, series.x, 0)
        y = self._places(chart.y, series.y, 1)
        if isinstance(series, Line):
            width = series.width if len(x) < _LONG_LINE else 1
            self._line(index, x, y, code, width, series.stroke)
            if series.dots == "last":
                self._dots(index, x[-1:], y[-1:], code)
            elif series.dots == "all" and len(x) <= _MOST_DOTS:
                self._dots(index, x, y, code, size=6)
        elif isinstance(series, Dots):
            self._dots(index, x, y, code, series.size, series.shape, series.outline)
        elif isinstance(series, Band):
            self._band(index, x, self._places(chart.y, series.low, 1), y, code)
        elif isinstance(series, Bars) and len(x):
            self._bars(index, x, y, code, series.width)

    def _places(self, axis: Axis, values: ArrayLike, side: int) -> Floats:
        """Qt cannot paint huge coordinates, so those far off the chart are brought nearer."""
        found = places(axis, values)
        low, high = self._spans[side]
        far = 1e4 * (high - low)
        return np.where(np.isfinite(found), found.clip(low - far, high + far), np.nan)

    def _outdated(self, index: int, kind: type, *content: object, **options: object) -> Any:
        """The item to show `content` in, or None if it shows just that already."""
        key = (index, kind)
        self._used.add(key)
        wanted = [part.tobytes() if isinstance(part, np.ndarray) else part for part in content]
        item, shown = self._items.get(key, (None, None))
        if item is None:
            item = kind(**options)
            item.setZValue(index)
            self._plot.addItem(item, ignoreBounds=True)
        self._items[key] = item, wanted
        return None if shown == wanted else item

    def _line(self, index: int, x: Floats, y: Floats, code: str, width: float, stroke: str) -> None:
        item = self._outdated(index, pg.PlotCurveItem, x, y, code, width, stroke)
        if item is not None:
            smooth = self._figure or width > 1
            item.setData(x, y, pen=_pen(code, width, stroke), connect="finite", antialias=smooth)

    def _dots(
        self,
        index: int,
        x: Floats,
        y: Floats,
        code: str,
        size: float = 7,
        shape: str = "round",
        outline: str = "",
    ) -> None:
        item = self._outdated(index, pg.ScatterPlotItem, x, y, code, size, shape, outline)
        if item is not None:
            finite = np.isfinite(x) & np.isfinite(y)  # NaN can crash a scatter item
            edge = colour_code(outline) if outline else None
            symbol = _SYMBOLS[shape]
            item.setData(
                x[finite], y[finite], brush=code, pen=edge, size=theme.px(size), symbol=symbol
            )

    def _band(self, index: int, x: Floats, low: Floats, high: Floats, code: str) -> None:
        if (item := self._outdated(index, QGraphicsPolygonItem, x, low, high, code)) is not None:
            finite = np.isfinite(x + low + high)
            around = np.concatenate((x[finite], x[finite][::-1]))
            heights = np.concatenate((low[finite], high[finite][::-1]))
            fill = QColor(code)
            fill.setAlpha(55)
            item.setPolygon(QPolygonF([QPointF(*at) for at in zip(around, heights, strict=True)]))
            item.setPen(Qt.PenStyle.NoPen)
            item.setBrush(fill)

    def _bars(self, index: int, x: Floats, y: Floats, code: str, width: float) -> None:
        empty = {"x": [0], "height": [0], "width": 1}
        item = self._outdated(index, pg.BarGraphItem, x, y, code, width, **empty)
        if item is not None:
            item.setOpts(x=x, height=np.nan_to_num(y), width=width, brush=code, pen=pg.mkPen(None))

    def _heatmap(self, index: int, heatmap: Heatmap) -> None:
        x, y = heatmap.x, heatmap.y
        low, high = heatmap.colour_range()
        content = (x, y, heatmap.values, low, high, heatmap.signed, heatmap.smooth)
        kind = _SmoothImage if heatmap.smooth else pg.ImageItem
        item = self._outdated(index, kind, *content, axisOrder="col-major")
        if item is not None:
            box = QRectF(x[0], y[0], x[-1] - x[0], y[-1] - y[0])
            if heatmap.smooth:
                pixels = smooth_surface(heatmap.values, low, high, colour_map(heatmap))
            else:
                pixels = coloured((heatmap.values - low) / (high - low), colour_map(heatmap))
                if self._figure:  # viewers of SVG and PDF blur small images
                    for side, length in enumerate(pixels.shape):
                        pixels = pixels.repeat(math.ceil(_FIGURE_PIXELS / length), axis=side)
                dx, dy = cell_size(x) / 2, cell_size(y) / 2
                box.adjust(-dx, -dy, dx, dy)
            channels = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)
            item.setImage(channels[..., [2, 1, 0]], levels=(0, 255))
            item.setRect(box)
