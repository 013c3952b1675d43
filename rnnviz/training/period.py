"""One stretch of training: when it ends, and what it achieved."""

import math
import time
from dataclasses import KW_ONLY, dataclass
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.measures import TaskScores
from rnnviz.training.evaluation import task_scores
from rnnviz.training.trainer import Trainer

_PATIENCE_EVALUATIONS = 10


@dataclass(frozen=True)
class Length:
    """The first limit reached ends the period. With none, it ends when learning does."""

    steps: int | None = None
    epochs: float | None = None
    seconds: float | None = None
    from_preset: bool = False  # whether a preset chose it, rather than the user

    def __post_init__(self) -> None:
        for name, value in self._limits.items():
            if value is not None and not 0 <= value < math.inf:
                raise RnnvizError("{name} must be 0 or more, not {value}.", name=name, value=value)

    def __bool__(self) -> bool:
        return any(value is not None for value in self._limits.values())

    @property
    def ends_on_best(self) -> bool:
        """Only a user who sets the length gets the latest weights, whatever they score."""
        return self.from_preset or not self

    @property
    def _limits(self) -> dict[str, float | None]:
        return {"steps": self.steps, "epochs": self.epochs, "seconds": self.seconds}


@dataclass(frozen=True)
class Summary(TaskScores):
    steps: int  # the run's total
    tokens: int  # read in this period
    seconds: float  # from this period's first update to its last
    tokens_per_second: float
    vocab_size: int
    train_loss: float | None
    valid_loss: float  # over all the held-out text, with the weights that the run ends on
    valid_accuracy: float
    _: KW_ONLY
    went_back: bool  # from its latest weights to its best ones
    best_update: int
    best_valid_loss: float
    best_valid_accuracy: float
    latest_valid_loss: float  # with the weights that the last update gave
    latest_valid_accuracy: float


class TrainingPeriod:
    def __init__(self, trainer: Trainer, length: Length) -> None:
        self.trainer = trainer
        self.length = length
        self._first_update = trainer.update
        self._first_tokens = trainer.tokens
        self._began: float | None = None
        self.seconds = 0.0
        self._gained_at = trainer.update
        self._left_behind: Weights | None = None  # the latest weights, if it ended on others
        best = trainer.best.loss if trainer.best else math.inf
        self._loss_to_beat = math.inf if math.isnan(best) else best

    def step(self, progress: Progress = no_progress) -> None:
        if self._began is None:
            self._began = time.perf_counter()
        self._left_behind = None
        try:
            self.trainer.step(progress)
        finally:
            self.seconds = time.perf_counter() - self._began

    def run(self, progress: Progress = no_progress) -> None:
        """Trains to the end. `progress` hears the share done, or 0 if the end is not known."""

        def report(_: float = 0) -> None:
            progress(self.share_done)

        while not self.finished:
            self.step(report)
            report()
        self.finish(report)

    def finish(self, progress: Progress = no_progress) -> None:
        """Scores the last weights, and goes back to the best unless the user set the length."""
        trainer = self.trainer
        trainer.require_finite()
        trainer.evaluate_last(progress)
        if self.length.ends_on_best and not trainer.has_best_weights:
            self._left_behind = trainer.weights.frozen_copy()
            trainer.use_best_weights()

    @property
    def tokens(self) -> int:
        return self.trainer.tokens - self._first_tokens

    @property
    def share_done(self) -> float:
        spent = (
            (self.trainer.update - self._first_update, self.length.steps),
            (self.tokens / self.trainer.batches.tokens_per_epoch, self.length.epochs),
            (self.seconds, self.length.seconds),
        )
        shares = (used / limit if limit else 1.0 for used, limit in spent if limit is not None)
        return min(1.0, max(shares, default=0.0))

    @property
    def finished(self) -> bool:
        return self.share_done >= 1 if self.length else self._stopped_learning()

    def _stopped_learning(self) -> bool:
        trainer = self.trainer
        latest = trainer.history.evaluations[-1]
        if latest.update != trainer.update or trainer.update == self._first_update:
            return False
        assert trainer.best is not None
        best = trainer.best.loss
        if best < self._loss_to_beat - trainer.task.real_gain(best):
            self._loss_to_beat = best
            self._gained_at = latest.update
        if latest.accuracy >= trainer.task.solved_at or best <= trainer.task.solved_loss:
            return True
        patience = trainer.task.patience or _PATIENCE_EVALUATIONS * trainer.evaluation_interval
        return trainer.overfitting or trainer.update - self._gained_at >= patience

    def status(self) -> str:
        """For a progress bar."""
        trainer = self.trainer
        loss = trainer.history.curves().train_loss
        held_out = trainer.history.evaluations[-1]
        parts = [tr("update {update:,}", update=trainer.update)]
        if loss is not None:
            parts.append(tr("loss {loss:.3f}", loss=loss))
        parts.append(tr("held-out {loss:.3f}", loss=held_out.loss))
        for name, score in trainer.task.headline_scores(held_out.accuracy).items():
            parts.append(f"{tr(name)} {score:.1%}")
        return ", ".join(parts)

    def totals(self) -> dict[str, Any]:
        """The part of a `Summary` that needs no scoring."""
        trainer = self.trainer
        return {
            "steps": trainer.update,
            "tokens": self.tokens,
            "seconds": self.seconds,
            "tokens_per_second": self.tokens / self.seconds if self.seconds else 0.0,
            "vocab_size": len(trainer.corpus.vocabulary),
            "train_loss": trainer.history.curves().train_loss,
        }

    def summary(self, progress: Progress = no_progress) -> Summary:
        """Scores all the held-out text, with the latest weights and with the best."""
        trainer = self.trainer
        trainer.evaluate_last(progress)
        assert trainer.best is not None
        best = latest = final = trainer.final_score(progress)
        if self._left_behind is not None:
            latest = trainer.final_score(progress, self._left_behind)
        if not trainer.has_best_weights:
            best = trainer.final_score(progress, trainer.best.weights)
        scores = task_scores(trainer.weights, trainer.task, trainer.settings, final, progress)
        return Summary(
            **vars(scores),
            **self.totals(),
            valid_loss=final.loss,
            valid_accuracy=final.accuracy,
            went_back=self._left_behind is not None,
            best_update=trainer.best.update,
            best_valid_loss=best.loss,
            best_valid_accuracy=best.accuracy,
            latest_valid_loss=latest.loss,
            latest_valid_accuracy=latest.accuracy,
        )
