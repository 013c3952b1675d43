"""The cliff of Pascanu, Mikolov and Bengio (2013), on a network with just two weights.

One tanh unit runs with no input, s_t = tanh(w s_{t-1} + b), and E = (s_last - TARGET)².
"""

import numpy as np
from numpy.typing import ArrayLike

from rnnviz.analysis.update import Box
from rnnviz.model.arrays import Floats

STEPS = 50
TARGET = 0.5
RATE = 0.02
CLIP = 1.0
UPDATES = 12
BOX: Box = (-0.3, 0.8, 0.7, 1.3)  # b across, w up
START = (-0.17, 1.1)


def loss_and_gradient(b: ArrayLike, w: ArrayLike) -> tuple[Floats, Floats]:
    """E, and its derivatives by b and w, for any number of networks at once."""
    b, w = np.broadcast_arrays(np.asarray(b, float), np.asarray(w, float))
    states = [np.zeros_like(b)]
    for _ in range(STEPS):
        states.append(np.tanh(w * states[-1] + b))
    g = 2 * (states[-1] - TARGET)
    gradient = np.zeros((2, *b.shape))
    for t in reversed(range(1, STEPS + 1)):
        delta = g * (1 - states[t] ** 2)
        gradient[0] += delta
        gradient[1] += delta * states[t - 1]
        g = w * delta
    return (states[-1] - TARGET) ** 2, gradient


def descend(start: tuple[float, float], clip: float | None) -> Floats:
    """The path of plain gradient descent: b, w, E and the gradient's norm at each update."""
    at = np.array(start)
    path = []
    for _ in range(UPDATES + 1):
        loss, gradient = loss_and_gradient(*at)
        norm = float(np.hypot(*gradient))
        path.append((*at, loss, norm))
        scale = clip / norm if clip and norm > clip else 1
        at = at - RATE * gradient * scale
    return np.array(path)
