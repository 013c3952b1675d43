"""Trains a model for each of a few values of one setting and a few seeds, an update at a time."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import has_memory_gate
from rnnviz.model.cells.registry import CELLS
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.training.divergence import DivergedError
from rnnviz.training.evaluation import unknown_warning
from rnnviz.training.history import HeldOutPoint
from rnnviz.training.recipe import limit_notices, load_vectors, settings_for
from rnnviz.training.settings import SPECS, Choices, Settings, checked
from rnnviz.training.trainer import Trainer, plan

MOST_TRIALS = 1000
VARIABLE = tuple(name for name, spec in SPECS.items() if spec.group != "text")


@dataclass(frozen=True)
class Trial:
    """One value with one seed. A trial that diverged has no loss and no accuracy."""

    seed: int
    loss: float | None  # over all the held-out text, with the final weights
    accuracy: float | None
    curve: tuple[HeldOutPoint, ...]
    diverged: bool


@dataclass(frozen=True)
class Spread:
    mean: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class SweepOutcome:
    """One value's finished trials. The spreads leave out those that diverged."""

    value: Any
    settings: Settings
    trials: tuple[Trial, ...] = ()

    @property
    def loss(self) -> Spread | None:
        return _spread([trial.loss for trial in self.trials])

    @property
    def accuracy(self) -> Spread | None:
        return _spread([trial.accuracy for trial in self.trials])

    @property
    def diverged(self) -> int:
        return sum(trial.diverged for trial in self.trials)


@dataclass(frozen=True)
class SweepResults:
    name: str  # the setting that varies
    outcomes: tuple[SweepOutcome, ...]  # one for each value, in the order given
    notes: tuple[str, ...] = ()  # what a reader must know, such as that a batch was capped
    baselines: dict[str, float] = field(default_factory=dict)  # held-out losses, for numbers

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "SweepResults":
        """The reverse of `dataclasses.asdict`."""

        def trial(curve: list[Any], **scores: Any) -> Trial:
            return Trial(curve=tuple(HeldOutPoint(*point) for point in curve), **scores)

        outcomes = (
            SweepOutcome(
                o["value"], Settings(**o["settings"]), tuple(trial(**t) for t in o["trials"])
            )
            for o in saved["outcomes"]
        )
        return cls(
            saved["name"], tuple(outcomes), tuple(saved["notes"]), saved.get("baselines", {})
        )

    @property
    def also_varied(self) -> tuple[str, ...]:
        """Other settings whose defaults adapt to the varied one, and so differ too."""
        first = self.outcomes[0].settings
        differing = {n for outcome in self.outcomes for n in outcome.settings.differences(first)}
        return tuple(name for name in SPECS if name in differing - {self.name})

    @property
    def columns(self) -> tuple[str, ...]:
        scores = ("valid_loss", "valid_accuracy", "diverged")
        spread = ("mean_valid_loss", "lowest_valid_loss", "highest_valid_loss")
        return ("first_seed" if self.name == "seed" else self.name, "seed", *scores, *spread)

    @property
    def rows(self) -> tuple[tuple[object, ...], ...]:
        """One for each trial, with its value's mean and range beside it."""
        rows = []
        for outcome in self.outcomes:
            value = "off" if outcome.value is None else outcome.value
            spread = astuple(outcome.loss) if outcome.loss else (None, None, None)
            for trial in outcome.trials:
                scores = (trial.loss, trial.accuracy, trial.diverged)
                rows.append((value, trial.seed, *scores, *spread))
        return tuple(rows)


