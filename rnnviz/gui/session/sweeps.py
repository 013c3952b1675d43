"""The queue of sweeps. It belongs to the session, so it outlasts the view that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from rnnviz.errors import CancelledError
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.session.playback import Playback
from rnnviz.i18n import Message, plural, tr
from rnnviz.progress import Progress
from rnnviz.training.settings import SPECS
from rnnviz.training.sweep import Sweep, SweepResults, checked_values, require_effect


@dataclass(eq=False)
class SweepJob:
    """One sweep. The worker writes `results` and `share`; the GUI thread the rest."""

    name: str
    values: list[Any]
    seeds: int
    updates: int
    corpus_name: str
    with_accuracy: bool
    in_nats: bool = True  # whether its losses are, as a squared error has no unit
    results: SweepResults | None = None
    share: float = 0.0
    ended: bool = False  # finished, cancelled or failed
    error: Exception | None = None
    trials_saved: int = 0
    discarded: bool = False  # the user has said not to save it

    @property
    def title(self) -> str:
        return tr(
            plural(
                "{label} on {corpus}, {count:,} update",
                "{label} on {corpus}, {count:,} updates",
                self.updates,
            ),
            label=tr(SPECS[self.name].label),
            corpus=self.corpus_name[:20],
        )

    @property
    def has_unsaved_work(self) -> bool:
        return self.trials_done > self.trials_saved

    @property
    def trial_count(self) -> int:
        return len(self.values) * self.seeds

    @property
    def trials_done(self) -> int:
        return sum(len(outcome.trials) for outcome in self.results.outcomes) if self.results else 0


class _Stepper:
    """The worker calls this again and again, instead of training, to advance one sweep."""

    def __init__(
        self,
        job: SweepJob,
        build: Callable[[Progress], Sweep],
        ended: Callable[[Exception | None], None],
    ) -> None:
        self._job = job
        self._build = build
        self._ended = ended
        self._sweep: Sweep | None = None

    def __call__(self, progress: Progress) -> bool:
        job = self._job

        def check(share: float) -> None:
            progress(share)
            if job.ended:
                raise CancelledError

        try:
            if self._sweep is None:
                self._sweep = self._build(check)
            sweep = self._sweep
            sweep.step(check)
        except CancelledError:
            return False
        except Exception as error:  # shown in the window
            self._ended(error)
            return False
        job.results = sweep.results
        job.share = sweep.share_done
        if sweep.finished:
            self._ended(None)
        return not sweep.finished


class Sweeps(QObject):
    """Sweeps run one at a time, and wait whenever the user trains the current run."""

    changed = Signal()  # a sweep was added, ended, paused or resumed

    def __init__(self, playback: Playback, inspection: Inspection) -> None:
        super().__init__(playback)
        self._inspection = inspection
        self._playback = playback
        self.jobs: list[SweepJob] = []
        self.shown: SweepJob | None = None
        self.working: SweepJob | None = None
        self.on_screen = False  # whether the user can see `shown`
        self._steppers: dict[SweepJob, _Stepper] = {}
        self._waiting = False
        playback.controls_changed.connect(self._assign)

    def add(self, name: str, values: Sequence[Any], seeds: int, updates: int) -> None:
        """Queues a sweep from the current run's settings. Raises RnnvizError for a bad one."""
        playback = self._playback
        values = checked_values(name, values, seeds, updates)
        run = playback.run
        if run is None:
            return
        corpus = run.snapshot.corpus
        settings = run.snapshot.settings
        require_effect(name, corpus, settings)
        job = SweepJob(name, values, seeds, updates, corpus.name, run.trainer.task.by_accuracy)
        job.in_nats = corpus.numbers is None
        choices = {chosen: getattr(settings, chosen) for chosen in run.choices}
        plan = (corpus, settings, choices, name, values, seeds, updates)
        self._steppers[job] = _Stepper(
            job,
            partial(Sweep, *plan, run.trainer.vectors),
            lambda error: playback.mailbox.send(partial(self._finish, job, error)),
        )
        self.jobs.append(job)
        self.shown = job
        playback.set_running(False)
        self.changed.emit()

    def add_ended(self, job: SweepJob) -> None:
        self.jobs.append(job)
        self.show(job)

    def show(self, job: SweepJob) -> None:
        self.shown = job
        self.changed.emit()

    def cancel(self, job: SweepJob) -> None:
        """Its finished trials stay."""
        job.ended = True
        self._steppers.pop(job, None)
        self._assign()
        self.changed.emit()

    def _finish(self, job: SweepJob, error: Exception | None) -> None:
        playback = self._playback
        job.error = error
        self.cancel(job)
        if error is not None:
            playback.notices.report(error)
            return
        if self.on_screen and job is self.shown:
            return

        def look() -> None:
            playback.notices.dismiss("sweep done")
            self.show(job)
            self._inspection.view_requested.emit("sweep")

        text = Message("The sweep of “{label}” is done.", label=Message(SPECS[job.name].label))
        playback.notices.tell("sweep done", text, offers=((Message("Show the results"), look),))

    def _assign(self) -> None:
        playback = self._playback
        waiting = playback.running and bool(self._steppers)
        if waiting and not self._waiting:
            offer = (Message("Go on with the sweep"), partial(playback.set_running, False))
            text = Message("The sweep waits while this run trains.")
            playback.notices.tell("sweep", text, offers=(offer,))
        elif not waiting:
            playback.notices.dismiss("sweep")
        self._waiting = waiting
        job = None if playback.running else next(iter(self._steppers), None)
        if job is not self.working:
            self.working = job
            playback.worker.assign(self._steppers[job] if job else None)
            self.changed.emit()
