"""Where the state goes when it is let go, with the input held still."""

from typing import NamedTuple

import numpy as np

from rnnviz.analysis.dynamics.points import Dynamics, Point
from rnnviz.analysis.dynamics.system import System
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress, no_progress

MOST_STEPS = 1000
_ARRIVED = 0.01  # the distance from a fixed point
_NUDGE = 0.03


class Path(NamedTuple):
    states: Floats  # the first is where it was let go
    end: Point | None  # the point at which it came to rest, if it did at a known one


def follow(
    system: System, starts: Floats, points: list[Point], progress: Progress = no_progress
) -> list[Path]:
    """Steps each start on until it reaches one of the points, or for MOST_STEPS."""
    targets = np.reshape([point.state for point in points], (-1, system.size))
    trails = [[start] for start in starts]
    ends: list[Point | None] = [None] * len(starts)
    moving = np.arange(len(starts))
    states = starts
    for step in range(MOST_STEPS):
        if not len(moving):
            break
        progress(step / MOST_STEPS)
        with np.errstate(all="ignore"):
            states = system.step(states)
            arrived = np.linalg.norm(states[:, None] - targets, axis=2) < _ARRIVED
        for index, state in zip(moving, states, strict=True):
            trails[index].append(state)
        for row, target in np.argwhere(arrived):
            ends[moving[row]] = points[target]
        going_on = ~arrived.any(axis=1) & (np.abs(states).max(axis=1) < 1e6)
        moving = moving[going_on]
        states = states[going_on]
    return [Path(np.array(trail), end) for trail, end in zip(trails, ends, strict=True)]


def settle(
    system: System, start: Floats, found: Dynamics, progress: Progress = no_progress
) -> Path:
    """From one state to wherever it can come to rest."""
    resting = found.of_kind("stable") + found.of_kind("neutral")
    return follow(system, start[None], resting, progress)[0]


def bridges(
    system: System, saddles: list[Point], stable: list[Point], progress: Progress = no_progress
) -> list[Floats]:
    """For each saddle with one way out, the line from one stable point over it to another."""
    saddles = [point for point in saddles if point.unstable == 1]
    if not saddles or len(stable) < 2:
        return []
    starts = []
    for saddle in saddles:
        values, vectors = np.linalg.eig(system.jacobians(saddle.state[None])[0])
        way_out = vectors[:, np.abs(values).argmax()].real
        starts += [saddle.state - _NUDGE * way_out, saddle.state + _NUDGE * way_out]
    paths = follow(system, np.array(starts), stable, progress)
    return [
        np.vstack((back.end.state, back.states[::-1], saddle.state, on.states, on.end.state))
        for saddle, back, on in zip(saddles, paths[::2], paths[1::2], strict=True)
        if back.end and on.end and back.end is not on.end
    ]
