"""Each stage of a walk as equations between vectors and matrices."""

from dataclasses import replace

import numpy as np

from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.blocks import (
    Block,
    Blocks,
    Equation,
    added,
    column,
    grid,
    outer,
    scalar,
    transposed,
)
from rnnviz.analysis.walk.cell_stages import CellStages
from rnnviz.analysis.walk.decoder_stages import DecoderStages
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.analysis.walk.stages import UPDATING, Stage
from rnnviz.analysis.walk.updating import UpdateStages
from rnnviz.model.cells.diagram import sub
from rnnviz.model.inputs import OneHot
from rnnviz.training.state import Checkpoint


def equations(
    walk: Walk, stage: Stage, entry: WeightIndex, checkpoint: Checkpoint | None = None
) -> list[Equation]:
    """The stages of the update need the `checkpoint` of the walk's weights."""
    step = walk.steps_back[0] if stage.kind == "top" else stage.step
    stages: Blocks
    with np.errstate(all="ignore"):
        if stage.kind not in UPDATING:
            stages = _Stages(walk, step, entry)
        elif checkpoint is not None:
            update = Rehearsal(walk.model, walk.passage, checkpoint)
            stages = UpdateStages(walk, step, entry, update)
        else:
            return []
        found: list[Equation] = getattr(stages, stage.kind)()
    return [_with_result(equation) for equation in found]


def _with_result(equation: Equation) -> Equation:
    *parts, result = equation
    assert isinstance(result, Block)
    return [*parts, replace(result, result=True)]


class _Stages(CellStages, DecoderStages):
    """One method for each kind of stage that every network has, whatever its cell."""

    def input(self) -> list[Equation]:
        U = self.matrix("U")
        x = self.x()
        if isinstance(self.walk.chain.x, OneHot):
            token = int(self.walk.passage.input_ids[self.k])
            U = replace(U, marked=(None, token))
            x = replace(x, marked=(token, None))
        return [[U, "·", x, "=", self.from_input()]]

    def output(self) -> list[Equation]:
        parts: Equation = [self.matrix("V"), "·", self._features()]
        if self.walk.weights.b_o is not None:
            parts += ["+", column(sub("b", "o"), self.walk.weights.b_o, self.outputs)]
        if self.target is None:
            return [[*parts, "=", self._prediction()]]
        z = column(sub("z", self.k), self.walk.logits(self.k), self.outputs)
        return [[*parts, "=", z, "softmax", self._prediction()]]

    def loss(self) -> list[Equation]:
        k = self.k
        loss = scalar(sub("E", k), self.walk.readout.loss[k])
        if self.target is None:
            error = self.walk.prediction(k) - self.walk.passage.y[k]
            apart = column(f"{sub('ô', k)} − {sub('y', k)}", error, self.outputs)
            return [[self._prediction(), "−", self._label(), "=", apart, "½‖·‖²", loss]]
        picked = scalar(f"{sub('ô', k)}[{sub('y', k)}]", self.walk.prediction(k)[self.target])
        return [[transposed(self._label()), "·", self._prediction(), "=", picked, "−ln", loss]]

    def error(self) -> list[Equation]:
        error = replace(self.error_vector(), name=f"{self.dE}/∂{sub('z', self.t)}")
        return [[self._prediction(), "−", self._label(), "=", error]]

    def dV(self) -> list[Equation]:
        return [outer(f"{self.dE}/∂V", self.error_vector(), self._features())]

    def top(self) -> list[Equation]:
        """The gradient at the first state that it meets in this chain."""
        summands = self.arrivals(self.k)
        if "head" in summands:
            at_loss = Blocks(self.walk, self.t, self.entry)
            V = self.walk.weights.V[:, self.walk.own_columns(self.shape.head_chains)]
            own_part = grid(self.notation.own_part_of_V, V, at_loss.outputs, self.units)
            summands["head"] = [transposed(own_part), "·", at_loss.error_vector()]
        return [[*added(summands.values()), "=", self.g(self.k)]]

    def term_W(self) -> list[Equation]:
        return [self._term("W", self.before("s"))]

    def term_U(self) -> list[Equation]:
        return [self._term("U", self.x())]

    def total(self) -> list[Equation]:
        matrix = self.entry.matrix
        rows, columns = self.axes(matrix)
        values = self.walk.total(matrix, rows.picks, columns.picks)
        return [
            [Block(f"{self.dE}/∂{matrix}", values, rows, columns, None, self.entry[1:], matrix)]
        ]

    def _term(self, matrix: str, factor: Block) -> Equation:
        delta = self.delta(matrix)
        if matrix == self.entry.matrix:
            delta = replace(delta, marked=(self.entry.row, None))
            factor = replace(factor, marked=(self.entry.column, None))
        *parts, term = outer(f"{self.dE}/∂{matrix}, k = {self.k}", delta, factor)
        assert isinstance(term, Block)
        return [*parts, replace(term, matrix=matrix)]

    def _prediction(self) -> Block:
        return column(sub("ô", self.k), self.walk.prediction(self.k), self.outputs, self.target)

    def _label(self) -> Block:
        if self.target is None:
            return column(sub("y", self.k), self.walk.passage.y[self.k], self.outputs)
        one_hot = (np.arange(self.outputs.size) == self.target).astype(np.float64)
        return column(sub("y", self.k), one_hot, self.outputs, self.target)

    def _features(self) -> Block:
        features = self.walk.record.all_features[self.k, 0]
        return column(self.notation.features, features, self.features)
