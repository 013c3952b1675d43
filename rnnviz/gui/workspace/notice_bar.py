"""The calm line for notices and for progress. It is at the bottom, so that no control moves."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton

from rnnviz.gui.kit.widgets import button, describe, label, restyle, row, small_button
from rnnviz.gui.session.notices import Notice
from rnnviz.gui.session.session import Session
from rnnviz.i18n import Message, tr

_PROGRESS_MS = 200  # also how long a load may take before it is mentioned


class NoticeBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._session = session
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedWidth(240)
        describe(self.progress, tr("Progress"))
        self.offers: list[QPushButton] = []
        self._offer_row = row()
        self.dismiss = small_button("✕", self._dismiss)
        self.dismiss.setObjectName("link")
        describe(self.dismiss, tr("Dismiss"), tr("Dismiss"))
        layout = row(self.text, self.progress, self._offer_row, self.dismiss, gap=10)
        layout.setContentsMargins(12, 4, 8, 5)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._shown: Notice | None = None
        self._loading = Notice(
            "loading",
            (Message("Loading…"),),
            "info",
            ((Message("Cancel"), session.runs.cancel_loading),),
        )
        self._ticker = QTimer(self, interval=_PROGRESS_MS)
        self._ticker.timeout.connect(self._tick)
        session.notices.changed.connect(self.sync)
        session.runs.loading_changed.connect(self.sync)
        self.hide()

    def sync(self) -> None:
        if self._session.runs.loading is None:
            self._ticker.stop()
        elif not self._ticker.isActive():
            self._ticker.start()
        if self._session.runs.loading is None or self._shown is not self._loading:
            self._show(self._session.notices.current)

    def _tick(self) -> None:
        if (job := self._session.runs.loading) is not None:
            self._show(self._loading)
            self.progress.setValue(int(job.share * 1000))

    def _show(self, notice: Notice | None) -> None:
        if notice is self._shown:
            return
        self._shown = notice
        for old in self.offers:
            old.hide()
            old.deleteLater()
        self.offers = []
        if notice is not None:
            self.text.setText(str(notice))
            self.setAccessibleName(str(notice))
            restyle(self, "kind", notice.kind)
            self.progress.setVisible(notice is self._loading)
            self.dismiss.setVisible(notice is not self._loading and not notice.lasting)
            for text, action in notice.offers:
                self.offers.append(button(str(text), action))
                self._offer_row.addWidget(self.offers[-1])
        self.setVisible(notice is not None)

    def _dismiss(self) -> None:
        if self._shown is not None:
            self._session.notices.dismiss(self._shown.topic)
