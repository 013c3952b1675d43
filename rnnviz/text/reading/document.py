"""A source's text on its way to the tokenizer, and what was learnt in reading it."""

import ctypes
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from rnnviz.i18n import Message


def free_encoding_models() -> None:
    """chardet would hold 25 MB for good. It reads them again when it next needs them."""
    for value in getattr(sys.modules.get("chardet.models"), "__dict__", {}).copy().values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # or glibc keeps the room for the thread that read the file


@dataclass
class Document:
    """The text is read as `pieces` is consumed, and the other fields are final only then."""

    name: str
    pieces: Iterable[str] = ()
    encoding: str = "utf-8"
    notices: list[Message] = field(default_factory=list)
    columns: tuple[str, ...] = ()
    column: str | None = None
    label: str | None = None  # the column of the answers
    size: int = 0  # bytes, unpacked
    lines: bool | None = None  # one item a line? None leaves it to the look of the text
