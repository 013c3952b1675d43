"""Things that are true of a place in a text, which a unit might keep track of."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.text.tokens.words import TERMINATORS

_PAIRS = {"quotes": ("“”", "「」", '""', "‘’", "''"), "brackets": ("()", "（）", "[]", "{}")}
_LONGEST_SPAN = 1000  # tokens: an opener that waits longer was never closed


@dataclass(frozen=True)
class Property:
    kind: str  # quotes, brackets, between, after, position or marked
    tokens: tuple[str, ...] = ()  # the opener and closer; or those that `after` looks for
    spans: tuple[tuple[int, int], ...] = ()  # first and last positions in the held-out text

    @property
    def yes_or_no(self) -> bool:
        return self.kind != "position"

    def over(self, text: ChainText) -> Floats:
        """Its value at each position of the text, whichever way a chain reads it."""
        boundaries = text.ids == text.vocabulary.boundary
        if self.kind == "position":
            return (np.arange(len(text)) - _latest(boundaries)).astype(float)
        if self.kind == "after":
            seen = np.isin(text.ids, [text.token_id(token) for token in self.tokens])
            return (_latest(seen) > _latest(boundaries)).astype(float)
        spans = self.spans if self.kind == "marked" else _enclosed(text, *self._marks(text))
        values = np.zeros(len(text))
        for first, last in spans:
            values[first : last + 1] = 1
        return values

    def _marks(self, text: ChainText) -> tuple[int, int]:
        """The ids of the token that opens a span, and of the one that closes it."""
        if self.kind == "between":
            if len(self.tokens) != 2:
                raise RnnvizError("Give two tokens: the one that opens, and the one that closes.")
            return text.token_id(self.tokens[0]), text.token_id(self.tokens[1])
        for pair in _PAIRS.get(self.kind, ()):
            if all(mark in text.vocabulary for mark in pair):
                return text.token_id(pair[0]), text.token_id(pair[1])
        raise RnnvizError("This text has no such marks. Choose another property.")


def _enclosed(text: ChainText, opener: int, closer: int) -> list[tuple[int, int]]:
    """From each opener to the token before its closer, and never from one example to the next."""
    ids = text.ids
    boundary = text.vocabulary.boundary
    marks = np.flatnonzero((ids == opener) | (ids == closer))
    examples = text.locate(marks)[0] if text.has_examples else np.zeros(len(marks), int)
    spans = []
    opened: list[int] = []
    current = 0
    for position, example in zip(marks.tolist(), examples.tolist(), strict=True):
        if example != current:
            current = example
            opened.clear()
        opens = ids[position] == opener
        if opener == closer:
            # One stray quote would turn all that follows inside out, so look at its neighbour.
            before = text.vocabulary.tokens[ids[position - 1]]
            starts = ids[position - 1] == boundary or before.isspace()
            opens = starts or not (opened or before in TERMINATORS)
            if opens:
                opened.clear()
        if opens:
            opened.append(position)
        elif opened:
            first = opened.pop()
            if position - first < _LONGEST_SPAN:
                spans.append((first, position - 1))
    return spans


def _latest(flags: Flags) -> Ints:
    """For each position, the last one so far where the flag was set, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))
