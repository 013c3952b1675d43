"""Finds the data that ships with rnnviz, and the folders where it keeps the user's."""

import os
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def resource(*parts: str) -> Path:
    """A path under resources/: a wheel holds it inside the package, a checkout beside it."""
    installed = _PACKAGE / "_resources"
    root = installed if installed.is_dir() else _PACKAGE.parent / "resources"
    return root.joinpath(*parts)


def user_folder(kind: Literal["cache", "config", "state"]) -> Path:
    """Where downloads, preferences and autosaves go. RNNVIZ_HOME moves all three."""
    if home := os.environ.get("RNNVIZ_HOME"):
        return Path(home, kind)
    from platformdirs import PlatformDirs

    folders = PlatformDirs("rnnviz", appauthor=False)
    return Path(getattr(folders, f"user_{kind}_dir"))
