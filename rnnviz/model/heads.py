"""How z = V s + b_o becomes a prediction ô and a loss E.

For both heads the gradient at z is ô - y, so the rest of BPTT need not know which it has.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rnnviz.model.arrays import Floats, Sequences


class Head(ABC):
    """Arrays have a row for each step."""

    chooses: ClassVar[bool]  # whether a guess is one of the outputs, and so right or wrong

    @abstractmethod
    def prediction(self, z: Floats) -> Floats:
        """The prediction ô."""

    @abstractmethod
    def loss_and_error(self, z: Floats, y: Sequences) -> tuple[Floats, Floats]:
        """E_t, and ∂E_t/∂z_t = ô_t - y_t."""

    @abstractmethod
    def guess(self, z: Floats, y: Sequences, loss: Floats) -> tuple[Sequences, Floats]:
        """The best guess at y, and its probability, or NaN where it has none."""


@dataclass(frozen=True)
class Softmax(Head):
    """ô = softmax(z), and the cross-entropy E = -ln ô[y]. Each y is an id."""

    chooses = True

    def prediction(self, z: Floats) -> Floats:
        return softmax(z)

    def loss_and_error(self, z: Floats, y: Sequences) -> tuple[Floats, Floats]:
        targets = np.arange(len(y)), y
        shifted = z - z.max(axis=1, keepdims=True)
        z_target = shifted[targets]
        error = np.exp(shifted, out=shifted)
        totals = error.sum(axis=1)
        error /= totals[:, None]
        # ô[y] may round to 1, which would make a tiny loss and its gradient exactly 0. So 1 - ô[y]
        # is taken as the sum of the other entries, which keeps its full precision.
        error[targets] = 0
        missed = error.sum(axis=1)
        error[targets] = -missed
        small_loss = -np.log1p(-np.minimum(missed, 0.5))
        large_loss = np.log(totals) - z_target
        return np.where(missed < 0.5, small_loss, large_loss), error

    def guess(self, z: Floats, y: Sequences, loss: Floats) -> tuple[Sequences, Floats]:
        # ô[guess] = ô[y] · exp(z[guess] - z[y]), which spares a second softmax.
        lead = z.max(axis=1) - z[np.arange(len(y)), y]
        return z.argmax(axis=1), np.exp(np.minimum(lead - loss, 0))


@dataclass(frozen=True)
class SquaredError(Head):
    """ô = z, and E = ½‖ô - y‖². Each y is a vector of numbers."""

    chooses = False

    def prediction(self, z: Floats) -> Floats:
        return z

    def loss_and_error(self, z: Floats, y: Sequences) -> tuple[Floats, Floats]:
        error = z - y
        return 0.5 * np.square(error).sum(axis=1), error

    def guess(self, z: Floats, y: Sequences, loss: Floats) -> tuple[Sequences, Floats]:
        return z, np.full(len(z), np.nan)


SOFTMAX = Softmax()
SQUARED_ERROR = SquaredError()


def softmax(z: Floats) -> Floats:
    exps = np.exp(z - z.max(axis=-1, keepdims=True))
    probabilities: Floats = exps / exps.sum(axis=-1, keepdims=True)
    return probabilities


def log_softmax(z: Floats) -> Floats:
    shifted = z - z.max(axis=-1, keepdims=True)
    logarithms: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logarithms
