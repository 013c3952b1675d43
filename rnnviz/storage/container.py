"""The run file's container: safetensors, with a format version and a checksum of every byte."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import atomic_write

VERSION = 1
Arrays = Mapping[str, NDArray[Any]]

_BLANK = b"0" * 64
_OPENING = b'{"__metadata__":{"'
_HEAD = 4096  # bytes: the metadata lies within them
_CHECKSUM = re.compile(rb'"rnnviz_sha256"\s*:\s*"([0-9a-f]{64})"')
_VERSION = re.compile(rb'"rnnviz_version"\s*:\s*"([0-9]{1,9})"')


def write_arrays(arrays: Arrays, path: str | Path) -> None:
    """Writes the format itself, as the library's writer holds the GIL and stalls the window."""
    entries: dict[str, object] = {
        "__metadata__": {"rnnviz_version": str(VERSION), "rnnviz_sha256": _BLANK.decode()}
    }
    pieces = []
    start = 0
    # With the widest types first, every array is aligned.
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        entries[name] = {
            "dtype": f"{array.dtype.kind.upper()}{8 * array.itemsize}",
            "shape": array.shape,
            "data_offsets": (start, start + array.nbytes),
        }
        start += array.nbytes
        pieces.append(array.reshape(-1).view(np.uint8).data)
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    head = len(header).to_bytes(8, "little") + header
    digest = hashlib.sha256(head)
    for piece in pieces:
        digest.update(piece)
    with atomic_write(path) as file:
        file.write(head.replace(_BLANK, digest.hexdigest().encode(), 1))
        for piece in pieces:
            file.write(piece)


def has_signature(head: bytes) -> bool:
    return head[8:9] == b"{" and (b'"rnnviz_version"' in head or b'"rnnviz_sha256"' in head)


def read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def read_arrays(path: Path) -> Arrays:
    data = _read(path)
    version = _VERSION.search(data, 0, _HEAD)
    checksum = _CHECKSUM.search(data, 0, _HEAD)
    if version and int(version[1]) > VERSION:
        raise too_new(path)
    if not (version and checksum) or checksum[1] != _checksum(data, checksum.start(1)):
        raise _cut_short(path) if _is_cut_short(data) else damaged(path)
    try:
        return safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> RnnvizError:
    return RnnvizError(
        "{path} is damaged, or was altered after it was saved. Use another copy of it.", path=path
    )


def too_new(path: Path) -> RnnvizError:
    return RnnvizError(
        "{path} was saved by a newer version of rnnviz. Update rnnviz to open it.", path=path
    )


def _cut_short(path: Path) -> RnnvizError:
    return RnnvizError(
        "{path} is truncated: its end is missing. Copy or download it again.", path=path
    )


def _read(path: Path) -> bytes:
    """Looks at the first bytes first, so that a huge file of another kind is refused at once."""
    try:
        if not path.is_file():
            raise RnnvizError("There is no run file at {path}.", path=path)
        head = read_head(path)
        if has_signature(head):
            return path.read_bytes()
    except OSError as error:
        raise RnnvizError(
            "Cannot open the run {path}: {cause}.", path=path, cause=error.strerror
        ) from error
    if not head:
        raise RnnvizError("{path} is empty, so it holds no run.", path=path)
    # A run that ends before its signature still starts with a small length and our opening.
    if not any(head[2:8]) and (_OPENING + b"rnnviz_").startswith(head[8:33]):
        raise _cut_short(path)
    raise RnnvizError(
        "{path} is not an rnnviz run. The window's Save and “rnnviz train --out” write runs.",
        path=path,
    )


def _checksum(data: bytes, at: int) -> bytes:
    """Of the whole file, with zeros for the checksum's own digits at `at`."""
    digest = hashlib.sha256(data[:at] + _BLANK)
    digest.update(memoryview(data)[at + len(_BLANK) :])
    return digest.hexdigest().encode()


def _is_cut_short(data: bytes) -> bool:
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        # If the header's end is there, the file is whole and its stated length is damaged.
        return b"]}}" not in data
    try:
        entries = json.loads(data[8:start].decode("utf-8"))
        del entries["__metadata__"]
        return any(start + entry["data_offsets"][1] > len(data) for entry in entries.values())
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
