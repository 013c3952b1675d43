"""What facts are worked out from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from rnnviz.analysis.model import Model
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.options import ViewOptions

T = TypeVar("T")


@dataclass(frozen=True)
class WindowState:
    """The window at one instant."""

    frame: Frame
    t: int
    options: ViewOptions
    view: str  # the name of the view in front
    halt: str  # why training last stopped by itself, if it has not gone on since
    rewound: bool
    running: bool
    kept: Snapshot | None  # the run that was kept last
    found: dict[object, Any] = field(default_factory=dict, init=False)  # by `once`

    @property
    def kept_model(self) -> Model:
        if self.kept is None:
            raise LookupError("no run is kept")
        return self.kept.model


Facts = dict[str, Callable[[WindowState], Any]]


def once(work: Callable[[WindowState], T]) -> Callable[[WindowState], T]:
    """For slow work that several facts share."""

    @wraps(work)
    def remembered(state: WindowState) -> T:
        if work not in state.found:
            state.found[work] = work(state)
        result: T = state.found[work]
        return result

    return remembered
