"""The one trainer that the window, the command line and the Python API all drive."""

import math
from collections import deque
from dataclasses import replace
from typing import NoReturn

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats
from rnnviz.model.batch import Batch
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.registry import CELLS
from rnnviz.model.fast.dropout import Dropout
from rnnviz.model.fast.gradient import Gradient, loss_and_gradient
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.initialise import initial_weights
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.training import blas
from rnnviz.training.checkpoints import Checkpoints
from rnnviz.training.divergence import DivergedError, DivergenceGuard
from rnnviz.training.evaluation import Score, evaluate
from rnnviz.training.history import HeldOutPoint, History, Milestone
from rnnviz.training.memory import require_room
from rnnviz.training.optimizers import OPTIMIZERS, Boosts
from rnnviz.training.settings import SPECS, Choices, Settings
from rnnviz.training.state import Best, Checkpoint, RunState

# Training reads this many tokens for each one that evaluation scores. Scoring a token costs about
# 0.4 of training on one.
_TRAINED_PER_EVALUATED = 6
_UFUNC_BUFFER = 1024  # elements: NumPy copies strided operands through it, so keep it in L1
_OVERFIT_EVALUATIONS = 3
_OVERFIT_MARGIN = 0.05
_BATCH_SETTINGS = {"batch", "window", "state", "restarts"}


def architecture_of(
    corpus: Corpus, settings: Settings, vectors: Floats | None, cell: Cell
) -> Architecture:
    learned = settings.hidden if settings.tie else settings.embedding or 0
    usual = Architecture(
        cell,
        len(corpus.vocabulary),
        settings.hidden,
        settings.bias,
        learned if vectors is None else vectors.shape[1],
        settings.layers,
        settings.tie,
        bidirectional=settings.bidirectional,
    )
    return replace(usual, **task_of(corpus).shape(settings))


def plan(
    corpus: Corpus, settings: Settings, vectors: Floats | None, cell: Cell
) -> tuple[Batches, Architecture]:
    """Refuses settings that cannot be trained, before anything large is allocated."""
    shape = architecture_of(corpus, settings, vectors, cell)
    batches = task_of(corpus).batches(settings)
    require_room(shape, settings, batches.size * batches.steps)
    return batches, shape


