"""A small table of plain text, for the experiments."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import plain_tip


def take_what_is_left(widget: QWidget) -> None:
    """Beside a label that wraps, the widget would otherwise insist on its preferred height."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    widget.setMinimumHeight(theme.px(170))


class TextTable(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setStyleSheet(f"font-size: {theme.px(12)}px;")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(theme.px(22))
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.lines: list[list[str]] = []
        self._shown: tuple[object, ...] = ()

    def fill(
        self, headings: Sequence[str], lines: list[list[str]], colours: Sequence[str] = ()
    ) -> None:
        """`colours` mark the columns after the first."""
        if self._shown == (headings, lines, colours):
            return
        self._shown = (headings, lines, colours)
        self.lines = lines
        self.setColumnCount(len(headings))
        self.setRowCount(len(lines))
        for place, text in enumerate(headings):
            item = QTableWidgetItem(text)
            if 0 < place <= len(colours):
                swatch = QPixmap(theme.px(9), theme.px(9))
                swatch.fill(QColor(colours[place - 1]))
                item.setIcon(swatch)
            self.setHorizontalHeaderItem(place, item)
        for index, line in enumerate(lines):
            for place, text in enumerate(line):
                item = QTableWidgetItem(text)
                self.setItem(index, place, item)
                item.setToolTip(plain_tip(text))
