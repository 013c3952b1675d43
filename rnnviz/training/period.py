"""One stretch of training: when it ends, and what it achieved."""

import math
import time
from dataclasses import dataclass
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.progress import Progress, no_progress
from rnnviz.training.trainer import Trainer

_REAL_GAIN = 0.002  # nats
_PATIENCE_EVALUATIONS = 10


@dataclass(frozen=True)
class Length:
    """The first limit reached ends the period. With none, it ends when learning does."""

    steps: int | None = None
    epochs: float | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 <= value < math.inf:
                raise RnnvizError("{name} must be 0 or more, not {value}.", name=name, value=value)

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())


@dataclass(frozen=True)
class Summary:
    steps: int  # the run's total
    tokens: int  # read in this period
    seconds: float  # from this period's first update to its last
    tokens_per_second: float
    vocab_size: int
    train_loss: float | None
    valid_loss: float  # over all the held-out text
    valid_accuracy: float
    exact: float | None = None  # for a translator, the share of whole translations that are right


class TrainingPeriod:
    def __init__(self, trainer: Trainer, length: Length) -> None:
        self.trainer, self.length = trainer, length
        self._first_update, self._first_tokens = trainer.update, trainer.tokens
        self._began: float | None = None
        self.seconds = 0.0
        self._gained_at = trainer.update
        best = trainer.best.loss if trainer.best else math.inf
        self._loss_to_beat = math.inf if math.isnan(best) else best

    def step(self, progress: Progress = no_progress) -> None:
        if self._began is None:
            self._began = time.perf_counter()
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
        self.trainer.require_finite()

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
        if latest.loss < self._loss_to_beat - _REAL_GAIN:
            self._loss_to_beat, self._gained_at = latest.loss, latest.update
        if latest.accuracy >= trainer.task.solved_at:
            return True
        patience = trainer.task.patience or _PATIENCE_EVALUATIONS * trainer.evaluation_interval
        return trainer.overfitting or trainer.update - self._gained_at >= patience

    def status(self) -> str:
        """For a progress bar."""
        trainer = self.trainer
        loss, held_out = trainer.history.curves().train_loss, trainer.history.evaluations[-1]
        parts = [
            tr("update {update:,}", update=trainer.update),
            "" if loss is None else tr("loss {loss:.3f}", loss=loss),
            tr("held-out {loss:.3f}", loss=held_out.loss),
            f"{tr('accuracy')} {held_out.accuracy:.1%}" * trainer.task.by_accuracy,
        ]
        return ", ".join(filter(None, parts))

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
        """Scores all the held-out text."""
        self.trainer.evaluate_last(progress)
        score = self.trainer.final_score(progress)
        scores: dict[str, Any] = {
            "valid_loss": score.loss,
            "valid_accuracy": score.accuracy,
            "exact": score.exact,
        }
        return Summary(**self.totals() | scores)
