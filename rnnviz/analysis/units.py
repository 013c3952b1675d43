"""What each unit does over the corpus, and the contexts in which it goes furthest."""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.flow import side_by_side
from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.arrays import Floats, Ints
from rnnviz.progress import Progress, no_progress
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID

_TOKENS = (500, 30_000)
_PRODUCTS, _VALUES = 1e10, 3e6  # bounds on a scan's time and memory
_VALUES_AT_ONCE = 1 << 19
_FEWEST_LANES = 24  # each step reads all of W, which a large model must share among many
_LONGEST_PIECE = 400
_ALIKE = 4  # contexts that end in this many equal tokens are listed once
_CANDIDATES = 2000


@dataclass(frozen=True, eq=False)
class Scan:
    """The start of the training text, in pieces: sentences or lines, with long ones cut up.

    Each piece is read as an inspected text is, from a zero state and the boundary, so the views
    show the same values when it is sent to them.
    """

    ids: Ints  # one more than was read
    starts: Ints  # each piece's first token
    ends: Ints
    values: Floats  # (tokens, H): the signal after each token; NaN at the boundaries

    def piece_of(self, position: int) -> range:
        index = self.starts.searchsorted(position, "right") - 1
        return range(self.starts[index], self.ends[index])

    def extremes(self, unit: int, count: int, highest: bool) -> list[int]:
        """The positions of the unit's highest or lowest values, the most extreme first."""
        values = self.values[:, unit]
        order = np.argsort(-values if highest else values, kind="stable")[:_CANDIDATES]
        found: dict[bytes, int] = {}
        for position in order[~np.isnan(values[order])].tolist():
            first = max(self.piece_of(position).start, position + 1 - _ALIKE)
            found.setdefault(self.ids[first : position + 1].tobytes(), position)
            if len(found) == count:
                break
        return list(found.values())


def scan_corpus(model: LanguageModel, signal: str, progress: Progress = no_progress) -> Scan:
    W, hidden = model.matrix("W"), model.settings.hidden
    tokens = int(np.clip(min(_PRODUCTS / W.size, _VALUES / hidden), *_TOKENS))
    ids = model.corpus.train[: tokens + 1]
    longest = MAX_INSPECTED_TOKENS - 1 if model.task.read_whole else _LONGEST_PIECE
    starts, ends = _pieces(ids[:-1], longest)
    values = np.full((len(ids) - 1, hidden), np.nan)
    order = np.argsort(ends - starts)  # so that little is padding
    lanes = max(_FEWEST_LANES, _VALUES_AT_ONCE // (longest * len(W)))
    for first in range(0, len(order), lanes):
        progress(first / len(order))
        some = order[first : first + lanes]
        lengths = ends[some] - starts[some]
        at = side_by_side(starts[some], lengths)
        with np.errstate(all="ignore"):
            record = model.network.unroll(np.vstack((np.full(len(some), BOUNDARY_ID), ids[at])))
        real = np.arange(len(at))[:, None] < lengths
        values[at[real]] = record.by_step(record.layers[model.layer].signals[signal])[1:][real]
    return Scan(ids, starts, ends, values)


def _pieces(ids: Ints, longest: int) -> tuple[Ints, Ints]:
    boundaries = np.flatnonzero(ids == BOUNDARY_ID).tolist()
    pieces = [
        (start, min(start + longest, end))
        for before, end in zip([-1, *boundaries], [*boundaries, len(ids)], strict=True)
        for start in range(before + 1, end, longest)
    ]
    starts, ends = np.array(pieces, np.int64).reshape(-1, 2).T
    return starts, ends
