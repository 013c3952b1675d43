"""Keeps the latest runs that were trained without an output file, in the state folder."""

import contextlib
import re
import secrets
import time
from pathlib import Path

from rnnviz.locator import user_folder
from rnnviz.storage.atomic import explained
from rnnviz.storage.run_file import SUFFIX, save_run
from rnnviz.training.state import RunState

MOST_RUNS = 5
_DIGIT = "[0-9]"
_NAME_PATTERN = f"*-{_DIGIT * 8}-{_DIGIT * 6}-????{SUFFIX}"  # corpus, date, time, random digits


def new_path(corpus_name: str) -> Path:
    name = re.sub(r"[^\w.-]+", "_", corpus_name)[:40].lstrip(".")
    moment = time.strftime("%Y%m%d-%H%M%S")
    return _folder() / f"{name}-{moment}-{secrets.token_hex(2)}{SUFFIX}"


def corpus_name(path: Path) -> str:
    return path.stem.rsplit("-", 3)[0]


def keep(state: RunState, path: Path) -> None:
    """Saves to a `new_path`, and only then deletes the oldest runs."""
    with explained(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's text
    save_run(state, path)
    others = [other for other in saved_times() if other != path]
    for old in others[MOST_RUNS - 1 :]:
        with contextlib.suppress(OSError):
            old.unlink()


def saved_times() -> dict[Path, float]:
    """The newest first. Files that the user has put in the folder are not among them."""
    times = {}
    for path in _folder().glob(_NAME_PATTERN):
        with contextlib.suppress(OSError):
            times[path] = path.stat().st_mtime
    return dict(sorted(times.items(), key=lambda item: -item[1]))


def _folder() -> Path:
    return user_folder("state") / "runs"
