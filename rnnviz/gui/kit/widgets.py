"""Small widgets, made the same way everywhere."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListView,
    QPushButton,
    QScrollArea,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from rnnviz.gui.kit.formatting import plain_tip

_Box = TypeVar("_Box", bound=QBoxLayout)
STRETCH = None  # in `row` and `column`, the place that takes up the spare room


def label(text: object = "", style: str = "", wrap: bool = False, rich: bool = False) -> QLabel:
    """Plain text unless `rich`. The styles are "title", "hint", "caption" and "problem"."""
    made = QLabel(wordWrap=wrap)
    made.setObjectName(style)
    made.setTextFormat(Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    made.setText(str(text))
    return made


def describe(widget: QWidget, name: str, explanation: str = "") -> None:
    """Gives a control its accessible name and its tooltip."""
    widget.setAccessibleName(name)
    if explanation:
        widget.setAccessibleDescription(explanation)
        widget.setToolTip(plain_tip(explanation))


def button(text: str, pressed: Callable[[], object], explanation: str = "") -> QPushButton:
    made = QPushButton(text)
    describe(made, text, explanation)
    made.clicked.connect(lambda: pressed())
    return made


def small_button(text: str, pressed: Callable[[], object], explanation: str = "") -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    describe(made, text, explanation)
    made.clicked.connect(lambda: pressed())
    return made


def slider(last: int, name: str, explanation: str) -> QSlider:
    """From 0 to `last`."""
    made = QSlider(Qt.Orientation.Horizontal)
    made.setMaximum(last)
    made.setPageStep(max(1, last // 10))
    describe(made, name, explanation)
    return made


def _fill(layout: _Box, items: tuple[QWidget | QLayout | None, ...], gap: int, margin: int) -> _Box:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, gap: int = 6, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, gap, margin)


def column(*items: QWidget | QLayout | None, gap: int = 4, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, gap, margin)


def card(*content: QWidget, margin: int = 8) -> QFrame:
    made = QFrame()
    made.setObjectName("card")
    made.setLayout(column(*content, margin=margin))
    return made


def panel(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setObjectName("plain")
    made.setLayout(layout)
    return made


def scrolling(content: QWidget | None = None) -> QScrollArea:
    """Scrolls up and down when the content does not fit."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    if content is not None:
        area.setWidget(content)
    return area


def came_by_tab(event: QFocusEvent) -> bool:
    return event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class Choice(QComboBox):
    """A drop-down that ignores the mouse wheel, so that scrolling never changes a setting."""

    def __init__(self, options: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(24)
        for value, text in (options or {}).items():
            self.addItem(text, value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self.findData(value))

    def hide_item(self, index: int, hidden: bool = True) -> None:
        if isinstance(view := self.view(), QListView):
            view.setRowHidden(index, hidden)

    def fitted_label(self) -> QStyleOptionComboBox:
        """The closed box's label, with “…” if it is too long. Qt would cut a letter in half."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        box = QStyle.ComplexControl.CC_ComboBox
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        text = self.currentText()
        if self.fontMetrics().horizontalAdvance(text) > room:
            option.currentText = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, room
            )
        return option

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QStylePainter(self)
        option = self.fitted_label()
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
