"""A pyqtgraph plot in the window's style: its axes, and the pointer."""

from collections.abc import Callable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import column


class Plot(QWidget):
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
        self._ticks: dict[str, tuple[tuple[float, str], ...]] = {}  # as last set, by side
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
        axis.setPen(theme.colours.line)
        axis.setTextPen(theme.colours.muted)
        axis.setStyle(tickFont=theme.font(10), maxTickLevel=0, tickLength=3, maxTextLevel=0)
        axis.setLabel(markup, color=theme.colours.muted, **{"font-size": f"{theme.px(11)}px"})
        axis.label.document().setDocumentMargin(2)
        axis.resizeEvent()  # centres the new label
        if not self._figure:
            axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def set_ticks(self, side: str, ticks: Sequence[tuple[float, str]]) -> None:
        if self._ticks.get(side) != tuple(ticks):
            self._ticks[side] = tuple(ticks)
            axis = self.item.getAxis(side)
            axis.setStyle(hideOverlappingLabels=False)
            axis.setTicks([list(ticks)])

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
