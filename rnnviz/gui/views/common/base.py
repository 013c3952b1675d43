"""What every view has: a title, a line on how to read it, switches, and its numbers."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QPaintEvent, QShowEvent, QTextDocumentFragment
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolButton, QWidget

from rnnviz.gui.engine.jobs import JobQueue
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import STRETCH, column, label, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.chart import Axis, Chart, Limits, rich, table_of
from rnnviz.gui.views.common.stale_overlay import StaleOverlay
from rnnviz.gui.views.common.switch import Switch
from rnnviz.gui.views.registry import ViewSpec
from rnnviz.i18n import Message, tr
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_T = TypeVar("_T")
_W = TypeVar("_W", bound=QWidget)

FULL_PAGE = QSize(480, 380)  # on a smaller one, a figure leaves out what is secondary


class _InlineHint(QLabel):
    """A hint in the title's row. It is left out if it does not fit, as the “?” says it too."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sizeHint().width() <= self.width():
            super().paintEvent(event)


class View(QWidget):
    """Subclasses fill `body` in `build`, and bring it up to date in `refresh`.

    `refresh` runs only while the view is visible. A figure is a second instance, made with
    `figure=True`, so whatever should show in it belongs in the session, not in the widget.
    """

    analysis_failed = Signal(object)

    interval: ClassVar[int] = 0  # the least time between refreshes while training, in ms
    dims_when_stale: ClassVar[bool] = True  # whether it is dimmed while its frame is out of date
    hint_below: ClassVar[bool] = False  # the hint on a line of its own, for a narrow view
    hint_is_key: ClassVar[bool] = False  # the hint holds a legend or numbers, so figures keep it

    def __init__(self, session: Session, figure: bool = False) -> None:
        super().__init__()
        self.session = session
        self.inspection = session.inspection
        self.figure = figure
        page = self.inspection.options.figure_size if figure else None
        self.on_page = page is not None  # of a chosen size, to which it may be scaled down
        self.narrow = page is not None and page[0] < FULL_PAGE.width()
        self.short = page is not None and page[1] < FULL_PAGE.height()
        self.left_out: list[QWidget] = []  # to fit a narrow or a short page
        self.spec: ViewSpec | None = None  # once it has a place in the window
        # A figure may set these three before the view is shown.
        self.title_override: str | None = None  # plain text
        self.x_limits: Limits | None = None
        self.y_limits: Limits | None = None
        self.charts: dict[QWidget, Chart] = {}  # what each `ChartWidget` last drew
        self.title = label(style="title", rich=True)
        self.hint = label(style="hint", wrap=True, rich=True)
        if not (self.hint_below or figure):
            self.hint = _InlineHint(textFormat=Qt.TextFormat.RichText)
            self.hint.setObjectName("hint")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.controls = row()
        self.body = column(gap=2)
        if self.hint_below:
            self.title_row = row(self.title, STRETCH, self.controls)
            head = column(self.title_row, self.hint, gap=0)
        else:
            self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self.title_row = row(self.title, self.hint, self.controls, gap=10)
            self.title_row.setStretch(1, 1)
            head = column(self.title_row)
        layout = column(head, self.body, gap=2)
        self.setLayout(layout)
        layout.setStretch(1, 1)
        self._canvases: list[Canvas] = []
        self._requested: dict[Hashable, Hashable] = {}
        self._queues: set[JobQueue] = set()
        self._throttle = session.throttle(self, 0 if figure else self.interval, self._refresh)
        if not figure:
            self.analysis_failed.connect(session.notices.report)
        self._last_selection: tuple[object, ...] = ()
        self.notes = not figure or self.inspection.options.figure_notes
        self.build()
        if not (self.notes or self.hint_is_key):
            self.hint.hide()
            self.title_row.setStretch(0, 1)
        self.stale_overlay = (
            StaleOverlay(self.inspection, self) if self.dims_when_stale and not figure else None
        )
        self.inspection.changed.connect(self.request_refresh)
        session.run_changed.connect(self.forget_analyses)

    def build(self) -> None:
        raise NotImplementedError

    def refresh(self, frame: Frame) -> None:
        """Sets the title and the hint, and starts analyses. Canvases then repaint."""
        raise NotImplementedError

    def table(self, frame: Frame) -> Table:
        """The numbers that are drawn, for CSV."""
        charts = self.charts.items()
        return table_of([c for w, c in charts if w.isVisibleTo(self) or w in self.left_out])

    def figure_size(self, frame: Frame) -> QSize:
        charts = self.shown_charts()
        if not charts or any(chart.heatmap for chart in charts):
            return QSize(900, 520)
        return QSize(720 if len(charts) == 1 else 960, 420)

    def shown_charts(self) -> list[Chart]:
        return [chart for widget, chart in self.charts.items() if widget.isVisibleTo(self)]

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        """The axes "x" and "y", if the view paints them itself and obeys a figure's limits.

        An axis that counts steps or units has the first and the last as its limits.
        """
        return {}

    def omissions(self) -> list[Message]:
        """What a figure had no room for, other than whole parts and steps of the time axis."""
        return []

    def add_canvas(self, canvas: Canvas, place: bool = True) -> None:
        """Repaints the canvas after each refresh. With `place`, also adds it to the body."""
        canvas.figure = self.figure
        canvas.on_page = self.on_page
        canvas.small = self.narrow or self.short
        self._canvases.append(canvas)
        if place:
            self.body.addWidget(canvas, 1)

    def add_control(self, control: _W) -> _W:
        """Adds it to the title row. Figures leave it out."""
        if self.figure:
            self._put_away(control)
        else:
            self.controls.addWidget(control)
        return control

    def leave_out(self, *parts: QWidget) -> None:
        """Takes secondary parts out of a small figure. The CSV keeps their numbers."""
        for part in parts:
            self._put_away(part)
            self.left_out.append(part)

    def _put_away(self, widget: QWidget) -> None:
        """Inside a hidden parent, it stays hidden whatever `refresh` does with it."""
        holder = QWidget(self)
        widget.setParent(holder)
        holder.hide()

    def add_switch(self, option: str, choices: Mapping[Any, tuple[str, str]]) -> Switch:
        return self.add_control(Switch(self.inspection, option, choices))

    def add_fit_button(self) -> QToolButton:
        explanation = tr("Shrink the scales to the values now on show.")
        return self.add_control(
            small_button(tr("Rescale"), self.inspection.fit_scales, explanation)
        )

    def focus_content(self) -> None:
        """Gives the keyboard focus to the first canvas that takes it, or else to the view."""
        for canvas in self._canvases:
            if canvas.focusPolicy() != Qt.FocusPolicy.NoFocus and not canvas.isHidden():
                canvas.setFocus()
                return
        self.setFocus()

    def set_heading(self, title: str, hint: str) -> None:
        """Both are rich text. A what-if is marked in the title, in a figure too."""
        if self.title_override is not None:
            title = rich(self.title_override)
        if self.dims_when_stale and (changes := self.inspection.options.what_ifs()):
            words = " ".join(map(str, changes)) if self.figure else tr("what if")
            mark = f"<b style='color:{theme.colours.wrong}'>{words}</b>"
            if self.hint_below and not self.figure:  # the title has no room for it
                hint = f"{mark} &nbsp;{hint}"
            else:
                title = f"{title} {mark}"
        if title != self.title.text():
            self.title.setText(title)
            self.setAccessibleName(QTextDocumentFragment.fromHtml(title).toPlainText())
        self.hint.setText(hint)

    def analyse(
        self,
        inputs: Hashable,
        work: Callable[[Progress], _T],
        done: Callable[[_T], object],
        *,
        key: Hashable = None,
        quick: bool = False,
    ) -> bool:
        """Runs `work` off the GUI thread if `inputs` have changed, and returns whether they have.

        Then calls `done` and repaints. Hiding the view or changing the run abandons the job.
        """
        if key in self._requested and self._requested[key] == inputs:
            return False
        self._requested[key] = inputs

        def deliver(result: _T) -> None:
            done(result)
            self._redraw()

        queue = self.session.details if quick else self.session.analyses
        self._queues.add(queue)
        queue.submit(self, work, deliver, self.analysis_failed.emit, key)
        return True

    def request_refresh(self) -> None:
        if not self.isVisible():
            return
        self._throttle.request()
        # Only the moving weights wait for the throttle; what the user does shows at once.
        inspection = self.inspection
        passage = inspection.frame.passage if inspection.frame else None
        selection = (inspection.selected, inspection.unit, passage, inspection.options.values())
        if selection != self._last_selection:
            self._last_selection = selection
            self._throttle.flush()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.forget_analyses()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that no control wanted move the selection, or pause."""
        here = self.inspection.selected
        key = Qt.Key
        steps = {
            key.Key_Left: here - 1,
            key.Key_Right: here + 1,
            key.Key_PageUp: here - 10,
            key.Key_PageDown: here + 10,
            key.Key_Home: 0,
            key.Key_End: 1 << 30,  # past the end of any text, which selects its last step
        }
        units = {key.Key_Up: -1, key.Key_Down: 1}
        if event.key() in steps:
            self.inspection.select(steps[key(event.key())])
        elif event.key() in units:
            self.inspection.select_unit(self.inspection.unit + units[key(event.key())])
        elif event.key() == key.Key_Space:  # as a menu shortcut, it would never reach a button
            self.session.set_running(not self.session.running)
        else:
            event.ignore()

    def minimumSizeHint(self) -> QSize:
        # The width follows the window, not the title, so that a changing title moves nothing.
        return QSize(theme.px(200), super().minimumSizeHint().height())

    def _refresh(self) -> None:
        frame = self.inspection.frame
        if frame is None or not self.isVisible():
            return
        # A new run's frame comes a moment before the window hides the views that it has no use for.
        if self.spec is None or self.spec.suits(frame.model.has):
            self.refresh(frame)
            self._redraw()

    def _redraw(self) -> None:
        for canvas in self._canvases:
            canvas.redraw()

    def forget_analyses(self) -> None:
        self._requested.clear()
        for queue in self._queues:
            queue.cancel(self)
