"""The runs and the views at one instant, so that a lesson can come back to them."""

from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Self

from PySide6.QtCore import QObject

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.gui.engine.run import LiveRun
from rnnviz.gui.session.options import ViewOptions
from rnnviz.gui.session.runs import Then
from rnnviz.gui.session.session import Session
from rnnviz.progress import Progress
from rnnviz.training.checkpoints import Checkpoints
from rnnviz.training.state import Checkpoint, RunState
from rnnviz.training.trainer import Trainer


@dataclass(frozen=True)
class _HeldRun:
    run: LiveRun
    model: Model
    state: RunState
    moments: tuple[Checkpoint, ...]

    @classmethod
    def of(cls, run: LiveRun) -> Self:
        return cls(run, run.snapshot.model, run.trainer.state(), run.checkpoints.kept)

    def as_it_was(self) -> LiveRun:
        run = self.run
        if run.snapshot.model is self.model:
            return run
        settings = self.model.settings
        return LiveRun(
            Trainer.resume(self.state),
            run.source,
            {name: getattr(settings, name) for name in run.choices},
            run.name,
            run.sentence,
            colour=run.colour,
            disposable=True,
            checkpoints=Checkpoints(self.moments),
        )


@dataclass(frozen=True)
class Bookmark:
    runs: list[_HeldRun]  # the current one, then the kept ones. The worker fills this in.
    corpus: str  # the current one's name
    rewound_to: int | None
    halt: str  # why training last stopped by itself
    sentence: str
    selected: int
    options: ViewOptions

    @classmethod
    def take(cls, session: Session, halt: str) -> Self:
        held: list[_HeldRun] = []
        runs = [run for run in (session.run, *session.runs.kept) if run]
        session.ask(lambda: held.extend(map(_HeldRun.of, runs)))
        inspection = session.inspection
        rewound_to = session.rewound.update if session.rewound else None
        options = replace(inspection.options)
        corpus = session.shown.corpus.name if session.shown else ""
        return cls(
            held, corpus, rewound_to, halt, inspection.sentence, inspection.selected, options
        )

    def with_runs_of(self, other: "Bookmark") -> Self:
        """Unless they are on other data, which the rest of the lesson is not about."""
        if other.corpus != self.corpus:
            return self
        return replace(self, runs=other.runs, rewound_to=other.rewound_to, halt=other.halt)

    def restore(self, session: Session, owner: QObject, then: Then) -> None:
        """Pauses, and goes back. Cancelling the loading jobs of `owner` abandons it."""

        stopped = Event()

        def rebuild(progress: Progress) -> list[LiveRun]:
            while not stopped.wait(0.01):
                progress(0)
            return [held.as_it_was() for held in self.runs]

        session.set_running(False)
        session.ask(stopped.set)
        session.loading.submit(owner, rebuild, partial(self._show, session, owner, then))

    def _sentence_for(self, run: LiveRun) -> str:
        """The student may have changed to a corpus whose model cannot read the lesson's."""
        try:
            run.snapshot.model.passage(self.sentence)
        except RnnvizError:
            return run.snapshot.corpus.sentence
        return self.sentence

    def _show(self, session: Session, owner: QObject, then: Then, runs: list[LiveRun]) -> None:
        inspection = session.inspection
        # Text that the user opened during the lesson is not the lesson's to drop.
        theirs = [
            run
            for run in (*session.runs.kept, session.run)
            if run and run.has_unsaved_work and run not in runs
        ]
        session.runs.replace_kept([*theirs, *runs[1:]])
        sentence = self._sentence_for(runs[0])
        if runs[0] is not session.run:
            runs[0].sentence = sentence
            session.adopt(runs[0], running=False)
        session.rewind(self.rewound_to)
        inspection.set_option("prefix", "")
        if inspection.text != sentence:
            inspection.set_text(sentence)
        for name, value in self.options.values().items():
            inspection.set_option(name, value)

        def select() -> None:
            inspection.select(self.selected, by_user=False)
            inspection.fit_scales()
            then()

        inspection.after_tracing(owner, select)
