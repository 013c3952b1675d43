"""A source's text on its way to the tokenizer, and what was learnt in reading it."""

import ctypes
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from rnnviz.i18n import Message, translatable


def free_encoding_models() -> None:
    """chardet would hold 25 MB for good. It reads them again when it next needs them."""
    for value in getattr(sys.modules.get("chardet.models"), "__dict__", {}).copy().values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # or glibc keeps the room for the thread that read the file


class LeftOut(Enum):
    """Why a row was not used."""

    TITLE = translatable("above the header")
    HEADER_AGAIN = translatable("the header again")
    TOO_WIDE = translatable("more cells than the header; put quotes round such text")
    NO_TEXT = translatable("no text")
    NO_ANSWER = translatable("no answer")
    UNEVEN = translatable("not one tag for each token")
    IN_TRAINING = translatable("held out, but also in the training data")
    OTHER_PART = translatable("in another part of the folder")
    NO_NUMBERS = translatable("a note, or no numbers")
    NO_DATE = translatable("no date")
    REPEATED = translatable("a repeat of an earlier row")
    SAME_TIME = translatable("the time of an earlier row, with other numbers")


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
    format: str = ""
    used: int = 0  # rows
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    header_guessed: bool = False
    accounted_for: bool = False  # whether the notices already say what `account` would
    in_held_out_part: bool = False  # whether the rows now come from a folder's dev or test part
    # Of a series: reads the file's rows again, each with its step, if it has one. The steps count
    # back from the end, as -1 for the last, so they hold if rows are cut or put in at the start.
    placed_rows: Callable[[], Iterable[tuple[list[str], int | None]]] | None = None

    @property
    def rows(self) -> int:
        """All that were read, apart from the header and blank rows."""
        return self.used + self.left_out.total()

    def leave_out(self, cause: LeftOut, count: int = 1) -> None:
        if count:
            self.left_out[cause] += count

    def take_columns(self, columns: Sequence[str], text: int, answer: int | None) -> None:
        """Of a folder's files, the first is reported, and any that has other columns."""
        label = None if answer is None else columns[answer]
        if not self.columns:
            self.columns = tuple(columns)
            self.column = columns[text]
            self.label = label
        elif (columns[text], label) != (self.column, self.label):
            taken = " → ".join(f"“{name}”" for name in (columns[text], label) if name)
            self.notices.append(Message("From another file, this was read: {taken}.", taken=taken))

    def account(self) -> list[Message]:
        """Says what was taken and what was left out, if the source has rows."""
        if not self.format or self.accounted_for:
            return []
        values = {"name": self.name, "format": Message(self.format), "column": self.column}
        if self.label is None:
            taken = Message("Read “{name}” as {format}. The input is “{column}”.", **values)
        else:
            taken = Message(
                "Read “{name}” as {format}. The input is “{column}”, and the answer is “{label}”.",
                label=self.label,
                **values,
            )
        counts = {"name": self.name, "used": self.used, "rows": self.rows}
        used = Message("Rows of “{name}” used: {used:,} of {rows:,}.", **counts)
        return [taken, used, *self.omissions()]

    def omissions(self) -> list[Message]:
        """The rows that were left out, and a first row that was taken for the header on a guess."""
        lines = []
        for cause, count in self.left_out.items():
            line = Message(
                "Rows of “{name}” left out: {count:,} ({cause}).",
                name=self.name,
                count=count,
                cause=Message(cause.value),
            )
            lines.append(line)
        if self.header_guessed:
            lines.append(
                Message(
                    "The first row is unlike the rest, so it was taken for the header. If it is "
                    "data, say that there is no header (--header no)."
                )
            )
        return lines
