"""Buttons that show and set one of the views' options."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QToolButton, QWidget

from rnnviz.gui.kit.widgets import row, small_button
from rnnviz.gui.session.inspection import Inspection


class Switch(QWidget):
    """A button for each choice. If the only choice is `True`, its button turns on and off."""

    def __init__(
        self, inspection: Inspection, option: str, choices: Mapping[Any, tuple[str, str]]
    ) -> None:
        """`choices` maps each value to its label and its explanation."""
        super().__init__()
        self._inspection = inspection
        self._option = option
        self._toggle = list(choices) == [True]
        self.buttons = {value: self._button(value, *texts) for value, texts in choices.items()}
        self.setLayout(row(*self.buttons.values(), gap=2))
        inspection.option_changed.connect(self._sync)
        self._sync()

    def _button(self, value: Any, text: str, explanation: str) -> QToolButton:
        def pressed() -> None:
            chosen = not getattr(self._inspection.options, self._option) if self._toggle else value
            self._inspection.set_option(self._option, chosen)
            self._sync()

        made = small_button(text, pressed, explanation)
        made.setCheckable(True)
        return made

    def _sync(self) -> None:
        for value, made in self.buttons.items():
            made.setChecked(getattr(self._inspection.options, self._option) == value)