class Trainer:
    """Not thread-safe: one thread drives it, and others get copies from it."""

    evaluation_interval: int  # in updates
    _early_evaluations: set[int]
    _carried: Floats

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        vectors: Floats | None = None,
        resume: RunState | None = None,
        progress: Progress = no_progress,
        start: Weights | None = None,
    ) -> None:
        """`start` takes the place of random weights."""
        self.corpus = corpus
        self.settings = settings
        self.vectors = vectors
        self.task = task_of(corpus)
        # A run keeps the cell that it began with, even if the cell's file is loaded again.
        self.cell = resume.checkpoint.weights.architecture.cell if resume else CELLS[settings.cell]
        self._plan_batches(settings)
        self._scratch = Scratch(settings.dtype)
        self._limit_threads()
        self.rng = np.random.default_rng(settings.seed)
        self.weights = initial_weights(
            self.architecture,
            self.rng,
            settings.dtype,
            init="uniform" if resume else settings.init,
            gain=settings.gain,
            input_range=settings.input_range,
            forget_bias=settings.forget_bias,
            horizon=settings.window,
            vectors=vectors,
        )
        if start is not None:
            self.weights.assign(start)
        self._make_optimizer()
        self.update = self.tokens = 0
        # Earlier checkpoints, if they are to be saved with the run.
        self.moments = Checkpoints(resume.moments) if resume and resume.moments else None
        self.last_batch: Batch | None = None
        self.history = History(resume.curves if resume else None)
        self._stopping_losses: deque[HeldOutPoint] = deque(maxlen=_OVERFIT_EVALUATIONS)
        self.best = resume.best if resume else None
        if resume:
            self._restore(resume.checkpoint)
        self._guard = DivergenceGuard(self.weights, self.update, self.task.blind_loss)
        if self.best is None:
            self.evaluate_now(progress)

    @classmethod
    def resume(cls, state: RunState, choices: Choices | None = None) -> "Trainer":
        trainer = cls(state.corpus, state.settings, state.vectors, state)
        trainer.change(choices or {})
        return trainer

    def step(self, progress: Progress = no_progress, evaluating: bool = True) -> None:
        """One update. `progress` lets a long evaluation be cancelled; the update still stands."""
        settings = self.settings
        self.corpus.require_text()
        self._limit_threads()
        batch, tokens = self.batches.draw(self.rng, self._carried)
        dropout = Dropout(self.rng, settings.dropout, settings.input_dropout)
        with np.errstate(all="ignore"):  # overflow is judged below, by its results
            np.setbufsize(_UFUNC_BUFFER)  # until the end of this block
            loss, gradient, final_state = loss_and_gradient(
                self.weights,
                batch,
                mean=True,
                truncate=settings.truncate,
                dropout=dropout,
                scratch=self._scratch,
            )
            *norms, norm = self._norms(gradient)
            trouble = self._guard.trouble(self.weights, self.update, loss, norm)
            if trouble is None:
                scale = settings.clip / norm if settings.clip and norm > settings.clip else 1.0
                rate = settings.rate_at(self.update)
                boosts = Boosts(settings.input_boost, settings.bias_boost)
                self.optimizer.apply(gradient, rate, scale, settings.weight_decay, boosts)
        self.last_batch = batch
        self._carried = final_state
        self.update += 1
        self.tokens += tokens
        self.history.add_update(self.update, loss, *norms, norm, clip=settings.clip)
        if trouble is not None:
            self._give_up(trouble)
        due = self.update % self.evaluation_interval == 0 or self.update in self._early_evaluations
        if self.moments is not None:
            self.moments.consider(self)
        if due and evaluating:
            self.evaluate_now(progress)

    def change(self, choices: Choices) -> None:
        """Changes settings in mid-run. Nothing changes if any of them is refused."""
        settings = self.settings.changed(choices)
        changed = settings.differences(self.settings)
        for name in changed:
            if not SPECS[name].live:
                raise RnnvizError(
                    "{label} cannot change in a run that has begun. Start a new run to change it.",
                    label=Message(SPECS[name].label),
                )
        if changed.keys() & _BATCH_SETTINGS:
            self._plan_batches(settings)
        self.settings = settings
        if "optimizer" in changed:
            self._make_optimizer()
        if changed:
            self._guard.keep_next = True
        if self.update:
            for name, value in changed.items():
                self.history.add_mark(Milestone(self.update, name, value))

    def evaluate_now(self, progress: Progress = no_progress) -> None:
        """Adds a point to the held-out curve, and keeps the weights if they are the best yet."""
        score = self._quick_score(progress)
        self.history.add_evaluation(score)
        loss = score.loss
        if self._stopping_data is not None and self.corpus.has_text:
            loss = evaluate(self.weights, self._stopping_data, progress).loss
            self._stopping_losses.append(score._replace(loss=loss))
        if self.best is None or loss < self.best.loss or math.isnan(self.best.loss):
            self.best = Best(self.update, loss, self.weights.frozen_copy())

    def evaluate_last(self, progress: Progress = no_progress) -> None:
        """Scores the latest weights if that has not been done, as they may be the best."""
        if self.history.evaluations[-1].update != self.update:
            self.evaluate_now(progress)

    def final_score(
        self, progress: Progress = no_progress, weights: Weights | None = None
    ) -> Score:
        """Scores all the held-out text. The curve's points may use only a sample of it."""
        self.corpus.require_text()
        return evaluate(weights or self.weights, self.task.held_out(self.settings), progress)

    def use_best_weights(self) -> None:
        """Goes back to the best weights. The count of updates and the curve are kept."""
        self.evaluate_last()
        assert self.best is not None
        self._take_weights(self.best.weights)
        self.history.add_return(self._quick_score(), self.best.update)
        self._guard.keep_next = True
        if self.moments is not None:
            self.moments.keep(self)

    @property
    def has_best_weights(self) -> bool:
        return self.best is not None and (
            np.array_equal(self.weights.dense, self.best.weights.dense, equal_nan=True)
            and np.array_equal(self.weights.table, self.best.weights.table, equal_nan=True)
        )

    def set_weight(self, name: str, row: int, column: int, value: float) -> None:
        """One entry, typed in by hand."""
        if not abs(value) <= 1e6:
            raise RnnvizError("A weight must be a number between −1,000,000 and 1,000,000.")
        self.weights.named[name][row, column] = value
        self._guard.keep_next = True
        self.history.add_mark(
            Milestone(self.update, "typed", f"{name}[{row}, {column}] = {value:g}")
        )
        self.evaluate_now()

    def require_finite(self) -> None:
        """Checks the final weights, which no later `step` will check."""
        if not self.weights.finite:
            self._give_up(Message("the weights overflowed"))

    @property
    def epochs(self) -> float:
        return self.tokens / self.batches.tokens_per_epoch

    @property
    def unsteady(self) -> bool:
        """Whether the loss is so high that training may be about to diverge."""
        return self._guard.alarmed

    @property
    def overfitting(self) -> bool:
        """Whether held-out loss has clearly turned upward while training loss is below it."""
        latest = self.history.evaluations[-_OVERFIT_EVALUATIONS:]
        if self._stopping_data is not None:  # the held-out loss must decide nothing
            latest = tuple(self._stopping_losses)
        if self.best is None or self.task.endless or len(latest) < _OVERFIT_EVALUATIONS:
            return False
        above = all(
            e.update > self.best.update and e.loss > self.best.loss + _OVERFIT_MARGIN
            for e in latest
        )
        return above and (self.history.curves().train_loss or math.inf) < self.best.loss

    def checkpoint(self, weights: Weights | None = None) -> Checkpoint:
        """`weights` is a frozen copy of the present ones, if there is one to share."""
        return Checkpoint(
            self.settings,
            self.update,
            self.tokens,
            weights or self.weights.frozen_copy(),
            tuple(store.frozen_copy() for store in self.optimizer.memory),
            self.optimizer.count,
            dict(self.rng.bit_generator.state),
            self.batches.position.copy(),
            self._carried.copy(),
        )

    def state(self, sentence: str | None = None) -> RunState:
        sentence = self.corpus.sentence if sentence is None else sentence
        now = self.checkpoint()
        curves = self.history.curves()
        moments = self.moments.kept if self.moments else ()
        return RunState(self.corpus, now, self.best, curves, self.vectors, sentence, moments)

    def keep_moments(self) -> None:
        """From now on, its state includes checkpoints from along the way."""
        if self.moments is None:
            self.moments = Checkpoints((self.checkpoint(),))

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.update = checkpoint.update
        self.tokens = checkpoint.tokens
        self.weights.assign(checkpoint.weights)
        for store, saved in zip(self.optimizer.memory, checkpoint.optimizer_memory, strict=True):
            store.assign(saved)
        self.optimizer.count = checkpoint.optimizer_count
        self.rng.bit_generator.state = checkpoint.random_state
        self.batches.position = checkpoint.position.copy()
        self._carried = checkpoint.carried.copy()

    def _plan_batches(self, settings: Settings) -> None:
        batches, self.architecture = plan(self.corpus, settings, self.vectors, self.cell)
        self.batches = batches
        self._carried = self.architecture.zero_state(batches.size, settings.dtype)
        self._quick_held_out = self.task.held_out(settings, quick=True)
        self._stopping_data = self.task.stopping_data()
        scored = self._stopping_data or self._quick_held_out
        updates = _TRAINED_PER_EVALUATED * scored.tokens / batches.tokens_per_update
        self.evaluation_interval = 10 * math.ceil(updates / 10)
        # The curve falls fastest at first.
        self._early_evaluations = {self.evaluation_interval // part for part in (2, 5)}

    def _make_optimizer(self) -> None:
        train_table = not self.settings.frozen_table
        self.optimizer = OPTIMIZERS[self.settings.optimizer](self.weights, train_table)

    def _limit_threads(self) -> None:
        threads = min(self.settings.threads, blas.cores())
        blas.limit_threads(threads)
        self._scratch.in_bands = threads == 1 and blas.has_small_kernels()

    def _norms(self, gradient: Gradient) -> tuple[float, float, float, float]:
        """Of U's, W's and V's gradients, and of the whole gradient."""
        shape = self.architecture
        values = gradient.values
        U = sum(_square(values.dense[place]) for place in shape.places["U"])
        W = sum(_square(values.dense[place]) for place in shape.places["W"])
        V = _square(values.V)
        rest = _square(values.others)
        table = _square(values.table) if self.optimizer.train_table else 0.0
        if shape.vector_size:
            rest += table
        else:  # with one-hot input, the table is the first layer's U
            U += table
        return math.sqrt(U), math.sqrt(W), math.sqrt(V), math.sqrt(U + W + V + rest)

    def _quick_score(self, progress: Progress = no_progress) -> HeldOutPoint:
        if not self.corpus.has_text:
            return HeldOutPoint(self.update, math.nan, math.nan)
        score = evaluate(self.weights, self._quick_held_out, progress)
        return HeldOutPoint(self.update, score.loss, score.accuracy)

    def _take_weights(self, weights: Weights) -> None:
        """Also clears the optimizer's memory and the carried state, which fit the old weights."""
        self.weights.assign(weights)
        self.optimizer.forget()
        self._carried = np.zeros_like(self._carried)
        self.last_batch = None

    def _give_up(self, cause: Message) -> NoReturn:
        self._take_weights(self._guard.good)
        self.history.add_mark(Milestone(self.update, "weights", self._guard.good_update))
        self.evaluate_now()
        clipping = self.settings.clip is not None
        raise DivergedError(self.update, cause, self._guard.good_update, clipping)


def _square(array: Floats) -> float:
    square = float(np.vdot(array, array))
    if square == math.inf:  # a gradient may be finite, and worth clipping, when its square is not
        return float(np.square(array, dtype=np.float64).sum())
    return square