class Sweep:
    """Every value gets its first seed before any gets its second, so stopping early is useful.

    Seeds count up from the chosen one. `vectors` are those of `base_settings`, if already read.
    """

    def __init__(
        self,
        corpus: Corpus,
        base_settings: Settings,
        choices: Choices,
        name: str,
        values: Sequence[Any],
        seeds: int,
        steps: int,
        vectors: Floats | None = None,
        progress: Progress = no_progress,
    ) -> None:
        values = checked_values(name, values, seeds, steps)
        self.corpus = corpus
        self.seeds = seeds
        self.steps = steps
        self._vectors = {} if vectors is None else {base_settings.vectors: vectors}
        outcomes = tuple(
            SweepOutcome(value, settings_for(corpus, base_settings, {**choices, name: value}))
            for value in values
        )
        notes = unknown_warning(corpus.held_out_unknown)
        for outcome in outcomes:
            notes += self._try_out(outcome.settings, progress)
        require_effect(name, corpus, outcomes[0].settings)
        distinct = tuple(dict.fromkeys(map(str, notes)))
        baselines = task_of(corpus).baselines(base_settings) if corpus.numbers else {}
        self.results = SweepResults(name, outcomes, distinct, baselines)  # replaced, never changed
        self.trials_done = 0
        self.trial_count = len(values) * seeds
        self._trainer: Trainer | None = None

    @property
    def finished(self) -> bool:
        return self.trials_done == self.trial_count

    @property
    def share_done(self) -> float:
        current = self._trainer.update / (self.steps + 1) if self._trainer else 0.0
        return (self.trials_done + current) / self.trial_count

    def step(self, progress: Progress = no_progress) -> None:
        """One update of the current trial. If `progress` cancels it, the sweep can still go on."""
        if self.finished:
            return
        if self._trainer is None:
            repeat, index = divmod(self.trials_done, len(self.results.outcomes))
            settings = self.results.outcomes[index].settings
            self._trainer = self._start(replace(settings, seed=settings.seed + repeat), progress)
        trainer = self._trainer
        score = None
        with contextlib.suppress(DivergedError):
            if trainer.update < self.steps:
                trainer.step(progress)
            if trainer.update < self.steps:
                return
            trainer.require_finite()
            trainer.evaluate_last(progress)
            score = trainer.final_score(progress)
        seed = trainer.settings.seed
        curve = trainer.history.evaluations
        if score is not None and math.isfinite(score.loss):
            self._record(Trial(seed, score.loss, score.accuracy, curve, diverged=False))
        else:  # the last point would be that of the weights that the trainer went back to
            self._record(Trial(seed, None, None, curve[:-1], diverged=True))

    def _record(self, trial: Trial) -> None:
        outcomes = list(self.results.outcomes)
        index = self.trials_done % len(outcomes)
        outcomes[index] = replace(outcomes[index], trials=(*outcomes[index].trials, trial))
        self.results = replace(self.results, outcomes=tuple(outcomes))
        self.trials_done += 1
        self._trainer = None

    def _start(self, settings: Settings, progress: Progress) -> Trainer:
        vectors = self._vectors.get(settings.vectors)
        return Trainer(self.corpus, settings, vectors, progress=progress)

    def _try_out(self, settings: Settings, progress: Progress) -> list[Message]:
        """Raises for settings that cannot be trained, and says where they will be capped."""
        checked("seed", settings.seed + self.seeds - 1)
        if settings.vectors not in self._vectors:
            vectors, _ = load_vectors(self.corpus, settings, progress)
            if vectors is not None:
                self._vectors[settings.vectors] = vectors
        vectors = self._vectors.get(settings.vectors)
        batches, _ = plan(self.corpus, settings, vectors, CELLS[settings.cell])
        return limit_notices(settings, batches)


def checked_values(name: str, values: Sequence[Any], seeds: int, steps: int) -> list[Any]:
    """The distinct values in the setting's own type. Needs no corpus, so it can come first."""
    if name in SPECS and name not in VARIABLE:
        raise RnnvizError(
            "{label} changes the text, so the losses could not be compared. A sweep can vary: "
            "{names}.",
            label=Message(SPECS[name].label),
            names=", ".join(VARIABLE),
        )
    distinct = list(dict.fromkeys(checked(name, value) for value in values))
    if not distinct or seeds < 1 or steps < 1:
        raise RnnvizError("A sweep needs at least one value, one seed and one update.")
    if len(distinct) * seeds > MOST_TRIALS:
        raise RnnvizError(
            "A sweep can hold at most {most:,} runs. Use fewer values or seeds.", most=MOST_TRIALS
        )
    return distinct


def require_effect(name: str, corpus: Corpus, settings: Settings) -> None:
    """Refuses a setting that this run would ignore, as every value would score the same."""
    if reason := _why_ignored(name, corpus, settings):
        raise RnnvizError(
            "Every value of “{label}” would give the same result. {reason}",
            label=Message(SPECS[name].label),
            reason=reason,
        )


def _why_ignored(name: str, corpus: Corpus, settings: Settings) -> Message | None:
    task = task_of(corpus)
    if name in task.unused or (name == "window" and task.read_whole):
        return Message("This task does not use that setting.")
    if name in ("early_boost", "input_boost", "bias_boost") and settings.optimizer != "adam":
        return Message("Only Adam uses that setting.")
    if name in ("forget_bias", "bias_boost") and not settings.bias:
        return Message("This model has no biases.")
    cell = CELLS[settings.cell]
    if name == "forget_bias" and not (cell.keep_gate and cell.write_gate):
        return Message("This cell has no forget gate.")
    if name == "forget_bias" and settings.init == "chrono":
        return Message("Chrono initialisation sets that bias itself.")
    if not cell.has_W and (name == "gain" or (name == "init" and not has_memory_gate(cell))):
        return Message("This cell has no W.")
    if name == "threads":
        return Message("That setting changes only the speed.")
    if name == "tune_vectors" and settings.vectors is None:
        return Message("This run has no pre-trained vectors.")
    if name == "restarts" and settings.state != "carry":
        return Message("That setting applies only when the state is carried.")
    return None


def _spread(scores: list[float | None]) -> Spread | None:
    known = [score for score in scores if score is not None]
    return Spread(math.fsum(known) / len(known), min(known), max(known)) if known else None
