"""Work arrays, and keeping float32 out of its slow denormal range."""

import math

import numpy as np
from numpy.typing import DTypeLike

from rnnviz.model.arrays import Floats, aligned
from rnnviz.model.weights import Weights


class Scratch:
    """Named work arrays, reused from one update to the next: fresh ones cost page faults."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.in_bands = False  # whether this BLAS gains from what products.py does
        self._memory: dict[str, Floats] = {}
        self._views: dict[str, Floats] = {}
        self._chains: dict[int, Scratch] = {}
        self._gradient: Weights | None = None

    def __call__(self, name: str, *shape: int) -> Floats:
        view = self._views.get(name)
        if view is None or view.shape != shape:
            size = math.prod(shape)
            if view is None or self._memory[name].size < size:
                self._memory[name] = aligned(size, self.dtype)
            view = self._views[name] = self._memory[name][:size].reshape(shape)
        return view

    def of_chain(self, chain: int) -> "Scratch":
        """Each chain's arrays must outlast the next chain's pass."""
        if chain not in self._chains:
            self._chains[chain] = Scratch(self.dtype)
        self._chains[chain].in_bands = self.in_bands
        return self._chains[chain]

    def gradient_of(self, weights: Weights) -> Weights:
        """Room for the gradient of the dense weights."""
        if self._gradient is None or self._gradient.architecture is not weights.architecture:
            dense = aligned(weights.dense.size, self.dtype)
            self._gradient = Weights(weights.architecture, weights.table[:0], dense)
        return self._gradient

    def copy(self, name: str, values: Floats) -> Floats:
        """Contiguous and aligned."""
        copy = self(name, *values.shape)
        copy[:] = values
        return copy


def flush_tiny(values: Floats, below: float = 1e-22) -> None:
    """Rounds float32 values under about `below` to zero, before they turn denormal and slow."""
    if values.dtype == np.float32:
        offset = below * 2**24
        values += offset
        values -= offset
