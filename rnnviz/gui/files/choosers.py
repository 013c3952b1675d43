"""The system's file dialogs, and the files that were used lately."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from rnnviz.gui.preferences import Preferences
from rnnviz.i18n import tr

Chosen = Callable[[Path], object]
_MOST_RECENT = 10
_TEXTS = "*.txt *.text *.md *.markdown *.csv *.tsv *.tab *.json *.jsonl *.ndjson *.gz"


class Choosers:
    """Each dialog starts in the folder where the last one ended."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    def file(self, parent: QWidget, chosen: Chosen) -> None:
        dialog = self._dialog(parent, tr("Open a text or a run"), chosen)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters(
            [f"{tr('All files')} (*)", f"{tr('Texts')} ({_TEXTS})", f"{tr('Runs')} (*.rnnviz)"]
        )
        dialog.open()

    def folder(self, parent: QWidget, chosen: Chosen) -> None:
        dialog = self._dialog(parent, tr("Open a folder of texts"), chosen)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.open()

    def target(self, parent: QWidget, title: str, stem: str, suffix: str, chosen: Chosen) -> None:
        """A file to write; the dialog asks before it replaces one."""
        dialog = self._dialog(parent, title, chosen)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilter(f"*{suffix}")
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", stem)[:80] + suffix)
        dialog.open()

    def _dialog(self, parent: QWidget, title: str, chosen: Chosen) -> QFileDialog:
        def accepted() -> None:
            path = Path(dialog.selectedFiles()[0])
            self._preferences.set(folder=str(path.parent))
            chosen(path)

        folder = self._preferences.get("folder", "")
        dialog = QFileDialog(parent, title, folder if QDir(folder).exists() else "")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(accepted)
        return dialog


class RecentFiles:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    @property
    def paths(self) -> list[Path]:
        """The newest first."""
        stored = self._preferences.get("recent", list[object]())
        return [Path(name) for name in stored if isinstance(name, str)]

    def add(self, path: Path) -> None:
        path = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (never raise)
        self._store([path, *(other for other in self.paths if other != path)])

    def remove(self, path: Path) -> None:
        self._store([other for other in self.paths if other != path])

    def clear(self) -> None:
        self._store([])

    def _store(self, paths: list[Path]) -> None:
        if paths != self.paths:
            self._preferences.set(recent=[str(path) for path in paths[:_MOST_RECENT]])
