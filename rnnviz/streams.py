"""Standard output and error, which may be a pipe, closed, or not there at all."""

import contextlib
import errno
import io
import os
import sys
from pathlib import Path
from typing import TextIO


def prepare() -> None:
    """A pipe or a file gets UTF-8, where Windows would pick a code page with no Chinese."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # under pythonw
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


def write_status(text: str) -> None:
    """A message that nobody can read must not stop the work."""
    if sys.stderr is not None:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            abandon(sys.stderr)


def is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def abandon(stream: TextIO) -> None:
    """Python flushes the stream again on exit, and would complain there."""
    with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
