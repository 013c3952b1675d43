"""A cell's equations, which are written in Python's notation: read, printed and worked out."""

import ast
import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell, sigmoid
from rnnviz.model.cells.packing import input_names

FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "sigmoid": sigmoid,
    "relu": lambda a: np.maximum(a, 0),
    "softplus": lambda a: np.logaddexp(a, 0),
    **{name: getattr(np, name) for name in ("tanh", "exp", "log", "sqrt", "abs", "sin", "cos")},
}
_OPERATORS: dict[type, tuple[str, int, Callable[[Any, Any], Any]]] = {  # sign, precedence
    ast.Add: ("+", 1, np.add),
    ast.Sub: ("−", 1, np.subtract),
    ast.Mult: ("⊙", 2, np.multiply),
    ast.Div: ("/", 2, np.divide),
    ast.Pow: ("^", 4, np.power),
}


@dataclass(frozen=True)
class Term:
    """An expression, or any part of one."""

    tree: ast.expr

    @property
    def symbol(self) -> str | None:
        return self.tree.id if isinstance(self.tree, ast.Name) else None

    @property
    def symbols(self) -> set[str]:
        names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        return names - FUNCTIONS.keys()

    @property
    def call(self) -> "tuple[str, Term] | None":
        """The function's name and its argument, if it is f(…)."""
        match self.tree:
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return name, Term(argument)
        return None

    def parts(self) -> "list[Term | str]":
        """As a sum of products: the factors, with +, − or ⊙ between them."""
        match self.tree:
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                return [*Term(left).parts(), _OPERATORS[type(op)][0], *Term(right)._factors()]
        return self._factors()

    def value(self, values: Mapping[str, Any]) -> Any:
        if call := self.call:
            return FUNCTIONS[call[0]](call[1].value(values))
        match self.tree:
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)][2](Term(left).value(values), Term(right).value(values))
            case ast.UnaryOp(ast.USub(), operand):
                return -Term(operand).value(values)
            case ast.Name(name):
                return values[name]
            case ast.Constant(int() | float() as number):
                return float(number)
        raise SyntaxError(ast.unparse(self.tree))

    def text(self, show: Callable[[str], str], times: str = " ⊙ ", inside: int = 0) -> str:
        """As rich text, with `show` giving each symbol's. `inside` is the precedence round it."""
        if call := self.call:
            name = function_name(call[0])
            argument = call[1].text(show, times)
            bare = call[1].symbol and " " not in argument and len(name) > 1 and inside
            return f"{name} {argument}" if bare else f"{name}({argument})"
        match self.tree:
            case ast.BinOp(left, op, right):
                sign, rank, _ = _OPERATORS[type(op)]
                if sign == "^":
                    base = Term(left).text(show, times, rank + 1)
                    return f"{base}<sup>{Term(right).text(show, times)}</sup>"
                first = Term(left).text(show, times, rank)
                # a − (b − c) needs its brackets, where a + (b + c) does not.
                second = Term(right).text(show, times, rank + 1 if sign in "−/" else rank)
                text = first + (times if sign == "⊙" else f" {sign} ") + second
            case ast.UnaryOp(_, operand):
                text = "−" + Term(operand).text(show, times, 3)
                rank = 1
            case ast.Name(name):
                text = show(name)
                rank = 1 if " + " in text or " − " in text else 9
            case _:
                text = html.escape(ast.unparse(self.tree))
                rank = 9
        return f"({text})" if rank < inside else text

    def _factors(self) -> "list[Term | str]":
        match self.tree:
            case ast.BinOp(left, ast.Mult(), right):
                return [*Term(left)._factors(), "⊙", *Term(right)._factors()]
        return [self]


def function_name(name: str) -> str:
    return {"sigmoid": "σ", "relu": "ReLU"}.get(name, name)


def equations_of(cell: Cell) -> dict[str, Term]:
    """Each right-hand side by the symbol on its left. Raises SyntaxError for a malformed one."""
    return _parsed(tuple(cell.equations))


@cache
def _parsed(equations: tuple[str, ...]) -> dict[str, Term]:
    found = {}
    for equation in equations:
        match ast.parse(equation.strip()).body:
            case [ast.Assign([ast.Name(symbol)], right)]:
                found[symbol] = Term(right)
            case _:
                raise SyntaxError(equation)
    return found


def activations(cell: Cell) -> dict[str, tuple[str, str]]:
    """By block of `a`, its signal and function, if every whole block is just `x = f(a_x)`."""
    calls = {s: term.call for s, term in equations_of(cell).items()}
    found = {call[1].symbol: (s, function_name(call[0])) for s, call in calls.items() if call}
    whole = input_names(cell)[: -2 if cell.apart else None]
    return {name: found[name] for name in whole} if found.keys() >= set(whole) else {}


def later_equations(cell: Cell) -> dict[str, Term]:
    """Those that follow the activations."""
    activated = {symbol for symbol, _ in activations(cell).values()}
    return {s: term for s, term in equations_of(cell).items() if s not in activated}


def constants(cell: Cell) -> dict[str, float]:
    """The cell's own numbers that its equations name, such as a leak."""
    names = {name for term in equations_of(cell).values() for name in term.symbols}
    values = {name: getattr(cell, name, None) for name in names}
    return {name: float(v) for name, v in values.items() if isinstance(v, int | float)}
