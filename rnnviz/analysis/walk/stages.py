"""The order in which a walk meets its equations."""

from typing import NamedTuple

from rnnviz.analysis.passage import Passage
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.equations import later_equations

FORWARD = ("input", "state", "cell", "output", "loss")  # "cell" follows any activations
OPENING = ("error", "dV", "top")
AT_EACH_K = ("term", "term_W", "term_U", "back")
UPDATING = ("clip", "descend", "adam", "after")
CLOSING = ("total", *UPDATING)
OF_THE_LOSS = (*OPENING, *CLOSING)  # their step is the loss's own


class Stage(NamedTuple):
    kind: str
    step: int

    @property
    def forward(self) -> bool:
        return self.kind in FORWARD


def has_cell_stage(cell: Cell) -> bool:
    return bool(later_equations(cell)) or not cell.equations


class Route:
    """Forward over the whole passage, then back from the selected loss, or else the last one."""

    def __init__(self, passage: Passage, selected: int, cell: Cell, adam: bool = False) -> None:
        self._closing = [kind for kind in CLOSING if adam or kind != "adam"]
        self.t = selected if passage.scored[selected] else len(passage) - 1
        self._scored, self._gated = passage.scored, has_cell_stage(cell)

    def stages_at(self, step: int, forward: bool) -> list[Stage]:
        if forward:
            absent = ("cell",) * (not self._gated) + ("output", "loss") * (not self._scored[step])
            return [Stage(kind, step) for kind in FORWARD if kind not in absent]
        kinds = OPENING * (step == self.t) + (AT_EACH_K if step else AT_EACH_K[:-1])
        closing = [Stage(kind, self.t) for kind in self._closing if step == 0]
        return [Stage(kind, step) for kind in kinds] + closing

    def nearest(self, kind: str, step: int) -> Stage:
        """That stage if the walk has it, or else the one most like it."""
        last = len(self._scored) - 1
        if kind in FORWARD:
            step = max(0, min(step, last))
            if kind in ("output", "loss") and not self._scored[step]:
                return Stage(kind, last)
            return Stage("state" if kind == "cell" and not self._gated else kind, step)
        if kind in AT_EACH_K:
            step = max(0, min(step, self.t))
            return Stage("term" if (kind, step) == ("back", 0) else kind, step)
        if kind in OPENING or kind in self._closing:
            return Stage(kind, self.t)
        return Stage("descend" if kind == "adam" else "total", self.t)

    def moved(self, stage: Stage, by: int) -> Stage:
        """The next stage for 1, the previous for -1. The walk's two ends stay where they are."""
        steps = len(self._scored)
        k = 0 if stage.kind in CLOSING else stage.step
        # A leg is one step in one direction.
        leg = k if stage.forward else steps + self.t - k
        near = [
            found
            for n in range(max(0, leg - 1), min(leg + 1, steps + self.t) + 1)
            for found in self.stages_at(n if n < steps else steps + self.t - n, n < steps)
        ]
        return near[max(0, min(near.index(stage) + by, len(near) - 1))]
