"""How much W can stretch a vector: in the long run, and in a single step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rnnviz.model.arrays import Floats
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Of one H×H block of W. Every number is NaN if the block is not finite."""

    block: str  # the gate's symbol; empty for a plain RNN
    eigenvalues: NDArray[np.complex128]  # the largest in magnitude first
    radius: float
    largest_singular: float

    def scaled(self, factor: float) -> "Spectrum":
        """Of `factor` times the block, for a factor of 0 or more."""
        sizes = self.radius * factor, self.largest_singular * factor
        return Spectrum(self.block, self.eigenvalues * factor, *sizes)


def spectrum(
    weights: Weights, chain: int = -1, progress: Progress = no_progress
) -> tuple[Spectrum, ...]:
    W = weights.chains[chain].W
    if W is None:
        return ()
    names = weights.architecture.cell.blocks or ("",)
    found: list[Spectrum] = []
    for name, block in zip(names, np.split(W, len(names)), strict=True):
        progress(len(found) / len(names))
        found.append(_of_block(name, block.astype(np.float64)))
    return tuple(found)


def _of_block(name: str, block: Floats) -> Spectrum:
    if not np.isfinite(block).all():
        return Spectrum(name, np.full(len(block), np.nan, np.complex128), np.nan, np.nan)
    values = np.linalg.eigvals(block).astype(np.complex128)
    values = values[np.argsort(-np.abs(values), kind="stable")]
    return Spectrum(name, values, float(abs(values[0])), float(np.linalg.norm(block, 2)))
