"""Drops the header and the licence that Project Gutenberg puts round a book.

Several texts may have been joined into one file, and not all of them need have a header. So a
header or a licence reaches only as far from its marker as Project Gutenberg keeps being named.
"""

import re
from collections.abc import Iterator
from itertools import chain

from rnnviz.i18n import Message

_MARKER = re.compile(
    r"(?P<start>\*\*\* ?START\sOF\sTH(?:E|IS)\sPROJECT\sGUTENBERG(?:[^*]{0,300}\*\*\*|.*)\s*"
    r"|\*END[* ]THE SMALL PRINT.*\s*)"  # the books of the 1990s
    r"|\n(?:\*\*\* ?END\sOF\sTH(?:E|IS)|End\sof(?:\sthe|\sthis)?)\sProject\sGutenberg",
    re.IGNORECASE,
)
_MARKER_WORDS = ("Gutenberg", "GUTENBERG", "gutenberg", "SMALL PRINT")
_MENTION = re.compile(r"project\s+gutenberg|gutenberg\.(?:org|net)|small print!", re.IGNORECASE)
_LAST_WORDS = re.compile(r"hear\sabout\snew\seBooks\.")  # of the licence
_REST_OF_PARAGRAPH = re.compile(r"(?s:.{0,500}?)(?:\n[ \t]*\n|\Z)\s*|.*\s*")
# These are all in characters.
_LONGEST_PART = 30_000  # a header or a licence
_LONGEST_GAP = 4_000  # between two mentions in one of them
_LONGEST_MARKER = 400
_LONGEST_PREAMBLE = 200  # so little before a marker is its header, whatever it says


def without_boilerplate(chunks: Iterator[str], notices: list[Message]) -> Iterator[str]:
    """The text of the book, or of each book where several were joined into one file."""
    held = ""
    searched = 0  # no marker starts before this place in `held`
    dropped = 0
    for chunk in chain(chunks, [None]):
        held += chunk or ""
        # A marker waits until all that may belong to it has been read.
        margin = 0 if chunk is None else _LONGEST_PART
        while (marker := _find_marker(held, searched)) and marker.start() < len(held) - margin:
            if marker["start"]:
                start = _header_start(held, marker.start())
                end = marker.end()
            else:
                start = marker.start()
                end = _licence_end(held, start)
            if book := held[:start].rstrip():
                yield book + "\n\n" if end < len(held) else book + "\n"
            dropped += end - start
            held = held[end:]
            searched = 0
        searched = marker.start() if marker else max(0, len(held) - _LONGEST_MARKER)
        if searched > _LONGEST_PART:
            yield held[: searched - _LONGEST_PART]
            held = held[searched - _LONGEST_PART :]
            searched = _LONGEST_PART
    yield held
    if dropped:
        notices.append(
            Message(
                "Characters of Project Gutenberg's header and licence, left out: {count:,}.",
                count=dropped,
            )
        )


def _find_marker(text: str, start: int) -> re.Match[str] | None:
    # Looking for plain words first is many times as fast as the pattern.
    if any(text.find(word, start) >= 0 for word in _MARKER_WORDS):
        return _MARKER.search(text, start)
    return None


def _header_start(text: str, marker: int) -> int:
    start = marker
    for mention in reversed(list(_MENTION.finditer(text, 0, marker))):
        if start - mention.end() > _LONGEST_GAP:
            break
        start = mention.start()
    if start == marker and start <= _LONGEST_PREAMBLE:
        return 0
    return text.rfind("\n", 0, start) + 1


def _licence_end(text: str, marker: int) -> int:
    limit = min(len(text), marker + _LONGEST_PART)
    for later in _MARKER.finditer(text, marker, limit):
        if later["start"]:
            limit = later.start()
            break
    end = marker
    for mention in _MENTION.finditer(text, marker, limit):
        if mention.start() - end > _LONGEST_GAP:
            break
        end = mention.end()
    if last_words := _LAST_WORDS.search(text, marker, min(limit, end + _LONGEST_GAP)):
        return last_words.end()
    rest = _REST_OF_PARAGRAPH.match(text, end, limit)
    return rest.end() if rest else end
