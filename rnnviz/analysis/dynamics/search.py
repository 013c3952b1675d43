"""Finds where the state holds still, by minimising q = ½‖F(h) − h‖² from many starts."""

from typing import NamedTuple

import numpy as np

from rnnviz.analysis.dynamics.system import System
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress

FIXED = 1e-12  # a q below this marks a fixed point
_EXACT = 1e-26  # along a slow direction, two states at FIXED can still be far apart
_ROUNDS = 60
_FIRST_DAMPING = 0.1
_LEAST_DAMPING = 1e-13
_NO_GAIN = 1e-3  # a step that lowers q by a smaller share than this has found a minimum
_VALUES_AT_ONCE = 1 << 16  # few enough to stay in the processor's cache


class Search(NamedTuple):
    ends: Floats  # where each start came to rest
    q: Floats
    first_slow: Floats  # the first state on its way there that was slow; NaN if none was


def q_of(system: System, states: Floats) -> Floats:
    return np.asarray(0.5 * np.square(system.step(states) - states).sum(axis=1))


def minimise(system: System, starts: Floats, slow_q: float, progress: Progress) -> Search:
    """By Levenberg–Marquardt: Newton's method, with steps that are damped until they help.

    The damping falls by degrees, so a state first drops along the fast directions, and only then
    slides along the slow ones. That is how a whole line of slow points comes to light.
    """
    states = starts.copy()
    q = q_of(system, states)
    first_slow = np.full_like(states, np.nan)
    damping = np.full(len(states), _FIRST_DAMPING)
    moving = np.flatnonzero(q > _EXACT)
    at_once = max(1, _VALUES_AT_ONCE // system.size**2)
    for done in range(_ROUNDS):
        if not len(moving):
            break
        steps = []
        for first in range(0, len(moving), at_once):
            progress(max(done / _ROUNDS, 1 - len(moving) / len(states)))
            rows = moving[first : first + at_once]
            steps.append(_damped_steps(system, states[rows], damping[rows]))
        tried = states[moving] + np.concatenate(steps)
        tried_q = q_of(system, tried)
        better = tried_q < q[moving]
        stuck = better & (tried_q > (1 - _NO_GAIN) * q[moving]) & (damping[moving] < 1e-6)
        stuck |= ~better & (np.abs(tried_q - q[moving]) < _NO_GAIN * q[moving])
        states[moving[better]] = tried[better]
        q[moving[better]] = tried_q[better]
        damping[moving] = np.maximum(damping[moving] * np.where(better, 0.2, 8), _LEAST_DAMPING)
        newly_slow = (q < slow_q) & np.isnan(first_slow[:, 0])
        first_slow[newly_slow] = states[newly_slow]
        moving = moving[~stuck & (q[moving] > _EXACT)]
    return Search(states, q, first_slow)


def _damped_steps(system: System, states: Floats, damping: Floats) -> Floats:
    """Solves (AᵀA + μI) d = −Aᵀr, where r = F(h) − h and A = ∂r/∂h."""
    identity = np.eye(system.size)
    r = system.step(states) - states
    A = np.ascontiguousarray(system.jacobians(states)) - identity
    A_T = A.swapaxes(1, 2)
    curvature = A_T @ A
    floor = _LEAST_DAMPING * curvature.max(axis=(1, 2))  # or rounding could swallow the damping
    curvature += (damping + floor)[:, None, None] * identity
    return np.asarray(-np.linalg.solve(curvature, A_T @ r[..., None])[..., 0])
