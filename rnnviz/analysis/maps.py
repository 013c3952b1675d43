"""States and words as points on a page, and the places where the state runs alike."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.model import Model
from rnnviz.analysis.scan import Scan, sample
from rnnviz.analysis.stretch import held_out_states
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.output import read_out
from rnnviz.progress import Progress, no_progress

_STATES_DRAWN = 1600
_WORDS_DRAWN = 600
_TOKENS_SEARCHED = 30_000


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Floats
    axes: Floats  # (2, H)
    shares: Floats  # of the variance, along each axis
    ranks: (
        tuple[int, int] | None
    )  # which principal axis each is; None for the units, or a turned view

    def __call__(self, vectors: Floats) -> Floats:
        return np.nan_to_num((vectors - self.mean) @ self.axes.T, posinf=0, neginf=0)


@dataclass(frozen=True, eq=False)
class StateMap:
    model: Model
    scan: Scan
    projection: Projection
    points: Floats  # for each row of the scan
    guesses: Ints | None  # what the model predicts there; None in an encoder


@dataclass(frozen=True, eq=False)
class NumberMap:
    model: Model
    projection: Projection
    points: Floats
    outputs: Floats  # at each point, in their own units. A forecast is less the last value.


@dataclass(frozen=True, eq=False)
class WordMap:
    text: ChainText  # whose tokens these are
    directions: Floats  # of every token, at unit length
    projection: Projection
    ids: Ints  # the commonest tokens, which are drawn
    points: Floats

    def neighbours(self, token: int, count: int) -> list[tuple[int, float]]:
        """With their cosines, in the whole space and the whole vocabulary."""
        cosines = self.directions @ self.directions[token]
        nearest = [i for i in np.argsort(-cosines)[: count + 1].tolist() if i != token]
        return [(i, float(cosines[i])) for i in nearest[:count]]


def project(vectors: Floats, earlier: Floats | None = None) -> Projection:
    """On the two principal axes, signed and ordered to look like the `earlier` points."""
    if not np.isfinite(np.square(vectors).sum()):
        raise RnnvizError("The state overflows on this text, so there is no map.")
    mean = vectors.mean(axis=0)
    size = vectors.shape[1]
    centred = vectors - mean
    total = np.square(centred).sum() or 1
    if size <= 2:  # the vectors fit on the page as they are
        axes = np.eye(2, size)
        shares = np.square(centred @ axes.T).sum(axis=0) / total
        return Projection(np.zeros_like(mean), axes, shares, None)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    found = Projection(mean, axes, np.square(centred @ axes.T).sum(axis=0) / total, (1, 2))
    if earlier is None or len(earlier) != len(vectors):
        return found
    # An axis has no sign and can overtake its neighbour, either of which would make a map jump.
    overlap = found(vectors).T @ (earlier - earlier.mean(axis=0))
    if abs(overlap[0, 1]) + abs(overlap[1, 0]) > abs(overlap[0, 0]) + abs(overlap[1, 1]):
        found = Projection(mean, axes[::-1], found.shares[::-1], (2, 1))
        overlap = overlap[::-1]
    return replace(found, axes=found.axes * np.where(np.diag(overlap) < 0, -1, 1)[:, None])


def state_map(
    model: Model, earlier: Floats | None = None, progress: Progress = no_progress
) -> StateMap:
    """Of the inspected chain, on held-out text."""
    read = sample(ChainText(model, held_out=True), _STATES_DRAWN, progress)
    states = read.chains[model.chain]["s"]
    guesses = None
    with np.errstate(all="ignore"):
        projection = project(states, earlier)
        if read.features is not None:
            any_targets = np.zeros(len(states), int)  # the guesses do not depend on them
            guesses = read_out(model.weights, read.features, any_targets).guesses
    return StateMap(model, read, projection, projection(states), guesses)


@np.errstate(all="ignore")
def number_map(
    model: Model, earlier: Floats | None = None, progress: Progress = no_progress
) -> NumberMap:
    """Of the inspected chain, on the first held-out steps."""
    states, outputs = held_out_states(model, _STATES_DRAWN, progress)
    projection = project(states, earlier)
    return NumberMap(model, projection, projection(states), outputs)


def word_map(model: Model, matrix: str, earlier: Floats | None = None) -> WordMap:
    """Of the tokens that the inspected chain reads.

    A token is its row of V, or else what it puts in: its column of U, or its embedding.
    """
    text = ChainText(model)
    if matrix == "V":
        rows = model.stored.V
    else:
        rows = model.stored.token_rows[model.architecture.table_rows(text.role)]
    rows = rows.astype(np.float64)
    with np.errstate(all="ignore"):
        directions = _directions(rows, rows.mean(axis=0))
        counts = np.bincount(text.ids, minlength=len(rows))
        ids = np.sort(np.argsort(-counts, kind="stable")[:_WORDS_DRAWN])
        projection = project(directions[ids], earlier)
    return WordMap(text, directions, projection, ids, projection(directions[ids]))


def passages_like(
    model: Model, states: Floats, progress: Progress = no_progress
) -> tuple[Scan, Floats]:
    """For the span that ends at each row, the mean cosine between its states and these."""
    read = sample(ChainText(model), _TOKENS_SEARCHED, progress)
    found = read.chains[model.chain]["s"]
    length = len(states)
    likeness = np.full(len(found), np.nan)
    span_count = len(found) - length + 1
    if span_count < 1:
        return read, likeness
    with np.errstate(all="ignore"):
        mean = found.mean(axis=0)
        theirs = _directions(found, mean)
        ours = _directions(states, mean)
        total = sum(theirs[i : i + span_count] @ state for i, state in enumerate(ours))
    firsts = read.positions[:span_count]
    lasts = read.positions[length - 1 :]
    unbroken = lasts - firsts == length - 1
    if read.text.has_examples:
        unbroken &= read.text.locate(firsts)[0] == read.text.locate(lasts)[0]
    likeness[length - 1 :] = np.where(unbroken, total / length, np.nan)
    return read, likeness


def _directions(vectors: Floats, mean: Floats) -> Floats:
    """Unit vectors from the mean. Left in, the mean would make everything look alike."""
    centred = vectors - mean
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))
