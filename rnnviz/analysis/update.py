"""One update, rehearsed on the inspected text alone, and the loss around it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import read_passage, text_gradient
from rnnviz.model.arrays import Floats
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage
from rnnviz.training.optimizers import Adam
from rnnviz.training.rehearsal import rehearse
from rnnviz.training.state import Checkpoint

_PLANE_WORK = 1.5e9  # multiplications


class Rehearsal:
    """The run's own update rule, with this text as the whole batch and no dropout.

    `checkpoint` is that of these weights, and has the optimizer's memory.
    """

    def __init__(self, model: Model, passage: Passage, checkpoint: Checkpoint) -> None:
        self.model = model
        self.passage = passage
        self.checkpoint = checkpoint
        self.settings = model.settings
        self.losses = int(passage.scored.sum())
        self.gradient = self.mean_gradient(model)
        self.norm = math.sqrt(dot(self.gradient, self.gradient))
        clip = self.settings.clip
        self.scale = clip / self.norm if clip and self.norm > clip else 1.0
        self.rate = self.settings.rate_at(checkpoint.update)
        self.after, self.memory = self._step(self.scale)

    @cached_property
    def unclipped(self) -> Weights:
        return self.after if self.scale == 1 else self._step(1.0)[0]

    @cached_property
    def moments(self) -> tuple[Weights, Weights] | None:
        """Adam's m̂ and v̂ after this gradient: running means of it and of its square."""
        if not self.memory:
            return None
        count = self.checkpoint.optimizer_count + 1
        betas = (Adam.BETA_1, Adam.BETA_2)
        m, v = (
            mix(((1 - beta) / (1 - beta**count), store))
            for beta, store in zip(betas, self.memory, strict=True)
        )
        return m, v

    def losses_with(self, weights: Weights) -> Floats:
        """Each E_t."""
        return read_passage(self.model_with(weights), self.passage)[1].loss

    def mean_gradient(self, model: Model) -> Weights:
        gradient = mix(
            (1 / self.losses, text_gradient(model, self.passage, self.settings.truncate))
        )
        if self.settings.frozen_table:
            gradient.table[:] = 0
        return gradient

    def model_with(self, weights: Weights) -> Model:
        intervention = replace(self.model.intervention, w_scale=1.0)  # it is in the weights already
        return replace(self.model, stored=weights, intervention=intervention)

    def _step(self, scale: float) -> tuple[Weights, list[Weights]]:
        with np.errstate(all="ignore"):
            rows = np.flatnonzero(self.gradient.table.any(axis=1))  # those of the tokens read
            return rehearse(self.checkpoint, self.model.weights, self.gradient, rows, scale)


@dataclass(frozen=True, eq=False)
class Surface:
    """The mean loss at the present weights + a · (one direction) + b · (another)."""

    a: Floats  # distances along the update
    b: Floats  # and across it
    plane: Floats  # (a, b)
    along: Floats  # finer distances, for the line b = 0
    line: Floats
    paths: dict[str, Floats]  # a "step", or "clipped" and "unclipped": rows of a, b and the loss
    update: int = 0


Box = tuple[float, float, float, float]  # left, right, bottom, top


def loss_surface(update: Rehearsal, box: Box | None, progress: Progress = no_progress) -> Surface:
    """On a plane that holds the step, and the unclipped step too."""
    start = update.model.weights
    if update.scale == 1:
        ends = {"step": update.after}
    else:
        ends = {"clipped": update.after, "unclipped": update.unclipped}
    moves = {name: mix((1, end), (-1, start)) for name, end in ends.items()}
    with np.errstate(all="ignore"):
        first = _unit(next(iter(moves.values())))
        second = _across([*moves.values()][-1], first)
        if second is None:  # then take the way that the gradient turns
            second = _across(update.mean_gradient(update.model_with(update.after)), first)
        if second is None:  # the gradient does not turn either
            second = mix((0, first))

        def loss(a: float, b: float) -> float:
            weights = mix((1, start), (a, first), (b, second))
            return float(update.losses_with(weights).sum() / update.losses)

        places = {name: (dot(move, first), dot(move, second)) for name, move in moves.items()}
        here = (0, 0, loss(0, 0))
        paths = {name: np.array([here, (*at, loss(*at))]) for name, at in places.items()}
        reach = max((math.hypot(*at) for at in places.values()), default=0)
        reach = 2.5 * reach if 1e-9 < reach < math.inf else 1.0
        left, right, bottom, top = box or (-reach / 2, 1.5 * reach, -reach, reach)
        work = 8 * start.architecture.size + len(update.passage) * (start.dense.size + 1e5)
        side = int(np.clip(math.sqrt(_PLANE_WORK / work), 7, 31))
        a = np.linspace(left, right, side)
        b = np.linspace(bottom, top, side)
        plane = np.empty((side, side))
        along = np.linspace(left, right, 3 * side)
        line = np.empty_like(along)
        points = plane.size + line.size
        for i, j in np.ndindex(plane.shape):
            progress(i * side / points)
            plane[i, j] = loss(a.item(i), b.item(j))
        for i, x in enumerate(along):
            progress((plane.size + i) / points)
            line[i] = loss(x, 0)
    return Surface(a, b, plane, along, line, paths, update.checkpoint.update)


def mix(*terms: tuple[float, Weights]) -> Weights:
    """The sum of each factor times its weights, in float64."""
    (factor, first), *rest = terms
    table = np.float64(factor) * first.table
    dense = np.float64(factor) * first.dense
    for factor, weights in rest:
        table += np.float64(factor) * weights.table
        dense += np.float64(factor) * weights.dense
    return Weights(first.architecture, table, dense)


def dot(one: Weights, other: Weights) -> float:
    return float(np.vdot(one.table, other.table) + np.vdot(one.dense, other.dense))


def _unit(direction: Weights) -> Weights:
    return mix((1 / (math.sqrt(dot(direction, direction)) or 1), direction))


def _across(direction: Weights, unit: Weights) -> Weights | None:
    rest = mix((1, direction), (-dot(direction, unit), unit))
    return _unit(rest) if dot(rest, rest) > 1e-12 * dot(direction, direction) else None
