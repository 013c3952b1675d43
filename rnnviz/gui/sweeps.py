"""The queue of sweeps. It belongs to the session, so it outlasts the view that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from rnnviz.errors import CancelledError
from rnnviz.gui.session import Session
from rnnviz.i18n import Message, tr
from rnnviz.progress import Progress
from rnnviz.training.settings import SPECS
from rnnviz.training.sweep import Sweep, SweepResults, checked_values


@dataclass(eq=False)
class Entry:
    """One sweep. The worker writes `results` and `share`; the GUI thread the rest."""

    name: str
    values: list[Any]
    seeds: int
    updates: int
    corpus_name: str
    with_accuracy: bool
    results: SweepResults | None = None
    share: float = 0.0
    ended: bool = False  # finished, cancelled or failed
    error: Exception | None = None
    trials_saved: int = 0
    discarded: bool = False  # the user has said not to save it

    @property
    def title(self) -> str:
        return tr(
            "{label} on {corpus}, {updates:,} updates",
            label=tr(SPECS[self.name].label),
            corpus=self.corpus_name[:20],
            updates=self.updates,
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


class _Task:
    """What the worker calls, a little at a time, in training's place."""

    def __init__(
        self,
        entry: Entry,
        build: Callable[[Progress], Sweep],
        ended: Callable[[Exception | None], None],
    ) -> None:
        self._entry, self._build, self._ended = entry, build, ended
        self._sweep: Sweep | None = None

    def __call__(self, progress: Progress) -> bool:
        entry = self._entry

        def check(share: float) -> None:
            progress(share)
            if entry.ended:
                raise CancelledError

        try:
            sweep = self._sweep = self._sweep or self._build(check)
            sweep.step(check)
        except CancelledError:
            return False
        except Exception as error:  # shown in the window
            self._ended(error)
            return False
        entry.results, entry.share = sweep.results, sweep.share_done
        if sweep.finished:
            self._ended(None)
        return not sweep.finished


class Sweeps(QObject):
    """They take turns, and wait whenever the user trains the current run."""

    changed = Signal()  # one was added, ended, or began or ceased to wait

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.entries: list[Entry] = []
        self.shown: Entry | None = None
        self.working: Entry | None = None
        self.on_screen = False  # whether the user can see `shown`
        self._tasks: dict[Entry, _Task] = {}
        self._waiting = False
        session.controls_changed.connect(self._assign)

    @classmethod
    def of(cls, session: Session) -> "Sweeps":
        return session.findChild(cls) or cls(session)

    def add(self, name: str, values: Sequence[Any], seeds: int, updates: int) -> None:
        """Queues a sweep round the current run's settings. Raises RnnvizError for a bad one."""
        session, values = self._session, checked_values(name, values, seeds, updates)
        if (run := session.run) is None:
            return
        corpus, settings = run.snapshot.corpus, run.snapshot.settings
        entry = Entry(name, values, seeds, updates, corpus.name, corpus.task is not None)
        choices = {chosen: getattr(settings, chosen) for chosen in run.choices}
        plan = (corpus, settings, choices, name, values, seeds, updates)
        self._tasks[entry] = _Task(
            entry,
            partial(Sweep, *plan, run.trainer.vectors),
            lambda error: session.mailbox.send(partial(self._finish, entry, error)),
        )
        self.entries.append(entry)
        self.shown = entry
        session.set_running(False)
        self.changed.emit()

    def add_ended(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.show(entry)

    def show(self, entry: Entry) -> None:
        self.shown = entry
        self.changed.emit()

    def cancel(self, entry: Entry) -> None:
        """Its finished trials stay."""
        entry.ended = True
        self._tasks.pop(entry, None)
        self._assign()
        self.changed.emit()

    def _finish(self, entry: Entry, error: Exception | None) -> None:
        session, entry.error = self._session, error
        self.cancel(entry)
        if error is not None:
            session.notices.report(error)
        if error is not None or (self.on_screen and entry is self.shown):
            return

        def look() -> None:
            session.notices.dismiss("sweep done")
            self.show(entry)
            session.inspection.view_requested.emit("sweep")

        text = Message("The sweep of “{label}” is done.", label=Message(SPECS[entry.name].label))
        session.notices.tell("sweep done", text, offers=((Message("Show the results"), look),))

    def _assign(self) -> None:
        session = self._session
        waiting = session.running and bool(self._tasks)
        if waiting and not self._waiting:
            offer = (Message("Go on with the sweep"), partial(session.set_running, False))
            text = Message("The sweep waits while this run trains.")
            session.notices.tell("sweep", text, offers=(offer,))
        elif not waiting:
            session.notices.dismiss("sweep")
        self._waiting = waiting
        entry = None if session.running else next(iter(self._tasks), None)
        if entry is not self.working:
            self.working = entry
            session.worker.post(
                partial(setattr, session.worker, "task", entry and self._tasks[entry])
            )
            self.changed.emit()
