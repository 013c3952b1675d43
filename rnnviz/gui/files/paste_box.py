"""A field for pasted text of any length."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from rnnviz.gui.kit.fields import LONGEST_TEXT
from rnnviz.gui.kit.widgets import describe
from rnnviz.i18n import tr


class PasteBox(QPlainTextEdit):
    """If the text is too long to edit, this keeps all of it but shows only the start."""

    def __init__(self, text: str) -> None:
        super().__init__(tabChangesFocus=True)
        describe(self, tr("Pasted text"))
        self.setPlaceholderText(tr("Paste or type the text to learn from"))
        self._whole = ""
        self.set_text(text)
        self.selectAll()

    @property
    def text(self) -> str:
        # toPlainText would turn non-breaking spaces into plain ones.
        return self._whole or self.document().toRawText().replace("\u2029", "\n")

    def set_text(self, text: str) -> None:
        self._whole = text if len(text) > LONGEST_TEXT else ""
        self.setReadOnly(bool(self._whole))
        if self._whole:
            note = tr(
                "[The start of {count:,} characters, too many to edit. Paste to replace them.]",
                count=len(text),
            )
            text = f"{note}\n{text[:2000]}…"
        self.setPlainText(text)

    def insertFromMimeData(self, source: QMimeData) -> None:
        pasted = source.text()
        if len(self.text) + len(pasted) <= LONGEST_TEXT:
            super().insertFromMimeData(source)
            return
        cursor = self.textCursor()
        cursor.removeSelectedText()
        # Qt counts a position in UTF-16 units of two bytes, and Python in characters.
        encoded = self.text.encode("utf-16-le", "replace")
        offset = 2 * cursor.position()
        before = encoded[:offset].decode("utf-16-le", "replace")
        after = encoded[offset:].decode("utf-16-le", "replace")
        self.set_text(before + pasted + after)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._whole and event.matches(QKeySequence.StandardKey.Paste):
            self.set_text(QApplication.clipboard().text() or self._whole)
        else:
            super().keyPressEvent(event)
