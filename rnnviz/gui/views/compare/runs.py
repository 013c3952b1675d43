"""The list of compared runs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGridLayout, QWidget

from rnnviz.analysis.comparison import differing_settings
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import plain_tip, value_text
from rnnviz.gui.kit.painting import LEFT, draw_fitted, ink, text_width
from rnnviz.gui.kit.widgets import describe, label, row, small_button
from rnnviz.gui.session.kept import LONGEST_NAME, compared, remove
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS

_ONE_COLUMN_UP_TO = 3


class Caption(Canvas):
    """Painted, because it changes while training and must be cut short, not clipped."""

    def __init__(self, text: Callable[[], str]) -> None:
        super().__init__(16)
        self.text = text
        self.setFixedHeight(theme.px(18))

    def draw(self, painter: QPainter) -> None:
        ink(painter, "muted")
        draw_fitted(painter, QRectF(self.rect()), self.text(), 11, LEFT)

    def describe(self, point: QPointF) -> str:
        return plain_tip(self.text())


class RunRow(QWidget):
    """A run's colour, name and buttons. The rows are the key to every page."""

    def __init__(self, session: Session, run: LiveRun, figure: bool, brief: bool) -> None:
        super().__init__()
        self._session = session
        self.run = run
        swatch = label(f"<font color='{session.runs.colour_of(run)}'>■</font>", rich=True)
        self.name = LineField(LONGEST_NAME)
        self.name.setText(run.name[:LONGEST_NAME])
        self.name.setReadOnly(figure)
        self.name.setStyleSheet(
            f"padding: 0px 3px; font-size: {theme.px(12)}px;" + ("border: none;" if figure else "")
        )
        self.name.setCursorPosition(0)
        describe(self.name, tr("Name of the run"))
        self.name.editingFinished.connect(self._rename)
        self.caption = Caption(self._summary)
        self.choose = small_button(
            tr("Make current"),
            partial(session.runs.switch_to, run),
            tr("Show this run in every view, and keep the current one in its place."),
        )
        self.remove = small_button(tr("Remove"), partial(remove, session, run))
        current = label(tr("current"), "hint")
        current.setMinimumWidth(int(text_width(current.text(), 11)) + 4)
        self.setLayout(
            row(swatch, self.name, self.caption, current, self.choose, self.remove, gap=4)
        )
        for control in (self.choose, self.remove):
            control.setVisible(run is not session.run and not figure)
        current.setVisible(run is session.run and not figure)
        self.caption.setVisible(not brief)
        if not brief:
            self.name.setFixedWidth(theme.px(170))

    def _summary(self) -> str:
        now = (self._session.shown if self.run is self._session.run else None) or self.run.snapshot
        names = differing_settings([run.snapshot.settings for run in compared(self._session)])
        values = (f"{tr(SPECS[n].label)} {value_text(n, getattr(now.settings, n))}" for n in names)
        return " · ".join((tr("update {update:,}", update=now.update), *values))

    def _rename(self) -> None:
        name = self.name.text().strip() or self.run.name
        self.name.setText(name)
        if name != self.run.name:
            self.run.name = name
            self._session.runs.kept_changed.emit()


class RunList(QWidget):
    def __init__(self, session: Session, figure: bool, brief: bool = False) -> None:
        super().__init__()
        self._brief = brief  # names alone, however few the runs
        self._session = session
        self._figure = figure
        self.rows: list[RunRow] = []
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(2)
        self._grid.setContentsMargins(0, 2, 0, 2)

    def show_runs(self, runs: list[LiveRun]) -> None:
        if runs != [line.run for line in self.rows]:
            self._lay_out(runs)
        for line in self.rows:
            if not line.name.hasFocus() and line.name.text() != line.run.name[:LONGEST_NAME]:
                line.name.setText(line.run.name[:LONGEST_NAME])
            line.caption.redraw()

    def _lay_out(self, runs: list[LiveRun]) -> None:
        for line in self.rows:
            line.hide()
            self._grid.removeWidget(line)
            line.deleteLater()
        columns = 1 if len(runs) <= _ONE_COLUMN_UP_TO else 2
        brief = self._brief or columns > 1
        self.rows = [RunRow(self._session, run, self._figure, brief) for run in runs]
        for index, line in enumerate(self.rows):
            self._grid.addWidget(line, *divmod(index, columns))
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, columns - 1)
