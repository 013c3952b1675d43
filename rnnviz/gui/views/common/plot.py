"""A pyqtgraph plot in the window's style, with ranges that move only when told to."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPen
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import decade, html
from rnnviz.gui.kit.scales import LogScale, round_ticks
from rnnviz.gui.kit.widgets import column

SOLID = Qt.PenStyle.SolidLine
DASHED = Qt.PenStyle.DashLine
DOTTED = Qt.PenStyle.DotLine
_FAR = 1e6
_KEY_STROKES = {SOLID: "━", DASHED: "╍", DOTTED: "┉"}
_BETWEEN_HANZI = re.compile("(?<=[\u4e00-\u9fff])(?=[\u4e00-\u9fff])")


def pen(colour: str, width: float = 1, style: Qt.PenStyle = SOLID) -> QPen:
    """`colour` is a "#rrggbb" from the theme. A pen over 1 px is slow on a long line."""
    made: QPen = pg.mkPen(colour, width=width, style=style)
    return made


def key_entry(name: object, colour: str, style: Qt.PenStyle = SOLID) -> str:
    """One line's entry in a key, as rich text that does not wrap; `name` stays plain."""
    stroke = f"<font color='{colour}'>{_KEY_STROKES[style]}</font>&nbsp;"
    joined = _BETWEEN_HANZI.sub("\N{WORD JOINER}", html("{name}", name=name))
    return stroke + joined.replace(" ", "&nbsp;")


def key(entries: Iterable[str]) -> str:
    return " &nbsp;".join(entries)


class Plot(QWidget):
    """Lines are named, so that a refresh can draw them all again without making new items."""

    pressed = Signal(float, float)  # a click or a drag, in the data's own units

    def __init__(
        self,
        x_label: str,
        y_label: str,
        figure: bool = False,
        tips: Callable[[float, float], str] | None = None,
    ) -> None:
        super().__init__()
        self._tips = tips
        self.widget = pg.PlotWidget(background=theme.colours.card, enableMenu=False)
        self.widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.widget.setAntialiasing(figure)
        self.item = self.widget.getPlotItem()
        # pyqtgraph makes this menu even when it is off, and gives it no parent to delete it.
        self.destroyed.connect(self.item.ctrlMenu.deleteLater)
        self.item.hideButtons()
        self.item.setMouseEnabled(False, False)
        self.item.disableAutoRange()
        self.item.layout.setContentsMargins(5, 7, 18, 4)
        self._figure = figure
        self._lines: dict[Hashable, Any] = {}
        self._applied: dict[str, object] = {}  # the ranges and ticks that were last set
        self.label_axis("bottom", x_label)
        self.label_axis("left", y_label)
        self.item.getAxis("left").setWidth(theme.px(56))
        self.item.getAxis("bottom").setHeight(theme.px(29))
        # Otherwise a scroll area round the view gives it the 480 pixels that pyqtgraph prefers.
        self.widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(column(self.widget))
        self.setMinimumHeight(theme.px(84))
        self.setAccessibleName(y_label)
        self.widget.viewport().installEventFilter(self)

    def describe(self, x: float, y: float) -> str:
        """The tooltip for a point, in the data's own units."""
        return self._tips(x, y) if self._tips else ""

    def label_axis(self, side: str, markup: str) -> None:
        self.item.showAxis(side)
        axis = self.item.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(pen(theme.colours.line))
        axis.setTextPen(pen(theme.colours.muted))
        axis.setStyle(tickFont=theme.font(10), maxTickLevel=0, tickLength=3, maxTextLevel=0)
        axis.setLabel(markup, color=theme.colours.muted, **{"font-size": f"{theme.px(11)}px"})
        axis.label.document().setDocumentMargin(2)
        axis.resizeEvent()  # centres the new label
        if not self._figure:
            axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def set_x_range(self, low: float, high: float) -> None:
        """With round, whole-number ticks."""
        if self._changes("x", (low, high, self.width())):
            self.item.setXRange(low, high, padding=0)
            ticks = round_ticks(low, high, max(2, self.width() // theme.px(110)), whole=True)
            self.set_ticks("bottom", [(v, f"{v:,.0f}") for v in ticks])

    def set_y_range(self, low: float, high: float) -> list[float]:
        """Returns where the ticks are."""
        ticks = round_ticks(low, high, self._y_tick_count())
        if self._changes("y", (low, high, len(ticks))):
            self.item.setYRange(low, high, padding=0)
            self.set_ticks("left", [(v, f"{v:g}".replace("-", "−")) for v in ticks])
        return ticks

    def set_log_y_range(self, scale: LogScale) -> None:
        """For lines whose y values are given as logarithms, by `log10`."""
        decades = scale.decades(self._y_tick_count())
        if self._changes("y", (scale.low, scale.high, decades)):
            self.item.setYRange(scale.low, scale.high, padding=0)
            self.set_ticks("left", [(e, decade(e)) for e in decades])

    def set_ticks(self, side: str, ticks: Sequence[tuple[float, str]]) -> None:
        if self._changes(side, tuple(ticks)):
            axis = self.item.getAxis(side)
            axis.setStyle(hideOverlappingLabels=False)
            axis.setTicks([list(ticks)])

    def line(
        self, name: Hashable, x: ArrayLike, y: ArrayLike, stroke: QPen, smooth: bool = True
    ) -> None:
        """Draws or redraws a line. Values that are not finite leave a gap."""
        heights = np.asarray(y, float)
        # Qt's painter cannot handle huge coordinates, and _FAR is already well off the plot.
        heights = np.where(np.isfinite(heights), heights.clip(-_FAR, _FAR), np.nan)
        if name not in self._lines:
            self._lines[name] = pg.PlotCurveItem(antialias=smooth or self._figure, connect="finite")
            self.item.addItem(self._lines[name], ignoreBounds=True)
        self._lines[name].setData(np.asarray(x, float), heights, pen=stroke, connect="finite")

    def keep_only(self, names: Iterable[Hashable]) -> None:
        for name in self._lines.keys() - set(names):
            self.item.removeItem(self._lines.pop(name))

    def data_at(self, point: QPointF) -> tuple[float, float]:
        at = self.item.vb.mapSceneToView(self.widget.mapToScene(point.toPoint()))
        return at.x(), at.y()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            x, y = self.data_at(event.position())
            if event.buttons() & Qt.MouseButton.LeftButton:
                self.pressed.emit(x, y)
            elif event.type() == QEvent.Type.MouseMove:
                inside = self.item.vb.viewRect().contains(x, y)
                text = self.describe(x, y) if inside else ""
                QToolTip.showText(event.globalPosition().toPoint(), text, self)
            return True
        return False

    def _y_tick_count(self) -> int:
        return max(2, min(8, (self.height() - theme.px(36)) // theme.px(18)))

    def _changes(self, name: str, value: object) -> bool:
        """Remembers the value, and returns whether it differs from the last one."""
        changed = self._applied.get(name) != value
        self._applied[name] = value
        return changed


def log10(values: ArrayLike) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(np.asarray(values, float))
