"""Turns a document into a stream of ids, a block at a time."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from rnnviz.progress import Progress
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, BOUNDARY_ID, UNKNOWN, UNKNOWN_ID, Ids, Vocabulary

BLOCK = 1 << 18


@dataclass
class Numbered:
    """A text with every distinct token numbered in order of appearance."""

    types: list[str]
    ids: Ids  # starts with a boundary, and ends with one

    def head(self, tokens: int) -> tuple[str, ...]:
        return tuple(self.types[index] for index in self.ids[1 : tokens + 1])

    def counts(self, end: int, progress: Progress) -> NDArray[np.int64]:
        """How often each token but the two special ones occurs before `end`."""
        counts = np.zeros(len(self.types), dtype=np.int64)
        for block in _blocks(self.ids[:end], progress):
            seen = np.bincount(block)
            counts[: len(seen)] += seen
        counts[[UNKNOWN_ID, BOUNDARY_ID]] = 0
        return counts

    def vocabulary(self, size: int, counts: NDArray[np.int64]) -> Vocabulary:
        """The most frequent tokens. Of equals, the earlier comes first."""
        ranked = np.argsort(-counts, kind="stable")[: min(size - 2, np.count_nonzero(counts))]
        return Vocabulary(tuple(self.types[index] for index in (UNKNOWN_ID, BOUNDARY_ID, *ranked)))

    def renumber(self, vocabulary: Vocabulary, progress: Progress) -> tuple[Ids, float]:
        """The stream in the vocabulary's ids, and its unknown rate. It reuses `ids`' memory."""
        table = self._in(vocabulary)
        unknown = 0
        for block in _blocks(self.ids, progress):
            block[:] = table[block]
            unknown += int(np.count_nonzero(block == vocabulary.unknown))
        self.ids[0] = vocabulary.boundary
        return self.ids, unknown / max(1, len(self.ids) - 1)

    def drop_unknown(self, vocabulary: Vocabulary) -> int:
        """For a vocabulary that has no token to stand for them. Gives how many there were."""
        before = len(self.ids)
        if vocabulary.unknown == ABSENT:
            self.ids = self.ids[(self._in(vocabulary) != ABSENT)[self.ids]]
        return before - len(self.ids)

    def _in(self, vocabulary: Vocabulary) -> Ids:
        table = vocabulary.encode(self.types)
        if self.types[BOUNDARY_ID] not in vocabulary:  # a model from elsewhere has its own
            table[BOUNDARY_ID] = vocabulary.boundary
        return table


def number(chunks: Iterator[str], tokenizer: Tokenizer) -> Numbered:
    numbers: dict[str, int] = defaultdict(count(2).__next__)
    numbers |= {UNKNOWN: UNKNOWN_ID, tokenizer.boundary: BOUNDARY_ID}
    blocks: list[NDArray[np.integer]] = [np.array([BOUNDARY_ID])]
    for tokens in tokenizer.stream(chunks):
        # NumPy drops the GIL too briefly for the window to take it, yet restarts its wait.
        time.sleep(0.0002)
        ids = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        if tokenizer.kind != "char":
            before = np.append(blocks[-1][-1], ids)[:-1]
            ids = ids[(ids != BOUNDARY_ID) | (before != BOUNDARY_ID)]
        if len(ids):
            blocks.append(ids.astype(np.min_scalar_type(len(numbers))))
    if blocks[-1][-1] != BOUNDARY_ID:
        blocks.append(np.array([BOUNDARY_ID]))
    stream = np.empty(sum(map(len, blocks)), dtype=np.int32)
    end = len(stream)
    while blocks:
        block = blocks.pop()
        stream[end - len(block) : end] = block
        end -= len(block)
    return Numbered(list(numbers), stream)


def _blocks(ids: Ids, progress: Progress) -> Iterator[Ids]:
    for start in range(0, len(ids), BLOCK):
        progress(start / len(ids))
        yield ids[start : start + BLOCK]
