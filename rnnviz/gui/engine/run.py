"""A run as the window holds it, and the snapshots that the worker takes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnnviz.analysis.model import Model
from rnnviz.model.batch import Batch
from rnnviz.progress import Progress
from rnnviz.storage.opening import resume
from rnnviz.storage.outputs import Outputs
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import Corpus
from rnnviz.text.sources import Source
from rnnviz.training.checkpoints import Checkpoints
from rnnviz.training.history import Curves, curves_until
from rnnviz.training.memory import require_room
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import settings_for
from rnnviz.training.settings import SPECS, Choices, Settings
from rnnviz.training.state import Checkpoint, RunState
from rnnviz.training.trainer import Trainer

_WORTH_ASKING_AFTER = 10.0  # seconds of training


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run at one update. Nothing in it changes, so any thread may read it."""

    model: Model
    update: int
    epochs: float
    curves: Curves
    checkpoints: tuple[Checkpoint, ...]
    batch: Batch | None = None  # the latest that was trained on
    tokens_per_second: float = 0.0
    rewound: bool = False
    before: Model | None = None  # as it was one update ago, if that is known
    checkpoint: Checkpoint | None = None  # of this very update; only while training is paused

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def corpus(self) -> Corpus:
        return self.model.corpus

    def at(self, moment: Checkpoint) -> "Snapshot":
        """The run as it was at one of its moments."""
        return Snapshot(
            Model(moment.weights, self.corpus, moment.settings),
            moment.update,
            moment.tokens / max(1, len(self.corpus.train) - 1),
            curves_until(self.curves, moment.update),
            tuple(m for m in self.checkpoints if m.update <= moment.update),
            rewound=True,
            checkpoint=moment,
        )


@dataclass(eq=False)
class LiveRun:
    """Once the session has it, only the worker may touch `trainer`, `period` and `checkpoints`."""

    trainer: Trainer
    source: Source | None  # None when it came from a run file, which holds no source text
    choices: dict[str, Any]  # the settings that the user chose; the others suit the corpus
    name: str = ""
    sentence: str = ""
    path: Path | None = None  # where it is saved
    out: Path | None = None  # where the command line asked for it to be saved
    discarded: bool = False  # the user has said not to save it
    saved: tuple[int, int] | None = None  # `progress` when it was last saved
    edits: int = 0  # how often the user has changed its settings or weights
    seconds: float = 0.0  # spent training
    ends_by_itself: bool = False  # whether to stop when the period has finished
    warned_of_overfitting: bool = False
    colour: int = 0  # which of the theme's colours it has
    disposable: bool = False  # a lesson made it, so the user is never asked to save it
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    def __post_init__(self) -> None:
        trainer = self.trainer
        batch_tokens = trainer.batches.size * trainer.batches.steps
        require_room(trainer.architecture, trainer.settings, batch_tokens, views=True)
        self.name = self.name or self.trainer.corpus.name
        self.sentence = self.sentence or self.trainer.corpus.sentence
        self.outputs = Outputs.of_training(self.path or self.source, self.choices)
        self.period = TrainingPeriod(self.trainer, Length())
        self.checkpoints = trainer.moments or self.checkpoints
        self.checkpoints.keep(self.trainer)
        self._version: tuple[object, ...] = ()
        self._before: Model | None = None
        self._checkpoint: Checkpoint | None = self.checkpoints.kept[-1]
        self.take_snapshot()

    @classmethod
    def from_state(
        cls, state: RunState, path: Path | None = None, changes: Choices | None = None
    ) -> "LiveRun":
        trainer = resume(state, changes or {}).trainer
        run = cls(trainer, None, choices_behind(trainer), sentence=state.sentence, path=path)
        if path is not None:
            run.name = path.stem
            run.saved = run.progress
        return run

    def branched(self, moment: Checkpoint, changes: dict[str, Any]) -> "LiveRun":
        """A new run that goes on from one of this one's moments. Safe on any thread."""
        then = self.snapshot.at(moment)
        state = RunState(then.corpus, moment, None, then.curves, self.trainer.vectors, "")
        trainer = Trainer.resume(state, changes)
        choices = {name: getattr(trainer.settings, name) for name in self.choices}
        choices |= choices_behind(trainer)
        return LiveRun(
            trainer,
            self.source,
            choices,
            self.name,
            self.sentence,
            edits=1,
            disposable=self.disposable,
            checkpoints=Checkpoints(then.checkpoints),
        )

    def save_moments(self) -> None:
        """From now on, every save holds the moments that can be rewound to."""
        self.trainer.moments = self.checkpoints

    def end_after(self, length: Length) -> None:
        """Stops by itself after `length`, counted from now; with no limit, when learning stops."""
        self.period = TrainingPeriod(self.trainer, length)
        self.ends_by_itself = True

    def finish(self, progress: Progress) -> None:
        """Ends the period as the command line would."""
        self.period.finish(progress)
        self.checkpoints.keep(self.trainer)

    def use_best_weights(self) -> None:
        self.trainer.use_best_weights()
        self.checkpoints.keep(self.trainer)

    def take_snapshot(self, tokens_per_second: float = 0.0, running: bool = False) -> None:
        trainer = self.trainer
        version = (trainer.update, trainer.settings, trainer.history.marks)
        # An unchanged model stays the same object, so views can tell that nothing has moved.
        if version != self._version:
            if self._version:
                one_update_later = self._version == (trainer.update - 1, *version[1:])
                self._before = self._model if one_update_later else None
                self._checkpoint = None
            self._version = version
            weights = trainer.weights.frozen_copy()
            self._model: Model = Model(weights, trainer.corpus, trainer.settings)
        if self._checkpoint is None and not running:
            self._checkpoint = trainer.checkpoint(self._model.stored)
        self.snapshot: Snapshot = Snapshot(
            self._model,
            trainer.update,
            trainer.epochs,
            trainer.history.curves(),
            self.checkpoints.kept,
            trainer.last_batch,
            tokens_per_second,
            before=self._before,
            checkpoint=self._checkpoint,
        )

    @property
    def progress(self) -> tuple[int, int]:
        """The updates and the edits so far. If either differs from `saved`, the run has changed."""
        return self.snapshot.update, self.edits

    @property
    def has_unsaved_work(self) -> bool:
        """A run that was just left to train on a built-in corpus, with the defaults, has none."""
        if self.disposable or self.snapshot.update == 0 or self.saved == self.progress:
            return False
        built_in = isinstance(self.source, str) and self.source in BUILT_IN
        if self.edits or self.out or not built_in:
            return True
        return bool(self.choices) and self.seconds > _WORTH_ASKING_AFTER


def choices_behind(trainer: Trainer) -> dict[str, Any]:
    """The fewest choices that lead to a run's model and training settings."""
    settings = trainer.settings
    choices: dict[str, Any] = {}
    # What suits a corpus depends on the choices, so it may take a few rounds to settle.
    while missing := settings.differences(settings_for(trainer.corpus, settings, choices)):
        choices |= missing
    return {name: value for name, value in choices.items() if SPECS[name].group != "text"}
