"""A source's text on its way to the tokenizer, and what was learnt in reading it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rnnviz.i18n import Message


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
