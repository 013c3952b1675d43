"""The control for one setting, made from its declaration."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from rnnviz.gui.kit.choosers import choose_file
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import setting_text
from rnnviz.gui.kit.widgets import Choice, describe
from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS
from rnnviz.training.spec import Spec

Chosen = Callable[[Any], object]  # is given the value, or for a field the text as typed
_BROWSE = "\0"  # the data of “Open a file…”, which no path can equal


class Field(LineField):
    def __init__(self, spec: Spec, chosen: Chosen) -> None:
        super().__init__()
        self._chosen = chosen
        self._spec = spec
        self._current = ""
        if spec.optional:
            self.setPlaceholderText(tr("automatic") if spec.kind is str else tr("off"))
        self.editingFinished.connect(self._finish)

    @property
    def typed(self) -> str | None:
        """The text for `checked` to read: with no thousands commas, and None for “off”."""
        text = self.text().strip()
        if self._spec.optional and text == tr("off"):
            return None
        return text.replace(",", "") if self._spec.kind is int else text

    def show_value(self, value: Any) -> None:
        self._current = setting_text(value)
        if not self.isModified():  # leave it alone while the user is typing
            self.setText(self._current)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.isModified():
            self.setText(self._current)
        else:
            super().keyPressEvent(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._chosen(self.typed)


class Options(Choice):
    def __init__(self, spec: Spec, chosen: Chosen) -> None:
        super().__init__({value: tr(text) for value, text in spec.options.items()})
        self._spec = spec
        self.activated.connect(lambda: chosen(self.currentData()))

    def show_value(self, value: Any) -> None:
        for added in list(self._spec.options)[self.count() :]:  # such as a cell that was loaded
            self.addItem(tr(self._spec.options[added]), added)
        self.choose(value)


class Tick(QCheckBox):
    def __init__(self, spec: Spec, chosen: Chosen) -> None:
        super().__init__()
        self.clicked.connect(lambda: chosen(self.isChecked()))

    def show_value(self, value: Any) -> None:
        self.setChecked(value)


class FileChoice(Choice):
    def __init__(self, title: str, chosen: Chosen) -> None:
        super().__init__()
        self._chosen = chosen
        self._title = title
        self._current = None
        self.activated.connect(self._pick)
        self.show_value(None)

    def show_value(self, value: Any) -> None:
        self._current = value
        self.clear()
        self.addItem(tr("none"), None)
        if value is not None:
            self.addItem(Path(value).name, value)
            self.setCurrentIndex(1)
        self.addItem(tr("Open a file…"), _BROWSE)

    def _pick(self) -> None:
        if self.currentData() == _BROWSE:
            self.show_value(self._current)
            choose_file(self, self._title, lambda path: self._chosen(str(path)))
        else:
            self._chosen(self.currentData())


Editor = Field | Options | Tick | FileChoice


def make_editor(name: str, chosen: Chosen) -> Editor:
    spec = SPECS[name]
    editor: Editor
    if spec.path:
        editor = FileChoice(tr(spec.label), chosen)
    elif spec.options:
        editor = Options(spec, chosen)
    elif spec.kind is bool:
        editor = Tick(spec, chosen)
    else:
        editor = Field(spec, chosen)
    explain(editor, name)
    return editor


def explain(widget: QWidget, name: str) -> None:
    spec = SPECS[name]
    effect = tr("Takes effect in mid-run.") if spec.live else tr("Changing it starts a new model.")
    describe(widget, tr(spec.label), f"{tr(spec.help)} {effect}")
