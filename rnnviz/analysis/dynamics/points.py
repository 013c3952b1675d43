"""The fixed and slow points of a network, with the eigenvalues that say how each behaves."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.dynamics.search import FIXED, Search, minimise, q_of
from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.dynamics.visits import visited_states
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress, no_progress, part_of

Kind = Literal["stable", "neutral", "saddle", "source", "slow"]

SAME = 1e-3  # points that are nearer than this are one
_ON_THE_CIRCLE = 1e-9  # how near to 1 an |λ| must be to count as 1
_CONVERGED = 1e-24  # at a true fixed point, Newton's method takes q this low
_SLOW_STEP = 0.1  # as a share of the spread of the visited states, like the next three
_SLOW_APART = 0.2
_NOISE = 0.3
_FAR = 0.6
_LONGEST_SLOW_STEP = 0.5  # or an LSTM's c that counts for ever would make its own steps look short
_LEAST_STEPS_AWAY = 4
_MOST_STARTS = 256
_LEAST_STARTS = 4
_WORK = 800_000  # starts × size², which holds a search to a few seconds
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
        slow_q = _slow_q(visited)
        count = int(np.clip(_WORK // system.size**2, _LEAST_STARTS, _MOST_STARTS))
        starts = _starts(system, visited, count, progress)
        search = minimise(system, starts, slow_q, part_of(progress, 0.05, 0.7))
        fixed = _fixed_points(system, search, visited, [], progress)

        # Between two stable points there is often a saddle, which the data may never come near.
        stable = [point.state for point in fixed if point.kind == "stable"]
        pairs = sorted(combinations(stable, 2), key=lambda pair: np.linalg.norm(pair[0] - pair[1]))
        middles = [(a + b) / 2 for a, b in pairs[: count // 2]]
        if middles:
            between = minimise(system, np.array(middles), slow_q, part_of(progress, 0.7, 0.9))
            fixed += _fixed_points(system, between, visited, fixed, progress)
        slow = _slow_points(system, search, visited, fixed, progress)
    fixed.sort(key=lambda point: (point.unstable, -point.radius))
    return Dynamics(system.hold, tuple(fixed), tuple(slow), len(starts) + len(middles))


def _fixed_points(
    system: System, search: Search, visited: Floats, known: list[Point], progress: Progress
) -> list[Point]:
    """Far from the data a gate can shut, so that q only tends to 0. Such states are left out."""
    ends = search.ends[np.argsort(search.q)][np.sort(search.q) < FIXED]
    ends = ends[_distances(ends, [point.state for point in known]) > SAME]
    points = _described(system, _apart(ends, SAME), progress)
    far = _FAR * spread_of(visited)
    return [
        point
        for point in points
        if point.q < _CONVERGED or _distances(point.state[None], visited)[0] < far
    ]


def _slow_points(
    system: System, search: Search, visited: Floats, fixed: list[Point], progress: Progress
) -> list[Point]:
    """A sample of the slow states that lie among the visited ones, the slowest first."""
    spread = spread_of(visited)
    states = np.concatenate((search.ends, search.first_slow))
    states = states[_distances(states, visited) < _FAR * spread]
    if not len(states):
        return []
    q = q_of(system, states)
    step = np.sqrt(2 * q)
    # Any state right beside a fixed point takes short steps, which says nothing new.
    to_a_point = _distances(states, [point.state for point in fixed])
    on_its_own = to_a_point > np.maximum(_LEAST_STEPS_AWAY * step, _SLOW_APART * spread)
    slow = (q >= FIXED) & (q < _slow_q(visited)) & on_its_own
    states = _apart(states[slow][np.argsort(q[slow])], _SLOW_APART * spread)
    return _described(system, states, progress)


def _slow_q(visited: Floats) -> float:
    return 0.5 * min(_SLOW_STEP * spread_of(visited), _LONGEST_SLOW_STEP) ** 2


def spread_of(states: Floats) -> float:
    """Their root-mean-square distance from their mean."""
    return float(np.sqrt(states.var(axis=0).sum())) or 1.0


def _starts(system: System, visited: Floats, count: int, progress: Progress) -> Floats:
    """Visited states: after time to settle, with noise, or as they are. And a few from anywhere."""
    rng = np.random.default_rng(0)
    spread = spread_of(visited)
    settled = visited[: 2 * count]
    for _ in range(_SETTLING_STEPS):
        progress(0.05)
        settled = system.step(settled)
    settled = _apart(settled[np.isfinite(settled).all(axis=1)], _SLOW_APART * spread)[: count // 4]
    anywhere = rng.uniform(-1, 1, (count // 8, system.size))
    starts = visited[rng.integers(len(visited), size=count - len(settled) - len(anywhere))]
    noisy = starts[: count // 3]
    noisy += rng.normal(size=noisy.shape) * _NOISE * spread / np.sqrt(system.size)
    return np.concatenate((settled, starts, anywhere))


def _distances(states: Floats, others: Floats | list[Floats]) -> Floats:
    """From each state to the nearest of the others."""
    rows = np.reshape(others, (-1, states.shape[1]))
    return np.array([np.linalg.norm(rows - state, axis=1).min(initial=np.inf) for state in states])


def _apart(states: Floats, distance: float) -> Floats:
    """Leaves out each state that is near an earlier one that was kept."""
    free = np.ones(len(states), bool)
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
