"""Writes files off the GUI thread, in the order that they were asked for."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QObject

from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.session.playback import Playback
from rnnviz.training.state import RunState

Failed = Callable[[Exception], object]


class Writer(QObject):
    def __init__(self, playback: Playback, parent: QObject) -> None:
        super().__init__(parent)
        self._playback = playback
        self.pending = 0

    def write(self, work: Callable[[], object], done: Callable[[], object], failed: Failed) -> None:
        self.pending += 1
        self._playback.saving.submit(
            self,
            lambda _: work(),
            lambda _: self._settle(done),
            lambda error: self._settle(partial(failed, error)),
            key=object(),  # no write may replace another
        )

    def write_run(
        self,
        run: LiveRun,
        work: Callable[[RunState], object],
        done: Callable[[tuple[int, int]], object],
        failed: Failed,
    ) -> None:
        """`done` is given the `Run.progress` that was written, which training may have passed."""
        edits = run.edits  # read it now, as an edit is counted before the worker makes it

        def write(state: RunState) -> None:
            self.write(
                partial(work, state), partial(done, (state.checkpoint.update, edits)), failed
            )

        self.pending += 1
        self._playback.ask(
            partial(run.trainer.state, run.sentence),
            lambda state: self._settle(partial(write, state)),
            lambda error: self._settle(partial(failed, error)),
        )

    def wait(self, deadline: float = float("inf")) -> None:
        """Waits for the writes, after the event loop has ended. `deadline` is a monotonic time."""
        while self.pending and time.monotonic() < deadline:
            QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
            time.sleep(0.002)

    def _settle(self, then: Callable[[], object]) -> None:
        self.pending -= 1
        then()
