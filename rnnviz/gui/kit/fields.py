"""Text fields that refuse a huge paste at once: laying it out would freeze the window."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QInputMethodEvent, QValidator
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QToolTip, QWidget

from rnnviz.gui.kit.formatting import plain_tip
from rnnviz.i18n import tr

LONGEST_TEXT = 15_000  # characters: room for the most tokens that can be inspected


def _refuse(field: QWidget, limit: int) -> None:
    text = tr("That text is too long. This field takes {limit:,} characters.", limit=limit)
    QToolTip.showText(field.mapToGlobal(field.rect().bottomLeft()), plain_tip(text), field)


class _AtMost(QValidator):
    def __init__(self, limit: int, parent: QWidget) -> None:
        super().__init__(parent)
        self._limit = limit

    def validate(self, text: str, position: int) -> QValidator.State:
        return self.State.Invalid if len(text) > self._limit else self.State.Acceptable


class LineField(QLineEdit):
    """Refuses a text over the limit, where Qt's own `maxLength` would silently cut it short."""

    def __init__(self, limit: int = 1000) -> None:
        super().__init__(maxLength=2 * limit + 2)  # Qt counts some characters, like emoji, twice
        self.setValidator(_AtMost(limit, self))
        self.inputRejected.connect(lambda: _refuse(self, limit))


class TextField(QPlainTextEdit):
    def fits(self, length: int) -> bool:
        """Whether a text of that length fits. If not, it tells the user."""
        if length > LONGEST_TEXT:
            _refuse(self, LONGEST_TEXT)
        return length <= LONGEST_TEXT

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self._has_room_for(source.text()):
            super().insertFromMimeData(source)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if self._has_room_for(event.commitString()):
            super().inputMethodEvent(event)

    def _has_room_for(self, text: str) -> bool:
        kept = len(self.toPlainText()) - len(self.textCursor().selectedText())
        return self.fits(kept + len(text))
