"""A second copy of a view, laid out off the screen to be written to a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from rnnviz.gui.files import png, svg
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.loading import view_class
from rnnviz.storage.tables import save_csv

_POLL_MS = 10
_CALM_POLLS = 3  # one analysis may start another, and layouts take a turn of the loop


class Figure(QWidget):
    """Training must be paused, or the frame never holds still. Emits one of its two signals."""

    ready = Signal()
    failed = Signal(object)

    def __init__(self, session: Session, name: str, parent: QWidget | None = None) -> None:
        # The view is a child, so that its changing size hints never reach the window system.
        super().__init__(parent, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._session, self._calm = session, 0
        self._errors: list[Exception] = []
        self.view = view_class(name)(session, figure=True)
        self.view.setParent(self)
        self.view.setObjectName("plain")
        self.view.setContentsMargins(12, 10, 12, 10)
        self.view.analysis_failed.connect(self._errors.append)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def capture(self, suffix: str) -> Callable[[Path], None]:
        """Takes the picture or the numbers now. What it returns writes them, on any thread."""
        if suffix == ".csv":
            assert self._session.inspection.frame is not None
            return partial(save_csv, self.view.table(self._session.inspection.frame))
        if suffix == ".svg":
            return partial(svg.save, svg.drawing(self.view))
        return partial(png.save, png.image(self.view, png.PRINT_SCALE))

    def close_for_good(self) -> None:
        self._timer.stop()
        self.hide()
        self.deleteLater()

    def _poll(self) -> None:
        session = self._session
        queues = (session.tracing, session.details, session.analyses)
        self._calm = self._calm + 1 if all(queue.idle for queue in queues) else 0
        try:
            if self._errors:
                raise self._errors[0]
            if self._calm < _CALM_POLLS or not self._laid_out():
                return
        except Exception as error:  # shown to the user
            self._timer.stop()
            self.failed.emit(error)
        else:
            self._timer.stop()
            self.ready.emit()

    def _laid_out(self) -> bool:
        """The size may depend on what the analyses found, so it is asked for again."""
        frame, view = self._session.inspection.frame, self.view
        assert frame is not None
        size = view.figure_size(frame).expandedTo(view.minimumSizeHint())
        if self.isVisible() and view.size() == size.expandedTo(view.minimumSize()):
            return True
        view.resize(size)
        self.resize(size)
        self.show()
        self._calm = 0
        return False
