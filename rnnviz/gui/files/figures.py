"""A second copy of a view, laid out off the screen to be written to a file."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.files import pdf, png, svg
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.time_axis import TimeAxis
from rnnviz.gui.views.loading import view_class
from rnnviz.storage.atomic import write_bytes
from rnnviz.storage.tables import Table, save_csv

SMALLEST, LARGEST = 100, 8000  # the limits of a width or height, in pixels
_POLL_MS = 10
_IDLE_POLLS = 3  # one analysis may start another, and layouts take a turn of the loop
_MOST_SQUEEZED = (
    0.7  # the share of its natural size below which a view is scaled down, text and all
)


class Figure(QWidget):
    """Emits `ready` once the view is drawn, or else `failed`. Training must be paused."""

    ready = Signal()
    failed = Signal(object)

    def __init__(self, session: Session, name: str, parent: QWidget | None = None) -> None:
        # The view is a child, so that its changing size hints never reach the window system.
        super().__init__(None, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._session = session
        self.name = name
        self._idle_polls = 0
        self._sized = False
        options = session.inspection.options
        self._chosen_size = options.figure_size
        self._steps = options.figure_steps
        self._check_choices()
        self.setParent(parent, Qt.WindowType.Window)
        self._errors: list[Exception] = []
        self.view = view_class(name)(session, figure=True)
        self.view.setParent(self)
        self.view.setObjectName("plain")
        self.view.setContentsMargins(12, 10, 12, 20)
        self.view.analysis_failed.connect(self._errors.append)
        self._axes = self.view.findChildren(TimeAxis)
        for axis in self._axes:
            axis.span = range(self._steps[0], self._steps[1] + 1) if self._steps else None
            axis.reveal()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    @property
    def has_steps(self) -> bool:
        """Whether a range of steps applies to it."""
        return bool(self._axes)

    @property
    def page(self) -> QSize:
        return QSize(*self._chosen_size) if self._chosen_size else self.view.size()

    def image(self, detail: float = png.PRINT_SCALE) -> QImage:
        """A picture of exactly the chosen size, or else of `detail` times the view's size."""
        if self._chosen_size is None:
            return png.image(self.view, detail)
        if self.page == self.view.size():
            return png.image(self.view, 1)
        # Drawn large and then shrunk, as small text is drawn out of proportion.
        picture = png.image(self.view, math.ceil(self.page.width() / self.view.width())).scaled(
            self.page, mode=Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(1)
        return picture

    def capture(self, suffix: str) -> Callable[[Path], None]:
        """Takes the picture or the numbers now. What it returns writes them, on any thread."""
        if suffix == ".csv":
            return partial(save_csv, self._table())
        if suffix == ".svg":
            return partial(svg.save, svg.drawing(self.view, self.page))
        if suffix == ".pdf":
            return partial(write_bytes, pdf.document(self.view, self.page))
        return partial(png.save, self.image())

    def redraw(self) -> None:
        """Emits `ready` again once the view has caught up. The size stays as it is."""
        self._idle_polls = 0
        self._timer.start()

    def close_for_good(self) -> None:
        self._timer.stop()
        self.hide()
        self.deleteLater()

    @property
    def _frame(self) -> Frame:
        assert self._session.inspection.frame is not None
        return self._session.inspection.frame

    def _check_choices(self) -> None:
        if (
            self._chosen_size
            and not SMALLEST <= min(self._chosen_size) <= max(self._chosen_size) <= LARGEST
        ):
            raise RnnvizError(
                "A figure's width and height are in pixels, from {least} to {most:,}.",
                least=SMALLEST,
                most=LARGEST,
            )
        if self._steps and not 0 <= self._steps[0] <= self._steps[1] < len(self._frame.passage):
            raise RnnvizError(
                "The text has steps 0 to {last}, so there is no range from {first} to {end}.",
                last=len(self._frame.passage) - 1,
                first=self._steps[0],
                end=self._steps[1],
            )

    def _table(self) -> Table:
        table = self.view.table(self._frame)
        steps = [table.columns.index(name) for name in ("k", "t") if name in table.columns]
        if not (self._steps and self.has_steps and steps):
            return table
        wanted = range(self._steps[0], self._steps[1] + 1)
        return Table(table.columns, [row for row in table.rows if row[steps[0]] in wanted])

    def _poll(self) -> None:
        session = self._session
        queues = (session.tracing, session.details, session.analyses, session.predicting)
        self._idle_polls = self._idle_polls + 1 if all(queue.idle for queue in queues) else 0
        try:
            if self._errors:
                raise self._errors[0]
            if self._idle_polls < _IDLE_POLLS:
                return
            if not self._sized and not self._laid_out():
                return
        except Exception as error:  # shown to the user
            self._timer.stop()
            self.failed.emit(error)
        else:
            self._timer.stop()
            self._sized = True
            self.ready.emit()

    def _laid_out(self) -> bool:
        """Resizes the view, and says whether it had the right size. Analyses can change that."""
        view = self.view
        least = view.minimumSizeHint().expandedTo(view.minimumSize())
        size = view.figure_size(self._frame).expandedTo(least)
        if self._chosen_size:
            least = least.expandedTo(size * _MOST_SQUEEZED)
            size = self.page * max(
                1, least.width() / self.page.width(), least.height() / self.page.height()
            )
        if self.isVisible() and view.size() == size.expandedTo(view.minimumSize()):
            return True
        view.resize(size)
        self.resize(size)
        self.show()
        self._idle_polls = 0
        return False
