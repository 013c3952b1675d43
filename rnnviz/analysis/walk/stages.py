"""The order in which a walk meets its equations."""

from collections.abc import Iterator
from typing import NamedTuple

from rnnviz.analysis.model import Model
from rnnviz.analysis.track import Track
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.equations import later_equations
from rnnviz.tasks.passage import Passage

IN_THE_CELL = ("input", "state", "cell")  # "cell" follows any activations
ATTENDING = ("scores", "context")
AT_THE_HEAD = (*ATTENDING, "output", "loss")
FORWARD = ("handover", *IN_THE_CELL, *AT_THE_HEAD)  # "handover" starts the decoder
ATTENDING_BACK = ("to_context", "to_scores", "to_encoder")
OPENING = ("error", "dV", *ATTENDING_BACK, "top")
AT_EACH_K = ("term", "term_W", "term_U", "term_own", "back")
UPDATING = ("clip", "descend", "adam", "after")
CLOSING = ("total", *UPDATING)
OF_THE_LOSS = (*OPENING, *CLOSING)  # their step is the loss's own

# What to show for a kind of stage that this network lacks.
_INSTEAD = {
    "handover": "input",
    "cell": "state",
    "term_W": "term_U",
    "term_own": "term_U",
    "back": "term",
    "adam": "descend",
    **dict.fromkeys(ATTENDING, "output"),
    **dict.fromkeys(ATTENDING_BACK, "top"),
}


class Stage(NamedTuple):
    kind: str
    step: int

    @property
    def forward(self) -> bool:
        return self.kind in FORWARD


def has_cell_stage(cell: Cell) -> bool:
    return bool(later_equations(cell)) or not cell.equations


class Route:
    """Along the inspected chain, and back from the selected loss, or else from the last one."""

    def __init__(self, model: Model, passage: Passage, selected: int) -> None:
        self.track = Track.of(model, passage)
        self.t = selected if passage.scored[selected] else len(passage) - 1
        self.steps_back = self.track.steps_back(self.t)
        shape = model.architecture
        optional = {
            "cell": has_cell_stage(shape.cell),
            "term_W": shape.cell.has_W,
            "term_own": bool(shape.own_parameters),
            "adam": model.settings.optimizer == "adam",
            **dict.fromkeys((*ATTENDING, *ATTENDING_BACK), shape.attention),
        }
        every = (*self._forward(), *self._backward())
        self.stages = [stage for stage in every if optional.get(stage.kind, True)]
        self.kinds = {stage.kind for stage in self.stages}
        self._order = {stage: place for place, stage in enumerate(self.stages)}

    def suits(self, model: Model, passage: Passage) -> bool:
        """Whether it runs along that model's inspected chain, over that passage."""
        track = self.track
        return (track.shape, track.index, track.passage) == (
            model.architecture,
            model.chain,
            passage,
        )

    def nearest(self, kind: str, step: int) -> Stage:
        """That stage if the walk has it, or else the one most like it."""
        if kind not in self.kinds:
            kind = _INSTEAD.get(kind, "total")
        alike = (stage for stage in self.stages if stage.kind == kind)
        return min(alike, key=lambda stage: abs(stage.step - step))

    def first(self, kind: str) -> Stage:
        return next(stage for stage in self.stages if stage.kind == kind)

    def moved(self, stage: Stage, by: int) -> Stage:
        """The next stage for 1, the previous for -1. The walk's two ends stay where they are."""
        place = self._order[stage] + by
        return self.stages[max(0, min(place, len(self.stages) - 1))]

    def moved_a_step(self, stage: Stage, by: int) -> Stage:
        """Like `moved`, but to a stage of the same kind."""
        alike = [other for other in self.stages if other.kind == stage.kind]
        return alike[max(0, min(alike.index(stage) + by, len(alike) - 1))]

    def has_reached(self, stage: Stage, now: Stage) -> bool:
        return stage in self._order and self._order[stage] <= self._order[now]

    def column(self, stage: Stage) -> int:
        """Where on the time axis the walk stands at that stage."""
        if stage.kind == "top":
            return self.steps_back[0]
        return self.steps_back[-1] if stage.kind in CLOSING else stage.step

    def _forward(self) -> Iterator[Stage]:
        track = self.track
        handover = Stage("handover", track.passage.source)
        if track.is_decoder:
            yield handover
        for step in track.steps:
            yield from (Stage(kind, step) for kind in IN_THE_CELL)
            if track.answers_as_it_goes:
                yield from self._outputs(step)
        if not track.answers_as_it_goes:
            if track.shape.decoder:
                yield handover
            for step in range(len(track.passage)):
                yield from self._outputs(step)

    def _outputs(self, step: int) -> list[Stage]:
        scored = self.track.passage.scored[step]
        return [Stage(kind, step) for kind in AT_THE_HEAD] if scored else []

    def _backward(self) -> Iterator[Stage]:
        yield from (Stage(kind, self.t) for kind in OPENING)
        for k in self.steps_back:
            # From a decoder's first step, the gradient goes on into the encoder.
            goes_on = k != self.steps_back[-1] or self.track.is_decoder
            yield from (Stage(kind, k) for kind in AT_EACH_K if goes_on or kind != "back")
        yield from (Stage(kind, self.t) for kind in CLOSING)
