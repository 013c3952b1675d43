"""The current run, its snapshots, and the threads that work on them."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rnnviz.gui.engine.jobs import JobQueue, Mailbox, Throttle
from rnnviz.gui.engine.run import LiveRun, Snapshot
from rnnviz.gui.engine.worker import FLAT_OUT, Stop, Worker
from rnnviz.gui.session.notices import Notices
from rnnviz.i18n import Message
from rnnviz.training.recipe import limit_notices
from rnnviz.training.settings import Choices

_T = TypeVar("_T")
SPEEDS = (1, 2, 5, 10, 20, 40, 80, 160, 320, FLAT_OUT)  # updates a second
WATCHING_SPEED = 10
_FRAME_MS = 32
_UNSEEN_FRAME_MS = 2000


class Playback(QObject):
    run_changed = Signal()  # another run became the current one
    advanced = Signal()  # there is a new `live` or `shown` snapshot
    controls_changed = Signal()  # running, speed or settings changed, or a change was refused
    halted = Signal(object)  # training stopped by itself, for this Stop or exception

    def __init__(self) -> None:
        super().__init__()
        self.run: LiveRun | None = None
        self.live: Snapshot | None = None
        self.rewound: Snapshot | None = None
        self.running = False
        self.speed: float = WATCHING_SPEED
        self.notices = Notices(self)
        self.mailbox = Mailbox(self)
        # Each kind of job has its own queue, so that no slow job holds up a quick one.
        self._queues: list[JobQueue] = []
        self.tracing = self._add_queue()
        self.predicting = self._add_queue()
        self.details = self._add_queue()
        self.analyses = self._add_queue()
        self.loading = self._add_queue()
        self.saving = self._add_queue()
        self.worker = Worker(
            lambda run, why: self.mailbox.send(partial(self._on_halt, run, why)),
            lambda: self.mailbox.send(self._pull),
        )
        self._unanswered = 0  # calls of `ask`
        # Snapshots are pulled on a timer, because a signal for each update would build a backlog.
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._pull)

    @property
    def shown(self) -> Snapshot | None:
        return self.rewound or self.live

    @property
    def idle(self) -> bool:
        """Whether every job and command has been answered."""
        return not self._unanswered and all(queue.idle for queue in self._queues)

    def throttle(
        self, parent: QObject, interval: int, call: Callable[[], object], at_full_speed: int = 0
    ) -> Throttle:
        """Limits `call` to once in `interval` ms while training.

        At full speed the wait is twice as long, and at least `at_full_speed` ms.
        """

        def wait() -> int:
            if not self.running:
                return 0
            return max(2 * interval, at_full_speed) if self.speed == FLAT_OUT else interval

        return Throttle(parent, wait, call)

    def adopt(self, run: LiveRun, running: bool) -> None:
        """Makes `run` the current one."""
        self.run = run
        self.live = run.snapshot
        self.rewound = None
        self.notices.dismiss("error", "halt", "rewind", "corpus", "reading", "limits")
        self._drive(running)
        self.run_changed.emit()
        self.advanced.emit()

    def set_watched(self, watched: bool) -> None:
        """While nobody can see the window, a snapshot now and then is enough."""
        self._frames.setInterval(_FRAME_MS if watched else _UNSEEN_FRAME_MS)

    def set_running(self, running: bool) -> None:
        if running:
            self.rewind(None)
            self.notices.dismiss("halt")
        self._drive(running)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._drive(self.running)

    def update_once(self) -> None:
        self.rewind(None)
        self._drive(False)
        self.worker.post(self.worker.update_once)

    def ask(
        self,
        question: Callable[[], _T],
        done: Callable[[_T], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Runs `question` in the worker, and then `done` or `failed` in the GUI thread."""

        def answer(outcome: Callable[[], object]) -> None:
            self._unanswered -= 1
            self._pull()
            outcome()

        def in_worker() -> None:
            try:
                outcome = partial(done, question())
                run = self.worker.run
                if run is not None:
                    run.take_snapshot(run.snapshot.tokens_per_second, self.worker.running)
            except Exception as error:  # shown in the window
                outcome = partial(failed or self.notices.report, error)
            self.mailbox.send(partial(answer, outcome))

        self._unanswered += 1
        self.worker.post(in_worker)

    def change_live(self, changes: Choices, then: Callable[[], object] = lambda: None) -> None:
        """Changes settings of the run in progress."""
        if (run := self.run) is None:
            return

        def change() -> list[Message]:
            run.trainer.change(changes)
            return limit_notices(run.trainer.settings, run.trainer.batches)

        def changed(limits: list[Message]) -> None:
            run.edits += 1
            self.notices.dismiss("error", "limits")
            if limits:
                self.notices.tell("limits", *limits)
            then()

        self.rewind(None)
        self.ask(change, changed, self.refuse)

    def refuse(self, error: Exception) -> None:
        """Says why, and puts the controls back as they were."""
        self.notices.report(error)
        self.controls_changed.emit()

    def use_best_weights(self) -> None:
        if (run := self.run) is not None:
            run.edits += 1
            self.rewind(None)
            self.notices.dismiss("halt")
            self._drive(False)
            self.ask(run.use_best_weights)

    def set_weight(self, name: str, row: int, column: int, value: float) -> None:
        if (run := self.run) is not None:
            run.edits += 1
            self.rewind(None)
            self._drive(False)
            self.ask(partial(run.trainer.set_weight, name, row, column, value))

    def rewind_once(self) -> None:
        """Rewinds to the last stored moment before the present."""
        if (live := self.live) is not None:
            earlier = (m.update for m in live.checkpoints if m.update < live.update)
            self.rewind(max(earlier, default=None))

    def rewind(self, update: float | None) -> None:
        """Shows the stored moment nearest to `update`, or with None the present."""
        live = self.live
        moment = None
        if live is not None and update is not None:
            first = live.checkpoints[0].update
            if first > 0 and update < 0.9 * first:
                text = Message(
                    "This run was saved without its earlier moments, so it rewinds only as far "
                    "as update {update:,}.",
                    update=first,
                )
                self.notices.tell("corpus", text)
            moment = min(live.checkpoints, key=lambda m: abs(m.update - update))
            if abs(live.update - update) <= abs(moment.update - update):
                moment = None  # the present is nearer
        wanted_update = moment.update if moment else None
        shown_update = self.rewound.update if self.rewound else None
        if wanted_update == shown_update:
            return
        self.rewound = live.at(moment) if live and moment else None
        if moment is None:
            self.notices.dismiss("rewind")
        elif self.running:
            self._drive(False)
        self.advanced.emit()
        self.controls_changed.emit()

    def close(self, timeout: float | None = None) -> bool:
        """Stops every thread, and returns whether they all ended in time."""
        self._frames.stop()
        self.mailbox.closed = True
        deadline = None if timeout is None else time.monotonic() + timeout
        threads: list[Worker | JobQueue] = [self.worker, *self._queues]
        for thread in threads:  # tell them all before waiting for any
            thread.stop(0)
        for thread in threads:
            time_left = None if deadline is None else max(0, deadline - time.monotonic())
            if not thread.stop(time_left):
                return False
        return True

    def _add_queue(self) -> JobQueue:
        queue = JobQueue(self.mailbox, self.notices.report)
        self._queues.append(queue)
        return queue

    def _drive(self, running: bool) -> None:
        self.running = running and self.run is not None
        self.ask(partial(self.worker.drive, self.run, self.running, self.speed))
        self._announce()

    def _announce(self) -> None:
        if not self.running:
            self._frames.stop()
        elif not self._frames.isActive():
            self._frames.start()
        self.controls_changed.emit()

    def _pull(self) -> None:
        before = self.live
        if self.run is not None and self.run.snapshot is not before:
            self.live = self.run.snapshot
            self.advanced.emit()
            if before is None or before.settings is not self.live.settings:
                self.controls_changed.emit()
        self.worker.want_snapshot()

    def _on_halt(self, run: LiveRun | None, why: Stop | Exception) -> None:
        if run is None or run is not self.run:
            return
        self._drive(False)
        self._pull()
        self.halted.emit(why)
