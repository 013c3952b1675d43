"""Drops the header and the licence that Project Gutenberg puts round a book."""

import re
from collections.abc import Iterator

from rnnviz.i18n import Message
from rnnviz.text.tokens.normalise import peek

_START = re.compile(
    r"\*\*\* ?START\sOF\sTH(?:E|IS)\sPROJECT\sGUTENBERG(?:[^*]{0,300}\*\*\*|.*)\s*"
    r"|\*END[* ]THE SMALL PRINT.*\s*",  # the books of the 1990s
    re.IGNORECASE,
)
_END = re.compile(
    r"\n(?:\*\*\* ?END\sOF\sTH(?:E|IS)|End\sof(?:\sthe|\sthis)?)\sProject\sGutenberg", re.IGNORECASE
)
_OVERLAP = 400  # longer than either marker, so that none is missed between two chunks


def without_boilerplate(chunks: Iterator[str], notices: list[Message]) -> Iterator[str]:
    """The text of the book, or of each book where several were joined into one file."""
    head, chunks = peek(chunks)
    start = _START.search(head)
    inside = not start or bool(_END.search(head, 0, start.start()))  # small print may come last
    dropped = not inside
    held = ""
    for chunk in chunks:
        held += chunk
        while marker := (_END if inside else _START).search(held):
            if inside:
                yield held[: marker.start()].rstrip() + "\n"
            held, inside, dropped = held[marker.end() :], not inside, True
        if inside:
            yield held[:-_OVERLAP]
        held = held[-_OVERLAP:]
    if inside:
        yield held
    if dropped:
        notices.append(Message("Project Gutenberg's header and footer were left out."))
