"""Records of several lines, such as poems: only a blank line is a boundary."""

import re
from collections.abc import Iterable, Iterator

LINE_BREAK = "↲"  # the token between two lines of one record
_GAP = re.compile(r"(?<![^\S\n])[^\S\n]*+\n(?:[^\S\n]*+\n)*")


def one_a_line(chunks: Iterable[str], spaced: bool) -> Iterator[str]:
    """Each record on one line, with LINE_BREAK where its own lines ended."""
    inner = f" {LINE_BREAK} " if spaced else LINE_BREAK

    def joined(text: str) -> str:
        return _GAP.sub(lambda gap: "\n" if gap[0].count("\n") > 1 else inner, text)

    held = ""
    for chunk in chunks:
        text = held + chunk
        end = len(text.rstrip())  # the next chunk may lengthen this gap
        yield joined(text[:end])
        held = text[end:][-100:]
    yield joined(held)
