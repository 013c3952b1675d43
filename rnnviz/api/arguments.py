"""Refuses an argument that should be a text and is not, before any work is done."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

from rnnviz.errors import RnnvizError

_P = ParamSpec("_P")
_T = TypeVar("_T")
_TEXTS = ("text", "prefix", "token", "rather_than")
_PAIRS = ("between", "effect")


def takes_text(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Checks the arguments that have one of the names above."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if value is not signature.parameters[name].default:
                _check(name, value)
        return function(*args, **kwargs)

    return checked


def _check(name: str, value: object) -> None:
    if name in _TEXTS and not isinstance(value, str):
        raise RnnvizError(
            "The argument “{name}” must be one text (a str), not {kind}.",
            name=name,
            kind=type(value).__name__,
        )
    if name in _PAIRS and not _is_two_texts(value):
        raise RnnvizError("The argument “{name}” must be two texts, in a tuple.", name=name)


def _is_two_texts(value: object) -> bool:
    if not isinstance(value, Sequence) or len(value) != 2:
        return False
    return all(isinstance(part, str) for part in value)
