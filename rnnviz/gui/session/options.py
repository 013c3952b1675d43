"""Every switch of the views, declared once. They outlast the widgets, and lessons can set some."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

_T = TypeVar("_T")


def _for_lessons(default: _T, valid: Callable[[Any], bool] | None = None) -> _T:
    """Without `valid`, any value of the default's type will do."""
    return field(default=default, metadata={"valid": valid or (lambda v: type(v) is type(default))})


def _list_of(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and tuple(map(type, value)) == kinds


@dataclass(slots=True)
class ViewOptions:
    follow: bool = _for_lessons(False)  # show the training batch instead of the sentence
    w_scale: float = _for_lessons(1.0, lambda v: isinstance(v, int | float) and 0 <= v <= 4)
    layer: int | None = _for_lessons(None, lambda v: type(v) is int and v >= 0)  # None is the top
    network: str = _for_lessons("unrolled", lambda v: v in ("unrolled", "folded", "inside"))
    memory: bool = _for_lessons(False)
    signal: str = _for_lessons("s")
    magnify: bool = False
    sort: bool = False
    term: str = _for_lessons("s", lambda v: v in ("s", "c", "W", "U"))
    baselines: bool = _for_lessons(False)
    prefix: str = _for_lessons("")
    trigram: bool = _for_lessons(False)
    temperature: float = 0.7
    walk_stage: tuple[str, int] | None = _for_lessons(None, _list_of(str, int))
    walk_entry: tuple[str, int, int] = _for_lessons(
        ("W", 0, 1), lambda v: _list_of(str, int, int)(v) and v[0] in ("W", "U")
    )
    truncation_text: str = "held-out"
    matrix: str = "W"
    matrix_zoom: str = "whole"
    corners: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of each zoomed matrix
    compare: str = "curves"
    sweep: dict[str, str] = field(default_factory=dict)  # the form, as typed
    advanced: bool = False

    def values(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}


LESSON_OPTIONS: dict[str, Callable[[Any], bool]] = {
    option.name: option.metadata["valid"] for option in fields(ViewOptions) if option.metadata
}
