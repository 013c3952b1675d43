"""The thread that trains. Free of Qt: commands come in, and snapshots and events go out."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto

from rnnviz.errors import CancelledError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.progress import Progress

FLAT_OUT = math.inf
# All in seconds.
_RATE_WINDOW = 1.0  # tokens a second are averaged over this long
_LONG_WAIT = 0.03  # about a frame
_QUICK_UPDATE = 0.01


class Stop(Enum):
    FINISHED = auto()
    OVERFITTING = auto()


class Worker:
    """Its attributes belong to its own thread.

    Other threads call only `post`, `run_between_updates`, `assign`, `want_snapshot` and `stop`.
    """

    def __init__(
        self,
        halted: Callable[[LiveRun | None, Stop | Exception], None],
        published: Callable[[], None],
    ) -> None:
        self.run: LiveRun | None = None
        self.running = False
        self.speed = FLAT_OUT  # updates a second
        # Work that is done instead of training. It is called again until it returns False.
        self._assigned: Callable[[Progress], bool] | None = None
        self._halted = halted
        self._published = published
        # Each command comes with whether to publish a snapshot after it.
        self._commands: queue.SimpleQueue[tuple[Callable[[], object], bool]] = queue.SimpleQueue()
        self._stopping = False
        self._snapshot_wanted = False
        self._must_publish = False
        self._next_update_at = 0.0
        self._last_update_seconds = 0.0
        self._token_counts: deque[tuple[float, int]] = deque()  # (time, tokens trained on)
        self._thread = threading.Thread(target=self._loop, name="rnnviz-trainer", daemon=True)
        self._thread.start()

    def post(self, command: Callable[[], object]) -> None:
        """Runs `command` in the worker between two updates."""
        self._commands.put((command, True))

    def run_between_updates(self, job: Callable[[], None]) -> bool:
        """Takes a brief job if updates are quick and at full speed. Returns whether it did.

        In a thread of its own, the job would pass the GIL to and from the trainer at every NumPy
        call. That costs training several times the job's own length.
        """
        at_full_speed = self.running and self.speed == FLAT_OUT
        accepted = at_full_speed and self._last_update_seconds < _QUICK_UPDATE
        if accepted:
            self._commands.put((job, False))
        return accepted

    def assign(self, work: Callable[[Progress], bool] | None) -> None:
        """Gives the worker something to do instead of training. None takes that away."""

        def take_over() -> None:
            self._assigned = work

        self.post(take_over)

    def want_snapshot(self) -> None:
        self._snapshot_wanted = True

    def stop(self, timeout: float | None) -> bool:
        """Returns whether the thread ended in time."""
        self._stopping = True
        self.post(lambda: None)
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def drive(self, run: LiveRun | None, running: bool, speed: float) -> None:
        if self.run is not None and run is not self.run:
            self.run.take_snapshot()
        self.run = run
        self.running = running
        self.speed = speed
        self._next_update_at = time.perf_counter()
        self._token_counts.clear()

    def update_once(self) -> None:
        run = self.run
        if run is None:
            return
        if not (run.ends_by_itself and run.period.finished):
            began = time.perf_counter()
            run.period.step(self._check_stop)
            self._last_update_seconds = time.perf_counter() - began
            paced_seconds = 1 / self.speed if self.running else 0.0
            run.seconds += max(self._last_update_seconds, paced_seconds)
            run.checkpoints.consider(run.trainer)
        if run.ends_by_itself:
            if run.period.finished:
                run.ends_by_itself = False
                run.warned_of_overfitting = True
                run.finish(self._check_stop)
                self._halt(Stop.FINISHED)
        elif not run.warned_of_overfitting and run.trainer.overfitting:
            run.warned_of_overfitting = True
            # Keep the overfitted weights for a lesson, which shows them, and after One update.
            if self.running and not run.disposable:
                run.finish(self._check_stop)
            self._halt(Stop.OVERFITTING)

    def _loop(self) -> None:
        while not self._stopping:
            try:
                self._turn()
            except CancelledError:
                continue
            except Exception as error:  # shown in the window; the thread must live on
                self._assigned = None
                self._halt(error)

    def _turn(self) -> None:
        """Does one thing: a command if there is one, else assigned work, else an update."""
        wait = self._seconds_until_work()
        if wait != 0 or not self._commands.empty():
            self._run_command(wait)
        elif self._assigned:
            if not self._assigned(self._check_stop):
                self._assigned = None
        else:
            self._paced_update()

    def _seconds_until_work(self) -> float | None:
        """None if there is nothing to do until a command comes."""
        if self._assigned:
            return 0.0
        if self.running:
            return max(0.0, self._next_update_at - time.perf_counter())
        return None

    def _run_command(self, timeout: float | None) -> None:
        try:
            command, publish = self._commands.get(timeout=timeout)
        except queue.Empty:
            return
        command()
        if publish:
            self._must_publish = True
        if self._must_publish and self._commands.empty() and not self._stopping:
            self._must_publish = False
            self._take_snapshot()
            self._published()

    def _paced_update(self) -> None:
        self.update_once()
        now = time.perf_counter()
        # After a delay, it makes up for at most a frame of lost time.
        self._next_update_at = max(self._next_update_at + 1 / self.speed, now - _LONG_WAIT)
        if self._snapshot_wanted or self._next_update_at - now > _LONG_WAIT:
            self._take_snapshot()

    def _halt(self, reason: Stop | Exception) -> None:
        self.running = False
        self._take_snapshot()
        self._halted(self.run, reason)

    def _take_snapshot(self) -> None:
        self._snapshot_wanted = False
        if self.run is not None:
            rate = self._tokens_per_second(self.run.trainer.tokens)
            self.run.take_snapshot(rate, self.running)

    def _tokens_per_second(self, tokens: int) -> float:
        """Notes the count so far, and returns the recent rate: 0 if it is too soon to tell."""
        counts = self._token_counts
        if not self.running or self._assigned:
            counts.clear()
            return 0.0
        now = time.perf_counter()
        counts.append((now, tokens))
        while len(counts) > 2 and now - counts[1][0] > _RATE_WINDOW:
            counts.popleft()
        then, tokens_then = counts[0]
        seconds = now - then
        return (tokens - tokens_then) / seconds if seconds > 0.2 else 0.0

    def _check_stop(self, share: float) -> None:
        if self._stopping:
            raise CancelledError
