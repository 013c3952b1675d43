"""Starting weights. Seeded runs depend on the order in which the random numbers are drawn."""

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, has_memory_gate
from rnnviz.model.weights import Weights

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
    cell = architecture.cell
    _fill_first_layer(weights, rng, input_range, vectors)
    if not architecture.tied:
        _fill_uniform(weights.V, architecture.feature_size**-0.5, rng)
    for chain, own in zip(architecture.chains, weights.chains, strict=True):
        if chain.below:
            length_of_x = _USUAL_STATE * own.U.shape[1] ** 0.5
            _fill_uniform(own.U, input_range / length_of_x, rng)
    for own in weights.chains:
        if own.W is not None:
            _fill_W(own.W, init, rng)
            own.W[:] *= gain
        if own.b_s is not None and has_memory_gate(cell):
            _set_gate_biases(cell, own.b_s, init, forget_bias, horizon, rng)
        for name, values in cell.parameters(architecture.hidden, rng).items():
            own.own[name][...] = values
    return weights


def _fill_uniform(array: Floats, bound: float, rng: np.random.Generator) -> None:
    rng.random(dtype=array.dtype, out=array)
    array -= 0.5
    array *= 2 * bound


def _fill_first_layer(
    weights: Weights, rng: np.random.Generator, input_range: float, vectors: Floats | None
) -> None:
    """U's range is divided by the length of x, so that U x has the same range whatever x is."""
    shape = weights.architecture
    if not shape.vector_size:  # x is one-hot, and the table is U
        _fill_uniform(weights.table, input_range, rng)
        return
    if vectors is None or shape.decoder:
        # Tied vectors are V too, which must start small so that E_t ≈ ln C.
        _fill_uniform(weights.token_rows, shape.hidden**-0.5 if shape.tied else 1.0, rng)
    if vectors is not None:
        weights.table[: len(vectors)] = vectors
    for chain, own in zip(shape.chains, weights.chains, strict=True):
        if chain.below:
            continue
        length_of_x = shape.vector_size**0.5  # for numbers that are scaled to about 1
        if own.vectors is not None:
            length_of_x = float(np.linalg.norm(own.vectors, axis=1).mean())
        _fill_uniform(own.U, input_range / (length_of_x or 1), rng)


def _fill_W(W: Floats, init: str, rng: np.random.Generator) -> None:
    H = W.shape[1]
    for block in W.reshape(-1, H, H):
        if init == "orthogonal":
            q, r = np.linalg.qr(rng.standard_normal((H, H)))
            block[:] = q * np.sign(np.diag(r))
        elif init == "identity":
            block[:] = np.eye(H)
        else:
            _fill_uniform(block, H**-0.5, rng)


def _set_gate_biases(
    cell: Cell, b_s: Floats, init: str, forget_bias: float, horizon: int, rng: np.random.Generator
) -> None:
    biases = dict(zip(cell.blocks, np.split(b_s, len(cell.blocks)), strict=True))
    if init == "chrono":
        # A gate at σ(ln n) forgets over about n steps, so spread n up to the horizon.
        keep = np.log(rng.uniform(1, max(horizon - 1, 2), len(b_s) // len(cell.blocks)))
        if cell.keep_gate:
            biases[cell.keep_gate][:] = keep
        if cell.write_gate:
            biases[cell.write_gate][:] = -keep
    elif cell.keep_gate and cell.write_gate:
        biases[cell.keep_gate][:] = forget_bias
