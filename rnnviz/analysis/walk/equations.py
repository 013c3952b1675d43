"""Each stage of a walk as equations between vectors and matrices."""

from dataclasses import replace

import numpy as np

from rnnviz.analysis.update import Rehearsal
from rnnviz.analysis.walk.blocks import Block, Blocks, Equation, column, outer, transposed
from rnnviz.analysis.walk.cell_stages import CellStages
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
    with np.errstate(all="ignore"):
        stages: Blocks = _Stages(walk, stage, entry)
        if stage.kind in UPDATING:
            if checkpoint is None:
                return []
            stages = UpdateStages(
                walk, stage, entry, Rehearsal(walk.model, walk.passage, checkpoint)
            )
        found: list[Equation] = getattr(stages, stage.kind)()
    return [[*parts[:-1], replace(parts[-1], result=True)] for parts in found]  # type: ignore[type-var]


class _Stages(CellStages):
    """One method for each kind of stage that is the same for every cell."""

    def input(self) -> list[Equation]:
        U, x = self.matrix("U"), self.x()
        if isinstance(self.walk.layer.x, OneHot):
            token = int(self.walk.passage.input_ids[self.k])
            U, x = replace(U, marked=(None, token)), replace(x, marked=(token, None))
        return [[U, "·", x, "=", self.from_input()]]

    def output(self) -> list[Equation]:
        parts: Equation = [self.matrix("V"), "·", self.top_state()]
        if self.walk.weights.b_o is not None:
            parts += ["+", column(sub("b", "o"), self.walk.weights.b_o, self.outputs)]
        z = column(sub("z", self.k), self.walk.logits(self.k), self.outputs)
        return [[*parts, "=", z, "softmax", self._prediction()]]

    def loss(self) -> list[Equation]:
        k, chance = self.k, self.walk.prediction(self.k)[self.target]
        picked = Block(f"{sub('ô', k)}[{sub('y', k)}]", np.array([[chance]]), None, None)
        loss = Block(sub("E", k), self.walk.reading.loss[None, k : k + 1], None, None)
        return [[transposed(self._label()), "·", self._prediction(), "=", picked, "−ln", loss]]

    def error(self) -> list[Equation]:
        error = replace(self._error(), name=f"{self.E}/∂{sub('z', self.t)}")
        return [[self._prediction(), "−", self._label(), "=", error]]

    def dV(self) -> list[Equation]:
        return [outer(f"{self.E}/∂V", self._error(), self.top_state())]

    def top(self) -> list[Equation]:
        if not self.walk.model.at_top:
            return [[self.from_above(self.t), "=", self.g(self.t)]]
        return [[transposed(self.matrix("V")), "·", self._error(), "=", self.g(self.t)]]

    def term_W(self) -> list[Equation]:
        return [self._term("W", self.before("s"))]

    def term_U(self) -> list[Equation]:
        return [self._term("U", self.x())]

    def total(self) -> list[Equation]:
        matrix = self.entry.matrix
        rows, columns = self.axes(matrix)
        values = self.walk.total(matrix, rows.picks, columns.picks)
        return [[Block(f"{self.E}/∂{matrix}", values, rows, columns, None, self.entry[1:], matrix)]]

    def _term(self, matrix: str, factor: Block) -> Equation:
        delta = self.delta(matrix)
        if matrix == self.entry.matrix:
            delta = replace(delta, marked=(self.entry.row, None))
            factor = replace(factor, marked=(self.entry.column, None))
        *parts, term = outer(f"{self.E}/∂{matrix}, k = {self.k}", delta, factor)
        assert isinstance(term, Block)
        return [*parts, replace(term, matrix=matrix)]

    def _prediction(self) -> Block:
        return column(sub("ô", self.k), self.walk.prediction(self.k), self.outputs, self.target)

    def _label(self) -> Block:
        one_hot = (np.arange(self.outputs.size) == self.target).astype(np.float64)
        return column(sub("y", self.k), one_hot, self.outputs, self.target)

    def _error(self) -> Block:
        name = f"{sub('ô', self.t)} − {sub('y', self.t)}"
        return column(name, self.walk.error(), self.outputs, self.target)
