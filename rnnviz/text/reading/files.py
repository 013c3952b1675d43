"""Reads the bytes of a file, unpacking gzip, and refuses what is too large or is not text."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.limits import check_size
from rnnviz.text.tokens.normalise import canonical

BLOCK = 1 << 16

_WORD = Message("a Word document")
_SHEET = Message("a spreadsheet")
_IMAGE = Message("an image")
_ARCHIVE = Message("an archive")
_PDF = Message("a PDF")
_SIGNATURES = {
    b"%PDF-": _PDF,
    b"{\\rtf": _WORD,
    b"\xd0\xcf\x11\xe0": _WORD,
    b"\x89PNG": _IMAGE,
    b"\xff\xd8\xff": _IMAGE,
    b"GIF87a": _IMAGE,
    b"GIF89a": _IMAGE,
    b"II*\0": _IMAGE,
    b"MM\0*": _IMAGE,
    b"PK\3\4": _ARCHIVE,
    b"Rar!\x1a": _ARCHIVE,
    b"7z\xbc\xaf": _ARCHIVE,
    b"\xfd7zXZ": _ARCHIVE,
    b"BZh91AY": _ARCHIVE,
    b"\x1f\x8b": _ARCHIVE,
}
_KINDS_BY_SUFFIX = {
    ".pdf": _PDF,
    ".epub": Message("an e-book"),
    **dict.fromkeys((".doc", ".docx", ".odt"), _WORD),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), _SHEET),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp", ".bmp", ".heic"), _IMAGE),
}


class NotTextError(RnnvizError):
    """A binary file. A folder's reader skips these."""


def not_text(name: str, kind: Message | None = None) -> NotTextError:
    kind = _KINDS_BY_SUFFIX.get(Path(name).suffix.lower(), kind) or Message("a binary file")
    message = Message(
        "“{name}” is {kind}, not plain text. Save or unpack its text as a .txt or .csv file, "
        "and open that.",
        name=name,
        kind=kind,
    )
    return NotTextError(message.text, **message.values)


def display_name(path: Path) -> str:
    return canonical(path.absolute().name if path.name in ("", "..") else path.name)


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[BufferedIOBase, Callable[[], float]]]:
    """The file's contents, gunzipped if need be, and a function that gives the share read."""
    name = display_name(path)
    try:
        with path.open("rb") as file:
            size = path.stat().st_size

            def share() -> float:
                return min(1.0, file.tell() / size) if size and file.seekable() else 0.0

            if file.peek(2).startswith(b"\x1f\x8b"):
                with gzip.GzipFile(fileobj=file) as contents:
                    yield contents, share
            else:
                yield file, share
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise RnnvizError(
            "“{name}” is a damaged or incomplete gzip file. Fetch it again.", name=name
        ) from error
    except OSError as error:
        raise unreadable(name, error) from error


def unreadable(name: str, error: OSError) -> RnnvizError:
    return RnnvizError("“{name}” cannot be read: {reason}.", name=name, reason=error.strerror)


def read_head(path: Path) -> bytes:
    """The first block, unless it starts as a well-known binary format does."""
    with unpacked(path) as (file, _):
        return _checked(file.read(BLOCK), display_name(path))


def read_bytes(path: Path, progress: Callable[[float], None]) -> bytes:
    name = display_name(path)
    with unpacked(path) as (file, share):
        blocks = [_checked(file.read(BLOCK), name)]
        check_size(name, path.stat().st_size)
        size = len(blocks[0])
        while block := file.read(BLOCK):
            size += len(block)
            check_size(name, size)
            blocks.append(block)
            progress(share())
    return b"".join(blocks)


def _checked(head: bytes, name: str) -> bytes:
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise not_text(name, kind)
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise not_text(name, _ARCHIVE)
    return head
