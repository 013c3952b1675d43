"""The lesson's card, and the ring that points at what it talks about."""

from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QFrame, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import (
    STRETCH,
    button,
    column,
    label,
    panel,
    row,
    scrolling,
    small_button,
)
from rnnviz.i18n import tr

_RING = 2


class Card(QFrame):
    def __init__(
        self,
        back: Callable[[], object],
        do: Callable[[], object],
        onward: Callable[[], object],
        leave: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAccessibleName(tr("Lesson"))
        self.setMinimumWidth(theme.px(284))
        self.place, self.title = label(style="hint", wrap=True), label(style="title", wrap=True)
        self.text = label(wrap=True, rich=True)
        self.action = label(style="action", wrap=True, rich=True)
        self.verdict = label(style="verdict", wrap=True, rich=True)
        self.leave = small_button(
            tr("Leave"), leave, tr("Leave the lesson, and go back to your own run.")
        )
        self.back = button(tr("Back"), back)
        self.do = button(tr("Do it for me"), do, tr("Carry out this step's action."))
        self.next = button(tr("Next"), onward)
        self.next.setObjectName("primary")
        self.page = panel(column(self.title, self.text, self.action, self.verdict, STRETCH, gap=6))
        self.area = scrolling(self.page)
        top = row(self.place, self.leave)
        top.setStretch(0, 1)
        self.setLayout(
            column(top, self.area, row(self.back, self.do, self.next, gap=4), gap=6, margin=9)
        )

    def show_words(self, text: str, action: str, verdict: str) -> None:
        newly_judged = bool(verdict) and self.verdict.isHidden()
        for part, words in ((self.text, text), (self.action, action), (self.verdict, verdict)):
            part.setText(words)
            part.setVisible(bool(words))
        if newly_judged:
            QTimer.singleShot(50, self, lambda: self.area.ensureWidgetVisible(self.verdict, 0, 0))


class Ring(QWidget):
    """Only its outline belongs to it, so what it surrounds works and paints as ever."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None
        self._follower = QTimer(self, interval=150)
        self._follower.timeout.connect(self._follow)
        self.hide()

    def point_at(self, target: QWidget | None) -> None:
        self.target = target
        if target is None:
            self._follower.stop()
        else:
            self._follower.start()
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("purple"))

    def _follow(self) -> None:
        parent, target = self.parentWidget(), self.target
        if parent is None or target is None or not shiboken6.isValid(target):
            self.hide()
            return
        seen, part = parent.rect(), target
        while part is not parent:  # a scroll area may hide some of it
            seen &= QRect(part.mapTo(parent, QPoint()), part.size())
            part = part.parentWidget() or parent
        box = seen.adjusted(-4, -3, 4, 3)
        self.setVisible(target.isVisible() and not seen.isEmpty())
        if box != self.geometry():
            self.setGeometry(box)
            self.setMask(
                QRegion(self.rect()) - QRegion(self.rect().adjusted(_RING, _RING, -_RING, -_RING))
            )
            self.raise_()
