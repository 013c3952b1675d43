"""Menus as tables of commands."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

Keys = str | QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    text: str
    action: Callable[[], object]
    keys: tuple[Keys, ...] = ()
    checked: bool | None = None  # None for a command with no tick


@dataclass(frozen=True)
class Submenu:
    text: str
    entries: Callable[[], Iterable["MenuItem"]]  # asked each time that it opens


MenuItem = Command | Submenu | None  # None is a separator


def fill(menu: QMenu, entries: Iterable[MenuItem]) -> None:
    menu.clear()
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, Submenu):
            submenu = menu.addMenu(entry.text)
            refill = partial(_refill, submenu, entry, QActionGroup(submenu))
            submenu.aboutToShow.connect(refill)
            refill()
        else:
            action = QAction(entry.text, menu)
            action.setShortcuts(_shortcuts(entry))
            action.setCheckable(entry.checked is not None)
            action.setChecked(bool(entry.checked))
            action.triggered.connect(lambda *_, entry=entry: entry.action())
            menu.addAction(action)


def _refill(menu: QMenu, submenu: Submenu, alternatives: QActionGroup) -> None:
    fill(menu, submenu.entries())
    for action in menu.actions():
        if action.isCheckable():
            alternatives.addAction(action)


def _shortcuts(command: Command) -> list[QKeySequence]:
    """Without repeats: Qt ignores a shortcut that is given twice."""
    shortcuts: list[QKeySequence] = []
    for keys in command.keys:
        found = [QKeySequence(keys)] if isinstance(keys, str) else QKeySequence.keyBindings(keys)
        for sequence in found:
            if sequence not in shortcuts:
                shortcuts.append(sequence)
    return shortcuts
