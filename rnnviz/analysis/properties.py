"""Things that are true of a place in a text, which a unit might keep track of."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.model import Model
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

    def over(self, model: Model, ids: Ints) -> Floats:
        """Its value just after each token has been read."""
        at = np.arange(len(ids))
        if self.kind == "position":
            return (at - _latest(ids == model.vocabulary.boundary)).astype(float)
        if self.kind == "after":
            seen = np.isin(ids, [model.token_id(token) for token in self.tokens])
            return (_latest(seen) > _latest(ids == model.vocabulary.boundary)).astype(float)
        values = np.zeros(len(ids))
        for first, last in self.spans if self.kind == "marked" else self._enclosed(model, ids):
            values[first : last + 1] = 1
        return values

    def _enclosed(self, model: Model, ids: Ints) -> list[tuple[int, int]]:
        """From each opener to the token before its closer."""
        pairs = [p for p in _PAIRS.get(self.kind, ()) if all(t in model.vocabulary for t in p)]
        if self.kind != "between" and not pairs:
            raise RnnvizError("This text has no such marks. Choose another property.")
        if self.kind == "between" and len(self.tokens) != 2:
            raise RnnvizError("Give two tokens: the one that opens, and the one that closes.")
        opener, closer = map(model.token_id, pairs[0] if pairs else self.tokens)
        spans, opened = [], list[int]()
        for at in np.flatnonzero((ids == opener) | (ids == closer)).tolist():
            opens = ids[at] == opener
            if opener == closer:
                # One stray quote would turn all that follows inside out, so look at its neighbour.
                before = model.vocabulary.tokens[ids[at - 1]]
                starts = ids[at - 1] == model.vocabulary.boundary or before.isspace()
                opens = starts or not (opened or before in TERMINATORS)
                opened *= not opens
            if opens:
                opened.append(at)
            elif opened and at - (first := opened.pop()) < _LONGEST_SPAN:
                spans.append((first, at - 1))
        return spans


def _latest(flags: Flags) -> Ints:
    """For each position, the last one so far where the flag was set, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))
