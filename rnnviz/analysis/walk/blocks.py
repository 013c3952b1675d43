"""The vectors and matrices that a walk's equations are made of, cut to a readable size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rnnviz.analysis.notation import from_above, state_gradient, top_state
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.analysis.walk.stages import Stage
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.cells.diagram import sub
from rnnviz.model.inputs import OneHot

MOST_SHOWN = 16
_EXCERPT = 5


@dataclass(frozen=True, eq=False)
class Axis:
    """The rows, or the columns, that are worth showing, the most telling first."""

    size: int
    picks: Ints
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Block:
    """A vector or a matrix, or the picked part of it. A vector lacks one of the axes."""

    name: str  # with <sub> and <sup>
    values: Floats  # always two-dimensional
    rows: Axis | None
    columns: Axis | None
    norm: float | None = None  # of the whole
    marked: tuple[int | None, int | None] | None = None  # None stands for every row or column
    matrix: str | None = None  # W or U, when the entries are that matrix's or its gradient's
    result: bool = False


# A string is an operator, or the name of a function that turns what precedes it into what follows.
Equation = list[Block | str]


def _axis(size: int, first: Iterable[int], label: Callable[[int], str] = str) -> Axis:
    wanted = dict.fromkeys(i for i in chain(first, range(MOST_SHOWN)) if i < size)
    picks = list(wanted)[: size if size <= MOST_SHOWN else _EXCERPT]
    return Axis(size, np.array(picks), tuple(map(label, picks)))


def column(name: str, vector: Floats, axis: Axis, marked: int | None = None) -> Block:
    mark = None if marked is None else (marked, None)
    return Block(name, vector[axis.picks, None], axis, None, float(norms(vector[None])[0]), mark)


def transposed(block: Block) -> Block:
    name, marked = f"{block.name}<sup>T</sup>", block.marked and block.marked[::-1]
    return Block(name, block.values.T, block.columns, block.rows, block.norm, marked)


def outer(name: str, left: Block, right: Block) -> Equation:
    assert left.norm is not None and right.norm is not None
    marked = (left.marked[0], right.marked[0]) if left.marked and right.marked else None
    values, norm = left.values * right.values.T, left.norm * right.norm
    product = Block(name, values, left.rows, right.rows, norm, marked)
    return [left, "·", transposed(right), "=", product]


class Blocks:
    """Those of one stage, with the rows and columns that are worth showing there."""

    def __init__(self, walk: Walk, stage: Stage, entry: WeightIndex) -> None:
        self.walk, self.entry, self.k, self.t = walk, entry, stage.step, walk.t
        self.E = f"∂{sub('E', walk.t)}"
        shape, tokens = walk.weights.architecture, walk.model.vocabulary.tokens
        self.kind, self.H, self.bias = shape.cell, shape.hidden, shape.bias
        self.target = int(walk.passage.target_ids[self.k])

        H, gates = self.H, self.kind.blocks
        units = [entry.row % H, *[entry.column] * (entry.matrix == "W")]
        # `whole_blocks` leaves out one whose W s comes apart.
        self.units = self.stacked = self.whole_blocks = _axis(H, units)
        if gates:
            rows = [entry.row, *(unit + H * gate for unit in units for gate in range(len(gates)))]
            self.stacked, self.whole_blocks = (
                _axis(size, rows, lambda row: f"{gates[row // H]} {row % H}")
                for size in (shape.stacked, shape.stacked - H * self.kind.apart)
            )
        likeliest = np.argsort(-walk.logits(self.k))[:MOST_SHOWN].tolist()
        self.outputs = _axis(shape.vocab, [self.target, *likeliest], tokens.__getitem__)
        chosen = [entry.column] * (entry.matrix == "U")
        if not isinstance(walk.layer.x, OneHot):
            self.inputs = _axis(walk.layer.weights.U.shape[1], chosen)
        else:
            *read, last = walk.passage.input_ids[: self.k + 1].tolist()
            self.inputs = _axis(shape.vocab, [last, *chosen, *read[::-1]], tokens.__getitem__)

    def axes(self, matrix: str) -> tuple[Axis, Axis]:
        rows = self.outputs if matrix == "V" else self.stacked
        return rows, self.inputs if matrix == "U" else self.units

    def matrix(self, name: str) -> Block:
        rows, columns = self.axes(name)
        values = self.walk.model.matrix(name)[np.ix_(rows.picks, columns.picks)]
        chosen = None if name == "V" else name
        return Block(name, values.astype(np.float64), rows, columns, matrix=chosen)

    def unit(self, name: str, vector: Floats) -> Block:
        return column(name, vector, self.units)

    def now(self, signal: str) -> Block:
        return self.unit(sub(signal, self.k), self.walk.layer.signals[signal][self.k, 0])

    def top_state(self) -> Block:
        """What V reads."""
        return self.unit(
            top_state(self.walk.model, self.k), self.walk.record.all_features[self.k, 0]
        )

    def from_above(self, k: int) -> Block:
        return self.unit(from_above(self.walk.model, self.t, k), self.walk.from_above[k])

    def before(self, part: str) -> Block:
        return self.unit(
            sub(part, self.k - 1), self.walk.layer.before[self.kind.state.index(part), self.k, 0]
        )

    def x(self) -> Block:
        return column(sub("x", self.k), self.walk.x(self.k), self.inputs)

    def from_input(self) -> Block:
        return column(f"U {sub('x', self.k)}", self.walk.from_input(self.k), self.stacked)

    def g(self, k: int) -> Block:
        return self.unit(state_gradient(self.kind, self.t, k), self.walk.grad[0, k])

    def grad_c(self) -> Block:
        return self.unit(f"{self.E}/∂{sub('c', self.k)}", self.walk.grad[1, self.k])

    def delta(self, matrix: str) -> Block:
        """W's δ is marked δ′ where it differs from U's."""
        symbol = "δ′" if self.kind.apart and matrix == "W" else "δ"
        values = self.walk.deltas[matrix][self.k]
        return column(f"{symbol}({self.t},{self.k})", values, self.stacked)
