"""Updates that are worked out on a copy, and leave the run as it is."""

import contextlib
import math

import numpy as np

from rnnviz.model.arrays import Ints
from rnnviz.model.fast.gradient import Gradient
from rnnviz.model.weights import Weights
from rnnviz.text.corpus import Corpus
from rnnviz.training.divergence import DivergedError
from rnnviz.training.history import History
from rnnviz.training.optimizers import OPTIMIZERS, Boosts
from rnnviz.training.state import Best, Checkpoint, RunState
from rnnviz.training.trainer import Trainer


def rehearse(
    at: Checkpoint, weights: Weights, gradient: Weights, rows: Ints, scale: float
) -> tuple[Weights, list[Weights]]:
    """The weights and the optimizer's memory after one update, in float64 copies."""

    def copy(store: Weights, kept: Ints | slice = slice(None)) -> Weights:
        table = store.table[kept].astype(np.float64)
        dense = store.dense.astype(np.float64)
        return Weights(store.architecture, table, dense)

    settings = at.settings
    if settings.tie:  # the tokens' vectors are the rows of V, so the table is empty
        rows = rows[:0]
    optimizer = OPTIMIZERS[settings.optimizer](copy(weights), not settings.frozen_table)
    optimizer.memory = [copy(store) for store in at.optimizer_memory]
    optimizer.count = at.optimizer_count
    rate = settings.rate_at(at.update)
    boosts = Boosts(settings.input_boost, settings.bias_boost)
    optimizer.apply(
        Gradient(rows, copy(gradient, rows)), rate, scale, settings.weight_decay, boosts
    )
    return optimizer.weights, optimizer.memory


def next_weights(corpus: Corpus, at: Checkpoint) -> Weights:
    """The weights that the run's next update will give."""
    vectors = at.weights.named.get("vectors") if at.settings.vectors else None
    best = Best(at.update, math.inf, at.weights)
    trainer = Trainer.resume(RunState(corpus, at, best, History().curves(), vectors, ""))
    with contextlib.suppress(DivergedError):
        trainer.step(evaluating=False)
    return trainer.weights
