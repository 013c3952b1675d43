"""Starting weights."""

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats
from rnnviz.model.weights import Architecture, Weights

_USUAL_STATE = 0.3  # about how large an entry of s is, which the layer above reads


def initial_weights(
    architecture: Architecture,
    rng: np.random.Generator,
    dtype: DTypeLike = np.float32,
    *,
    init: str = "uniform",
    gain: float = 1.0,
    input_range: float = 1.0,
    forget_bias: float = 0.0,
    horizon: int = 20,
    vectors: Floats | None = None,
) -> Weights:
    """`horizon` is the longest memory, in steps, that chrono initialisation prepares for."""
    weights = Weights.zeros(architecture, dtype)
    H, cell, chains = architecture.hidden, architecture.cell, architecture.chains
    above = [layer for chain, layer in zip(chains, weights.layers, strict=True) if chain.layer]

    def fill_uniform(array: Floats, bound: float) -> None:
        rng.random(dtype=array.dtype, out=array)
        array -= 0.5
        array *= 2 * bound

    # U's range is divided by the length of x, so that U x has the same range whatever x is.
    if not architecture.vector_size:
        fill_uniform(weights.table, input_range)
    else:
        if vectors is None or architecture.decoder:  # V must stay small, for E_t ≈ ln C
            fill_uniform(weights.token_rows, H**-0.5 if architecture.tied else 1.0)
        if vectors is not None:
            weights.table[: len(vectors)] = vectors
        for chain, layer in zip(chains, weights.layers, strict=True):
            if not chain.layer:
                rows = weights.token_rows[architecture.table_rows(chain.part)]
                length = float(np.linalg.norm(rows, axis=1).mean())
                fill_uniform(layer.U, input_range / (length or 1))
    if not architecture.tied:
        fill_uniform(weights.V, weights.V.shape[1] ** -0.5)
    for layer in above:
        fill_uniform(layer.U, input_range / (_USUAL_STATE * layer.U.shape[1] ** 0.5))

    for layer in weights.layers:
        for block in layer.W.reshape(-1, H, H):
            if init == "orthogonal":
                q, r = np.linalg.qr(rng.standard_normal((H, H)))
                block[:] = q * np.sign(np.diag(r))
            elif init == "identity":
                block[:] = np.eye(H)
            else:
                fill_uniform(block, H**-0.5)
        layer.W[:] *= gain
        if layer.b_s is not None and cell.keep_gate:
            biases = dict(zip(cell.blocks, layer.b_s.reshape(-1, H), strict=True))
            if init == "chrono":
                # A gate at σ(ln n) forgets over about n steps; spread n up to the horizon.
                biases[cell.keep_gate][:] = np.log(rng.uniform(1, max(horizon - 1, 2), H))
                if cell.write_gate:
                    biases[cell.write_gate][:] = -biases[cell.keep_gate]
            elif cell.write_gate:
                biases[cell.keep_gate][:] = forget_bias
    return weights
