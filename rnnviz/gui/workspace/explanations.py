"""Each view's “?”, and the glossary. Their words are in resources/help, in every language."""

import tomllib
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFrame, QTextBrowser, QWidget

from rnnviz.analysis.traits import USUAL, Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import marked_up
from rnnviz.gui.kit.widgets import STRETCH, button, column, describe, label, row
from rnnviz.i18n import language, tr
from rnnviz.locator import resource


@cache
def entries(name: str) -> dict[str, dict[str, str]]:
    """The entries of "views", "numbers" or "glossary". Each holds its text in every language."""
    return tomllib.loads(resource("help", f"{name}.toml").read_text(encoding="utf-8"))


def explain_view(name: str, beside: QWidget, has: Has = USUAL) -> QFrame:
    texts = entries("views") | (entries("numbers") if Has.NUMBERS in has else {})
    popup = QFrame(beside, Qt.WindowType.Popup)
    popup.setObjectName("lesson")
    popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text = label(marked_up(texts[name][language()]), wrap=True, rich=True)
    popup.setLayout(
        column(text, label(tr("Help ▸ Glossary explains the terms."), "hint"), margin=12)
    )
    width = theme.px(430)
    popup.setFixedSize(width, popup.heightForWidth(width))
    corner = beside.mapToGlobal(beside.rect().bottomRight())
    room = beside.window().geometry()
    popup.move(
        max(room.left(), corner.x() - width), min(corner.y(), room.bottom() - popup.height())
    )
    popup.show()
    return popup


class Glossary(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Glossary"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.search = LineField()
        self.text = QTextBrowser()
        self.search.setPlaceholderText(tr("Search, in English or Chinese"))
        describe(self.search, self.search.placeholderText())
        describe(self.text, tr("Glossary"))
        self.search.textChanged.connect(self._list)
        close = button(tr("Close"), self.reject)
        close.setAutoDefault(False)
        self.setLayout(column(self.search, self.text, row(STRETCH, close), gap=8, margin=12))
        self.resize(theme.px(620), min(theme.px(540), parent.height() - 40))
        self._list("")

    def _list(self, wanted: str) -> None:
        found = [
            texts[language()]
            for texts in entries("glossary").values()
            if wanted.strip().casefold() in " ".join(texts.values()).casefold()
        ]
        self.text.setHtml(marked_up("\n\n".join(found) or tr("No entry has that.")))
