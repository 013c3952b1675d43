"""The little language of lesson files: conditions, and text with live numbers in it.

Nothing here runs a file's code. A condition can only compare facts and do arithmetic on them.
"""

import ast
import html
import re
from collections.abc import Mapping
from string import Formatter
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from rnnviz.errors import RnnvizError
from rnnviz.gui.kit.formatting import number, shown, with_subscripts

Facts = Mapping[str, Any]
_ALLOWED = (
    ast.Expression, ast.Name, ast.Load, ast.Constant,
    ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not,
    ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub,
    ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq,
)  # fmt: skip
_LONGEST_CONDITION = 400
_FORMAT = re.compile(r"|\.\d[f%]")  # nothing, or a format such as .2f or .0%


class Condition:
    def __init__(self, source: str) -> None:
        try:
            tree = ast.parse(source.strip()[: _LONGEST_CONDITION + 1], mode="eval")
        except (SyntaxError, ValueError):
            tree = None
        too_long = len(source) > _LONGEST_CONDITION
        if too_long or not tree or not all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
            raise RnnvizError(
                "“{condition}” is not a condition. Use facts, numbers, comparisons, + - * /, and, "
                "or and not.",
                condition=source[:80],
            )
        self._tree = tree.body
        self.names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

    def holds(self, facts: Facts) -> bool:
        """False while a fact that it compares is not known yet."""
        return bool(self.value(facts))

    def value(self, facts: Facts) -> Any:
        try:
            return SimpleEval(names=dict(facts)).eval("", self._tree)
        except (TypeError, ValueError, ArithmeticError, InvalidExpression):
            return None


def names_in(text: str) -> set[str]:
    """The facts that a text's {fields} ask for."""
    try:
        fields = [(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None]
    except ValueError as error:
        raise RnnvizError("A brace has no partner in “{text}”.", text=text[:80]) from error
    for name, form in fields:
        if not name.isidentifier():
            raise RnnvizError(
                "Braces hold the name of a fact, and “{name}” is not one. To show the braces "
                "themselves, write each of them twice.",
                name=name[:80],
            )
        if not _FORMAT.fullmatch(form or ""):
            raise RnnvizError(
                "“{form}” is not a valid format for {name}. Use one such as .2f or .0%.",
                form=form,
                name=name,
            )
    return {name for name, _ in fields}


def filled(text: str, facts: Facts) -> str:
    """Rich text with the facts filled in, and subscripts such as s_t, E_12 or s_(t−1)."""
    parts = []
    for literal, name, form, _ in Formatter().parse(text):
        parts.append(with_subscripts(literal))
        if name is not None:
            parts.append(html.escape(_fact_text(facts.get(name), form or "")).replace("*", "&#42;"))
    return "".join(parts)


def _fact_text(value: Any, form: str) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return shown(value)
    if form:
        return format(value, f"z{form}").replace("-", "−")
    return number(value) if isinstance(value, float) else f"{value:,}"
