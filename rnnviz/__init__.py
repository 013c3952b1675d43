"""A desktop lab that makes a recurrent network transparent.

The names in `__all__` are the public API, and everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rnnviz.api import (
        AnsweredFile,
        Candidate,
        Cell,
        ClassScore,
        Curve,
        Dynamics,
        Evaluation,
        MarkedFile,
        Outlook,
        Page,
        Picture,
        Point,
        Prediction,
        Ranking,
        RnnvizError,
        Run,
        States,
        Summary,
        Trace,
        UnitScore,
        import_model,
        load,
        load_cell,
        mark,
        train,
    )

__all__ = [
    "AnsweredFile",
    "Candidate",
    "Cell",
    "ClassScore",
    "Curve",
    "Dynamics",
    "Evaluation",
    "MarkedFile",
    "Outlook",
    "Page",
    "Picture",
    "Point",
    "Prediction",
    "Ranking",
    "RnnvizError",
    "Run",
    "States",
    "Summary",
    "Trace",
    "UnitScore",
    "import_model",
    "load",
    "load_cell",
    "mark",
    "train",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the window does not wait for what it does not need.
    if name in __all__:
        return getattr(import_module("rnnviz.api"), name)
    raise AttributeError(f"module 'rnnviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
