"""Writes a file that the user has named, in the background. `Outputs` guards the old file."""

from collections.abc import Callable
from pathlib import Path

from rnnviz.gui.session.runs import Then
from rnnviz.gui.session.session import Session
from rnnviz.gui.session.writer import Failed
from rnnviz.i18n import Message
from rnnviz.storage.kinds import Kind
from rnnviz.storage.outputs import Outputs


class Writing:
    """One write. `write` runs in the writer's thread, and the other methods in the GUI thread."""

    def __init__(self, session: Session, path: Path, kind: Kind, outputs: Outputs) -> None:
        self._session = session
        self._path = path
        self._kind = kind
        self._outputs = outputs
        self._backup_note: Message | None = None

    @classmethod
    def of_current_run(cls, session: Session, path: Path, kind: Kind) -> "Writing":
        return cls(session, path, kind, session.run.outputs if session.run else Outputs())

    def start(self, save: Callable[[Path], object], done: Then, failed: Failed) -> None:
        def written() -> None:
            done()
            self.mention_backup()

        self._session.writer.write(lambda: self.write(save), written, failed)

    def write(self, save: Callable[[Path], object]) -> None:
        self._backup_note = self._outputs.write(self._path, self._kind, save)

    def mention_backup(self) -> None:
        """The notice stays until it is closed, unlike the one that says “Saved”."""
        if self._backup_note is not None:
            self._session.notices.tell("backup", self._backup_note)
