"""Finds the training text that is most like a given one, for a translator's baseline."""

import numpy as np

from rnnviz.model.arrays import Ints
from rnnviz.text.examples import Rows
from rnnviz.text.tokens.vocabulary import Vocabulary

# A search looks at no more matches than this, so that its cost does not grow with the corpus.
_MOST_MATCHES = 3000


class NearestText:
    """By the cosine of two texts' terms, which are their tokens and their pairs of neighbours.

    A term has more weight the fewer texts it is in (its inverse document frequency, IDF).
    """

    def __init__(self, texts: Rows, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        count = len(texts)
        terms = self._terms(texts.ids)
        rows = np.tile(np.repeat(np.arange(count), texts.lengths + 1), 2)
        order = np.lexsort((rows, terms))
        terms = terms[order]
        rows = rows[order]
        is_new = np.r_[True, (np.diff(terms) != 0) | (np.diff(rows) != 0)]

        # The texts that have each term lie together in `_rows`.
        self._rows = rows[is_new]
        self._known, self._starts, self._counts = np.unique(
            terms[is_new], return_index=True, return_counts=True
        )
        self._squared_idf = np.log((count + 1) / self._counts) ** 2
        self._norms = np.sqrt(np.bincount(self._rows, np.repeat(self._squared_idf, self._counts)))

    def row_for(self, ids: Ints) -> int:
        boundary = [self._vocabulary.boundary]
        terms = np.unique(self._terms(np.concatenate((boundary, ids, boundary))))
        places = self._known.searchsorted(terms).clip(max=len(self._known) - 1)
        places = places[self._known[places] == terms]  # never empty: every text has a boundary

        rows: list[Ints] = []
        weights = []
        room = _MOST_MATCHES
        for place in places[np.argsort(self._counts[places], kind="stable")]:  # the rarest first
            count = self._counts[place]
            if rows and count > room:
                break
            found = self._rows[self._starts[place] :][: min(count, room)]
            rows.append(found)
            weights.append(np.full(len(found), self._squared_idf[place]))
            room -= len(found)
        candidates, which = np.unique(np.concatenate(rows), return_inverse=True)
        cosines = np.bincount(which, np.concatenate(weights)) / self._norms[candidates]
        return int(candidates[cosines.argmax()])

    def _terms(self, stream: Ints) -> Ints:
        """A number for each token after the first boundary, and then one for each pair."""
        ids = stream.astype(np.int64)
        pairs = (ids[:-1] + 1) * len(self._vocabulary) + ids[1:]
        return np.concatenate((ids[1:], pairs))
