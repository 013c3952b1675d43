"""The line for notices and progress. It is always there at one height, so that no control moves."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
)

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import button, column, describe, label, restyle, row, small_button
from rnnviz.gui.session.notices import Notice
from rnnviz.gui.session.session import Session
from rnnviz.i18n import Message, plural, tr

_PROGRESS_MS = 200  # also how long a load may take before it is mentioned
_MOST_SHOWN = 2000  # characters: more than the bar can hold, and quick to lay out


class NoticeBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._session = session
        self.setFixedHeight(theme.px(34))
        self.text = label(wrap=True)
        self.text.setFont(theme.font(12))
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.more = small_button(tr("Read all…"), self._show_whole)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedWidth(240)
        describe(self.progress, tr("Progress"))
        self.offers: list[QPushButton] = []
        self._offer_row = row()
        self.others = button("", session.notices.show_next)
        self.dismiss = small_button("✕", self._dismiss)
        self.dismiss.setObjectName("link")
        describe(self.dismiss, tr("Dismiss"), tr("Dismiss"))
        layout = row(
            self.text, self.more, self.progress, self._offer_row, self.others, self.dismiss, gap=10
        )
        layout.setContentsMargins(12, 0, 8, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.notice: Notice | None = None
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
        session.run_changed.connect(self._show_words)
        self._show_words()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_words()

    def sync(self) -> None:
        if self._session.runs.loading is None:
            self._ticker.stop()
        elif not self._ticker.isActive():
            self._ticker.start()
        if self._session.runs.loading is None or self.notice is not self._loading:
            self._show(self._session.notices.current)

    def _tick(self) -> None:
        if (job := self._session.runs.loading) is not None:
            self._show(self._loading)
            self.progress.setValue(int(job.share * 1000))

    def _show(self, notice: Notice | None) -> None:
        if notice is self.notice:
            self._show_words()  # the notices under it may have changed
            return
        self.notice = notice
        for old in self.offers:
            old.hide()
            old.deleteLater()
        self.offers = []
        for text, action in notice.offers if notice else ():
            self.offers.append(button(str(text), action))
            self._offer_row.addWidget(self.offers[-1])
        self._show_words()

    def _show_words(self) -> None:
        """With no notice, it says what the model is."""
        notice = self.notice
        live = self._session.live
        words = str(notice or "")
        if notice is None and live is not None:
            size = live.model.architecture.size
            words = f"{live.corpus.name}: {live.settings.summary(size)}"
        self.setAccessibleName(words)
        restyle(self, "kind", notice.kind if notice else "none")
        self.progress.setVisible(notice is self._loading)
        self.dismiss.setVisible(notice not in (None, self._loading) and not notice.lasting)
        self._mention_others()
        buttons = [*self.offers, self.dismiss, self.more]
        if not self.others.isHidden():
            buttons.append(self.others)
        room = self.width() - sum(each.sizeHint().width() + 10 for each in buttons) - 30
        words = words[:_MOST_SHOWN]
        self.text.setText(words)
        too_long = self.text.heightForWidth(room) > self.height()
        if too_long:  # cut it to a little under two lines
            cut = self.text.fontMetrics().elidedText(
                words, Qt.TextElideMode.ElideRight, room * 7 // 4
            )
            self.text.setText(cut)
        self.more.setVisible(too_long)

    def _mention_others(self) -> None:
        """An offer to recover work is named, as it is the one that the user must not miss."""
        hidden = [notice for notice in self._session.notices.all if notice is not self.notice]
        text = tr(plural("{count} more notice", "{count} more notices", len(hidden)))
        if any(notice.topic == "recovery" for notice in hidden):
            text = tr("{notices}: work to recover", notices=text)
        self.others.setText(text)
        describe(self.others, text, tr("Show the next notice."))
        self.others.setVisible(bool(hidden))
        self.others.setEnabled(self.notice is not self._loading)

    def _show_whole(self) -> None:
        """Shows the notice in a box that scrolls, as it may have hundreds of parts."""
        parts = self.notice.parts if self.notice else (self.accessibleName(),)
        box = QDialog(self)
        text = QPlainTextEdit("\n\n".join(map(str, parts)), readOnly=True)
        close = button(tr("Close"), box.accept)
        layout = column(text, close, gap=8, margin=12)
        layout.setAlignment(close, Qt.AlignmentFlag.AlignRight)
        box.setLayout(layout)
        box.resize(theme.px(620), theme.px(340))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def _dismiss(self) -> None:
        if self.notice is not None:
            self._session.notices.dismiss(self.notice.topic)
