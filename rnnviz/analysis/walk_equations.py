"""Each stage of a walk as equations between vectors and matrices, cut to a readable size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rnnviz.analysis.walk import Entry, Walk
from rnnviz.analysis.walk_stages import Stage
from rnnviz.model.arrays import Floats, Ints, norms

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


def equations(walk: Walk, stage: Stage, entry: Entry) -> list[Equation]:
    with np.errstate(all="ignore"):
        found: list[Equation] = getattr(_Writer(walk, stage, entry), stage.kind)()
    return [[*parts[:-1], replace(parts[-1], result=True)] for parts in found]  # type: ignore[type-var]


def sub(symbol: str, index: object) -> str:
    return f"{symbol}<sub>{index}</sub>".replace("-", "−")


def _axis(size: int, first: Iterable[int], label: Callable[[int], str] = str) -> Axis:
    wanted = dict.fromkeys(i for i in chain(first, range(MOST_SHOWN)) if i < size)
    picks = list(wanted)[: size if size <= MOST_SHOWN else _EXCERPT]
    return Axis(size, np.array(picks), tuple(map(label, picks)))


def _column(name: str, vector: Floats, axis: Axis, marked: int | None = None) -> Block:
    mark = None if marked is None else (marked, None)
    return Block(name, vector[axis.picks, None], axis, None, float(norms(vector[None])[0]), mark)


def _transposed(block: Block) -> Block:
    name, marked = f"{block.name}<sup>T</sup>", block.marked and block.marked[::-1]
    return Block(name, block.values.T, block.columns, block.rows, block.norm, marked)


def _outer(name: str, left: Block, right: Block) -> Equation:
    assert left.norm is not None and right.norm is not None
    marked = (left.marked[0], right.marked[0]) if left.marked and right.marked else None
    values, norm = left.values * right.values.T, left.norm * right.norm
    product = Block(name, values, left.rows, right.rows, norm, marked)
    return [left, "·", _transposed(right), "=", product]


class _Writer:
    """One method for each kind of stage."""

    def __init__(self, walk: Walk, stage: Stage, entry: Entry) -> None:
        self.walk, self.weights, self.entry = walk, walk.weights, entry
        self.k, self.t = stage.step, walk.t
        self.E = f"∂{sub('E', walk.t)}"
        shape, tokens = walk.weights.architecture, walk.model.vocabulary.tokens
        self.kind, H = shape.cell, shape.hidden
        self.gates = "".join(shape.cell_type.block_names)
        self.target = int(walk.passage.target_ids[self.k])

        units = [entry.row % H, *[entry.column] * (entry.matrix == "W")]
        self.units = self.stacked = _axis(H, units)
        if self.gates:
            rows = [entry.row, *(unit + H * gate for unit in units for gate in range(4))]
            self.stacked, self.first_two = (
                _axis(size, rows, lambda row: f"{self.gates[row // H]} {row % H}")
                for size in (shape.stacked, 2 * H)
            )
        likeliest = np.argsort(-walk.logits(self.k))[:MOST_SHOWN].tolist()
        self.outputs = _axis(shape.vocab, [self.target, *likeliest], tokens.__getitem__)
        chosen = [entry.column] * (entry.matrix == "U")
        if shape.vector_size:
            self.inputs = _axis(shape.vector_size, chosen)
        else:
            *read, last = walk.passage.input_ids[: self.k + 1].tolist()
            self.inputs = _axis(shape.vocab, [last, *chosen, *read[::-1]], tokens.__getitem__)

    def input(self) -> list[Equation]:
        U, x = self._weights("U"), self._x()
        if not self.weights.architecture.vector_size:
            token = int(self.walk.passage.input_ids[self.k])
            U, x = replace(U, marked=(None, token)), replace(x, marked=(token, None))
        return [[U, "·", x, "=", self._from_input()]]

    def state(self) -> list[Equation]:
        walk, k, b_s = self.walk, self.k, self.weights.b_s
        product: Equation = [self._weights("W"), "·", self._before("s")]
        recurrent, Ws = walk.from_state(k), f"W {sub('s', k - 1)}"
        gates = [walk.signals[name][k] for name in self.gates]
        if self.kind == "gru":
            both = np.concatenate(gates[:2])
            return [
                [*product, "=", _column(Ws, recurrent, self.stacked)],
                [
                    _column(Ws, recurrent[: len(both)], self.first_two),
                    "+",
                    _column(self._drive_name("U"), self._drive()[: len(both)], self.first_two),
                    "σ",
                    _column("r, z", both, self.first_two),
                ],
            ]
        added: Equation = [*product, "+", self._from_input()]
        if b_s is not None:
            added += ["+", _column(sub("b", "s"), b_s, self.stacked)]
        added += ["=", _column(sub("a", k), recurrent + self._drive(), self.stacked)]
        if self.kind == "lstm":
            return [[*added, "σ, tanh", _column("i, f, g, o", np.concatenate(gates), self.stacked)]]
        return [[*added, "tanh" if self.kind == "tanh" else "ReLU", self._now("s")]]

    def cell(self) -> list[Equation]:
        walk, k, now = self.walk, self.k, self._now
        if self.kind == "lstm":
            squashed = self._unit(f"tanh {sub('c', k)}", np.tanh(walk.signals["c"][k]))
            return [
                [now("f"), "⊙", self._before("c"), "+", now("i"), "⊙", now("g"), "=", now("c")],
                [now("o"), "⊙", squashed, "=", now("s")],
            ]
        drive = self._unit(self._drive_name(sub("U", "n")), np.split(self._drive(), 3)[2])
        bias = "" if self.weights.b_n is None else f" + {sub('b', 'n')}"
        recalled = self._unit(f"{sub('W', 'n')} {sub('s', k - 1)}{bias}", walk.recalled(k))
        let_in = self._unit(f"1 − {sub('z', k)}", 1 - walk.signals["z"][k])
        return [
            [drive, "+", now("r"), "⊙", recalled, "tanh", now("n")],
            [let_in, "⊙", now("n"), "+", now("z"), "⊙", self._before("s"), "=", now("s")],
        ]

    def output(self) -> list[Equation]:
        parts: Equation = [self._weights("V"), "·", self._now("s")]
        if self.weights.b_o is not None:
            parts += ["+", _column(sub("b", "o"), self.weights.b_o, self.outputs)]
        z = _column(sub("z", self.k), self.walk.logits(self.k), self.outputs)
        return [[*parts, "=", z, "softmax", self._prediction()]]

    def loss(self) -> list[Equation]:
        k, chance = self.k, self.walk.prediction(self.k)[self.target]
        picked = Block(f"{sub('ô', k)}[{sub('y', k)}]", np.array([[chance]]), None, None)
        loss = Block(sub("E", k), self.walk.reading.loss[None, k : k + 1], None, None)
        return [[_transposed(self._label()), "·", self._prediction(), "=", picked, "−ln", loss]]

    def error(self) -> list[Equation]:
        error = replace(self._error(), name=f"{self.E}/∂{sub('z', self.t)}")
        return [[self._prediction(), "−", self._label(), "=", error]]

    def dV(self) -> list[Equation]:
        return [_outer(f"{self.E}/∂V", self._error(), self._now("s"))]

    def top(self) -> list[Equation]:
        return [[_transposed(self._weights("V")), "·", self._error(), "=", self._g(self.t)]]

    def term(self) -> list[Equation]:
        walk, k, g, delta = self.walk, self.k, self._g(self.k), self._delta("U")
        if not self.gates:
            return [[self._unit(sub("f′", k), walk.slopes(k)), "⊙", g, "=", delta]]
        if self.kind == "gru":
            slopes = _column(f"∂{sub('s', k)}/∂{sub('a', k)}", walk.slopes(k), self.stacked)
            arriving = _column(f"{self.E}/∂(s, s, s)", np.tile(walk.grad[0, k], 3), self.stacked)
            outside, inside = (np.split(walk.deltas[matrix][k], 3)[2] for matrix in "UW")
            n, gated = self._unit(sub("δ", "n"), outside), self._unit(sub("δ′", "n"), inside)
            return [[slopes, "⊙", arriving, "=", delta], [self._now("r"), "⊙", n, "=", gated]]
        slopes = _column(f"∂(c, c, c, s)/∂{sub('a', k)}", walk.slopes(k), self.stacked)
        arriving = _column(
            f"{self.E}/∂(c, c, c, s)", walk.grad[[1, 1, 1, 0], k].ravel(), self.stacked
        )
        through = self._unit(f"∂{sub('s', k)}/∂{sub('c', k)}", walk.state_by_cell(k))
        return [
            [self._along_cell(k), "+", through, "⊙", g, "=", self._grad_c()],
            [slopes, "⊙", arriving, "=", delta],
        ]

    def term_W(self) -> list[Equation]:
        return [self._term("W", self._before("s"))]

    def term_U(self) -> list[Equation]:
        return [self._term("U", self._x())]

    def back(self) -> list[Equation]:
        k = self.k
        parts: Equation = [_transposed(self._weights("W")), "·", self._delta("W")]
        if self.kind == "gru":
            parts += ["+", self._now("z"), "⊙", self._g(k)]
        found = [[*parts, "=", self._g(k - 1)]]
        if self.kind == "lstm":
            found.append([self._now("f"), "⊙", self._grad_c(), "=", self._along_cell(k - 1)])
        return found

    def total(self) -> list[Equation]:
        matrix = self.entry.matrix
        rows, columns = self._axes(matrix)
        values = self.walk.total(matrix, rows.picks, columns.picks)
        return [[Block(f"{self.E}/∂{matrix}", values, rows, columns, None, self.entry[1:], matrix)]]

    def _term(self, matrix: str, factor: Block) -> Equation:
        delta = self._delta(matrix)
        if matrix == self.entry.matrix:
            delta = replace(delta, marked=(self.entry.row, None))
            factor = replace(factor, marked=(self.entry.column, None))
        *parts, term = _outer(f"{self.E}/∂{matrix}, k = {self.k}", delta, factor)
        assert isinstance(term, Block)
        return [*parts, replace(term, matrix=matrix)]

    def _axes(self, matrix: str) -> tuple[Axis, Axis]:
        rows = self.outputs if matrix == "V" else self.stacked
        return rows, self.inputs if matrix == "U" else self.units

    def _weights(self, name: str) -> Block:
        rows, columns = self._axes(name)
        values = self.weights.named[name][np.ix_(rows.picks, columns.picks)].astype(np.float64)
        return Block(name, values, rows, columns, matrix=None if name == "V" else name)

    def _unit(self, name: str, vector: Floats) -> Block:
        return _column(name, vector, self.units)

    def _now(self, signal: str) -> Block:
        return self._unit(sub(signal, self.k), self.walk.signals[signal][self.k])

    def _before(self, part: str) -> Block:
        return self._unit(sub(part, self.k - 1), self.walk.before["sc".index(part), self.k])

    def _x(self) -> Block:
        return _column(sub("x", self.k), self.walk.x(self.k), self.inputs)

    def _from_input(self) -> Block:
        return _column(f"U {sub('x', self.k)}", self.walk.from_input(self.k), self.stacked)

    def _drive(self) -> Floats:
        return self.walk.from_input(self.k) + (0 if self.weights.b_s is None else self.weights.b_s)

    def _drive_name(self, U: str) -> str:
        bias = "" if self.weights.b_s is None else f" + {sub('b', 's')}"
        return f"{U} {sub('x', self.k)}{bias}"

    def _prediction(self) -> Block:
        return _column(sub("ô", self.k), self.walk.prediction(self.k), self.outputs, self.target)

    def _label(self) -> Block:
        one_hot = (np.arange(self.outputs.size) == self.target).astype(np.float64)
        return _column(sub("y", self.k), one_hot, self.outputs, self.target)

    def _error(self) -> Block:
        name = f"{sub('ô', self.t)} − {sub('y', self.t)}"
        return _column(name, self.walk.error(), self.outputs, self.target)

    def _g(self, k: int) -> Block:
        return self._unit(f"g({self.t},{k})", self.walk.grad[0, k])

    def _grad_c(self) -> Block:
        return self._unit(f"{self.E}/∂{sub('c', self.k)}", self.walk.grad[1, self.k])

    def _along_cell(self, k: int) -> Block:
        return self._unit(f"{sub('c', k)} ← {sub('c', k + 1)}", self.walk.along_cell(k))

    def _delta(self, matrix: str) -> Block:
        prime = "′" * (self.kind == "gru" and matrix == "W")
        return _column(
            f"δ{prime}({self.t},{self.k})", self.walk.deltas[matrix][self.k], self.stacked
        )
