"""Results go to standard output, and everything else to standard error."""

import contextlib
import json
import math
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from rnnviz import streams
from rnnviz.errors import RnnvizError


def say(*lines: object) -> None:
    for line in lines:
        streams.write_status(f"{line}\n")


def show(text: str) -> None:
    with _writing():
        print(text)


def flush() -> None:
    with _writing():
        print(end="", flush=True)


def show_json(result: Mapping[str, Any]) -> None:
    """Plain ASCII, which every locale can carry. NaN and infinity become null."""
    show(json.dumps(_plain(result), allow_nan=False))


def scores(result: Any, without: str = "") -> dict[str, Any]:
    """A result's fields, without those that do not apply to its task or its source."""
    optional = {field.name for field in fields(result) if field.default is None}
    return {
        name: value
        for name, value in vars(result).items()
        if name != without and not (value is None and name in optional)
    }


def show_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show("  ".join(map(_padded, row, widths)).rstrip())


def percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def visible(token: str) -> str:
    """Quotes spaces and control characters, so that they show and cannot affect the terminal."""
    return token if token.isprintable() and token.strip() else repr(token)


def _padded(text: str, width: int) -> str:
    """Like `ljust`, except that a Chinese character takes two columns."""
    spaces = width - _width(text)
    return text.ljust(len(text) + spaces)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        streams.abandon(sys.stdout)
        if streams.is_closed_pipe(error):
            raise BrokenPipeError from error
        raise RnnvizError("Cannot write the result: {cause}.", cause=error.strerror) from error
