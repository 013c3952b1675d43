"""Saves that nobody is there to repeat: the last one before an exit, and those on the way."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.locator import user_folder
from rnnviz.storage.atomic import is_stream
from rnnviz.storage.run_file import SUFFIX, save_run
from rnnviz.training.state import RunState

CHECKPOINT_SECONDS = 60.0
_REST = 20  # times as long as the last checkpoint took, so that a huge model still trains


def save_or_rescue(state: RunState, path: str | Path) -> None:
    """If `path` cannot be written, the error says where the run is kept instead."""
    try:
        save_run(state, path)
    except RnnvizError as error:
        name = time.strftime(f"rescued-%Y%m%d-%H%M%S-{secrets.token_hex(2)}{SUFFIX}")
        rescue = user_folder("state") / name
        try:
            rescue.parent.mkdir(parents=True, exist_ok=True)
            save_run(state, rescue)
        except (OSError, RnnvizError):
            raise error from None
        raise RnnvizError(
            "{problem} The run is kept in {path} instead.", problem=error, path=rescue
        ) from error


class PeriodicSave:
    """Keeps the run's file about a minute behind training, so that a kill costs little."""

    def __init__(self, path: str, state: Callable[[], RunState]) -> None:
        self._path, self._state = path, state
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    def save_if_due(self) -> None:
        began = time.monotonic()
        if began < self._due or is_stream(Path(self._path)):  # a pipe takes one run, the last
            return
        try:
            state = self._state()
            if state.checkpoint.weights.finite:
                save_run(state, self._path)
        finally:
            now = time.monotonic()
            self._due = now + max(CHECKPOINT_SECONDS, _REST * (now - began))
