"""Keeps the step-through's network in proportion: spare width becomes margin on both sides."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import column
from rnnviz.gui.views.common import network_parts as parts
from rnnviz.gui.views.common.time_axis import TimeAxis, TimeScrollBar, gutters
from rnnviz.gui.views.network.unrolled import UnrolledCanvas

NARROWEST = 68  # a column has to hold a number
_STATES_PER_COLUMN = 2.6  # a column's width, in states


class ScaledAxis(TimeAxis):
    """Its columns fill the room, but are no wider than `widest`."""

    widest = 0.0

    @property
    def column(self) -> float:
        if self.span:
            return super().column
        narrowest = theme.px(NARROWEST)
        on_show = min(self.count, max(1, int(self.room / narrowest)))
        return max(narrowest, min(self.room / on_show, self.widest))


class ScaledDiagram(QWidget):
    """A network, with any rows that share its columns under it."""

    def __init__(self, axis: ScaledAxis, network: UnrolledCanvas, *below: QWidget) -> None:
        super().__init__()
        self._axis = axis
        self._network = network
        self.scroll_bar = TimeScrollBar(axis)
        self._column = column(network, *below, self.scroll_bar, gap=0)
        self.setLayout(self._column)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def fit(self) -> None:
        """Call it when the text or the network has changed."""
        network = self._network
        if network.inspection.frame is None:
            return
        model = network.frame.model
        network.setMinimumHeight(parts.least_height(model) + theme.px(8))
        state = parts.rows_for(network.height(), network.height(), model).state_size
        axis = self._axis
        axis.widest = max(theme.px(NARROWEST * 1.3), state * _STATES_PER_COLUMN)
        wanted = len(axis.span or range(axis.count)) * axis.widest + sum(gutters())
        margin = max(0, int(self.width() - wanted) // 2)
        self._column.setContentsMargins(margin, 0, margin, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()
