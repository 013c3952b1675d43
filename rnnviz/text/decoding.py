"""Bytes to text, with a few bad bytes forgiven and counted."""

import codecs
from collections import deque
from collections.abc import Iterator

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.text.encoding import unicode_form
from rnnviz.text.files import not_text

_BAD_BYTE = "\udc80"  # a surrogate, so never part of the text; `canonical` makes it U+FFFD
_CONTROLS = bytes([*range(8), *range(14, 26), *range(28, 32)])  # ^Z and Esc do occur in text
_FEW = 8
_MOST_BAD = 0.05


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _BAD_BYTE * (error.end - error.start), error.end


codecs.register_error("rnnviz.mark", _mark_bad_bytes)


def named_encoding(name: str, head: bytes) -> str:
    """The codec that the user means by `name`."""
    try:
        b"text".decode(name, "rnnviz.mark")
        encoding = codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise RnnvizError(
            "There is no encoding “{name}”. Try utf-8, utf-16, cp1252, gb18030, big5 or shift_jis.",
            name=name,
        ) from error
    if encoding in ("utf-16", "utf-32"):
        form = unicode_form(head) or ""
        return form if form.startswith(encoding) else encoding + "-le"
    return encoding


def refuse_binary(block: bytes, name: str, encoding: str | None) -> None:
    """Text has next to no control characters, and other data is full of them."""
    if encoding and encoding.startswith(("utf-16", "utf-32")):
        block = block.decode(encoding, "replace").encode("utf-8", "replace")
    controls = len(block) - len(block.translate(None, _CONTROLS))
    if controls > 2 + len(block) / 50:
        raise not_text(name)


def decode(
    blocks: deque[bytes], encoding: str, name: str, notices: list[Message], progress: Progress
) -> Iterator[str]:
    """The text, block by block. It empties `blocks` on the way, to free their memory."""
    decoder = codecs.getincrementaldecoder(encoding)("rnnviz.mark")
    total, size, bad = len(blocks), sum(map(len, blocks)), 0
    while blocks:
        progress(1 - len(blocks) / total)
        block = blocks.popleft()
        refuse_binary(block, name, encoding)
        try:
            text = decoder.decode(block, final=not blocks)
        except UnicodeError as error:
            raise _wrong_encoding(name, encoding) from error
        bad += text.count(_BAD_BYTE)
        if bad > _FEW + _MOST_BAD * size:
            raise _wrong_encoding(name, encoding)
        # Old DOS editors end a file with ^Z, and some programs pad it with zeros.
        yield text if blocks else text.rstrip("\x1a\0")
    if bad:
        notices.append(
            Message(
                "Bytes in “{name}” that are not valid {encoding}, replaced by �: {count:,}.",
                name=name,
                encoding=encoding,
                count=bad,
            )
        )


def _wrong_encoding(name: str, encoding: str) -> RnnvizError:
    return RnnvizError(
        "Much of “{name}” is not valid {encoding}. If it is text, choose its encoding "
        "(--encoding).",
        name=name,
        encoding=encoding,
    )
