"""Files and text dropped on the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget


class Drops(QObject):
    """Watches the native window, which sees a drop before any field in it can take it."""

    files_dropped = Signal(list)
    text_dropped = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not watched.isWidgetType():
            return isinstance(event, QDropEvent) and self._take(event)
        if event.type() == QEvent.Type.Show:
            self._window.windowHandle().installEventFilter(self)
            self._window.removeEventFilter(self)  # so that repaints do not pass through here
        return False

    def _take(self, event: QDropEvent) -> bool:
        data = event.mimeData()
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        if not paths:
            under = self._window.childAt(event.position().toPoint())
            for_a_field = under is not None and under.acceptDrops()
            if for_a_field or event.source() is not None or not data.hasText():
                return False
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender would delete it
        event.accept()
        if event.type() == QEvent.Type.Drop:
            signal = self.files_dropped if paths else self.text_dropped
            # Emit later, because the program that sent the drop is blocked until we return.
            QTimer.singleShot(0, self, partial(signal.emit, paths or data.text()))
        return True
