"""A button that opens a list of columns to tick."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from rnnviz.gui.kit import theme
from rnnviz.i18n import tr

_LONGEST_NAME = 40
_MOST_COLUMNS = 500


class InputColumns(QPushButton):
    chosen = Signal(object)  # as the setting `inputs` takes them

    def __init__(self) -> None:
        super().__init__()
        self.setAutoDefault(False)
        self.ticks = QMenu(self)
        self.ticks.triggered.connect(self._tell)
        self.setMenu(self.ticks)

    def offer(self, columns: Sequence[str], ticked: Sequence[str], outputs: Sequence[str]) -> None:
        self.ticks.clear()
        for number, name in enumerate(columns[:_MOST_COLUMNS], 1):
            if name.strip() and name not in outputs:
                tick = self.ticks.addAction(_label(name[:_LONGEST_NAME]))
                tick.setCheckable(True)
                tick.setChecked(name in ticked)
                tick.setData(str(number) if "," in name else name)  # commas part the names
        text = ", ".join(ticked) or tr("none")
        fitted = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, theme.px(120))
        self.setText(_label(fitted))

    def _tell(self, _: QAction) -> None:
        names = [tick.data() for tick in self.ticks.actions() if tick.isChecked()]
        self.chosen.emit(",".join(names) or None)


def _label(name: str) -> str:
    return " ".join(name.split()).replace("&", "&&")
