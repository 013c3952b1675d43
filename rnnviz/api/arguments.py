"""Refuses an argument that should be a text and is not, before any work is done."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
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


def texts_of(values: object) -> list[str]:
    """The items of a list, a tuple, an array or a column of a data frame."""
    if not isinstance(values, Iterable) or isinstance(values, bytes | Mapping | Set):
        raise RnnvizError(
            "The argument “prefix” must be one text (a str) or a list of texts, not {kind}.",
            kind=type(values).__name__,
        )
    if getattr(values, "ndim", 1) != 1:
        raise RnnvizError("Give one column of texts, and not a whole table.")
    texts = list(values)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise RnnvizError(
                "Each item of the list must be a text (a str), but the one at index {index} is "
                "{kind}.",
                index=index,
                kind=type(text).__name__,
            )
    return texts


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
