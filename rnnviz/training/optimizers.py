"""SGD and Adam. Both touch only the table rows of the tokens that a batch read."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.fast.gradient import Gradient
from rnnviz.model.fast.scratch import flush_tiny
from rnnviz.model.weights import Weights

_CHUNK = 1 << 15  # so that each pass over a chunk finds it in the cache
_FLUSH_EVERY = 64


class Boosts(NamedTuple):
    """Factors on the learning rate, for the parameters that would otherwise learn too slowly."""

    table: float = 1.0
    output_bias: float = 1.0


NO_BOOSTS = Boosts()


class Optimizer(ABC):
    takes_boosts: ClassVar[bool] = False  # SGD stays the textbook's

    def __init__(self, weights: Weights, train_table: bool) -> None:
        self.weights = weights
        self.train_table = train_table
        self.count = 0
        self.rate = self.scale = 1.0
        self.memory: list[Weights] = []

    def apply(
        self,
        gradient: Gradient,
        rate: float,
        scale: float,
        weight_decay: float,
        boosts: Boosts = NO_BOOSTS,
    ) -> None:
        """Makes one update with `scale` times the gradient. It overwrites the gradient's arrays."""
        self.count += 1
        self.rate = rate
        self.scale = scale
        stores = [self.weights, *self.memory]
        shrink = max(0.0, 1 - rate * weight_decay)
        for at in range(0, self.weights.dense.size, _CHUNK):
            part = slice(at, at + _CHUNK)
            if weight_decay:
                matrices = self.weights.matrices[part]
                matrices *= shrink
            self.step(gradient.values.dense[part], *(store.dense[part] for store in stores))
        boosts = boosts if self.takes_boosts else NO_BOOSTS
        if self.weights.b_o is not None and gradient.values.b_o is not None:
            # `step` has left its update in the gradient, so the boost adds more of the same.
            self.weights.b_o -= (boosts.output_bias - 1) * gradient.values.b_o
        if self.train_table:
            self.rate *= boosts.table
            if weight_decay:
                self.weights.table *= shrink
            rows = [store.table.take(gradient.rows, axis=0) for store in stores]
            self.step(gradient.values.table, *rows)
            for store, changed in zip(stores, rows, strict=True):
                store.table[gradient.rows] = changed
        if weight_decay and self.count % _FLUSH_EVERY == 0:
            flush_tiny(self.weights.dense)  # a dead unit's weights only ever shrink

    def forget(self) -> None:
        self.count = 0
        for store in self.memory:
            store.dense.fill(0)
            store.table.fill(0)

    @abstractmethod
    def step(self, g: Floats, w: Floats, /, *memory: Floats) -> None:
        """Updates `w` and `memory` in place, and leaves in `g` what it subtracted from `w`."""


class Sgd(Optimizer):
    def step(self, g: Floats, w: Floats, /, *memory: Floats) -> None:
        g *= self.rate * self.scale
        w -= g


class Adam(Optimizer):
    """Stores m/(1-β₁) and v/(1-β₂), which saves two passes. `step` puts the factors back."""

    BETA_1 = 0.9
    BETA_2 = 0.999
    EPSILON = 1e-8
    takes_boosts = True

    def __init__(self, weights: Weights, train_table: bool) -> None:
        super().__init__(weights, train_table)
        m = Weights.zeros(weights.architecture, weights.dense.dtype)
        v = Weights.zeros(weights.architecture, weights.dense.dtype)
        self.memory = [m, v]

    def step(self, g: Floats, w: Floats, /, *memory: Floats) -> None:
        m, v = memory
        m_scale = (1 - self.BETA_1) / (1 - self.BETA_1**self.count)
        root_v_scale = math.sqrt((1 - self.BETA_2) / (1 - self.BETA_2**self.count))
        if self.scale != 1:
            g *= self.scale
        m *= self.BETA_1
        m += g
        v *= self.BETA_2
        v += np.square(g, out=g)
        if self.count % _FLUSH_EVERY == 0:
            flush_tiny(m)
            flush_tiny(v, below=1e-34)
        np.sqrt(v, out=g)
        g += self.EPSILON / root_v_scale
        np.divide(m, g, out=g)
        g *= self.rate * m_scale / root_v_scale
        w -= g


OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": Sgd}
