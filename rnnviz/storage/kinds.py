"""The kinds of file that rnnviz writes, each known by its first bytes."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass

from rnnviz.i18n import Message
from rnnviz.storage.container import has_signature


@dataclass(frozen=True)
class Kind:
    name: Message
    matches: Callable[[bytes], bool]
    is_text: bool = False  # whether it would be read as part of a folder of texts


def _is_safetensors(head: bytes) -> bool:
    return head[4:9] == b"\0\0\0\0{" and not has_signature(head)


def _is_npz(head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and b".npy" in head


def _is_svg(head: bytes) -> bool:
    return head.startswith((b"<?xml", b"<svg")) and b"<svg" in head


def _is_our_page(head: bytes) -> bool:
    return head.startswith(b"<!doctype html>") and b'name="generator" content="rnnviz"' in head


def _is_our_csv(head: bytes) -> bool:
    """Ours have a byte-order mark, which tells them from most tables of training data."""
    return head.startswith(codecs.BOM_UTF8) and b"," in head.partition(b"\n")[0]


RUN = Kind(Message("an rnnviz run"), has_signature)
SAFETENSORS = Kind(Message("a safetensors model"), _is_safetensors)
NPZ = Kind(Message("a NumPy .npz file"), _is_npz)
CSV = Kind(Message("a table that rnnviz wrote"), _is_our_csv, is_text=True)
PAGE = Kind(Message("a web page that rnnviz wrote"), _is_our_page, is_text=True)
FIGURE_KINDS = {
    ".png": Kind(Message("a PNG picture"), lambda head: head.startswith(b"\x89PNG")),
    ".svg": Kind(Message("an SVG drawing"), _is_svg, is_text=True),
    ".pdf": Kind(Message("a PDF"), lambda head: head.startswith(b"%PDF-")),
    ".gif": Kind(Message("a GIF animation"), lambda head: head.startswith(b"GIF8")),
    ".csv": CSV,
}
