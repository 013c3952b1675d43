"""Saves a run at intervals while it trains, and once more at the end, with nobody watching."""

import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.locator import user_folder
from rnnviz.storage import unnamed
from rnnviz.storage.atomic import is_stream
from rnnviz.storage.kinds import RUN
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.run_file import SUFFIX, save_run
from rnnviz.training.state import RunState

CHECKPOINT_SECONDS = 60.0
WORTH_KEEPING_SECONDS = 10.0  # of training, for a run that has no file to go to
# Train at least this many times as long as a save takes, so that a huge model still progresses.
_TRAINING_PER_SAVE = 20


class TrainingSaves:
    """Saves to `out`. If that is None, it saves among the latest runs in the state folder."""

    def __init__(
        self, state: Callable[[], RunState], out: str | Path | None, outputs: Outputs
    ) -> None:
        self._state = state
        self._out = out
        self._outputs = outputs
        self._unnamed: Path | None = None
        self._due = time.monotonic() + CHECKPOINT_SECONDS
        self._saved_on_the_way = False

    def save_if_due(self) -> None:
        """Keeps the file about a minute behind training, so that a kill costs little."""
        began = time.monotonic()
        if began < self._due:
            return
        if self._out and is_stream(Path(self._out)):  # a pipe can be written only once
            return
        try:
            state = self._state()
            if not state.checkpoint.weights.finite:
                return
            if self._out is None:
                self._keep_unnamed(state)
            else:
                self._outputs.write(self._out, RUN, partial(save_run, state))
            self._saved_on_the_way = True
        finally:
            now = time.monotonic()
            self._due = now + max(CHECKPOINT_SECONDS, _TRAINING_PER_SAVE * (now - began))

    def finish(self, seconds: float) -> Message:
        """Makes the last save, after `seconds` of training, and returns a message for the user."""
        if self._out is None:
            return self._finish_unnamed(seconds)
        self._save_or_rescue(self._out)
        return Message("Saved {name}.", name=self._out)

    def finish_diverged(self, seconds: float) -> list[Message]:
        """Saves the last good weights. They replace only this training's own earlier saves."""
        if self._out is None:
            return [self._finish_unnamed(seconds)]
        if self._saved_on_the_way:
            self._outputs.take_back(self._out)
        ours = self._saved_on_the_way and not self._outputs.would_displace(self._out)
        if Path(self._out).expanduser().is_file() and not ours:
            left = Message("{path} is left as it was, because this run diverged.", path=self._out)
            return [left, self._finish_unnamed(seconds)]
        self._save_or_rescue(self._out)
        return [Message("{path} holds only the weights from before it diverged.", path=self._out)]

    def _finish_unnamed(self, seconds: float) -> Message:
        if seconds < WORTH_KEEPING_SECONDS and self._unnamed is None:
            return Message("This run was not kept, as it trained for only a few seconds.")
        try:
            path = self._keep_unnamed(self._state())
        except RnnvizError as error:  # nobody asked for this file, so the command has not failed
            return Message("This run could not be kept. {problem}", problem=error)
        return Message(
            "This run is kept in {path}. Only the latest {most} stay there, so move it to keep it.",
            path=path,
            most=unnamed.MOST_RUNS,
        )

    def _keep_unnamed(self, state: RunState) -> Path:
        self._unnamed = self._unnamed or unnamed.new_path(state.corpus.name)
        unnamed.keep(state, self._unnamed)
        return self._unnamed

    def _save_or_rescue(self, path: str | Path) -> None:
        """If `path` cannot be written, the error says where the run is kept instead."""
        state = self._state()
        try:
            self._outputs.write(path, RUN, partial(save_run, state))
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
