"""Removes the differences that come from how a text was saved, not from what it says."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from rnnviz.progress import Progress

REPLACEMENT = "\ufffd"
CHUNK = 1 << 15  # characters handled in one call, so that no call holds the GIL for long

_SURROGATE = re.compile("[\ud800-\udfff]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,24}m")
TYPOGRAPHY = {
    **dict.fromkeys("‘’‚‛ʼ", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
    **dict.fromkeys("\u00a0\u2007\u202f\u200b\x7f", " "),
    **dict.fromkeys("\u00ad\u2060\u200e\u200f", ""),
    **{chr(code): " " for code in range(32) if chr(code) != "\n"},
    **dict.fromkeys("\x85\u2028", "\n"),
    "\u2029": "\n\n",
    "…": "...",
}
_TYPOGRAPHIC = re.compile(f"[{re.escape(''.join(TYPOGRAPHY))}]")
_BUT_CHINESE_QUOTES = re.compile(f"(?![“”‘’]){_TYPOGRAPHIC.pattern}|(?<=[a-zA-Z])’(?=[a-zA-Z])")


def canonical(text: str) -> str:
    """LF line ends, composed accents, no byte order marks and no lone surrogates."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _SURROGATE.sub(REPLACEMENT, text.replace("\ufeff", "")))


def plain_typography(text: str, curly: bool = False) -> str:
    """Ordinary spaces, nothing invisible inside a word, and unless `curly`, straight quotes."""
    pattern = _BUT_CHINESE_QUOTES if curly else _TYPOGRAPHIC
    return pattern.sub(lambda match: TYPOGRAPHY[match[0]], _COLOUR_CODE.sub("", text))


def _slices(text: str) -> Iterator[str]:
    for start in range(0, len(text), CHUNK):
        yield text[start : start + CHUNK]


def canonical_chunks(pieces: Iterable[str]) -> Iterator[str]:
    """`canonical` for a text in pieces of any size. Yields chunks of about CHUNK characters."""
    held = ""
    for piece in pieces:
        for part in _slices(piece):
            held += part
            if len(held) >= CHUNK:
                cut = _last_character_start(held)
                yield canonical(held[:cut])
                held = held[cut:]
    if held:
        yield canonical(held)


def watched_chunks(text: str, progress: Progress) -> Iterator[str]:
    for number, chunk in enumerate(canonical_chunks([text])):
        progress(min(1.0, number * CHUNK / len(text)))
        yield chunk


def peek(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first chunk, and all the chunks again."""
    first = next(chunks, "")
    return first, chain([first], chunks)


def _last_character_start(text: str) -> int:
    """Where a cut parts neither CR from LF, nor a letter from its accents or Hangul jamo."""
    for cut in range(len(text) - 1, len(text) - 32, -1):
        character = text[cut]
        attaches = unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
        if not attaches and text[cut - 1 : cut + 1] != "\r\n":
            return cut
    return len(text)
