"""Sets the window up as a lesson's step asks."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rnnviz.analysis.influence import Outcome, silencing_effects
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.gui.lessons.lesson import NEW_RUN, Setup
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.options import LESSON_OPTIONS, ViewOptions
from rnnviz.gui.session.runs import Built, build_run, open_run
from rnnviz.gui.workspace.shell import Shell
from rnnviz.model.intervention import NO_INTERVENTION, Clamp
from rnnviz.progress import Progress
from rnnviz.text.sources import PastedText
from rnnviz.training.period import Length


class Staging:
    """Loads the run, then traces the text, then sets the rest. Each waits for the one before."""

    def __init__(self, window: Shell, setup: Setup, title: str, done: Callable[[], object]):
        self._window = window
        self._session = window.session
        self._setup = setup
        self._title = title
        self._done = done
        self.abandoned = False
        self._to_keep: list[LiveRun] = []
        self.ends_at: int | None = None  # the update at which training is to stop

    def start(self) -> None:
        session = self._session
        setup = self._setup
        old = session.run
        live = session.live
        if setup.get("clear"):
            usual = ViewOptions()
            for name in LESSON_OPTIONS:
                session.inspection.set_option(name, getattr(usual, name))
            session.runs.replace_kept([run for run in session.runs.kept if not run.disposable])
        if setup.keys() & NEW_RUN:
            # Text that the user opened during the lesson is not the lesson's to drop.
            theirs = old and old.has_unsaved_work and old not in session.runs.set_aside
            kept = old if setup.get("keep") or theirs else None
            session.runs.load(self._build, False, partial(self._after_loading, kept))
        elif "branch" in setup and live is not None and session.shown is not None:
            moment = [m for m in live.checkpoints if m.update <= session.shown.update][-1]
            session.runs.branch(moment, setup["branch"], self._set_text, "running" not in setup)
        else:
            self._change(list(setup.get("settings", {}).items()))

    def _build(self, progress: Progress) -> Built:
        self._to_keep = [self._run_of(each, progress) for each in self._setup.get("kept", ())]
        return self._run_of(self._setup, progress), ()

    def _run_of(self, setup: Setup, progress: Progress) -> LiveRun:
        if "run" in setup:
            run, _ = open_run(setup["run"], progress, setup.get("settings"))
            run.path = None  # so that a student's Save does not replace the lesson's file
        else:
            source = setup.get("source") or PastedText(setup.get("text", ""), self._title)
            run, _ = build_run(source, setup.get("settings", {}), progress)
        run.disposable = True
        run.name = setup.get("name", run.name)
        run.sentence = setup.get("sentence", run.sentence)
        return run

    def _after_loading(self, kept: LiveRun | None) -> None:
        for run in filter(None, (kept, *self._to_keep)):
            self._session.runs.keep(run)
        self._set_text()

    def _change(self, changes: list[tuple[str, object]]) -> None:
        if changes and not self.abandoned:
            self._session.runs.change(*changes[0], partial(self._change, changes[1:]))
        else:
            self._set_text()

    def _set_text(self) -> None:
        session = self._session
        inspection = session.inspection
        if self.abandoned:
            return
        if "sentence" in self._setup:
            inspection.set_option("prefix", "")
        if self._setup.get("sentence", inspection.text) != inspection.text:
            try:
                inspection.set_text(self._setup["sentence"])
            except RnnvizError as error:
                session.notices.report(error)
        inspection.after_tracing(self._window, self._finish)  # to select a step of the new text

    def _finish(self) -> None:
        session = self._session
        setup = self._setup
        if self.abandoned or session.run is None:
            return
        if "select" in setup and (frame := session.inspection.frame) is not None:
            hardest = setup["select"] == "hardest"
            session.inspection.select(
                int(frame.trace.loss.argmax()) if hardest else setup["select"]
            )
        if "view" in setup:
            self._window.show_view(setup["view"])
        for name, value in setup.get("options", {}).items():
            if name == "clamps":
                value = [Clamp(*each) for each in value]
            session.inspection.set_option(name, tuple(value) if isinstance(value, list) else value)
        if setup.get("rewind") == "previous":
            session.rewind_once()
        elif "rewind" in setup:
            session.rewind(setup["rewind"])
        session.inspection.fit_scales()  # an explosion in one step must not flatten the next
        if "updates" in setup and session.shown is not None:
            self.ends_at = session.shown.update + setup["updates"]
            session.ask(partial(session.run.end_after, Length(steps=setup["updates"])))
        if "speed" in setup:
            session.set_speed(setup["speed"] or FLAT_OUT)
        if "running" in setup:
            session.set_running(setup["running"])
        if "silence" in setup and (frame := session.inspection.frame) is not None:
            work = partial(_most_needed, frame, session.inspection.selected, setup["silence"])
            session.details.submit(self._window, work, self._silence)
        else:
            self._done()

    def _silence(self, clamps: tuple[Clamp, ...]) -> None:
        if not self.abandoned:
            self._session.inspection.set_option("clamps", clamps)
            self._session.inspection.after_tracing(self._window, self._done)


def _most_needed(frame: Frame, t: int, count: int, progress: Progress) -> tuple[Clamp, ...]:
    """The units whose silencing costs step t's prediction most."""
    model = frame.model.what_if(NO_INTERVENTION)
    _, left = silencing_effects(model, Outcome.at(model, frame.passage, t), progress)
    order = np.argsort(left, axis=None)[:count].tolist()
    return tuple(Clamp(*divmod(index, left.shape[1])) for index in order)
