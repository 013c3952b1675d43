"""A plot that pans and zooms."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QToolTip

from rnnviz.gui.kit import theme
from rnnviz.gui.views.common.plot import Plot


class FreePlot(Plot):
    """Drag to pan, and turn the wheel to zoom. `pressed` reports a plain click."""

    def __init__(
        self, x_label: str, y_label: str, figure: bool, tips: Callable[[float, float], str]
    ) -> None:
        super().__init__(x_label, y_label, figure, tips)
        self.item.setMouseEnabled(True, True)
        self.item.getAxis("bottom").setHeight(theme.px(34))
        self.moved_by_hand = False
        self.item.vb.sigRangeChangedManually.connect(self._on_moved)
        self.widget.scene().sigMouseClicked.connect(self._on_click)

    def show_box(self, left: float, right: float, bottom: float, top: float) -> None:
        self.item.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and not event.buttons():
            x, y = self.data_at(event.position())
            text = self.describe(x, y) if self.item.vb.viewRect().contains(x, y) else ""
            QToolTip.showText(event.globalPosition().toPoint(), text, self)
        return False

    def _on_moved(self) -> None:
        self.moved_by_hand = True

    def _on_click(self, event: Any) -> None:
        at = self.item.vb.mapSceneToView(event.scenePos())
        if self.item.vb.viewRect().contains(at):
            self.pressed.emit(at.x(), at.y())
