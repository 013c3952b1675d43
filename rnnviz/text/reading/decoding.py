"""Bytes to text. chardet guesses the encoding, and a file that leaves it unsure is refused."""

import codecs
import re
from itertools import islice
from typing import NamedTuple

import chardet

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.reading.double_encoding import TWICE, looks_garbled, mended
from rnnviz.text.reading.files import not_text
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.tokens.normalise import CHUNK, canonical

_BAD_BYTE = "\udc80"  # a surrogate, so never part of the text; `canonical` makes it U+FFFD
_CONTROL = re.compile("[\0-\x07\x0e-\x19\x1c-\x1f]")  # ^Z and Esc do occur in text
_NON_ASCII = re.compile(r"[^\0-\x7f]")
_NON_ASCII_WORD = re.compile(r"\w{0,12}[^\0-\x7f\s]\w{0,8}")
_FEW_BAD = 8  # bytes
_MOST_BAD = 0.05  # a share of the file
_SURE = 0.1  # chardet's right guesses for single-byte text score about 0.2
_WORDS_SHOWN = 4


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _BAD_BYTE * (error.end - error.start), error.end


codecs.register_error("rnnviz.mark", _mark_bad_bytes)


class UncertainEncoding(UnsettledError):
    """The file cannot be read until the user names its encoding."""

    def __init__(self, text: str, **values: object) -> None:
        super().__init__(Message(text, **values), "encoding")


class Decoded(NamedTuple):
    text: str
    encoding: str
    notices: list[Message]


def decode(data: bytes, name: str, chosen: str | None = None) -> Decoded:
    """`chosen` is the user's encoding. Bytes that are not valid in it are replaced and counted."""
    if chosen and chosen.lower() == TWICE:
        once = decode(data, name, "utf-8")
        return Decoded(mended(once.text), TWICE, once.notices)
    encoding, confidence = (_codec(chosen), 1.0) if chosen else _guess(data, name)
    try:
        # Old DOS editors end a file with ^Z, and some programs pad it with zeros.
        text = data.decode(encoding, "rnnviz.mark").rstrip("\x1a\0")
    except UnicodeError as error:
        raise _wrong_encoding(name, encoding) from error
    head = text[:CHUNK]
    bad = text.count(_BAD_BYTE)
    if len(_CONTROL.findall(head)) > 2 + len(head) / 50 or (data and not text):
        raise not_text(name)
    if bad > _FEW_BAD + _MOST_BAD * len(data):
        raise _wrong_encoding(name, encoding)
    notices = []
    if not chosen:
        sample = _sample(text)
        _require_certain(sample, name, encoding, confidence)
        if not encoding.startswith("utf"):
            notices += _guess_notice(sample, encoding)
    if bad:
        notices.append(
            Message(
                "Bytes in “{name}” that are not valid {encoding}, replaced by �: {count:,}.",
                name=name,
                encoding=encoding,
                count=bad,
            )
        )
    return Decoded(text, encoding, notices)


def _guess(data: bytes, name: str) -> tuple[str, float]:
    guess = chardet.detect(data, max_bytes=max(1, len(data)), prefer_superset=False)
    if guess["encoding"] is None:
        raise not_text(name)
    encoding = _codec(guess["encoding"])
    # Both are kinds of UTF-8, and that is the name people know.
    if encoding in ("ascii", "utf-8-sig"):
        encoding = "utf-8"
    return encoding, guess["confidence"]


def _codec(name: str) -> str:
    try:
        b"text".decode(name, "rnnviz.mark")
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise RnnvizError(
            "There is no encoding “{name}”. Try utf-8, utf-16, cp1252, gb18030, big5 or shift_jis.",
            name=name,
        ) from error


def _sample(text: str) -> str:
    """A part that depends on the encoding: from the first letter beyond ASCII, or its escape."""
    first = None if text.isascii() else _NON_ASCII.search(text)
    start = first.start() if first else text.find("\\u00")
    start = max(0, start - 12)  # the start of its word
    return text[start : start + CHUNK]


def _require_certain(sample: str, name: str, encoding: str, confidence: float) -> None:
    garbled = looks_garbled(sample)
    if garbled and encoding.startswith("utf"):
        raise UncertainEncoding(
            "“{name}” seems to have been encoded twice, which turns é into Ã©. Exports from "
            "Facebook and Instagram are like this. To mend it, choose the encoding {twice} "
            "(--encoding {twice}). To read it as it is, choose {encoding}.",
            name=name,
            twice=TWICE,
            encoding=encoding,
        )
    if garbled:
        raise UncertainEncoding(
            "The encoding of “{name}” is uncertain. It is probably UTF-8 with a few damaged bytes. "
            "To read it and have those replaced, choose the encoding utf-8 (--encoding utf-8).",
            name=name,
        )
    if confidence < _SURE:
        raise UncertainEncoding(
            "The encoding of “{name}” is uncertain. It probably has a few damaged bytes, or too "
            "little text to tell by. Choose its encoding (--encoding): most files are utf-8, and "
            "older ones are often cp1252 (Western), gb18030 (simplified Chinese) or big5hkscs "
            "(traditional Chinese).",
            name=name,
        )


def _guess_notice(sample: str, encoding: str) -> list[Message]:
    """Shows a few words that depend on the guess, so that the user can judge it."""
    found = dict.fromkeys(_NON_ASCII_WORD.findall(sample) or sample[:60].split())
    words = ", ".join(f"“{canonical(word)}”" for word in islice(found, _WORDS_SHOWN))
    words = "".join(letter if letter.isprintable() else "�" for letter in words)
    notice = Message(
        "Read as {encoding}, which gives {words}. If that looks wrong, choose another encoding.",
        encoding=encoding,
        words=words,
    )
    return [notice] if words else []


def _wrong_encoding(name: str, encoding: str) -> UncertainEncoding:
    return UncertainEncoding(
        "Much of “{name}” is not valid {encoding}. If it is text, choose its encoding "
        "(--encoding).",
        name=name,
        encoding=encoding,
    )
