"""Scores text that the model does not train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, isnan, nan

import numpy as np

from rnnviz.i18n import Message
from rnnviz.model.arrays import Ints, Scratch
from rnnviz.model.network import Batch, forward
from rnnviz.model.output import Output
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.text.vocabulary import UNKNOWN_ID
from rnnviz.training.batches import scored_steps, sentence_spans
from rnnviz.training.settings import Settings

QUICK_TOKENS = 24_000
MUCH_UNKNOWN = 0.1  # of the scored tokens: from here on, a score is never shown without it
_STRETCH = 128  # the fewest steps that a quick score reads from one zero state
_LANES = 64
_ROWS_AT_ONCE = 2048
_LOGITS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Score:
    tokens: int  # how many were scored
    loss: float  # nats a token
    accuracy: float  # how often the top guess was right, which <unk> never is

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


@dataclass(frozen=True)
class Spans:
    """Stretches of a token stream, each read from a zero state."""

    ids: Ints
    starts: Ints
    lengths: Ints
    last_of: int | None  # score only each window of this length's last step; None for all steps

    @property
    def tokens(self) -> int:
        return int(self.lengths.sum())

    def groups(self, rows_at_once: int = _ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        """Runs of batches; within a run, each batch goes on from the state of the one before."""
        order = np.argsort(self.lengths, kind="stable")
        for at in range(0, len(order), _LANES):
            starts, lengths = (v[order[at : at + _LANES]] for v in (self.starts, self.lengths))
            longest, stride = int(lengths.max()), max(1, rows_at_once // len(starts))
            yield [
                self._batch(starts, lengths, first, min(stride, longest - first))
                for first in range(0, longest, stride)
            ]

    def _batch(self, starts: Ints, lengths: Ints, first: int, steps: int) -> Batch:
        position = np.arange(first, first + steps)[:, None]
        at = starts + np.minimum(position, lengths - 1)
        scored = scored_steps(steps, lengths - first, last_only=False)
        if self.last_of is not None:
            ends = (position + 1 == lengths) | ((position + 1) % self.last_of == 0)
            scored = ends & (position < lengths)
        return Batch(self.ids[at], self.ids[at + 1], scored)


def all_spans(ids: Ints, settings: Settings) -> Spans:
    """The whole text, read as the run's state mode reads it."""
    last_only = settings.outputs == "last"
    last_of = settings.window if last_only else None
    if settings.state == "carry":
        return Spans(ids, np.array([0]), np.array([len(ids) - 1]), last_of)
    return Spans(ids, *sentence_spans(ids, last_only), last_of)


def quick_spans(ids: Ints, settings: Settings, budget: int = QUICK_TOKENS) -> Spans:
    """An even sample of about `budget` tokens, in stretches that are scored side by side."""
    spans = all_spans(ids, settings)
    starts, lengths = spans.starts, spans.lengths
    if settings.state == "carry":
        stretch = settings.window * -(-_STRETCH // settings.window)
        starts = np.arange(0, len(ids) - 1, stretch)
        lengths = np.minimum(stretch, len(ids) - 1 - starts)
    if spans.last_of is not None:  # few steps are scored, so keep enough sequences
        budget = max(budget, 256 * int(np.minimum(lengths, settings.window).mean() + 1))
    stride = -(-int(lengths.sum()) // budget)
    return Spans(ids, starts[::stride], np.minimum(lengths[::stride], budget), spans.last_of)


def evaluate(weights: Weights, spans: Spans, progress: Progress = no_progress) -> Score:
    scratch = Scratch(weights.dense.dtype)
    rows_at_once = max(64, _LOGITS_AT_ONCE // weights.architecture.vocab)
    # Small enough pieces that even a large model can be cancelled promptly.
    steps_at_once = min(_ROWS_AT_ONCE, max(_LANES, (1 << 28) // weights.W.size))
    total, right, count, read = 0.0, 0, 0, 0
    with np.errstate(all="ignore"):
        for group in spans.groups(steps_at_once):
            state = None
            for batch in group:
                cell = forward(weights, batch.inputs, state, scratch)
                state = cell.final_state()
                s, y = cell.after[0], batch.targets.reshape(-1)
                if batch.scored is not None:
                    s, y = s[batch.scored.reshape(-1)], y[batch.scored.reshape(-1)]
                for at in range(0, len(y), rows_at_once):
                    progress(min(1.0, read / spans.tokens))
                    part = slice(at, at + rows_at_once)
                    output = Output(weights, s[part], y[part], scratch)
                    total += float(output.losses.sum(dtype=np.float64))
                    guesses = output.exps.argmax(axis=1)
                    right += int(((guesses == y[part]) & (guesses != UNKNOWN_ID)).sum())
                count += len(y)
                read += batch.inputs.size
    return Score(count, total / count, nan if isnan(total) else right / count)
