"""The linear recurrent unit (Orvieto et al. 2023): complex numbers that shrink and turn.

The first half of h holds their real parts, and the second half their imaginary parts. Each step
multiplies one by its own λ, whose size is exp(−e^nu) and whose angle is e^theta.
"""

import math

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, Named, Values


class Lru(Cell):
    state = ("s", "h")
    has_W = False
    in_pairs = True
    nu: Floats
    theta: Floats

    def parameters(self, H: int, rng: np.random.Generator) -> Named:
        size = np.sqrt(rng.uniform(0.9**2, 0.9999**2, H // 2))
        angle = np.pi / 10 * (1 - rng.random(H // 2))
        return {"nu": np.log(-np.log(size)), "theta": np.log(angle)}

    def step(self, a: Floats, before: Values) -> Named:
        decay, angle = self._decay_and_angle()
        size = np.exp(-decay)
        turned = _turn(before.h, angle)
        h = size * turned + share_let_in(decay) * a
        rows = np.ones_like(h)  # a signal has a row for each sequence
        return {
            "s": np.tanh(h),
            "h": h,
            "turned": turned,
            "size": rows * size,
            "angle": rows * angle,
        }

    def step_back(self, now: Values, before: Values, ds: Floats, dh: Floats) -> Named:
        decay, angle = self._decay_and_angle()
        let_in = share_let_in(decay)
        dh = dh + ds * (1 - now.s**2)
        dturned = dh * now.size
        dsize = dh * (now.turned - now.size / let_in * now.a)
        dangle = dturned * _times_i(now.turned)
        return {
            "a": dh * let_in,
            "h": dh,
            "h_before": _turn(dturned, -angle),  # it shrinks as h did, and turns the other way
            "nu": _sum_of_halves(-dsize * now.size * decay),
            "theta": _sum_of_halves(dangle * angle),
        }

    def _decay_and_angle(self) -> tuple[Floats, Floats]:
        """Each twice over: for the real parts, and for the imaginary ones."""
        return np.exp(np.tile(self.nu, 2)), np.exp(np.tile(self.theta, 2))

    name = "lru"
    label = "LRU"
    recall_rate = 0.05
    equations = (
        "size = exp(-exp(join(nu, nu)))",
        "angle = exp(join(theta, theta))",
        "turned = cos(angle) * h_before + sin(angle) * join(-second(h_before), first(h_before))",
        "h = size * turned + sqrt(1 - size**2) * a",
        "s = tanh(h)",
    )
    signals = {
        "s": (translatable("Hidden state"), -1, 1),
        "h": (translatable("Linear state"), -math.inf, math.inf),
    }
    notes = {
        "cell": translatable(
            "Each pair of units in h is a complex number. The step multiplies it by its own λ, "
            "which turns it and shrinks it, and adds the input. s = tanh(h) is only the output."
        ),
        "term_own": translatable(
            "nu sets the size of each λ, and theta its angle. They serve at every step, so each "
            "step adds a term to their gradient."
        ),
        "back": translatable(
            "No step reads s, so the gradient goes back along h alone. Each step turns it back "
            "and shrinks it by |λ|, whatever the input was."
        ),
    }


def share_let_in(decay: Floats) -> Floats:
    """√(1 − size²), in a form that stays above zero when the size rounds to 1."""
    return np.sqrt(-np.expm1(-2 * decay))


def _times_i(h: Floats) -> Floats:
    real, imaginary = np.split(h, 2, axis=-1)
    return np.concatenate((-imaginary, real), axis=-1)


def _turn(h: Floats, angle: Floats) -> Floats:
    return np.cos(angle) * h + np.sin(angle) * _times_i(h)


def _sum_of_halves(gradient: Floats) -> Floats:
    real, imaginary = np.split(gradient, 2, axis=-1)
    return real + imaginary
