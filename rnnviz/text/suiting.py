"""Picks tokens and a vocabulary size for a text that the usual thousand words do not cover."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rnnviz.text.corpus import TextOptions
from rnnviz.text.tokens.tokenizer import Tokenizer

ROOMY_VOCABULARY = 4000
_TOO_UNKNOWN = {"word": 0.2, "whitespace": 0.2, "char": 0.01}  # shares of the text
_TOO_UNKNOWN_WITH_ROOM = 0.16
_ENOUGH_WORDS = 100

Counts = NDArray[np.int64]  # how often each token occurs


def needs_characters(sample: Iterable[str], words: Tokenizer) -> bool:
    """Whether too few of the words come again to learn them, as with names or classical Chinese."""
    counter = Counter(token for tokens in words.stream(sample) for token in tokens)
    del counter[words.boundary]
    counts = np.array([*counter.values(), 0])
    if counts.sum() < _ENOUGH_WORDS:
        return False
    once = np.count_nonzero(counts == 1) / counts.sum()
    # A word that was seen once is as good as unknown, however large the vocabulary.
    unlearnable = max(once, _left_out(counts, ROOMY_VOCABULARY))
    too_many = _left_out(counts, TextOptions.vocab) > _TOO_UNKNOWN["word"]
    return bool(once > 0.8 or (too_many and unlearnable > _TOO_UNKNOWN_WITH_ROOM))


def is_one_word_each(lines: str, words: Tokenizer) -> bool:
    """Whether examples, one a line, are names or codes, which only their characters describe."""
    tokens = [token for token in words.split(lines) if token != words.boundary]
    return len(tokens) < 2 * (lines.count("\n") + 1) and len(set(tokens)) > len(tokens) / 2


def needs_room(counts: Counts, kind: str) -> bool:
    return _left_out(counts, TextOptions.vocab) > _TOO_UNKNOWN[kind]


def _left_out(counts: Counts, vocab: int) -> float:
    return float(np.sort(counts)[:-vocab].sum() / max(1, counts.sum()))
