"""The four views that share the time axis."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import column, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.chart import Axis, counting_axis
from rnnviz.gui.views.common.time_axis import StepCanvas, StepView, TimeAxis, TimeScrollBar, gutters
from rnnviz.gui.views.gradient import GradientCanvas, GradientView
from rnnviz.gui.views.loss import LossView
from rnnviz.gui.views.network.view import NetworkView
from rnnviz.gui.views.registry import FOUR_ROWS
from rnnviz.gui.views.series.view import SeriesView
from rnnviz.gui.views.states import StatesView
from rnnviz.storage.tables import Table


class Timeline(QWidget):
    def __init__(self, session: Session, figure: bool = False) -> None:
        super().__init__()
        self.setObjectName("plain")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.axis = TimeAxis(session.inspection, self)
        self.views = {
            "series": SeriesView(session, figure, self.axis),
            "network": NetworkView(session, figure, self.axis),
            "states": StatesView(session, figure, self.axis),
            "loss": LossView(session, figure, self.axis),
            "gradient": GradientView(session, figure, self.axis),
        }
        self.scroll_bar = TimeScrollBar(self.axis)
        under = row(self.scroll_bar)
        under.setContentsMargins(gutters()[0], 0, gutters()[1], 0)
        self._layout = column(*self.views.values(), under, gap=4)
        self.setLayout(self._layout)
        self._session = session
        self._share_height()
        session.run_changed.connect(self._share_height)

    def _share_height(self) -> None:
        """A network with several rows of states gets more of it."""
        shown = self._session.shown
        extra_rows = shown.model.row_count - 1 if shown else 0
        self.set_shares(56, 35 + 14 * min(extra_rows, 3), 23, 18, 24)

    def set_shares(self, *shares: int) -> None:
        for view, share in zip(self.views.values(), shares, strict=True):
            self._layout.setStretchFactor(view, share)

    def show_rows(self, names: Sequence[str]) -> None:
        """Without the network above it, a row names its own columns."""
        for name, view in self.views.items():
            view.setVisible(name in names)
            for canvas in view.findChildren(StepCanvas):
                canvas.alone = not {"network", "series"} & {*names}
        self.axis.fit_everything("series" in names)


class RowsView(StepView):
    """The timeline as one figure."""

    figure_height = 800

    def build(self) -> None:
        self.rows = Timeline(self.session, figure=True)
        self.rows.axis.show_all()
        frame = self.inspection.frame
        self._top = "series" if frame and frame.passage.numbers is not None else "network"
        self.rows.show_rows((self._top, *FOUR_ROWS[1:]))
        self.rows.scroll_bar.setFixedHeight(0)
        self.body.addWidget(self.rows)
        self.title.hide()
        self.hint.hide()
        for view in self.rows.views.values():
            view.analysis_failed.connect(self.analysis_failed)
        if self.short:
            self._shorten()

    def _shorten(self) -> None:
        """The network is left out, and the last row names the columns in its place."""
        self.leave_out(self.rows.views[self._top])
        self.rows.set_shares(0, 0, 2, 2, 4)
        for name, height in (("states", 26), ("loss", 38), ("gradient", 78)):
            for canvas in self.rows.views[name].findChildren(StepCanvas):
                canvas.setMinimumHeight(theme.px(height))
        for gradient in self.findChildren(GradientCanvas):
            gradient.brief = True

    def time_axis(self) -> TimeAxis:
        return self.rows.axis

    def refresh(self, frame: Frame) -> None:
        if self.x_limits:
            self.rows.axis.show_steps(self.x_limits)
        if self.title_override is not None:
            self.set_heading("", "")  # which puts the override in its place
            self.title.show()
        self.setAccessibleName(
            self.rows.views["states" if self.short else self._top].accessibleName()
        )
        for canvas in self.findChildren(StepCanvas):
            canvas.stacked = not (self.short and isinstance(canvas, GradientCanvas))

    def figure_size(self, frame: Frame) -> QSize:
        if self._top == "series":  # its columns need no room for text
            return QSize(960, self.figure_height)
        return super().figure_size(frame)

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return {"x": counting_axis(range(len(frame.passage)))}

    def table(self, frame: Frame) -> Table:
        network = self.rows.views["network"].table(frame)
        loss = frame.trace.loss
        rows = [
            (*row, loss[t] if frame.passage.scored[t] else None)
            for t, row in enumerate(network.rows)
        ]
        return Table((*network.columns, "loss"), rows)
