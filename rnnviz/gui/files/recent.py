"""The files that were used lately, and how each was read."""

import contextlib
import os
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.gui.kit.preferences import Preferences
from rnnviz.training.settings import Choices, checked

_REMEMBERED = (
    "tokens",
    "vocab",
    "keep_case",
    "layout",
    "encoding",
    "column",
    "task",
    "label",
    "header",
)
_MOST_RECENT = 10


class RecentFiles:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    @property
    def paths(self) -> list[Path]:
        """The newest first."""
        stored = self._preferences.get("recent", list[object]())
        return [Path(name) for name in stored if isinstance(name, str)]

    def choices(self, path: Path) -> dict[str, Any]:
        saved = self._choices().get(str(_absolute(path)), {})
        with contextlib.suppress(RnnvizError, TypeError):  # a damaged preference
            return {name: checked(name, saved[name]) for name in _REMEMBERED if name in saved}
        return {}

    def add(self, path: Path, choices: Choices | None = None) -> None:
        path = _absolute(path)
        remembered = {name: value for name, value in (choices or {}).items() if name in _REMEMBERED}
        self._store(
            [path, *(other for other in self.paths if other != path)], {str(path): remembered}
        )

    def remove(self, path: Path) -> None:
        self._store([other for other in self.paths if other != path])

    def clear(self) -> None:
        self._store([])

    def _choices(self) -> dict[str, Any]:
        return self._preferences.get("recent_choices", dict[str, Any]())

    def _store(self, paths: list[Path], new_choices: dict[str, Any] | None = None) -> None:
        names = list(map(str, paths[:_MOST_RECENT]))
        known = self._choices() | (new_choices or {})
        choices = {name: known[name] for name in names if known.get(name)}
        if (paths, choices) != (self.paths, self._choices()):
            self._preferences.set(recent=names, recent_choices=choices)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (never raise)
