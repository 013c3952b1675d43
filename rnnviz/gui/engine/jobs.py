"""Work off the GUI thread, with results handed back to it."""

import math
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rnnviz.errors import CancelledError
from rnnviz.progress import Progress

_T = TypeVar("_T")
_BRIEF = 0.003  # seconds
# Windows counts a thread's time in steps of 15.6 ms. That only earns a job a trial between
# updates, where nothing competes with it and the wall clock is as good.
_CLOCK_BETWEEN_UPDATES = time.perf_counter if sys.platform == "win32" else time.thread_time


class Mailbox(QObject):
    """Any thread may `send` a call, which then runs in the GUI thread."""

    _arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._calls: deque[Callable[[], object]] = deque()
        self.closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def send(self, call: Callable[[], object]) -> None:
        if not self.closed:
            self._calls.append(call)
            self._arrived.emit()

    def _deliver(self) -> None:
        if self._calls and not self.closed:
            self._calls.popleft()()


@dataclass(eq=False)
class Job:
    owner: QObject
    key: Hashable
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    share: float = 0.0
    cancelled: bool = False

    def report(self, share: float) -> None:
        self.share = share
        if self.cancelled:
            raise CancelledError


class JobQueue:
    """One thread that does jobs in turn. An owner's newest job replaces its waiting one."""

    def __init__(self, mailbox: Mailbox, failed: Callable[[Exception], object]) -> None:
        self._mailbox, self._failed = mailbox, failed
        self._waiting: dict[tuple[int, Hashable], Job] = {}
        self._unsettled: set[Job] = set()
        self._changed = threading.Condition()
        self._stopping = False
        self._thread: threading.Thread | None = None
        self._lent: Job | None = None
        self._last_took = math.inf

    @property
    def idle(self) -> bool:
        return not self._unsettled

    def submit(
        self,
        owner: QObject,
        work: Callable[[Progress], _T],
        done: Callable[[_T], object],
        failed: Callable[[Exception], object] | None = None,
        key: Hashable = None,
        run_between_updates: Callable[[Callable[[], None]], bool] | None = None,
    ) -> Job:
        """`work` must not touch Qt. `done` or `failed` runs here, unless the job is cancelled.

        A brief job is first offered to `run_between_updates`, which may decline it.
        """
        job = Job(owner, key, work, done, failed or self._failed)
        if self._lent is not None and self._lent.owner is owner:
            self._lent.cancelled = True  # or it might finish after this newer one
        if (
            run_between_updates
            and self.idle
            and self._last_took < _BRIEF
            and run_between_updates(partial(self._do, job, _CLOCK_BETWEEN_UPDATES))
        ):
            self._lent = job
            self._unsettled.add(job)
            return job
        with self._changed:
            if replaced := self._waiting.get((id(owner), key)):
                self._unsettled.discard(replaced)
            self._waiting[id(owner), key] = job
            self._unsettled.add(job)
            self._changed.notify()
        if self._thread is None and not self._stopping:
            self._thread = threading.Thread(target=self._loop, name="rnnviz-jobs", daemon=True)
            self._thread.start()
        return job

    def cancel(self, owner: QObject | None = None) -> None:
        """Abandons the owner's jobs, or everyone's."""
        for job in self._unsettled:
            job.cancelled |= owner is None or job.owner is owner

    def stop(self, timeout: float | None) -> bool:
        self.cancel()
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._thread is not None:
            self._thread.join(timeout)
        return self._thread is None or not self._thread.is_alive()

    def _loop(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                job = self._waiting.pop(next(iter(self._waiting)))
            self._do(job)
            del job

    def _do(self, job: Job, clock: Callable[[], float] = time.thread_time) -> None:
        began = clock()
        outcome = self._outcome(job)
        if outcome is not None:
            self._last_took = clock() - began
        self._mailbox.send(partial(self._settle, job, outcome))

    @staticmethod
    def _outcome(job: Job) -> Callable[[], object] | None:
        try:
            job.report(0.0)
            return partial(job.done, job.work(job.report))
        except CancelledError:
            return None
        except Exception as error:  # shown in the window
            return partial(job.failed, error)

    def _settle(self, job: Job, outcome: Callable[[], object] | None) -> None:
        self._unsettled.discard(job)
        if job is self._lent:
            self._lent = None
        if outcome is not None and not job.cancelled and shiboken6.isValid(job.owner):
            outcome()


class Throttle(QObject):
    """Calls at once, then at most every `interval()` ms, and always after the last request."""

    def __init__(
        self, parent: QObject, interval: Callable[[], int], call: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self._call, self._interval, self.pending = call, interval, False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)

    def request(self) -> None:
        self.pending = True
        if not (self._timer.isActive() and self._interval()):
            self.flush()

    def flush(self) -> None:
        if self.pending:
            self.pending = False
            if wait := self._interval():
                self._timer.start(wait)
            self._call()
