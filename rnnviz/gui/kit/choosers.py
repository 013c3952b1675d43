"""The system's file dialogs. None blocks, and each starts in the folder where the last ended."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from rnnviz.gui.kit.preferences import Preferences

Chosen = Callable[[Path], object]


def choose_file(
    parent: QWidget, title: str, chosen: Chosen, *kinds: str, several: bool = False
) -> None:
    """Each of `kinds` is a filter, such as "Runs (*.rnnviz)". `chosen` is called for each file."""
    dialog = _dialog(parent, title, chosen)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFiles if several else modes.ExistingFile)
    if kinds:
        dialog.setNameFilters(kinds)
    dialog.open()


def choose_folder(parent: QWidget, title: str, chosen: Chosen) -> None:
    dialog = _dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_target(
    parent: QWidget, title: str, stem: str, suffix: str, chosen: Chosen, replaces: bool = True
) -> None:
    """Asks for a file to write. The dialog asks again before it replaces one."""
    dialog = _dialog(parent, title, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setNameFilter(f"*{suffix}")
    dialog.setDefaultSuffix(suffix)
    safe_stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", stem)[:80]
    dialog.selectFile(safe_stem + suffix)
    dialog.open()


def _dialog(parent: QWidget, title: str, chosen: Chosen) -> QFileDialog:
    def accepted() -> None:
        names = dialog.selectedFiles()
        if dialog.fileMode() != QFileDialog.FileMode.ExistingFiles:
            # For one typed path, Qt may also list a file of that name in the folder on show.
            names = names[:1]
        for path in map(Path, names):
            preferences.set(folder=str(path.parent))
            chosen(path)

    preferences = Preferences()
    folder = preferences.get("folder", "")
    dialog = QFileDialog(parent, title, folder if QDir(folder).exists() else "")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(accepted)
    return dialog
