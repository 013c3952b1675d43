"""The box that a prefix is typed into."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QInputMethodEvent, QKeyEvent, QTextCursor

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import TextField
from rnnviz.gui.kit.widgets import came_by_tab


class PrefixField(TextField):
    accepted = Signal()  # Tab
    moved = Signal(int)  # Up or Down
    submitted = Signal()  # Enter

    def __init__(self) -> None:
        super().__init__()
        self.composing = False  # an input method has unfinished text here
        self._passing_through = False  # Tab brought the focus here, and nothing is typed yet
        self.setTabChangesFocus(True)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + theme.px(13))

    def rewrite(self, text: str) -> None:
        """As one step that can be undone, and never while an input method is composing."""
        if not self.composing and self.fits(len(text)):
            cursor = self.textCursor()
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(text)
            self.setTextCursor(cursor)
            self.ensureCursorVisible()

    def event(self, event: QEvent) -> bool:
        # Tab is taken here, before Qt would move the focus with it.
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._take(event) or super().event(event)
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._passing_through = came_by_tab(event)
        super().focusInEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._passing_through = False
        self.composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def _take(self, event: QKeyEvent) -> bool:
        key = Qt.Key
        self._passing_through &= event.key() in (key.Key_Tab, key.Key_Backtab, key.Key_Shift)
        if (
            self._passing_through
            or self.composing
            or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        ):
            return False
        if event.key() == key.Key_Tab:
            self.accepted.emit()
        elif event.key() in (key.Key_Up, key.Key_Down):
            self.moved.emit(1 if event.key() == key.Key_Down else -1)
        elif event.key() in (key.Key_Return, key.Key_Enter):
            self.submitted.emit()
        elif event.key() == key.Key_Escape:  # the way onward, as Tab is taken
            self.focusNextChild()
        else:
            return False
        return True
