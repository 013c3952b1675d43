"""Takes the window from step to step, and gives each step the state that it needs."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.engine.worker import Stop
from rnnviz.gui.lessons.bookmark import Bookmark
from rnnviz.gui.lessons.lesson import NEW_RUN, Lesson, Setup, Step
from rnnviz.gui.lessons.staging import Staging
from rnnviz.gui.workspace.shell import Shell
from rnnviz.gui.workspace.tabs import FIRST_SCENE
from rnnviz.training.divergence import DivergedError
from rnnviz.training.period import Length

_ABOUT_THE_RUN = {*NEW_RUN, "settings", "branch", "rewind", "running"}


class Director(QObject):
    ready = Signal()
    stuck = Signal()

    def __init__(self, window: Shell, lesson: Lesson, parent: QObject) -> None:
        super().__init__(parent)
        self._window = window
        self._session = window.session
        self._lesson = lesson
        self.busy = True  # until the window shows what the step is about
        self.halt = ""  # why training last stopped by itself
        self._reached = 0
        self._closed = False
        self._staging: Staging | None = None
        self._ends_at: int | None = None  # the update at which the furthest step's training stops
        # For each step: how it began, how it was when first complete, and how it was left.
        self._starts: dict[int, Bookmark] = {}
        self._outcomes: dict[int, Bookmark] = {}
        self._departures: dict[int, Bookmark] = {}
        self._watchdog = QTimer(self, interval=250)
        self._watchdog.timeout.connect(self._check_progress)
        self._session.controls_changed.connect(self._on_controls)
        self._session.halted.connect(self._on_halt)
        self._session.run_changed.connect(self._on_new_run)

    def begin(self, index: int) -> None:
        """Sets up a step that has not been seen yet."""
        steps = self._lesson.steps
        step = steps[index]
        self.busy = True
        self._reached = index
        self._ends_at = None
        self._window.workspace.tabs.forget()
        self.show_panels(step)
        setups = [step.setup]
        if "prediction" not in (step.point, *step.show):
            # What an earlier step had typed would stand in for this step's sentence.
            setups.insert(0, {"options": {"prefix": ""}})
        start = self._starts.get(index - 1)
        if start is not None:
            # The step before is replayed as it was meant. Only its training is the student's own.
            left_out = {"view", "speed"}
            if steps[index - 1].trains:
                outcome = self._outcomes.get(index - 1) or self._departures[index - 1]
                start = start.with_runs_of(outcome)
                left_out |= _ABOUT_THE_RUN
            setups.insert(0, {k: v for k, v in steps[index - 1].do.items() if k not in left_out})
        self._go(start, setups)

    def revisit(self, index: int) -> None:
        self.busy |= self._lesson.restores
        step = self._lesson.steps[index]
        self.show_panels(step)
        if self._lesson.restores:
            view = step.setup.get("view")
            if index in self._outcomes:  # the verdict is about the view that the action opened
                view = step.do.get("view", view)
            self._go(self._departures[index], [{"view": view}] if view else [])
        elif not self.busy:
            self.ready.emit()

    def do(self, index: int) -> None:
        start = self._starts[index] if self.off_course(index) else None
        self._go(start, [self._lesson.steps[index].do])

    def off_course(self, index: int) -> bool:
        """Whether the student has opened other data, though the step did not ask for that."""
        start = self._starts.get(index)
        shown = self._session.shown
        action = self._lesson.steps[index].do
        if start is None or shown is None:
            return False
        asked = action.keys() & NEW_RUN or "task" in action.get("settings", {})
        return not asked and shown.corpus.name != start.corpus

    def leave(self, index: int) -> None:
        if self._lesson.restores and index == self._reached:
            self._session.set_running(False)
            self._departures[index] = Bookmark.take(self._session, self.halt)

    def note_outcome(self, index: int) -> None:
        if self._lesson.restores and index not in self._outcomes:
            self._outcomes[index] = Bookmark.take(self._session, self.halt)

    def show_panels(self, step: Step) -> None:
        workspace = self._window.workspace
        if step.show:
            workspace.show_only(step.show)
        elif self._lesson.restores and not workspace.presenting:
            workspace.show_scene(FIRST_SCENE)
        else:
            workspace.end_show_only()

    def close(self) -> None:
        self._closed = True
        self._watchdog.stop()
        self._session.loading.cancel(self)
        if self._staging is not None:
            self._staging.abandoned = True

    def _go(self, start: Bookmark | None, setups: Sequence[Setup]) -> None:
        def restored() -> None:
            self.halt = start.halt if start else self.halt
            self._stage(setups)

        self.busy = True
        self._watchdog.start()
        if start is None:
            restored()
        else:
            start.restore(self._session, self, restored)

    def _stage(self, setups: Sequence[Setup]) -> None:
        if self._closed:
            return
        if setups:
            then = partial(self._stage, setups[1:])
            self._staging = Staging(self._window, setups[0], str(self._lesson.title), then)
            self._staging.start()
            return
        if self._lesson.restores and self._reached not in self._starts:
            self._starts[self._reached] = Bookmark.take(self._session, self.halt)
            self._ends_at = self._staging.ends_at if self._staging else None
        self.busy = False
        self._watchdog.stop()
        self.ready.emit()

    def _check_progress(self) -> None:
        """If the session is idle and the step is still not set up, then setting it up failed."""
        if self._session.idle and not QApplication.activeModalWidget():
            self.stuck.emit()

    def _on_controls(self) -> None:
        if self._session.running:
            self.halt = ""

    def _on_new_run(self) -> None:
        """After Reset, a branch or a new model, training still ends on time."""
        self.halt = ""
        run = self._session.run
        if self._closed or run is None or not run.disposable:
            return
        last = self._ends_at
        if not (self._lesson.restores or self.busy) and run.snapshot.update == 0:
            last = self._lesson.steps[self._reached].setup.get("updates")
        if last:
            self._session.ask(partial(_end_at, run, last))

    def _on_halt(self, why: Stop | Exception) -> None:
        if isinstance(why, DivergedError):
            self.halt = "diverged"
        else:
            self.halt = "overfitting" if why is Stop.OVERFITTING else ""


def _end_at(run: LiveRun, update: int) -> None:
    if run.trainer.update < update:
        run.end_after(Length(steps=update - run.trainer.update))
