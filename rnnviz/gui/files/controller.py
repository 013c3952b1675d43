"""The File menu's work."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from rnnviz.gui.menus import Entry

if TYPE_CHECKING:
    from rnnviz.gui.window import MainWindow


class Files(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)

    def commands(self) -> list[Entry]:
        """The File menu, above Quit."""
        return []

    def ways_in(self) -> dict[str, Callable[[], object]]:
        """The last entries of the corpus list, by their label."""
        return {}

    def save_to(self, path: Path) -> None:
        """Saves the current run in the background."""

    def offer_recovery(self) -> None:
        """Called once, when the first run has started."""

    def may_close(self) -> bool:
        """If not, asks, and calls `window.close_without_asking` if the user agrees."""
        return True

    def on_closing(self) -> None:
        """The window is closing in good order."""

    def wait_for_saves(self) -> None:
        """Called after the event loop has ended, before the threads are stopped."""
