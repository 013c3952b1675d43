"""How much of its memory a linear cell keeps, which is also how much gradient goes back."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.flow import followed_losses
from rnnviz.analysis.linear_steps import LinearSteps
from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.linear import has_fixed_factor
from rnnviz.model.chain import ChainRecord
from rnnviz.progress import Progress, no_progress


def kept_shares(model: Model, progress: Progress = no_progress) -> Floats:
    """For each distance d and each unit, the mean size of the product of d steps' factors A.

    Where A is a matrix, that is how much the product shrinks a vector of random signs.
    """
    with np.errstate(all="ignore"):
        record, distance, farthest = followed_losses(model)
        linear = LinearSteps(record.chains[model.chain])
        H = linear.shape[0]
        together = np.eye(H)  # which units turn into each other, and so share one size
        if len(linear.shape) == 1:
            together = np.maximum(together, np.abs(linear.rows_of_A(np.arange(H), 0)) > 0)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (distance.shape[1], *linear.shape))
        shares = [np.ones(H)]
        for d in range(farthest):
            progress(d / farthest)
            t, b = np.nonzero((distance == d) & (distance.max(axis=0) > d))
            signs[b] = linear.times_A(signs[b], t, b)
            squares = (signs[b] ** 2).reshape(len(b), H, -1).mean(axis=2)
            shares.append(np.sqrt(squares @ together.T / together.sum(axis=1)).mean(axis=0))
    return np.array(shares)


def fixed_factors(chain: ChainRecord) -> NDArray[np.complex128]:
    """The eigenvalues λ of A, the largest first. There are none if A changes with the input."""
    if not has_fixed_factor(chain.cell):
        return np.zeros(0, np.complex128)
    with np.errstate(all="ignore"):
        A = LinearSteps(replace(chain, held=None)).rows_of_A(np.arange(chain.s.shape[-1]), 0)
    if not np.isfinite(A).all():
        return np.full(len(A), np.nan, np.complex128)
    values = np.linalg.eigvals(A).astype(np.complex128)
    return values[np.argsort(-np.abs(values), kind="stable")]
