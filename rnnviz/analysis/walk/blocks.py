"""The vectors and matrices that a walk's equations are made of, cut to a readable size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from rnnviz.analysis.notation import Notation, state_gradient, transpose
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.model.arrays import Floats, Ints, norms
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.diagram import sub
from rnnviz.model.inputs import OneHot

MOST_SHOWN = 16
_EXCERPT = 5


@dataclass(frozen=True, eq=False)
class ShownIndices:
    """The rows, or the columns, that are worth showing, the most telling first."""

    size: int
    picks: Ints
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Block:
    """A vector or a matrix, or the picked part of it. A vector lacks one of the axes."""

    name: str  # with <sub> and <sup>
    values: Floats  # always two-dimensional
    rows: ShownIndices | None
    columns: ShownIndices | None
    norm: float | None = None  # of the whole
    marked: tuple[int | None, int | None] | None = None  # None stands for every row or column
    matrix: str | None = None  # W or U, when the entries are that matrix's or its gradient's
    result: bool = False


# A string is an operator, or the name of a function that turns what precedes it into what follows.
Equation = list[Block | str]


def axis(size: int, first: Iterable[int] = (), label: Callable[[int], str] = str) -> ShownIndices:
    wanted = dict.fromkeys(i for i in chain(first, range(MOST_SHOWN)) if i < size)
    picks = list(wanted)[: size if size <= MOST_SHOWN else _EXCERPT]
    return ShownIndices(size, np.array(picks), tuple(map(label, picks)))


def scalar(name: str, value: float) -> Block:
    return Block(name, np.array([[value]], float), None, None)


def column(name: str, vector: Floats, rows: ShownIndices, marked: int | None = None) -> Block:
    mark = None if marked is None else (marked, None)
    return Block(name, vector[rows.picks, None], rows, None, float(norms(vector[None])[0]), mark)


def grid(name: str, values: Floats, rows: ShownIndices, columns: ShownIndices) -> Block:
    return Block(name, values[np.ix_(rows.picks, columns.picks)].astype(np.float64), rows, columns)


def transposed(block: Block) -> Block:
    marked = block.marked[::-1] if block.marked else None
    name = transpose(block.name)
    return Block(name, block.values.T, block.columns, block.rows, block.norm, marked)


def outer(name: str, left: Block, right: Block) -> Equation:
    assert left.norm is not None and right.norm is not None
    marked = (left.marked[0], right.marked[0]) if left.marked and right.marked else None
    values = left.values * right.values.T
    product = Block(name, values, left.rows, right.rows, left.norm * right.norm, marked)
    return [left, "·", transposed(right), "=", product]


def added(summands: Iterable[Equation]) -> Equation:
    """With a plus sign between each and the next."""
    parts: Equation = []
    for summand in summands:
        parts += ["+", *summand] if parts else summand
    return parts


class Blocks:
    """Those of one step, with the rows and columns that are worth showing there."""

    def __init__(self, walk: Walk, step: int, entry: WeightIndex) -> None:
        self.walk = walk
        self.entry = entry
        self.t = walk.t
        self.k = step
        self.own_k = walk.track.own_step(step)
        self.notation = Notation(walk.track, step)
        self.dE = f"∂{sub('E', walk.t)}"
        self.shape = walk.model.architecture
        # The output that y picks out, if y is a token.
        self.target = int(walk.passage.y[step]) if self.shape.head.chooses else None

        H = self.shape.hidden
        gates = self.shape.cell.blocks
        units = [entry.row % H]
        if entry.matrix == "W":
            units.append(entry.column)
        self.units = axis(H, units)
        self.stacked = self.units
        self.whole_blocks = self.units  # leaves out a block whose W s comes apart
        if gates:
            rows = [entry.row, *(unit + H * gate for unit in units for gate in range(len(gates)))]
            whole = self.shape.stacked - H if self.shape.cell.apart else self.shape.stacked
            self.stacked, self.whole_blocks = (
                axis(size, rows, lambda row: f"{gates[row // H]} {row % H}")
                for size in (self.shape.stacked, whole)
            )
        self.features = self.units
        if self.shape.feature_size > H:
            self.features = axis(2 * H, (unit + half for unit in units for half in (0, H)))

    @cached_property
    def outputs(self) -> ShownIndices:
        likeliest = np.argsort(-self.walk.logits(self.k))[:MOST_SHOWN].tolist()
        tokens = self.walk.model.outputs.tokens
        chosen = [] if self.target is None else [self.target, *likeliest]
        return axis(self.shape.outputs, chosen, tokens.__getitem__)

    @cached_property
    def inputs(self) -> ShownIndices:
        walk = self.walk
        size = walk.chain.weights.U.shape[1]
        chosen = [self.entry.column] if self.entry.matrix == "U" else []
        if not isinstance(walk.chain.x, OneHot):
            return axis(size, chosen)
        steps = walk.track.steps
        read = steps[steps.index(self.k) :: -1] if self.k in steps else walk.steps_back
        latest, *earlier = walk.passage.input_ids[read].tolist()
        tokens = walk.track.vocabulary(walk.model).tokens
        return axis(size, [latest, *chosen, *earlier], tokens.__getitem__)

    def axes(self, matrix: str) -> tuple[ShownIndices, ShownIndices]:
        if matrix == "V":
            return self.outputs, self.features
        return self.stacked, self.inputs if matrix == "U" else self.units

    def matrix(self, name: str) -> Block:
        block = grid(name, self.walk.model.matrix(name), *self.axes(name))
        return block if name == "V" else replace(block, matrix=name)

    def unit(self, name: str, values: Floats) -> Block:
        """A vector with a number for each unit, or a matrix with a row for each."""
        if values.ndim == 1:
            return column(name, values, self.units)
        square = values.shape[0] == values.shape[1]
        return grid(name, values, self.units, self.units if square else axis(values.shape[1]))

    def now(self, signal: str) -> Block:
        return self.unit(sub(signal, self.k), self.values[signal])

    @cached_property
    def values(self) -> Named:
        """All that the cell worked out at this step."""
        return cell_values(self.walk.chain, self.own_k)

    def before(self, part: str) -> Block:
        return self.unit(self.notation.before(part), self.values[f"{part}_before"])

    def x(self) -> Block:
        return column(sub("x", self.k), self.walk.x(self.k), self.inputs)

    def from_input(self) -> Block:
        return column(f"U {sub('x', self.k)}", self.walk.from_input(self.k), self.stacked)

    def error_vector(self) -> Block:
        name = f"{sub('ô', self.t)} − {sub('y', self.t)}"
        return column(name, self.walk.error(), self.outputs, self.target)

    def g(self, k: int) -> Block:
        return self.unit(state_gradient(self.shape.cell, self.t, k), self.walk.at_state(k)["s"])

    def arrivals(self, k: int) -> dict[str, Equation]:
        """By source, what reaches s_k other than from the chain's own next step."""
        names = Notation(self.walk.track, k).arrivals(self.t)
        found = self.walk.arrivals(k)
        return {source: [self.unit(names[source], found[source])] for source in found}

    def delta(self, matrix: str) -> Block:
        """W's δ is marked δ′ where it differs from U's."""
        symbol = "δ′" if self.shape.cell.apart and matrix == "W" else "δ"
        values = self.walk.deltas[matrix][self.own_k]
        return column(f"{symbol}({self.t},{self.k})", values, self.stacked)
