"""Starting weights."""

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats
from rnnviz.model.weights import Architecture, Weights

# A one-hot input has a single active entry, so U's range does not shrink with H.
_ONE_HOT_RANGE = 0.3


def initial_weights(
    architecture: Architecture,
    rng: np.random.Generator,
    dtype: DTypeLike = np.float32,
    *,
    init: str = "uniform",
    gain: float = 1.0,
    horizon: int = 20,
    vectors: Floats | None = None,
) -> Weights:
    """`horizon` is the longest memory, in steps, that chrono initialisation prepares for."""
    weights = Weights.zeros(architecture, dtype)
    H, cell, first = architecture.hidden, architecture.cell, weights.layers[0]

    def fill_uniform(array: Floats, bound: float) -> None:
        rng.random(dtype=array.dtype, out=array)
        array -= 0.5
        array *= 2 * bound

    if vectors is None:
        fill_uniform(weights.table, _ONE_HOT_RANGE)
    else:
        weights.table[:] = vectors
        typical_length = float(np.linalg.norm(vectors, axis=1).mean())
        fill_uniform(first.U, _ONE_HOT_RANGE / (typical_length or 1))
    fill_uniform(weights.V, H**-0.5)
    for block in first.W.reshape(-1, H, H):
        if init == "orthogonal":
            q, r = np.linalg.qr(rng.standard_normal((H, H)))
            block[:] = q * np.sign(np.diag(r))
        elif init == "identity":
            block[:] = np.eye(H)
        else:
            fill_uniform(block, H**-0.5)
    first.W[:] *= gain

    if first.b_s is not None and cell.keep_gate:
        biases = dict(zip(cell.blocks, first.b_s.reshape(-1, H), strict=True))
        if init == "chrono":
            # A gate at σ(ln n) forgets over about n steps; spread n up to the horizon.
            biases[cell.keep_gate][:] = np.log(rng.uniform(1, max(horizon - 1, 2), H))
            if cell.write_gate:
                biases[cell.write_gate][:] = -biases[cell.keep_gate]
        elif cell.write_gate:
            biases[cell.keep_gate][:] = 1
    return weights
