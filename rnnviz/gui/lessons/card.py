"""The lesson's card, and the ring that points at what it talks about."""

import math
import re
from collections.abc import Callable
from functools import partial

import shiboken6
from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QRegion, QResizeEvent, QTextDocumentFragment
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QRadioButton, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import (
    STRETCH,
    button,
    column,
    describe,
    label,
    panel,
    restyle,
    row,
    scrolling,
    small_button,
)
from rnnviz.gui.lessons.illustrations import Illustrations
from rnnviz.i18n import tr

_RING_WIDTH = 2  # pixels
_THOUSANDS = re.compile(r"(?<!\b0),(?=\d{3}\b)")


class AnswerInput(QWidget):
    """A few choices, or a field for a number."""

    given = Signal(float)  # the number, or the index of the choice

    def __init__(self) -> None:
        super().__init__()
        self.field = LineField()
        self.choices: list[QRadioButton] = []
        describe(self.field, tr("Your answer"))
        self.field.setPlaceholderText(tr("Your answer"))
        self.field.returnPressed.connect(self._read_number)
        self._number = panel(row(self.field, button(tr("Answer"), self._read_number)))
        self._list = panel(column())
        self.setLayout(column(self._number, self._list))
        self._shown: object = None

    def offer(self, turn: object, choices: list[str]) -> None:
        """The choices are rich text. If there are none, it asks for a number.

        It is emptied when `turn` changes.
        """
        if self._shown == (turn, choices):
            return
        self._shown = (turn, choices)
        self.choices = []
        rows = []
        self.field.clear()
        self._number.setVisible(not choices)
        for index, text in enumerate(choices):
            radio = QRadioButton()
            self.choices.append(radio)
            describe(radio, QTextDocumentFragment.fromHtml(text).toPlainText())
            radio.clicked.connect(partial(self.given.emit, index))
            words = label(text, wrap=True, rich=True)
            words.mousePressEvent = lambda _, radio=radio: radio.click()  # type: ignore[method-assign,misc]
            line = row(radio, words)
            line.setStretch(1, 1)
            rows.append(line)
        self._list.hide()
        self._list.deleteLater()
        self._list = panel(column(*rows))
        self.layout().addWidget(self._list)  # type: ignore[union-attr]

    def _read_number(self) -> None:
        text = self.field.text().strip().replace("−", "-")
        text = _THOUSANDS.sub("", text)  # any other comma is refused, or 6,9 would be read as 69
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = math.nan
        restyle(self.field, "wrong", not math.isfinite(number))
        if math.isfinite(number):
            self.given.emit(number)


class Card(QFrame):
    outdated = Signal()  # its formulas or pictures should be drawn again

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
        self.place = label(style="hint", wrap=True)
        self.title = label(style="title", wrap=True)
        self.text = label(wrap=True, rich=True)
        self.question = label(style="question", wrap=True, rich=True)
        self.answers = AnswerInput()
        self.action = label(style="action", wrap=True, rich=True)
        self.verdict = label(style="verdict", wrap=True, rich=True)
        self.prompt = label(style="question", wrap=True, rich=True)
        self.own_words = QPlainTextEdit(tabChangesFocus=True)
        self.own_words.setPlaceholderText(tr("In your own words"))
        self.own_words.setFixedHeight(theme.px(72))
        describe(self.own_words, tr("In your own words"))
        self.illustrations = Illustrations(self)
        self.illustrations.typesetter.arrived.connect(self.outdated)
        self.leave = small_button(
            tr("Leave"), leave, tr("Leave the lesson, and go back to your own run.")
        )
        self.back = button(tr("Back"), back)
        self.do = button(tr("Do it for me"), do, tr("Carry out this step's action."))
        self.next = button(tr("Next"), onward)
        self.next.setObjectName("primary")
        parts = self.title, self.text, self.question, self.answers, self.action, self.verdict
        self.page = panel(column(*parts, self.prompt, self.own_words, STRETCH, gap=6))
        self.area = scrolling(self.page)
        top = row(self.place, self.leave)
        top.setStretch(0, 1)
        self.setLayout(
            column(top, self.area, row(self.back, self.do, self.next, gap=4), gap=6, margin=9)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.illustrations.width = max(100, self.width() - theme.px(50))  # less a scroll bar
        self.outdated.emit()

    def show_words(self, text: str, question: str, action: str, verdict: str, prompt: str) -> None:
        parts = {
            self.text: text,
            self.question: question,
            self.action: action,
            self.verdict: verdict,
            self.prompt: prompt,
        }
        appearing = [
            part for part in (self.action, self.verdict) if parts[part] and part.isHidden()
        ]
        for part, words in parts.items():
            part.setText(words)
            part.setVisible(bool(words))
        self.own_words.setVisible(bool(prompt))
        if appearing and (verdict or question):
            QTimer.singleShot(50, self, lambda: self.area.ensureWidgetVisible(appearing[-1], 0, 0))


class Ring(QWidget):
    """An outline round a widget. It is masked, so the widget inside works as usual."""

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
            painter.fillRect(self.rect(), theme.colour("accent"))

    def _follow(self) -> None:
        parent = self.parentWidget()
        target = self.target
        if parent is None or target is None or not shiboken6.isValid(target):
            self.hide()
            return
        visible = parent.rect()
        part = target
        while part is not parent:  # a scroll area may hide some of it
            visible &= QRect(part.mapTo(parent, QPoint()), part.size())
            part = part.parentWidget() or parent
        box = visible.adjusted(-4, -3, 4, 3)
        self.setVisible(target.isVisible() and not visible.isEmpty())
        if box != self.geometry():
            self.setGeometry(box)
            inside = self.rect().adjusted(_RING_WIDTH, _RING_WIDTH, -_RING_WIDTH, -_RING_WIDTH)
            self.setMask(QRegion(self.rect()) - QRegion(inside))
            self.raise_()
