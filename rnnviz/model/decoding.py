"""Writing a text token by token: after a prefix, or as a translation. And beam search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.heads import log_softmax
from rnnviz.model.intervention import Hold
from rnnviz.model.network import Record, read, read_on
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress

WIDEST_BEAM = 1000


class Generator:
    """Several texts that are being written. `z` has the logits of each one's next token."""

    z: Floats

    def __init__(
        self, weights: Weights, ids: Ints, boundary: int, hold_from: Callable[[int], Hold | None]
    ) -> None:
        """Reads `ids`. `hold_from` gives the what-ifs for a reading that begins at some step."""
        self._hold_from = hold_from
        self._steps_taken = len(ids)
        decoder_inputs = None
        if weights.architecture.decoder:
            decoder_inputs = np.array([[boundary]])
            self._steps_taken += 1
        batch = Batch(ids[:, None], ids[:, None], decoder_inputs=decoder_inputs)
        with np.errstate(all="ignore"):
            self._take(read(weights, batch, hold_from(0)))

    def advance(self, parents: Ints, tokens: Ints) -> None:
        """Each new text is one of the old ones, given by its index, and one more token."""
        start = self._record.final_state()[:, parents]
        hold = self._hold_from(self._steps_taken)
        self._steps_taken += 1
        with np.errstate(all="ignore"):
            self._take(read_on(self._record, tokens[None], start, hold))

    def _take(self, record: Record) -> None:
        self._record = record
        self.z = finite_logits(record.weights, record.features[-1])


def finite_logits(weights: Weights, features: Floats) -> Floats:
    with np.errstate(all="ignore"):
        z = logits(weights, features)
    if not np.isfinite(z).all():
        raise RnnvizError("The state overflows on this text, so there is no prediction.")
    return z


@dataclass(frozen=True, eq=False)
class Hypothesis:
    ids: tuple[int, ...]
    score: float  # ln of the probability of all of them
    parent: "Hypothesis | None" = None
    ended: bool = False


def beam_search(
    generator: Generator,
    width: int,
    length: int,
    end: int | None,
    banned: int = -1,
    progress: Progress = no_progress,
) -> list[list[Hypothesis]]:
    """The beam after each token, best first. A text that has reached `end` keeps its place."""
    if not 1 <= width <= WIDEST_BEAM:
        raise RnnvizError("The beam must be from 1 to 1,000 wide, not {value}.", value=width)
    unfinished = [Hypothesis((), 0.0)]
    beams = [unfinished]
    while unfinished and len(beams) <= length:
        progress(len(beams) / (length + 1))
        scores = log_softmax(generator.z) + [[text.score] for text in unfinished]
        if banned >= 0:
            scores[:, banned] = -np.inf
        candidates = [text for text in beams[-1] if text.ended]
        candidates += _best_extensions(unfinished, scores, width, end)
        beams.append(sorted(candidates, key=lambda text: -text.score)[:width])

        going_on = [text for text in beams[-1] if not text.ended]
        if going_on:
            parents = [unfinished.index(text.parent) for text in going_on if text.parent]
            generator.advance(np.array(parents), np.array([text.ids[-1] for text in going_on]))
        unfinished = going_on
    return beams


def _best_extensions(
    texts: list[Hypothesis], scores: Floats, count: int, end: int | None
) -> list[Hypothesis]:
    """`scores` has a row for each text, and a column for each token that could follow it."""
    best = np.argpartition(-scores, min(count, scores.size) - 1, axis=None)[:count]
    extensions = []
    for place in sorted(best.tolist()):
        row, token = divmod(place, scores.shape[1])
        score = float(scores[row, token])
        if score > -np.inf:
            parent = texts[row]
            extensions.append(Hypothesis((*parent.ids, token), score, parent, token == end))
    return extensions
