"""A cell's equations, which are written in Python's notation: read, printed and worked out."""

import ast
import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.operations import FUNCTIONS, OPERATIONS, summed_to_fit
from rnnviz.model.cells.packing import input_names

_OPERATORS: dict[type, tuple[str, int]] = {  # the sign and its precedence
    ast.Add: ("+", 1),
    ast.Sub: ("−", 1),
    ast.Mult: ("⊙", 2),
    ast.Div: ("/", 2),
    ast.MatMult: ("·", 2),
    ast.Pow: ("^", 4),
}
# "tanh c" is usual, but "cos x ⊙ y" could be the cosine of the product.
_IN_BRACKETS = ("sin", "cos", "first", "second")


@dataclass(frozen=True)
class Term:
    """An expression, or any part of one."""

    tree: ast.expr

    @property
    def symbol(self) -> str | None:
        return self.tree.id if isinstance(self.tree, ast.Name) else None

    @property
    def symbols(self) -> set[str]:
        if self.symbol:
            return {self.symbol}
        return {symbol for operand in self.operands for symbol in operand.symbols}

    @property
    def operation(self) -> str:
        """The key in `OPERATIONS` of what it does last. Raises SyntaxError if there is none."""
        match self.tree:
            case ast.BinOp(_, op, _) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)][0]
            case ast.UnaryOp(ast.USub()):
                return "negative"
            case ast.Call(ast.Name(name), [_], []) if name in FUNCTIONS:
                return name
            case ast.Call(ast.Name("join" | "outer" as name), [_, _], []):
                return name
        raise SyntaxError(ast.unparse(self.tree))

    @property
    def operands(self) -> "list[Term]":
        """What that operation acts on. A symbol or a number has none."""
        match self.tree:
            case ast.BinOp(left, _, right):
                return [Term(left), Term(right)]
            case ast.UnaryOp(_, operand):
                return [Term(operand)]
            case ast.Call(_, arguments):
                return [Term(argument) for argument in arguments]
        return []

    @property
    def unit_by_unit(self) -> bool:
        """Whether one unit's value can be worked out from that unit's numbers alone."""
        if self.operands and OPERATIONS[self.operation].mixes_units:
            return False
        return all(operand.unit_by_unit for operand in self.operands)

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
        match self.tree:
            case ast.Name(name):
                return values[name]
            case ast.Constant(int() | float() as number):
                return float(number)
        operands = [operand.value(values) for operand in self.operands]
        return OPERATIONS[self.operation].forward(*operands)

    def back(self, values: Mapping[str, Any], gradient: Floats) -> tuple[Floats, ...]:
        """The gradient at each operand, given that at the result. It is for one sequence."""
        operands = [operand.value(values) for operand in self.operands]
        found = OPERATIONS[self.operation].backward(gradient, *operands)
        return tuple(map(summed_to_fit, found, operands))

    def text(self, show: Callable[[str], str], times: str = " ⊙ ", inside: int = 0) -> str:
        """As rich text, with `show` giving each symbol's. `inside` is the precedence round it."""
        if call := self.call:
            name = function_name(call[0])
            argument = call[1].text(show, times)
            is_one_word = call[1].symbol is not None and " " not in argument
            if is_one_word and len(name) > 1 and inside and name not in _IN_BRACKETS:
                return f"{name} {argument}"
            return f"{name}({argument})"
        match self.tree:
            case ast.BinOp(left, op, right):
                sign, rank = _OPERATORS[type(op)]
                if sign == "^":
                    base = Term(left).text(show, times, rank + 1)
                    return f"{base}<sup>{Term(right).text(show, times)}</sup>"
                first = Term(left).text(show, times, rank)
                # a − (b − c) needs its brackets, where a + (b + c) does not.
                second = Term(right).text(show, times, rank + 1 if sign in "−/·" else rank)
                if isinstance(left, ast.Constant) and sign == "⊙" == times.strip():
                    times = " "  # 2 z, as a number is no vector
                text = first + (times if sign == "⊙" else f" {sign} ") + second
            case ast.Call(ast.Name("join"), [top, bottom]):
                return f"[{Term(top).text(show, times)} ; {Term(bottom).text(show, times)}]"
            case ast.Call(ast.Name("outer"), [column, row]):
                first = Term(column).text(show, times, 3)
                text = f"{first} {Term(row).text(show, times, 5)}<sup>T</sup>"
                rank = 1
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
