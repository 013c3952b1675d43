"""A phase portrait: the fixed and slow points, and what joins them, on a map of the states."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnviz.analysis.dynamics.paths import Path, bridges, settle
from rnnviz.analysis.dynamics.points import Dynamics, find_points
from rnnviz.analysis.dynamics.system import System
from rnnviz.analysis.dynamics.viewpoint import clearest_view
from rnnviz.analysis.dynamics.visits import visited_states
from rnnviz.analysis.maps import Projection
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.model.arrays import Floats
from rnnviz.model.output import logits
from rnnviz.progress import Progress, no_progress, part_of

_ARROWS = 17  # along each side


@dataclass(frozen=True, eq=False)
class Portrait:
    system: System
    dynamics: Dynamics
    visited: Floats  # whole states
    bridges: list[Floats]
    projection: Projection

    def places(self, states: Floats) -> Floats:
        """Where whole states lie on the map."""
        return self.projection(self.system.s(states))

    @cached_property
    def dots(self) -> Floats:
        return self.places(self.visited)

    def state_at(self, place: Floats) -> Floats:
        """The map hides most of a state, so the rest is taken from the nearest visited one."""
        nearest = np.linalg.norm(self.dots - place, axis=1).argmin()
        lift = np.linalg.lstsq(self.dots - self.dots.mean(axis=0), self.visited)[0]
        return np.asarray(self.visited[nearest] + (place - self.dots[nearest]) @ lift)

    def path_from(self, state: Floats, progress: Progress = no_progress) -> Path:
        return settle(self.system, state, self.dynamics, progress)

    @cached_property
    def flow(self) -> tuple[Floats, Floats] | None:
        """A grid of states and the step from each, if the whole state fits on the page."""
        if not self.system.size == self.projection.axes.shape[1] == 2:
            return None
        known = np.vstack([self.visited, *(point.state for point in self.dynamics.points)])
        low = np.minimum(known.min(axis=0), 0 if known.min() >= 0 else -1)
        high = np.maximum(known.max(axis=0), 1)
        grid = np.stack(np.meshgrid(*np.linspace(low, high, _ARROWS).T), axis=-1).reshape(-1, 2)
        return grid, self.system.step(grid) - grid

    @cached_property
    def log_odds(self) -> Floats | None:
        """Of the second of two labels at each visited state, if that state alone decides it."""
        model = self.system.model
        shape = model.architecture
        if not (Has.LABELS in model.has and shape.outputs == 2 and shape.is_stack and model.at_top):
            return None
        z = logits(model.weights, self.system.s(self.visited))
        return np.asarray(z[:, 1] - z[:, 0])

    def verdict_line(self, log_odds: Floats) -> Floats:
        """Its two ends: the places that fit the lowest and the highest odds, by least squares."""
        slope, offset = np.linalg.lstsq(np.vander(log_odds, 2), self.dots)[0]
        return np.asarray(np.outer([log_odds.min(), log_odds.max()], slope) + offset)


def portrait(
    model: Model,
    hold: str | None = None,
    earlier: Floats | None = None,
    progress: Progress = no_progress,
) -> Portrait:
    """`earlier` holds the dots of the portrait before, which this one is turned to match."""
    system = System.of(model, hold)
    with np.errstate(all="ignore"):
        visited = visited_states(system, part_of(progress, 0, 0.05))
        found = find_points(system, visited, part_of(progress, 0.05, 0.9))
        saddles = found.of_kind("saddle")
        lines = bridges(system, saddles, found.of_kind("stable"), part_of(progress, 0.9, 1))
        edges = np.reshape([line[[0, -1]] for line in lines], (-1, 2, system.size))
        projection = clearest_view(system.s(visited), system.s(edges), earlier)
    return Portrait(system, found, visited, lines, projection)
