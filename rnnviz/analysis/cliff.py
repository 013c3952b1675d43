"""The cliff of Pascanu, Mikolov and Bengio (2013), on a network with just two weights.

One tanh unit runs with no input, s_t = tanh(w s_{t-1} + b), and E = (s_last - TARGET)².
"""

import numpy as np
from numpy.typing import ArrayLike

from rnnviz.analysis.update import Box
from rnnviz.model.arrays import Floats

STEPS, TARGET = 50, 0.5
RATE, CLIP, UPDATES = 0.02, 1.0, 12
BOX: Box = (-0.3, 0.8, 0.7, 1.3)  # b across, w up
START = (-0.17, 1.1)


def loss_and_gradient(b: ArrayLike, w: ArrayLike) -> tuple[Floats, Floats]:
    """E, and its derivatives by b and w, for any number of networks at once."""
    b, w = np.broadcast_arrays(np.asarray(b, float), np.asarray(w, float))
    states = [np.zeros_like(b)]
    for _ in range(STEPS):
        states.append(np.tanh(w * states[-1] + b))
    g, gradient = 2 * (states[-1] - TARGET), np.zeros((2, *b.shape))
    for s, before in zip(states[:0:-1], states[-2::-1], strict=True):
        delta = g * (1 - s**2)
        gradient += delta, delta * before
        g = w * delta
    return (states[-1] - TARGET) ** 2, gradient


def descend(start: tuple[float, float], clip: float | None) -> Floats:
    """The path of plain gradient descent: a row of b, w, E and the gradient's norm an update."""
    at, path = np.array(start), []
    for _ in range(UPDATES + 1):
        loss, gradient = loss_and_gradient(*at)
        norm = float(np.hypot(*gradient))
        path.append((*at, loss, norm))
        at = at - RATE * gradient * (clip / norm if clip and norm > clip else 1)
    return np.array(path)
