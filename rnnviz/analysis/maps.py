"""States and words as points on a page, and the places where the state runs alike."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.scan import Scan, sample
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.output import read_out
from rnnviz.progress import Progress, no_progress

_STATES, _WORDS, _SEARCHED = 1600, 600, 30_000


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Floats
    axes: Floats  # (2, H)
    shares: Floats  # of the variance, along each axis
    ranks: tuple[int, int] | None  # which principal axis each is; None if they are the units

    def __call__(self, vectors: Floats) -> Floats:
        return np.nan_to_num((vectors - self.mean) @ self.axes.T, posinf=0, neginf=0)


@dataclass(frozen=True, eq=False)
class StateMap:
    model: Model
    scan: Scan
    projection: Projection
    points: Floats  # for each row of the scan
    guesses: Ints  # what the model predicts there

    @property
    def tokens(self) -> Ints:
        return self.scan.ids[self.scan.positions]


@dataclass(frozen=True, eq=False)
class WordMap:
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
    mean, size = vectors.mean(axis=0), vectors.shape[1]
    centred = vectors - mean
    total = np.square(centred).sum() or 1
    if size <= 2:  # the page holds the thing itself
        axes = np.eye(2, size)
        return Projection(0 * mean, axes, np.square(centred @ axes.T).sum(axis=0) / total, None)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    found = Projection(mean, axes, np.square(centred @ axes.T).sum(axis=0) / total, (1, 2))
    if earlier is None or len(earlier) != len(vectors):
        return found
    # An axis has no sign and can overtake its neighbour, either of which would make a map jump.
    overlap = found(vectors).T @ (earlier - earlier.mean(axis=0))
    if abs(overlap[0, 1]) + abs(overlap[1, 0]) > abs(overlap[0, 0]) + abs(overlap[1, 1]):
        found, overlap = Projection(mean, axes[::-1], found.shares[::-1], (2, 1)), overlap[::-1]
    return replace(found, axes=found.axes * np.where(np.diag(overlap) < 0, -1, 1)[:, None])


def state_map(
    model: Model, earlier: Floats | None = None, progress: Progress = no_progress
) -> StateMap:
    read = sample(model, model.corpus.valid, _STATES, progress)
    states, top = read.layers[model.chain]["s"], read.layers[-1]["s"]
    with np.errstate(all="ignore"):
        projection = project(states, earlier)
        guesses = read_out(model.weights, top, np.zeros(len(top), int)).guesses
    return StateMap(model, read, projection, projection(states), guesses)


def word_map(model: Model, matrix: str, earlier: Floats | None = None) -> WordMap:
    """From the rows of V, or else from what each token puts in: its column of U, or its vector."""
    rows = model.stored.V if matrix == "V" else model.stored.token_rows[: len(model.vocabulary)]
    rows = rows.astype(np.float64)
    with np.errstate(all="ignore"):
        directions = _directions(rows, rows.mean(axis=0))
        counts = np.bincount(model.corpus.train, minlength=len(rows))
        ids = np.sort(np.argsort(-counts, kind="stable")[:_WORDS])
        projection = project(directions[ids], earlier)
    return WordMap(directions, projection, ids, projection(directions[ids]))


def passages_like(
    model: Model, states: Floats, progress: Progress = no_progress
) -> tuple[Scan, Floats]:
    """For the span that ends at each row, the mean cosine between its states and these."""
    read = sample(model, model.corpus.train, _SEARCHED, progress)
    found, count = read.layers[model.chain]["s"], len(states)
    likeness = np.full(len(found), np.nan)
    if count <= len(found):
        with np.errstate(all="ignore"):
            mean, room = found.mean(axis=0), len(found) - count + 1
            theirs, ours = _directions(found, mean), _directions(states, mean)
            total = sum(theirs[i : i + room] @ state for i, state in enumerate(ours))
        unbroken = read.positions[count - 1 :] - read.positions[:room] == count - 1
        likeness[count - 1 :] = np.where(unbroken, total / count, np.nan)
    return read, likeness


def _directions(vectors: Floats, mean: Floats) -> Floats:
    """From the mean, which all share and which would make everything look alike."""
    centred = vectors - mean
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))
