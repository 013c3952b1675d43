"""Tells a list with one item a line from prose, whose line ends mean nothing."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rnnviz.text.tokens.normalise import CHUNK
from rnnviz.text.tokens.words import CLOSERS, TERMINATORS, is_unspaced

_CLOSING = CLOSERS + "\"'"
_INNER_STOP = re.compile(r"\.[\"'”’)]* +\S|[。।][^\n]{2}")  # not ! or ?, which verse has too
_WRAP = re.compile(r"(?<=\S)[ \t]*+\n[ \t]*+(?=\S)")
_NARROWEST_WRAP = 10
_WIDEST_ITEM = 100

_Break = tuple[str, str]  # a line, and the one below it


def is_list(sample: str) -> bool:
    lines = [line.rstrip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    breaks = [(line, below) for line, below in pairwise(lines) if line and below]
    if len(breaks) < max(3, len(filled) // 4):
        return False
    if sum(line.startswith("\u3000") for line in filled) > len(filled) / 2:
        return False  # Chinese paragraphs, which their indents set apart
    unfinished = [pair for pair in breaks if not _ends_sentence(pair[0])]
    if _is_wrapped(filled, unfinished) and not _is_verse(set(unfinished)):
        return False
    mean_width = sum(map(_width, filled)) / len(filled)
    paragraphs = len(unfinished) < 0.2 * len(breaks) and mean_width > _WIDEST_ITEM
    return not paragraphs


def unwrapped(chunks: Iterable[str]) -> Iterator[str]:
    """Each paragraph on one line."""
    held = ""
    for chunk in chunks:
        text = _WRAP.sub(_joint, held + chunk)
        cut = max(0, len(text.rstrip()) - 2, len(text) - CHUNK)  # the next break needs its left
        yield text[:cut]
        held = text[cut:]
    yield held


def _joint(wrap: re.Match[str]) -> str:
    left = wrap.string[max(0, wrap.start() - 2) : wrap.start()]
    right = wrap.string[wrap.end()]
    hyphenated = left[-1] == "-" and left[0] != " "
    return "" if hyphenated or is_unspaced(left[-1]) or is_unspaced(right) else " "


def _is_wrapped(lines: list[str], unfinished: list[_Break]) -> bool:
    """Wrapping breaks a line only when the next word would not fit."""
    widths = sorted(map(_width, lines))
    needed = [_width(line) + 1 + _first_word(below) for line, below in unfinished]
    usual = widths[int((len(widths) - 1) * 0.9)]
    widest = widths[int((len(widths) - 1) * 0.98)]  # but for a few stray lines
    if widest < _NARROWEST_WRAP or not needed:
        return False
    if sum(bool(_INNER_STOP.search(line)) for line in lines) > 0.03 * len(lines):
        # Sentences end in mid-line, so a ragged margin is evidence enough.
        return sum(width > 0.85 * usual for width in needed) > 0.7 * len(needed)
    has_sentences = sum(map(_ends_sentence, lines)) > 0.03 * len(lines)
    return has_sentences and sum(width > widest for width in needed) > 0.9 * len(needed)


def _is_verse(unfinished: set[_Break]) -> bool:
    """Verse breaks at a comma or before a capital far more often than wrapping happens to."""
    marked = sum(
        line[-1] in ",;:，；" or (below.lstrip(" \t\"'“‘")[:1].isupper() and not below.isupper())
        for line, below in unfinished
    )
    return marked >= 3 and marked > 0.75 * len(unfinished)


def _ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSING)[-1:] in TERMINATORS


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(is_unspaced, line))


def _first_word(line: str) -> int:
    word = line.split(maxsplit=1)[0]
    return 2 if is_unspaced(word[0]) else len(word)
