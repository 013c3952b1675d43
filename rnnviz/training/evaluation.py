"""Scores text that the model does not train on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, isfinite, isnan, nan

import numpy as np

from rnnviz.i18n import Message
from rnnviz.model.fast.network import forward
from rnnviz.model.fast.output import output_of
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.measures import TaskScores, baseline_warning
from rnnviz.tasks.scores import ROWS_AT_ONCE, HeldOut, Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import SIDE_BY_SIDE
from rnnviz.tasks.task import Task

MUCH_UNKNOWN = 0.1  # of the scored tokens: from here on, a score is never shown without it
_LOGITS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Score:
    tokens: int  # how many were scored
    loss: float  # nats a token
    accuracy: float  # how often the top guess was right, which <unk> never is; NaN for numbers

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)


def perplexity(loss: float) -> float:
    return float("inf") if loss > 700 else exp(loss)


def unknown_warning(share: float) -> list[Message]:
    warning = Message(
        "{share:.0%} of the scored tokens are unknown. They all count as one token, <unk>, so the "
        "loss looks better than it is. Try a larger vocabulary, or character tokens.",
        share=share,
    )
    return [warning] if share >= MUCH_UNKNOWN else []


def evaluate(weights: Weights, held_out: HeldOut, progress: Progress = no_progress) -> Score:
    total = 0.0
    right = 0
    count = 0
    for marked in mark(weights, held_out, progress):
        total += float(marked.loss.sum(dtype=np.float64))
        right += int(marked.right.sum())
        count += int(marked.scored.sum())
    has_accuracy = weights.architecture.head.chooses and not isnan(total)
    return Score(count, total / count, right / count if has_accuracy else nan)


def task_scores(
    weights: Weights,
    task: Task,
    settings: TaskSettings,
    score: Score,
    progress: Progress = no_progress,
    with_baselines: bool = True,
) -> TaskScores:
    """What the task adds to `score`, on all its held-out data, and how simpler methods do there."""
    own = TaskScores()
    if isfinite(score.loss):
        own = task.scores(weights, mark(weights, task.held_out(settings), progress), progress)
    baselines = task.final_baselines(settings, progress) if with_baselines else {}
    name = task.baseline_measure
    network = (vars(score) | vars(own))[name]
    warning = None if network is None else baseline_warning(name, network, baselines)
    return replace(own, baselines=baselines, baseline_measure=name, baseline_warning=warning)


def mark(weights: Weights, held_out: HeldOut, progress: Progress = no_progress) -> Iterator[Marked]:
    scratch = Scratch(weights.dense.dtype)
    read = 0
    rows_at_once = max(64, _LOGITS_AT_ONCE // len(weights.V))
    # Small enough pieces that even a large model can be cancelled promptly.
    steps_at_once = min(
        ROWS_AT_ONCE, max(SIDE_BY_SIDE, (1 << 28) // weights.architecture.step_cost)
    )
    for group in held_out.groups(steps_at_once):
        state = None
        for batch in group:
            y = batch.targets
            scored = np.ones(y.shape[:2], bool) if batch.scored is None else batch.scored
            loss = np.zeros(scored.shape, scratch.dtype)
            y_rows = y.reshape(scored.size, *y.shape[2:])
            guesses = np.zeros(y_rows.shape, np.result_type(y, int))
            with np.errstate(all="ignore"):
                passed = forward(weights, replace(batch, start=state), scratch)
                state = passed.final_state()
                rows = np.flatnonzero(scored)
                for first in range(0, len(rows), rows_at_once):
                    part = rows[first : first + rows_at_once]
                    progress(min(1.0, read / held_out.tokens))
                    output = output_of(weights, passed.features[part], y_rows[part], scratch)
                    loss.flat[part] = output.losses
                    guesses[part] = output.guesses()
            read += batch.inputs.shape[0] * batch.inputs.shape[1]
            guesses = guesses.reshape(y.shape)
            right = np.zeros_like(scored)
            if weights.architecture.head.chooses:
                right = scored & (guesses == y) & (guesses != held_out.unknown)
            yield Marked(batch, scored, loss, guesses, right)
