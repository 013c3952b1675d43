"""Array types and the few numerical helpers that the maths shares."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Sequences = NDArray[Any]  # of token ids, or of vectors of numbers

_CACHE_LINE = 64


def aligned(size: int, dtype: DTypeLike) -> Floats:
    """A zeroed flat array that starts on a cache line, which wide vector loads need."""
    length = size * np.dtype(dtype).itemsize
    raw = np.zeros(length + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    array: Floats = raw[start : start + length].view(dtype)
    return array


def norms(vectors: Floats) -> Floats:
    """Euclidean norms along the last axis, right even where the squares would underflow."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    scaled = vectors / np.where(largest > 0, largest, 1)
    result: Floats = largest[..., 0] * np.sqrt(np.einsum("...i,...i", scaled, scaled))
    return result


def as_rows(values: Floats) -> Floats:
    """(T, B, n) seen as (T·B, n), so that one matrix product serves every step."""
    return values.reshape(-1, values.shape[-1])


def times(vectors: Floats, matrix: Floats) -> Floats:
    """`vectors @ matrix` for any leading axes, as one product rather than one for each step."""
    return (as_rows(vectors) @ matrix).reshape(*vectors.shape[:-1], matrix.shape[1])
