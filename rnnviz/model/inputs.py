"""What a chain reads: one-hot tokens, embedded tokens, or vectors of numbers."""

from abc import ABC, abstractmethod

import numpy as np

from rnnviz.model.arrays import Floats, Ints, Sequences, as_rows, norms, times
from rnnviz.model.weights import ChainWeights

EVERY_STEP = slice(None)


class Input(ABC):
    """The input x, at each of the T steps of each of the B sequences in a batch."""

    @abstractmethod
    def times_U(self, U: Floats, steps: int | slice = EVERY_STEP) -> Floats:
        """U x at those steps, (T, B, rows of U), in float64."""

    @abstractmethod
    def add_gradient(self, at_Ux: Floats, U: Floats, into: ChainWeights) -> None:
        """Adds ∂E/∂U = Σ_k δ_k x_kᵀ, given the gradient at U x."""

    @abstractmethod
    def entries(self, columns: Ints, steps: slice = EVERY_STEP) -> Floats:
        """Those entries of x at those steps, (T, B, columns)."""

    @abstractmethod
    def used_columns(self) -> Ints:
        """The entries of x that are not always zero."""

    @abstractmethod
    def norms(self) -> Floats:
        """‖x‖, (T, B)."""


class OneHot(Input):
    """x has a 1 at the token's id and 0 elsewhere, so U x is just a column of U."""

    def __init__(self, ids: Ints) -> None:
        self.ids = ids

    def times_U(self, U: Floats, steps: int | slice = EVERY_STEP) -> Floats:
        return U.T[self.ids[steps]].astype(np.float64)

    def add_gradient(self, at_Ux: Floats, U: Floats, into: ChainWeights) -> None:
        np.add.at(into.U.T, self.ids, at_Ux)

    def entries(self, columns: Ints, steps: slice = EVERY_STEP) -> Floats:
        return np.equal(self.ids[steps, :, None], columns).astype(np.float64)

    def used_columns(self) -> Ints:
        return np.unique(self.ids)

    def norms(self) -> Floats:
        return np.ones(self.ids.shape)


class Vectors(Input):
    """x is given: numbers from the data, or the states of the layer below."""

    def __init__(self, x: Floats) -> None:
        self.x = np.asarray(x, np.float64)

    def times_U(self, U: Floats, steps: int | slice = EVERY_STEP) -> Floats:
        return times(self.x[steps], U.T)

    def add_gradient(self, at_Ux: Floats, U: Floats, into: ChainWeights) -> None:
        into.U[:] += as_rows(at_Ux).T @ as_rows(self.x)

    def entries(self, columns: Ints, steps: slice = EVERY_STEP) -> Floats:
        return self.x[steps][..., columns]

    def used_columns(self) -> Ints:
        return np.arange(self.x.shape[-1])

    def norms(self) -> Floats:
        return norms(self.x)


class Embedded(Vectors):
    """x is the token's row in a table of vectors, and that row has a gradient too."""

    def __init__(self, ids: Ints, vectors: Floats) -> None:
        super().__init__(vectors[ids])
        self.ids = ids

    def add_gradient(self, at_Ux: Floats, U: Floats, into: ChainWeights) -> None:
        super().add_gradient(at_Ux, U, into)
        assert into.vectors is not None
        np.add.at(into.vectors, self.ids, times(at_Ux, U))


def first_layer_input(inputs: Sequences, weights: ChainWeights) -> Input:
    if inputs.ndim == 3:
        return Vectors(inputs)
    if weights.vectors is None:
        return OneHot(inputs)
    return Embedded(inputs, weights.vectors)
