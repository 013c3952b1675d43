"""The errors that rnnviz raises on purpose."""

from rnnviz.i18n import Message


class RnnvizError(Exception):
    """A problem that the user can fix. Its text names the cause."""

    def __init__(self, text: str, /, **values: object) -> None:
        super().__init__(Message(text, **values))


class CancelledError(Exception):
    """Raised by a progress callback to abandon the long job that called it."""
