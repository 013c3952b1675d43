"""The files that were used lately."""

import os
from pathlib import Path

from rnnviz.gui.preferences import Preferences

_MOST_RECENT = 10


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
