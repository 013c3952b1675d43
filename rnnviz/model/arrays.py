"""Array types and the few numerical helpers that the maths shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_CACHE_LINE = 64


def aligned(size: int, dtype: DTypeLike) -> Floats:
    """A zeroed flat array that starts on a cache line, which wide vector loads need."""
    length = size * np.dtype(dtype).itemsize
    raw = np.zeros(length + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    array: Floats = raw[start : start + length].view(dtype)
    return array


class Scratch:
    """Named work arrays, reused from one update to the next: fresh ones cost page faults."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.in_bands = False  # whether this BLAS gains from what products.py does
        self._memory: dict[str, Floats] = {}
        self._views: dict[str, Floats] = {}

    def __call__(self, name: str, *shape: int) -> Floats:
        view = self._views.get(name)
        if view is None or view.shape != shape:
            size = math.prod(shape)
            if view is None or self._memory[name].size < size:
                self._memory[name] = aligned(size, self.dtype)
            view = self._views[name] = self._memory[name][:size].reshape(shape)
        return view

    def copy(self, name: str, values: Floats) -> Floats:
        """Contiguous and aligned."""
        copy = self(name, *values.shape)
        copy[:] = values
        return copy


def norms(vectors: Floats) -> Floats:
    """Euclidean norms along the last axis, right even where the squares would underflow."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    scaled = vectors / np.where(largest > 0, largest, 1)
    result: Floats = largest[..., 0] * np.sqrt(np.einsum("...i,...i", scaled, scaled))
    return result


def flush_tiny(values: Floats, below: float = 1e-22) -> None:
    """Rounds float32 values under about `below` to zero, before they turn denormal and slow."""
    if values.dtype == np.float32:
        offset = below * 2**24
        values += offset
        values -= offset
