"""Writes a file so that a kill or a full disk leaves the previous one whole."""

import contextlib
import errno
import os
import secrets
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from rnnviz.errors import RnnvizError

_DRAFT_SUFFIX = ".rnnviz-part"
_RETRY_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_LONGEST_NAME = 255


@contextlib.contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place if the block ends without an error."""
    with explained(path):
        target = _target(path)
        if is_stream(Path(path)):  # a pipe or a device can be written, but never replaced
            with Path(path).open("wb") as stream:
                yield stream
            return
        _remove_abandoned_drafts(target)
        with _draft(target) as (draft, file):
            yield file
            file.flush()
            os.fsync(file.fileno())
            with contextlib.suppress(OSError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            patiently(lambda: draft.replace(target))
        _sync_folder(target.parent)


def write_bytes(data: bytes, path: str | Path) -> None:
    with atomic_write(path) as file:
        file.write(data)


def patiently(action: Callable[[], object]) -> None:
    """Retries, because on Windows a virus scanner or an indexer may briefly hold a new file."""
    for wait in _RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            action()
            return
        time.sleep(wait)
    action()


def require_writable(path: str | Path) -> None:
    """Raises now what `atomic_write` would raise later, and leaves nothing behind."""
    with explained(path):
        target = _target(path)
        if not is_stream(Path(path)):
            with _draft(target):
                pass
        # Windows also limits the length of the whole path, so try the real name there.
        if sys.platform == "win32" and not target.exists():
            target.touch(exist_ok=False)
            patiently(target.unlink)


@contextlib.contextmanager
def explained(path: str | Path) -> Iterator[None]:
    """Turns the system's error in writing `path` into a message."""
    try:
        yield
    except OSError as error:
        raise RnnvizError(
            "Cannot write {path}: {cause}. Any earlier file of that name is unchanged.",
            path=path,
            cause=error.strerror or error,
        ) from error


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (never raises)


def _target(path: str | Path) -> Path:
    if "\0" in str(path):
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    target = real_path(path)
    if len(target.name) > _LONGEST_NAME:  # Windows would only say that there is no such file
        raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise RnnvizError("{path} is a folder. Give the name of a file to write.", path=path)
    if not target.parent.is_dir():
        raise RnnvizError(
            "Cannot write {path}: the folder {folder} does not exist.",
            path=path,
            folder=target.parent,
        )
    with contextlib.suppress(FileNotFoundError):
        target.stat()  # fails for a name that is too long, or a link that loops
        if not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return target


def is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _draft_prefix(target: Path) -> str:
    """A hash of the target's name, which keeps the draft's name short."""
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"


@contextlib.contextmanager
def _draft(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    draft = target.with_name(_draft_prefix(target) + secrets.token_hex(4) + _DRAFT_SUFFIX)
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(OSError):  # some file systems have no locks
                _lock(file)
            yield draft, file
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _lock(file: BinaryIO) -> None:
    """Marks a draft as in use while its writer lives. On Windows, being open does that."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned_drafts(target: Path) -> None:
    for draft in target.parent.glob(f"{_draft_prefix(target)}*{_DRAFT_SUFFIX}"):
        with contextlib.suppress(OSError):
            with draft.open("rb") as file:
                _lock(file)
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    """Makes the rename itself survive a power cut, where the system allows."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
