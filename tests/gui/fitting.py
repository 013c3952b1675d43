"""Finds controls that a small screen clips or hides."""

from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QWidget,
)

from rnnviz.gui.kit.widgets import Choice
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.plot import Plot

SMALL_SCREENS = [
    (size, {"language": language, "size": text})
    for language in ("zh", "en")
    for size, text in (((1280, 720), "large"), ((1280, 650), "normal"))
]
KINDS = (QAbstractButton, QComboBox, QLineEdit, QAbstractSpinBox, QLabel, Canvas, Plot)


def faults(window):
    found = []
    lesson = window.lessons.player
    may_scroll = [window.workspace.settings, lesson and lesson.card.page]
    may_scroll += [getattr(view, "text", None) for view in window.workspace.views.values()]
    if window.minimumSizeHint().width() > 1280 or window.minimumSizeHint().height() > 720:
        found.append(f"the window needs {window.minimumSizeHint()}")
    for widget in window.workspace.findChildren(QWidget):
        if not (isinstance(widget, KINDS) and widget.isVisible()) or widget.size().isEmpty():
            continue
        whole = QRect(widget.mapTo(window, QPoint()), widget.size())
        seen = whole
        part = widget
        scrolls = False
        while part is not window:
            scrolls |= part in may_scroll or isinstance(part, QAbstractItemView)
            part = part.parentWidget()
            seen = seen & QRect(part.mapTo(window, QPoint()), part.size())
        name = (
            f"{type(widget).__name__} {widget.accessibleName() or getattr(widget, 'text', str)()}"
        )
        if seen != whole and not scrolls:
            found.append(f"out of sight: {name}")
        elif is_squeezed(widget):
            found.append(f"clipped: {name}")
    return found


def is_squeezed(widget):
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height() + 2
    if isinstance(widget, Choice):
        shrinks = widget.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
        return widget.fitted_label().currentText != widget.currentText() and not shrinks
    if type(widget).__name__ == "_InlineHint":  # it hides itself when there is no room
        return False
    sized = isinstance(widget, QAbstractButton | QLabel) and len(widget.text()) > 1
    return sized and widget.width() < widget.sizeHint().width() - 6
