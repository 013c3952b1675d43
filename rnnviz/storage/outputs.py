"""The one rule for every file that the user names as an output.

An output is refused if it names an input or a file of another kind. The run that is being continued
is replaced, if nothing else has changed it. Any other file is backed up before it is replaced.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeGuard

from rnnviz import streams
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.storage import backups
from rnnviz.storage.atomic import explained, real_path, require_writable
from rnnviz.storage.container import read_head
from rnnviz.storage.kinds import RUN, Kind
from rnnviz.storage.run_file import is_run
from rnnviz.training.settings import SPECS, Choices


class Outputs:
    """Writes the files of one command or one run, and knows which files that has read."""

    def __init__(self, *inputs: object) -> None:
        """Inputs that name no file or folder, such as None or pasted text, are ignored."""
        self._inputs = [real_path(each) for each in inputs if _exists(each)]
        # The first bytes of each of our run files when we last saw it. They include its checksum.
        self._heads: dict[Path, bytes] = {}
        self._backups: dict[Path, Path] = {}
        self._corpus_names: set[str] = set()

    @classmethod
    def of_training(cls, source: object, choices: Choices, *inputs: object) -> "Outputs":
        """A source that is a saved run is being continued. Any other is an input."""
        files = [value for name, value in choices.items() if name in SPECS and SPECS[name].path]
        if not (isinstance(source, str | Path) and is_run(source)):
            return cls(source, *files, *inputs)
        outputs = cls(*files, *inputs)
        outputs.continue_from(source)
        return outputs

    def continue_from(self, path: str | Path) -> None:
        """The run that is in this file now may be replaced with no backup."""
        with contextlib.suppress(OSError, ValueError):  # opening it will give the cause
            self._heads[real_path(path)] = _head(real_path(path))

    def also_reads(self, source: object) -> None:
        if _exists(source):
            self._inputs.append(real_path(source))

    def trained_on(self, name: str) -> None:
        """A saved run knows its corpus only by name, so any file of that name counts as input."""
        self._corpus_names.add(name)

    def check(self, path: str | Path, kind: Kind) -> None:
        """Raises now what `write` would raise later, so that no work is done in vain."""
        require_writable(path)
        with explained(path):
            file = real_path(path)
            if not file.is_file():
                return
            head = read_head(file)
            # A folder of texts may hold its own run or pictures, as those are not read.
            if self._reads(file, in_folders=kind.is_text or not kind.matches(head)):
                raise RnnvizError(
                    "Writing {path} would replace a file that is read as input. Choose another "
                    "name.",
                    path=path,
                )
            if head and not kind.matches(head):
                raise RnnvizError(
                    "{path} is already there, and is not {kind}. Choose another name, or move "
                    "that file away.",
                    path=path,
                    kind=kind.name,
                )

    def write(self, path: str | Path, kind: Kind, save: Callable[[Path], object]) -> Message | None:
        """`save` must write atomically. If a backup is made, prints and returns a note of it."""
        self.check(path, kind)
        file = real_path(path)
        changed = self.has_changed(path)
        backup = None
        with contextlib.ExitStack() as stack:
            if self.would_displace(path):
                with explained(path):
                    backup = stack.enter_context(backups.backed_up(file))
            save(Path(path))
        if kind is RUN:
            self.continue_from(path)
        if backup is None or not backup.exists():  # none is left if the bytes are the same
            return None
        self._backups[file] = backup
        note = _backup_note(path, backup, changed)
        streams.write_status(f"{note}\n")
        return note

    def would_displace(self, path: str | Path) -> bool:
        """Whether the file holds anything but the run that is being continued."""
        file = real_path(path)
        with explained(path):
            return _head(file) not in (b"", self._heads.get(file))

    def has_changed(self, path: str | Path) -> bool:
        """Whether something else has written the run's file since it was opened or saved."""
        return real_path(path) in self._heads and self.would_displace(path)

    def take_back(self, path: str | Path) -> None:
        """Puts back the file that our saves displaced, if there was one."""
        file = real_path(path)
        if file in self._backups and not self.would_displace(path):
            backups.copy(self._backups.pop(file), file)
            self._heads.pop(file, None)

    def _reads(self, file: Path, in_folders: bool) -> bool:
        """Whether the file is an input, under any name or link."""
        if in_folders and file.name in self._corpus_names:
            return True
        for source in self._inputs:
            inside = source.rglob("*") if in_folders and source.is_dir() else ()
            if _is_same(file, source) or any(_is_same(file, each) for each in inside):
                return True
        return False


def _backup_note(path: str | Path, backup: Path, changed: bool) -> Message:
    if changed:
        return Message(
            "Another window or program had changed {path}. Its version is kept as {backup}.",
            path=Path(path).name,
            backup=backup,
        )
    return Message("The earlier {path} is kept as {backup}.", path=Path(path).name, backup=backup)


def _exists(value: object) -> TypeGuard[str | Path]:
    if not isinstance(value, str | os.PathLike):
        return False
    return os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111


def _head(file: Path) -> bytes:
    """The file's first bytes. They are empty for a missing or empty file, a pipe or a device."""
    return read_head(file) if file.is_file() else b""


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
