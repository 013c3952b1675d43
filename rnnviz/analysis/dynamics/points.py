"""The fixed and slow points of a network, with the eigenvalues that say how each behaves."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.dynamics.search import FIXED, minimise, q_of
from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.dynamics.visits import visited_states
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress, no_progress, part_of

Kind = Literal["stable", "neutral", "saddle", "source", "slow"]

SAME = 1e-3  # points that are nearer than this are one
_ON_THE_CIRCLE = 1e-9  # how near to 1 an |λ| must be to count as 1
_SLOW_STEP = 0.02  # as a share of the spread of the visited states, like the next two
_SLOW_APART = 0.1
_NOISE = 0.3
_MOST_STARTS = 256
_LEAST_STARTS = 4
_WORK = 400_000  # starts × size², which holds a search to a few seconds
_SETTLING_STEPS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Point:
    """A state at which the network stays, or from which it moves only slowly."""

    state: Floats
    q: float  # ½‖F(h) − h‖²
    eigenvalues: NDArray[np.complex128]  # of ∂F/∂h, the largest in magnitude first

    @property
    def unstable(self) -> int:
        """How many eigenvalues lie outside the unit circle."""
        return int((np.abs(self.eigenvalues) > 1 + _ON_THE_CIRCLE).sum())

    @property
    def radius(self) -> float:
        """The largest |λ|."""
        return float(abs(self.eigenvalues[0]))

    @property
    def memory(self) -> Floats:
        """−1/ln|λ|: the steps in which each mode shrinks by a factor e. Negative if it grows."""
        sizes = np.abs(self.eigenvalues)
        with np.errstate(divide="ignore"):
            return np.where(np.abs(sizes - 1) <= _ON_THE_CIRCLE, np.inf, -1 / np.log(sizes))

    @property
    def kind(self) -> Kind:
        if self.q >= FIXED:
            return "slow"
        if self.unstable:
            return "saddle" if self.unstable < len(self.state) else "source"
        return "stable" if self.radius < 1 - _ON_THE_CIRCLE else "neutral"

    def __repr__(self) -> str:
        return f"<Point: {self.kind}, largest |λ| {self.radius:.3g}>"


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics:
    """What a search found. It cannot prove that there are no other points."""

    hold: str | None  # the token that was held; None for numbers, which are held at zero
    points: tuple[Point, ...]  # the fixed ones, with the fewest unstable directions first
    slow: tuple[Point, ...]  # the slowest first
    starts: int

    def of_kind(self, kind: str) -> list[Point]:
        return [point for point in self.points + self.slow if point.kind == kind]

    def __repr__(self) -> str:
        return f"<Dynamics: {len(self.points):,} fixed and {len(self.slow):,} slow points>"


def find_points(
    system: System, visited: Floats | None = None, progress: Progress = no_progress
) -> Dynamics:
    with np.errstate(all="ignore"):
        if visited is None:
            visited = visited_states(system, part_of(progress, 0, 0.05))
        spread = spread_of(visited)
        slow_q = 0.5 * (_SLOW_STEP * spread) ** 2
        count = int(np.clip(_WORK // system.size**2, _LEAST_STARTS, _MOST_STARTS))
        starts = _starts(system, visited, count, spread)
        search = minimise(system, starts, slow_q, part_of(progress, 0.05, 0.7))
        fixed = _described(system, _apart(search.ends[search.q < FIXED], SAME), progress)

        # Between two stable points there is often a saddle, which the data may never come near.
        stable = [point.state for point in fixed if point.kind == "stable"]
        pairs = sorted(combinations(stable, 2), key=lambda pair: np.linalg.norm(pair[0] - pair[1]))
        middles = np.reshape([(a + b) / 2 for a, b in pairs[: count // 2]], (-1, system.size))
        if len(middles):
            between = minimise(system, middles, slow_q, part_of(progress, 0.7, 0.9))
            new = _apart(between.ends[between.q < FIXED], SAME, fixed)
            fixed += _described(system, new, progress)

        minima = search.ends[np.argsort(search.q)][np.sort(search.q) < slow_q]
        candidates = np.concatenate((minima, search.first_slow))
        near_the_data = np.linalg.norm(candidates - visited.mean(axis=0), axis=1) < 5 * spread
        candidates = _apart(candidates[near_the_data], _SLOW_APART * spread, fixed)
        slow = [point for point in _described(system, candidates, progress) if point.q >= FIXED]
    fixed.sort(key=lambda point: (point.unstable, -point.radius))
    slow.sort(key=lambda point: point.q)
    return Dynamics(system.hold, tuple(fixed), tuple(slow), len(starts) + len(middles))


def spread_of(states: Floats) -> float:
    """Their root-mean-square distance from their mean."""
    return float(np.sqrt(states.var(axis=0).sum())) or 1.0


def _starts(system: System, visited: Floats, count: int, spread: float) -> Floats:
    """Visited states: half of them with noise, and a quarter after they have had time to settle."""
    rng = np.random.default_rng(0)
    settled = visited[:_MOST_STARTS]
    for _ in range(_SETTLING_STEPS):
        settled = system.step(settled)
    settled = _apart(settled[np.isfinite(settled).all(axis=1)], _SLOW_APART * spread)[: count // 4]
    starts = visited[rng.integers(len(visited), size=count - len(settled))]
    noisy = starts[: count // 2]
    noisy += rng.normal(size=noisy.shape) * _NOISE * spread / np.sqrt(system.size)
    return np.concatenate((settled, starts))


def _apart(states: Floats, distance: float, known: list[Point] | None = None) -> Floats:
    """Leaves out each state that is near a known point, or near an earlier state that was kept."""
    free = np.ones(len(states), bool)
    for point in known or ():
        free &= np.linalg.norm(states - point.state, axis=1) > distance
    for index, state in enumerate(states):
        if free[index]:
            free[index + 1 :] &= np.linalg.norm(states[index + 1 :] - state, axis=1) > distance
    return states[free]


def _described(system: System, states: Floats, progress: Progress) -> list[Point]:
    points = []
    for state in states:
        progress(0.9)
        values = np.linalg.eigvals(system.jacobians(state[None])[0]).astype(np.complex128)
        values = values[np.argsort(-np.abs(values), kind="stable")]
        points.append(Point(state, float(q_of(system, state[None])[0]), values))
    return points


def chosen_point(found: Dynamics, wanted: str | tuple[float, ...]) -> Point | None:
    """The point nearest to a state, or the first of a kind; failing that, the first of all."""
    every = [*found.points, *found.slow]
    if isinstance(wanted, str):
        return next(iter(found.of_kind(wanted) or every), None)
    comparable = [point for point in every if len(point.state) == len(wanted)]
    if not comparable:
        return next(iter(every), None)
    return min(comparable, key=lambda point: float(np.linalg.norm(point.state - wanted)))
