"""A cell as parts joined by wires, read off its equations. It says nothing of where they go."""

import ast
from collections import Counter
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

import numpy as np

from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.equations import Term, constants, equations_of
from rnnviz.model.cells.packing import input_names
from rnnviz.model.cells.slopes import paths
from rnnviz.model.cells.trial import TrialStep

Kind = Literal[
    "before",  # a part of the previous state
    "after",  # a part of the new state
    "block",  # a block of `a`, with its activation if it has one
    "parameter",  # anything made from the cell's own parameters alone
    "operation",
    "step",  # the whole of a cell that cannot be drawn from equations
    "x",
    "U",
    "W",
    "V",
    "output",
]
_MOST_PARTS = 40  # that can be told apart in a picture


@dataclass(eq=False)
class Part:
    kind: Kind
    symbol: str = ""  # if the equations name what comes out of it
    term: Term | None = None  # what it works out
    block: str = ""  # such as "a_f"
    is_gate: bool = False  # whether it gives a σ, or 1 minus one


class Wire(NamedTuple):
    source: Part
    target: Part
    operand: int = 0  # which of the target's operands it brings


@dataclass(frozen=True, eq=False)
class Diagram:
    parts: list[Part]  # each comes after all that feed it
    wires: list[Wire]

    def of_kind(self, *kinds: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    def into(self, part: Part) -> list[Wire]:
        return [wire for wire in self.wires if wire.target is part]

    def out_of(self, part: Part) -> list[Wire]:
        return [wire for wire in self.wires if wire.source is part]

    def state(self, kind: Kind, symbol: str) -> Part:
        """The "before" or the "after" of a part of the state."""
        return next(part for part in self.of_kind(kind) if part.symbol == symbol)


def sub(symbol: str, index: object) -> str:
    return f"{symbol}<sub>{index}</sub>".replace("-", "−")


def diagram_of(cell: Cell, with_V: bool) -> Diagram:
    return _diagram(type(cell), with_V)


@cache
def _diagram(kind: type[Cell], with_V: bool) -> Diagram:
    cell = kind()
    before = {symbol: Part("before", symbol) for symbol in cell.state}
    after = {symbol: Part("after", symbol) for symbol in cell.state}
    wires = _Reader(cell, before).wires_to(after) if _is_spelt_out(cell) else []
    if not 0 < len({wire.source for wire in wires}) <= _MOST_PARTS:
        wires = _closed_step(cell, before, after)

    U = Part("U")
    W = Part("W")
    for block in dict.fromkeys(wire.source for wire in wires if wire.source.kind == "block"):
        if cell.has_W and not (cell.apart and block.block == input_names(cell)[-1]):
            wires.append(Wire(W, block))
        if block.block != "a_recalled":
            wires.append(Wire(U, block))
    sources = {wire.source for wire in wires}
    if U in sources:
        wires.append(Wire(Part("x"), U))
    if W in sources:
        wires.append(Wire(before["s"], W))
    if with_V:
        V = Part("V")
        wires += [Wire(after["s"], V), Wire(V, Part("output"))]

    order: TopologicalSorter[Part] = TopologicalSorter()
    for wire in wires:
        order.add(wire.target, wire.source)
    return Diagram(list(order.static_order()), wires)


def _is_spelt_out(cell: Cell) -> bool:
    """Whether the equations lead all the way from the cell's inputs to its state."""
    needs = {symbol: term.symbols for symbol, term in equations_of(cell).items()}
    try:
        named = set(TopologicalSorter(needs).static_order())
    except CycleError:
        return False
    signals = TrialStep.at_random(cell, np.random.default_rng(0)).step()
    unexplained = (named & signals.keys()) - needs.keys()
    return bool(needs) and not unexplained


def _closed_step(cell: Cell, before: dict[str, Part], after: dict[str, Part]) -> list[Wire]:
    step = Part("step")
    blocks = [Part("block", block=name, term=Term(ast.Name(name))) for name in input_names(cell)]
    direct = [part for symbol, part in before.items() if f"{symbol}_before" in paths(cell).direct]
    wires = [Wire(part, step) for part in (*blocks, *direct)]
    return wires + [Wire(step, part) for part in after.values()]


class _Reader:
    """Makes a part for each operation. One that is written twice still gets only one."""

    def __init__(self, cell: Cell, before: dict[str, Part]) -> None:
        self._cell = cell
        self._equations = equations_of(cell)
        self._parts = {f"{symbol}_before": part for symbol, part in before.items()}
        self._inputs = {*self._parts, *input_names(cell)}
        self._wires: list[Wire] = []
        trees = (term.tree for term in self._equations.values())
        nodes = (node for tree in trees for node in ast.walk(tree))
        self._uses = Counter(node.id for node in nodes if isinstance(node, ast.Name))

    def wires_to(self, after: dict[str, Part]) -> list[Wire]:
        for symbol, part in after.items():
            source = self._part(Term(ast.Name(symbol)))
            self._wires.append(Wire(source, part))
        return self._wires

    def _part(self, term: Term) -> Part:
        text = ast.unparse(term.tree)
        if text not in self._parts:
            self._parts[text] = self._new_part(term)
        return self._parts[text]

    def _new_part(self, term: Term) -> Part:
        if term.symbol in self._equations:
            part = self._part(self._equations[term.symbol])
            # The state has a part of its own to carry its name.
            if not part.symbol and term.symbol not in self._cell.state:
                part.symbol = term.symbol
            return part
        if term.symbol in self._inputs:
            return Part("block", term=term, block=term.symbol)

        is_sigmoid = term.call is not None and term.call[0] == "sigmoid"
        if not self._varies(term):
            return Part("parameter", term=term, is_gate=is_sigmoid)
        if term.call and self._cell.blocks:
            argument = term.call[1].symbol
            if argument in input_names(self._cell) and self._uses[argument] == 1:
                return Part("block", term=term, block=argument, is_gate=is_sigmoid)

        part = Part("operation", term=term, is_gate=is_sigmoid)
        for index, operand in enumerate(term.operands):
            if not operand.symbols <= constants(self._cell).keys():  # a number needs no wire
                source = self._part(operand)
                self._wires.append(Wire(source, part, index))
                if term.operation == "−" and ast.unparse(term.operands[0].tree) == "1":
                    part.is_gate = source.is_gate
        return part

    def _varies(self, term: Term) -> bool:
        """Whether it depends on the input or on the previous state."""
        if term.symbols & self._inputs:
            return True
        named = term.symbols & self._equations.keys()
        return any(self._part(Term(ast.Name(symbol))).kind != "parameter" for symbol in named)
