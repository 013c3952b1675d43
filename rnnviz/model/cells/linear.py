"""Finds, from its equations, whether a cell's memory is linear: new = A · old + b.

A and b may depend on the input, but not on the old state. That is what allows a scan.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.equations import Term, equations_of
from rnnviz.model.cells.trial import UNITS, TrialStep

_NOT_LINEAR = 2  # any degree above 1


class TableForm(NamedTuple):
    """A matrix that is written as S = kept + outer(value, key), and read as S @ query."""

    part: str
    kept: Term
    value: Term
    key: Term
    query: Term
    answer: str  # the symbol that the reading is given


def linear_part(cell: Cell) -> str | None:
    """The part of the state that carries all of the memory, if it does so linearly."""
    return _linear_part(type(cell))


@cache
def _linear_part(kind: type[Cell]) -> str | None:
    equations = equations_of(kind())
    if kind.has_W or not equations.keys() >= set(kind.state):
        return None

    def degree(part: str, old: str) -> int:
        return _degree(equations[part], f"{old}_before", equations)

    # A part that is made from the input alone, such as a key, is known for all steps at once.
    remembering = [part for part in kind.state if any(degree(part, old) for old in kind.state)]
    read = [old for old in remembering if any(degree(part, old) for part in kind.state)]
    return read[0] if len(read) == 1 and degree(read[0], read[0]) == 1 else None


def _degree(term: Term, symbol: str, equations: dict[str, Term]) -> int:
    """0 if the term does not depend on the symbol, and 1 if it is linear in it."""
    if term.symbol in equations:
        return _degree(equations[term.symbol], symbol, equations)
    if not term.operands:
        return int(term.symbol == symbol)
    degrees = [_degree(operand, symbol, equations) for operand in term.operands]
    if term.operation in ("+", "−", "negative", "join", "first", "second"):
        return max(degrees)
    if term.operation in ("⊙", "·", "outer") or (term.operation == "/" and not degrees[1]):
        return sum(degrees)
    return _NOT_LINEAR if any(degrees) else 0


def has_fixed_factor(cell: Cell) -> bool:
    """Whether its memory is a vector whose A is the same at every step, whatever the input."""
    return _has_fixed_factor(type(cell))


@cache
def _has_fixed_factor(kind: type[Cell]) -> bool:
    cell = kind()
    part = linear_part(cell)
    if part is None or part in cell.state_shapes(UNITS):
        return False
    rng = np.random.default_rng(0)
    trial = TrialStep.at_random(cell, rng)
    same_in_every_row = np.ones_like(trial.before().s) * rng.normal(size=UNITS)
    handed_back = trial.step_back({part: same_in_every_row})[f"{part}_before"]
    return bool(np.allclose(handed_back, handed_back[0]))


def table_form(cell: Cell) -> TableForm | None:
    return _table_form(type(cell))


@cache
def _table_form(kind: type[Cell]) -> TableForm | None:
    cell = kind()
    part = linear_part(cell)
    equations = equations_of(cell)
    if part is None or not equations[part].operands or equations[part].operation != "+":
        return None
    kept, written = sorted(equations[part].operands, key=lambda term: _does(term, "outer"))
    for answer, term in equations.items():
        if _does(written, "outer") and _does(term, "·") and term.operands[0].symbol == part:
            value, key = written.operands
            return TableForm(part, kept, value, key, term.operands[1], answer)
    return None


def _does(term: Term, operation: str) -> bool:
    return bool(term.operands) and term.operation == operation
