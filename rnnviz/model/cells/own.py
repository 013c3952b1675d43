"""Loads a cell that the user wrote. Only a file that the user names is ever run."""

import inspect
import re
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.registry import BUILT_IN_CELLS
from rnnviz.model.cells.verify import verify

_METHODS = ("step", "step_back", "parameters", "state_shapes")


def read_cell(path: Path) -> Cell:
    """Runs the file, and checks the one cell in it."""
    try:
        code = path.expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RnnvizError(
            "Cannot read the cell in {path}: {cause}.", path=path, cause=cause
        ) from error
    names: dict[str, Any] = {"__name__": __name__, "__file__": str(path)}
    _explained(lambda: exec(compile(code, path, "exec"), names), str(path))()
    classes = {v for v in names.values() if inspect.isclass(v) and issubclass(v, Cell)} - {Cell}
    # A class that another in the file builds on is only its base.
    found = [kind for kind in classes if not classes.intersection(kind.__subclasses__())]
    if len(found) != 1:
        raise RnnvizError(
            "{path} must define one subclass of rnnviz.Cell, and it defines {count}.",
            path=path,
            count=len(found),
        )
    return checked_cell(found[0], str(path))


def checked_cell(kind: type[Cell], file: str) -> Cell:
    """An instance whose exceptions name their line in `file`."""
    name = str(kind.name or kind.__name__.lower())
    try:
        if not re.fullmatch(r"\w[\w-]{0,39}", name) or name in (c.name for c in BUILT_IN_CELLS):
            raise RnnvizError(
                "“{name}” cannot be its name. Give it a `name` of up to 40 letters, digits and "
                "hyphens that no built-in cell has.",
                name=name,
            )
        if inspect.isabstract(kind):
            raise RnnvizError("It needs both methods, step and step_back.")
        methods = {method: _explained(getattr(kind, method), file) for method in _METHODS}
        guarded = type(kind.__name__, (kind,), {"name": name, "file": Path(file).name, **methods})
        cell: Cell = _explained(guarded, file)()
        verify(cell)
    except RnnvizError as error:
        if isinstance(error, CellError):
            raise
        raise RnnvizError(
            "The cell in {path} was not loaded. {problem}", path=file, problem=error
        ) from None
    return cell


class CellError(RnnvizError):
    """An exception in the user's own code."""


def _explained(function: Callable[..., Any], file: str) -> Callable[..., Any]:
    @wraps(function, updated=())
    def guarded(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, MemoryError | CellError):
                raise
            lines = [
                f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file
            ]
            text = error.msg if isinstance(error, SyntaxError) else error
            code = getattr(function, "__code__", None)  # a wrong signature fails before any line
            line = lines[-1] if lines else getattr(error, "lineno", code and code.co_firstlineno)
            raise CellError(
                "{file}, line {line}: {kind}: {text}",
                file=file,
                line=line or 1,
                kind=type(error).__name__,
                text=text,
            ) from error

    return guarded
