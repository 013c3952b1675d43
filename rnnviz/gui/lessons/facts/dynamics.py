"""Facts about the fixed points, and the one that is selected."""

import numpy as np

from rnnviz.analysis.dynamics.paths import Path, settle
from rnnviz.analysis.dynamics.points import Dynamics, Point, chosen_point, find_points
from rnnviz.analysis.dynamics.system import System
from rnnviz.gui.lessons.facts.state import Facts, WindowState, once


@once
def _dynamics(s: WindowState) -> Dynamics:
    return find_points(System.of(s.frame.model, s.options.hold))


def _point(s: WindowState) -> Point:
    if (point := chosen_point(_dynamics(s), s.options.point)) is None:
        raise LookupError("no point was found")
    return point


@once
def _path(s: WindowState) -> Path:
    system = System.of(s.frame.model, s.options.hold)
    if s.options.let_go is None or len(s.options.let_go) != system.size:
        raise LookupError("no state was let go")
    return settle(system, np.array(s.options.let_go), _dynamics(s))


FACTS: Facts = {
    "stable_points": lambda s: len(_dynamics(s).of_kind("stable")),
    "saddles": lambda s: len(_dynamics(s).of_kind("saddle")),
    "slow_points": lambda s: len(_dynamics(s).slow),
    "point_kind": lambda s: _point(s).kind,
    "point_radius": lambda s: _point(s).radius,
    "point_unstable": lambda s: _point(s).unstable,
    "point_memory": lambda s: max(_point(s).memory[_point(s).unstable :]),
    "let_go": lambda s: s.options.let_go is not None,
    "path_steps": lambda s: len(_path(s).states) - 1,
    "path_end": lambda s: end.kind if (end := _path(s).end) else "",
}
