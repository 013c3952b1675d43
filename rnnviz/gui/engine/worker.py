"""The thread that trains. Free of Qt: commands come in, and snapshots and events go out."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto

from rnnviz.errors import CancelledError
from rnnviz.gui.engine.run import Run
from rnnviz.progress import Progress

FLAT_OUT = math.inf
_RATE_WINDOW = 1.0  # seconds
_LONG_WAIT = 0.03
_QUICK_UPDATE = 0.01


class Stop(Enum):
    FINISHED = auto()
    OVERFITTING = auto()


class Worker:
    """Attributes belong to its thread. Others only post, assign, want and stop."""

    def __init__(
        self,
        halted: Callable[[Run | None, Stop | Exception], None],
        published: Callable[[], None],
    ) -> None:
        self.run: Run | None = None
        self.running = False
        self.speed = FLAT_OUT  # updates a second
        # Work that takes training's place, a little at a time, until it returns False.
        self._assigned: Callable[[Progress], bool] | None = None
        self._halted, self._published = halted, published
        self._commands: queue.SimpleQueue[tuple[Callable[[], object], bool]] = queue.SimpleQueue()
        self._stopping = self._wanted = self._owes_snapshot = False
        self._due = self._last_took = 0.0
        self._samples: deque[tuple[float, int]] = deque()
        self._thread = threading.Thread(target=self._loop, name="rnnviz-trainer", daemon=True)
        self._thread.start()

    def post(self, command: Callable[[], object]) -> None:
        """Runs `command` in the worker between two updates."""
        self._commands.put((command, True))

    def run_between_updates(self, errand: Callable[[], None]) -> bool:
        """Does a brief job between two updates, if those are coming thick and fast.

        Beside them, it would trade the GIL with the trainer at every NumPy call, which costs
        training several times the job's own length.
        """
        willing = self.running and self.speed == FLAT_OUT and self._last_took < _QUICK_UPDATE
        if willing:
            self._commands.put((errand, False))
        return willing

    def assign(self, work: Callable[[Progress], bool] | None) -> None:
        """Gives it work that takes training's place, or with None takes that away."""

        def take_over() -> None:
            self._assigned = work

        self.post(take_over)

    def want_snapshot(self) -> None:
        self._wanted = True

    def stop(self, timeout: float | None) -> bool:
        """Whether the thread ended in time."""
        self._stopping = True
        self.post(lambda: None)
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def drive(self, run: Run | None, running: bool, speed: float) -> None:
        if self.run is not None and run is not self.run:
            self.run.take_snapshot()
        self.run, self.running, self.speed = run, running, speed
        self._due = time.perf_counter()
        self._samples.clear()

    def update_once(self) -> None:
        run = self.run
        if run is None:
            return
        if not (run.ends_by_itself and run.period.finished):
            began = time.perf_counter()
            run.period.step(self._check_stop)
            self._last_took = time.perf_counter() - began
            run.seconds += max(self._last_took, self.running / self.speed)
            run.checkpoints.consider(run.trainer)
        if run.ends_by_itself:
            if run.period.finished:
                run.ends_by_itself = False
                run.warned_of_overfitting = True
                run.finish(self._check_stop)
                self._halt(Stop.FINISHED)
        elif not run.warned_of_overfitting and run.trainer.overfitting:
            run.warned_of_overfitting = True
            # A lesson is there to show the overfitted model, and a single update is no stop.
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
        wait = None
        if self._assigned or self.running:
            wait = 0.0 if self._assigned else max(0.0, self._due - time.perf_counter())
        if wait != 0 or not self._commands.empty():
            try:
                command, publish = self._commands.get(timeout=wait)
            except queue.Empty:
                return
            command()
            self._owes_snapshot |= publish
            if self._owes_snapshot and self._commands.empty() and not self._stopping:
                self._owes_snapshot = False
                self._take_snapshot()
                self._published()
        elif self._assigned:
            if not self._assigned(self._check_stop):
                self._assigned = None
        else:
            self.update_once()
            now = time.perf_counter()
            self._due = max(self._due + 1 / self.speed, now - _LONG_WAIT)
            if self._wanted or self._due - now > _LONG_WAIT:
                self._take_snapshot()

    def _halt(self, reason: Stop | Exception) -> None:
        self.running = False
        self._take_snapshot()
        self._halted(self.run, reason)

    def _take_snapshot(self) -> None:
        self._wanted = False
        if self.run is None:
            return
        now, tokens, samples = time.perf_counter(), self.run.trainer.tokens, self._samples
        if self.running and not self._assigned:
            samples.append((now, tokens))
        else:
            samples.clear()
        while len(samples) > 2 and now - samples[1][0] > _RATE_WINDOW:
            samples.popleft()
        span = now - samples[0][0] if samples else 0
        self.run.take_snapshot((tokens - samples[0][1]) / span if span > 0.2 else 0.0, self.running)

    def _check_stop(self, share: float) -> None:
        if self._stopping:
            raise CancelledError
