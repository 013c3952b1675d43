"""What the window has to tell the user, without a dialog."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, Signal

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message

Offer = tuple[Message, Callable[[], object]]  # a button's label, and what it does


@dataclass(frozen=True)
class Notice:
    topic: str  # a newer notice on the same topic replaces this one
    parts: tuple[object, ...]
    kind: Literal["info", "warning", "error"]
    offers: tuple[Offer, ...]

    @property
    def lasting(self) -> bool:
        """Whether it says that the views are rewound or altered. The user cannot dismiss those."""
        return self.topic in ("rewind", "what-if")

    def __str__(self) -> str:
        return " ".join(map(str, self.parts))


def explained(error: BaseException) -> object:
    """What to show for an error. One that is a bug also goes to the terminal, in full."""
    if isinstance(error, RnnvizError):
        return error
    if isinstance(error, MemoryError):
        return Message("The computer ran out of memory. Try a smaller model or corpus.")
    traceback.print_exception(error)
    return Message(
        "Something went wrong inside rnnviz: {error}", error=f"{type(error).__name__}: {error}"
    )


class Notices(QObject):
    """The newest is shown; the others wait under it, and each can be brought up in turn."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._open: dict[str, Notice] = {}

    @property
    def current(self) -> Notice | None:
        return next(reversed(self._open.values()), None)

    @property
    def all(self) -> list[Notice]:
        return list(self._open.values())

    def show_next(self) -> None:
        """Puts the one on show at the bottom of the pile."""
        if (notice := self.current) is not None:
            self._open = {notice.topic: notice} | self._open
            self.changed.emit()

    def tell(
        self,
        topic: str,
        *parts: object,
        kind: Literal["info", "warning", "error"] = "info",
        offers: tuple[Offer, ...] = (),
    ) -> None:
        self._open.pop(topic, None)
        self._open[topic] = Notice(topic, parts, kind, offers)
        self.changed.emit()

    def report(self, error: BaseException, topic: str = "error") -> None:
        self.tell(topic, explained(error), kind="error")

    def dismiss(self, *topics: str) -> None:
        found = self._open.keys() & set(topics)
        for topic in found:
            del self._open[topic]
        if found:
            self.changed.emit()
