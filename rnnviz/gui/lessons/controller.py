"""Starts, plays and leaves lessons."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from rnnviz.gui.menus import Entry

if TYPE_CHECKING:
    from rnnviz.gui.window import MainWindow


class Lessons(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)

    def commands(self) -> list[Entry]:
        return []

    def start_named(self, name: str) -> None:
        """A built-in lesson's name, or a file's path."""

    def leave(self) -> None:
        """Brings the user's own run back."""

    def on_built(self) -> None:
        """The window has a new workspace and menu bar."""
