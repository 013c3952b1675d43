"""Stretches of a token stream, for scoring it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.model.arrays import Flags, Ints
from rnnviz.model.batch import Batch
from rnnviz.tasks.scores import QUICK_TOKENS, ROWS_AT_ONCE
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID, Vocabulary

SIDE_BY_SIDE = 64  # the most stretches in one batch
_STRETCH = 128  # the fewest steps that a quick score reads from one zero state
_USUAL = Vocabulary(())  # for the ids of the two special tokens


def sentence_spans(ids: Ints, last_only: bool, boundary: int = BOUNDARY_ID) -> tuple[Ints, Ints]:
    """Each sentence's first input position and its number of steps."""
    edges = np.unique(np.concatenate(([0, len(ids) - 1], np.flatnonzero(ids == boundary))))
    starts = edges[:-1]
    lengths = np.diff(edges)
    if last_only:  # predicting the closing boundary alone would teach nothing
        lengths[(ids[edges[1:]] == boundary) & (lengths > 1)] -= 1
    return starts, lengths


def scored_steps(steps: int, lengths: Ints, last_only: bool) -> Flags | None:
    """Which of a window's steps have a loss, when each sequence is `lengths` long."""
    position = np.arange(1, steps + 1)[:, None]
    if last_only:
        return np.asarray(position == lengths)
    return None if lengths.min() >= steps else position <= lengths


@dataclass(frozen=True)
class Spans:
    """Stretches of a token stream, each read from a zero state."""

    ids: Ints
    starts: Ints
    lengths: Ints
    last_of: int | None  # score only each window of this length's last step; None for all steps
    unknown: int

    @property
    def tokens(self) -> int:
        return int(self.lengths.sum())

    def groups(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[list[Batch]]:
        """Runs of batches; within a run, each batch goes on from the state of the one before."""
        order = np.argsort(self.lengths, kind="stable")
        for at in range(0, len(order), SIDE_BY_SIDE):
            chosen = order[at : at + SIDE_BY_SIDE]
            starts = self.starts[chosen]
            lengths = self.lengths[chosen]
            longest = int(lengths.max())
            stride = max(1, rows_at_once // len(starts))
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


def all_spans(ids: Ints, settings: TaskSettings, words: Vocabulary = _USUAL) -> Spans:
    """The whole text, read as the run's state mode reads it."""
    last_only = settings.outputs == "last"
    last_of = settings.window if last_only else None
    if settings.state == "carry":
        return Spans(ids, np.array([0]), np.array([len(ids) - 1]), last_of, words.unknown)
    return Spans(ids, *sentence_spans(ids, last_only, words.boundary), last_of, words.unknown)


def quick_spans(
    ids: Ints, settings: TaskSettings, words: Vocabulary = _USUAL, budget: int = QUICK_TOKENS
) -> Spans:
    """An even sample of about `budget` tokens, in stretches that are scored side by side."""
    spans = all_spans(ids, settings, words)
    starts = spans.starts
    lengths = spans.lengths
    if settings.state == "carry":
        stretch = settings.window * math.ceil(_STRETCH / settings.window)
        starts = np.arange(0, len(ids) - 1, stretch)
        lengths = np.minimum(stretch, len(ids) - 1 - starts)
    if spans.last_of is not None:  # few steps are scored, so keep enough sequences
        budget = max(budget, 256 * int(np.minimum(lengths, settings.window).mean() + 1))
    stride = math.ceil(lengths.sum() / budget)
    return replace(spans, starts=starts[::stride], lengths=np.minimum(lengths[::stride], budget))
