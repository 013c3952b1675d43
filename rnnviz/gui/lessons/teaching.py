"""The Lessons menu's commands for a teacher."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rnnviz.gui.kit.choosers import choose_folder
from rnnviz.gui.kit.commands import Command, MenuItem
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import Message, tr

if TYPE_CHECKING:
    from rnnviz.gui.lessons.capture import Added


class Teaching:
    def __init__(self, window: Shell, play: Callable[[Path], object]) -> None:
        self._window = window
        self._session = window.session
        self._play = play
        self._last: Added | None = None

    def commands(self) -> list[MenuItem]:
        ask_for_folder = partial(choose_folder, self._window, tr("Mark a folder"), self.mark)
        return [
            Command(tr("&Add this screen as a step…"), self.add_screen, ("Ctrl+Shift+A",)),
            Command(tr("&Mark a folder…"), ask_for_folder),
        ]

    def add_screen(self) -> None:
        from rnnviz.gui.lessons.step_dialog import StepDialog

        self._session.when_paused(
            self._window, lambda _: StepDialog(self._window, self._last, self._on_added).open()
        )

    def mark(self, folder: Path) -> None:
        from rnnviz.gui.lessons.mark_dialog import MarkDialog

        self._session.when_paused(
            self._window,
            lambda frame: MarkDialog(self._window, self._session, folder, frame).open(),
        )

    def _on_added(self, added: "Added") -> None:
        self._last = added
        text = Message("Added step {number} to {name}.", number=added.number, name=added.path.name)
        offer = (Message("Play the lesson"), partial(self._play, added.path))
        self._session.notices.tell("lesson", text, offers=(offer,))
