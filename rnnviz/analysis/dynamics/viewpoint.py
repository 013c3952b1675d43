"""Turns the map of a solid figure, such as a cube of stable points, so that no corner is hidden."""

import numpy as np

from rnnviz.analysis.maps import Projection, project
from rnnviz.model.arrays import Floats

_SOLID = 0.15  # the least depth of a solid figure, as a share of its width
_TRIES = 600
_GOOD_ENOUGH = 0.6  # an earlier view is kept while it is this clear, compared with the best
_MOST_EDGES = 64


def clearest_view(states: Floats, edges: Floats, earlier: Floats | None) -> Projection:
    """`edges` holds the two ends of each, (n, 2, H). A flat figure gets the usual map."""
    usual = project(states, earlier)
    edges = edges[:_MOST_EDGES]
    corners = np.unique(edges.reshape(-1, states.shape[1]), axis=0)
    if min(corners.shape) < 3:
        return usual
    _, sizes, directions = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)
    if sizes[2] <= _SOLID * sizes[0]:
        return usual

    space = directions[:3]
    rng = np.random.default_rng(0)
    views = np.linalg.qr(rng.normal(size=(_TRIES, 3, 2)))[0].swapaxes(1, 2) @ space
    axes = max(views, key=lambda view: _clearance(corners, edges, view))
    centred = states - usual.mean
    if earlier is not None and len(earlier) == len(states):
        before = _orthonormal(np.linalg.lstsq(centred @ space.T, earlier)[0].T) @ space
        if _clearance(corners, edges, before) > _GOOD_ENOUGH * _clearance(corners, edges, axes):
            axes = before
        axes = _orthonormal(before @ axes.T) @ axes  # turned on the page, to look as it did
    else:
        sides = (edges[:, 1] - edges[:, 0]) @ axes.T
        x, y = sides[np.linalg.norm(sides, axis=1).argmax()]
        axes = _orthonormal(np.array([[y, -x], [x, y]])) @ axes  # the longest edge stands upright
    shares = np.square(centred @ axes.T).sum(axis=0) / np.square(centred).sum()
    return Projection(usual.mean, axes, shares, None)


def _clearance(corners: Floats, edges: Floats, axes: Floats) -> float:
    """On the page, the least distance from a corner to an edge that does not end in it."""
    starts = edges[:, 0] @ axes.T
    along = edges[:, 1] @ axes.T - starts
    offsets = (corners @ axes.T)[:, None] - starts
    shares = (offsets * along).sum(axis=2) / (np.square(along).sum(axis=1) + 1e-300)
    distances = np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2)
    is_an_end = (corners[:, None, None] == edges).all(axis=3).any(axis=2)
    return float(distances[~is_an_end].min(initial=np.inf))


def _orthonormal(rows: Floats) -> Floats:
    """The nearest matrix whose rows are at right angles, and of length 1."""
    left, _, right = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(left @ right)
