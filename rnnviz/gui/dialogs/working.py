"""A dialog that works in the background, and shows the outcome in place."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QLayout, QProgressBar, QPushButton, QWidget

from rnnviz.gui.dialogs.writing import Writing
from rnnviz.gui.engine.jobs import Job
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import button, column, describe, label, row
from rnnviz.gui.session.notices import explained
from rnnviz.gui.session.session import Session
from rnnviz.i18n import tr
from rnnviz.progress import Progress
from rnnviz.storage.kinds import Kind

_T = TypeVar("_T")


class WorkingDialog(QDialog):
    """Closing it abandons its work."""

    def __init__(self, parent: QWidget, session: Session, title: str) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = label(style="problem", wrap=True)
        self.status = label(style="caption")
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.problem.hide()
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedWidth(theme.px(160))
        self.progress.hide()
        describe(self.progress, tr("Progress"))
        self.cancel = button(tr("Cancel"), self.reject)
        self._job: Job | None = None
        self._ticker = QTimer(self, interval=100)
        self._ticker.timeout.connect(self._tick)
        self._closed = False
        self.finished.connect(self._on_closed)

    @property
    def still_open(self) -> bool:
        return not self._closed and shiboken6.isValid(self)

    def lay_out(self, body: QLayout, *actions: QPushButton) -> None:
        """The first action is the one that Enter takes."""
        for each in (self.cancel, *actions):
            each.setAutoDefault(each is not actions[0])
        actions[0].setDefault(True)
        self.status.setMinimumWidth(1)
        foot = row(self.progress, self.status, self.cancel, *actions, gap=8)
        foot.setStretch(1, 1)
        layout = column(body, self.problem, foot, gap=10, margin=14)
        self.setLayout(layout)
        layout.setStretch(0, 1)

    def fit(self, width: int, height: int) -> None:
        """Resizes it, within the screen. The sizes are in pixels at the normal text size."""
        size = QSize(theme.px(width), theme.px(height))
        self.resize(size.boundedTo(self.screen().availableSize() * 0.92))

    def start_work(
        self, doing: str, work: Callable[[Progress], _T], done: Callable[[_T], object]
    ) -> None:
        """Starts `work` in the background, and cancels any that is under way."""

        def finish(result: _T) -> None:
            self.stop_work()
            done(result)

        self.stop_work()
        self.status.setText(doing)
        self.progress.setValue(0)
        self._job = self.session.loading.submit(self, work, finish, self.refuse)
        self._ticker.start()

    def stop_work(self) -> None:
        self.session.loading.cancel(self)
        self._ticker.stop()
        self.progress.hide()
        self.problem.hide()
        self.status.clear()

    def write(self, path: Path, kind: Kind, save: Callable[[Path], object]) -> None:
        """Writes a file in the background. The write goes on if the dialog closes."""

        def saved() -> None:
            if self.still_open:
                self.status.setText(tr("Saved {name}.", name=path.name))

        Writing.of_current_run(self.session, path, kind).start(save, saved, self.refuse)

    def refuse(self, error: Exception) -> None:
        """Shows the error in the dialog, or in the window if the dialog has closed."""
        if not self.still_open:
            self.session.notices.report(error)
            return
        self.stop_work()
        self.problem.setText(str(explained(error)))
        self.problem.show()

    def _on_closed(self) -> None:
        self._closed = True
        self.stop_work()

    def _tick(self) -> None:
        if self._job is not None:
            self.progress.setValue(int(self._job.share * 1000))
            self.progress.show()
