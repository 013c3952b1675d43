"""The four views that share the time axis."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from rnnviz.gui.kit.widgets import column, row
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis, TimeScrollBar, gutters
from rnnviz.gui.views.gradient import GradientView
from rnnviz.gui.views.loss import LossView
from rnnviz.gui.views.network.view import NetworkView
from rnnviz.gui.views.states import StatesView


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("plain")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.axis = TimeAxis(session.inspection, self)
        self.views = {
            "network": NetworkView(session, axis=self.axis),
            "states": StatesView(session, axis=self.axis),
            "loss": LossView(session, axis=self.axis),
            "gradient": GradientView(session, axis=self.axis),
        }
        self.scroll_bar = TimeScrollBar(self.axis)
        under = row(self.scroll_bar)
        under.setContentsMargins(gutters()[0], 0, gutters()[1], 0)
        layout = column(*self.views.values(), under, gap=4)
        for index, share in enumerate((33, 25, 19, 23)):
            layout.setStretch(index, share)
        self.setLayout(layout)

    def show_rows(self, names: Sequence[str]) -> None:
        """Without the network above it, a row names its own columns."""
        for name, view in self.views.items():
            view.setVisible(name in names)
            for canvas in view.findChildren(StepCanvas):
                canvas.alone = "network" not in names
