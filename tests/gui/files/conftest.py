"""Drives the File menu and its dialogs as a user does."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit


class Desk:
    def __init__(self, lab):
        self.lab = lab
        self.files = lab.window.files

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    def action(self, *labels):
        menu = self.lab.window.menuBar().actions()[0]
        for text in labels:
            menu.menu().aboutToShow.emit()
            menu = next(a for a in menu.menu().actions() if text in a.text().replace("&", ""))
        return menu

    def menu(self, *labels):
        self.action(*labels).trigger()
        return self.dialog

    def pick(self, path):
        """Types a name into the file dialog."""
        dialog = self.dialog
        assert isinstance(dialog, QFileDialog)
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        self.lab.qtbot.keyClick(field, Qt.Key.Key_Return)

    def press(self, text):
        buttons = self.dialog.findChildren(QAbstractButton)
        self.lab.click(next(b for b in buttons if b.text().replace("&", "") == text))

    def preview(self, path):
        self.menu("Open…")
        self.pick(path)
        self.lab.settle()
        return self.dialog


@pytest.fixture
def open_desk(open_lab):
    yield lambda *arguments, **options: Desk(open_lab(*arguments, **options))
    while (dialog := QApplication.activeModalWidget()) is not None:
        dialog.reject()


@pytest.fixture
def desk(open_desk):
    return open_desk()
