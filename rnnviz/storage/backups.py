"""Numbered backups beside a file. None is ever deleted, as it may be the only copy."""

import contextlib
import filecmp
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from rnnviz.storage.atomic import atomic_write

_LONGEST_STEM = 240  # bytes, which leaves room for the ending


def backup_name(file: Path) -> Path:
    """A backup that already holds these bytes, or else the first free name."""
    stem = os.fsencode(file.name)[:_LONGEST_STEM].decode(errors="ignore")
    number = 1
    while os.path.lexists(name := file.with_name(f"{stem}.{number}.bak")):
        if not name.is_symlink() and _same_bytes(file, name):
            break
        number += 1
    return name


@contextlib.contextmanager
def backed_up(file: Path) -> Iterator[Path]:
    """Backs `file` up before a block replaces it. If nothing changes, a new backup is removed."""
    backup = backup_name(file)
    if backup.exists():
        yield backup
        return
    try:
        os.link(file, backup)  # instant, and needs no room
    except FileExistsError:
        raise
    except OSError:  # some file systems have no links
        copy(file, backup)
    try:
        yield backup
    finally:
        if _same_bytes(file, backup):
            backup.unlink()


def copy(source: Path, target: Path) -> None:
    with atomic_write(target) as new, source.open("rb") as old:
        shutil.copyfileobj(old, new)
    with contextlib.suppress(OSError):
        shutil.copymode(source, target)


def _same_bytes(one: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it trusts sizes and times, which two quick writes may share
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
