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
_BRIEF = 0.003  # seconds: a job this short may run in the worker, between two updates
# Windows counts a thread's time in steps of 15.6 ms, which is too coarse for a brief job. Between
# updates nothing competes with the job, so the wall clock measures it just as well.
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
    share: float = 0.0  # how much of the work is done, from 0 to 1
    cancelled: bool = False

    def report(self, share: float) -> None:
        """The work calls this as it goes, which is also how a cancelled job is stopped."""
        self.share = share
        if self.cancelled:
            raise CancelledError


class JobQueue:
    """One thread that does jobs in turn. An owner's newest job replaces its waiting one."""

    def __init__(self, mailbox: Mailbox, failed: Callable[[Exception], object]) -> None:
        self._mailbox = mailbox
        self._failed = failed
        self._waiting: dict[tuple[int, Hashable], Job] = {}
        self._unfinished: set[Job] = set()  # waiting, running, or not yet handed back
        self._changed = threading.Condition()
        self._stopping = False
        self._thread: threading.Thread | None = None
        self._job_in_worker: Job | None = None
        self._last_job_seconds = math.inf

    @property
    def idle(self) -> bool:
        return not self._unfinished

    def submit(
        self,
        owner: QObject,
        work: Callable[[Progress], _T],
        done: Callable[[_T], object],
        failed: Callable[[Exception], object] | None = None,
        key: Hashable = None,
        run_between_updates: Callable[[Callable[[], None]], bool] | None = None,
    ) -> Job:
        """`work` runs in another thread, and must not touch Qt.

        Then `done` or `failed` runs in the GUI thread, unless the job was cancelled. If the last
        job was brief, this one is first offered to `run_between_updates`, which may decline it.
        """
        job = Job(owner, key, work, done, failed or self._failed)
        if self._job_in_worker is not None and self._job_in_worker.owner is owner:
            self._job_in_worker.cancelled = True  # or it might finish after this newer one
        if run_between_updates and self.idle and self._last_job_seconds < _BRIEF:
            accepted = run_between_updates(partial(self._do, job, _CLOCK_BETWEEN_UPDATES))
            if accepted:
                self._job_in_worker = job
                self._unfinished.add(job)
                return job
        with self._changed:
            if replaced := self._waiting.get((id(owner), key)):
                self._unfinished.discard(replaced)
            self._waiting[id(owner), key] = job
            self._unfinished.add(job)
            self._changed.notify()
        if self._thread is None and not self._stopping:
            self._thread = threading.Thread(target=self._loop, name="rnnviz-jobs", daemon=True)
            self._thread.start()
        return job

    def cancel(self, owner: QObject | None = None) -> None:
        """Abandons the owner's jobs, or everyone's."""
        for job in self._unfinished:
            if owner is None or job.owner is owner:
                job.cancelled = True

    def stop(self, timeout: float | None) -> bool:
        """Returns whether the thread ended in time."""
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
            del job  # so that its data can be freed while the thread waits

    def _do(self, job: Job, clock: Callable[[], float] = time.thread_time) -> None:
        began = clock()
        outcome = self._outcome(job)
        if outcome is not None:
            self._last_job_seconds = clock() - began
        self._mailbox.send(partial(self._hand_back, job, outcome))

    @staticmethod
    def _outcome(job: Job) -> Callable[[], object] | None:
        """Does the work. Returns the call for the GUI thread to make, or None if cancelled."""
        try:
            job.report(0.0)
            return partial(job.done, job.work(job.report))
        except CancelledError:
            return None
        except Exception as error:  # shown in the window
            return partial(job.failed, error)

    def _hand_back(self, job: Job, outcome: Callable[[], object] | None) -> None:
        self._unfinished.discard(job)
        if job is self._job_in_worker:
            self._job_in_worker = None
        if outcome is not None and not job.cancelled and shiboken6.isValid(job.owner):
            outcome()


class Throttle(QObject):
    """Calls at once, then at most every `interval()` ms, and always after the last request."""

    def __init__(
        self, parent: QObject, interval: Callable[[], int], call: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self._call = call
        self._interval = interval
        self.pending = False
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
