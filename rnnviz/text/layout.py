"""Tells a list with one item a line from prose, whose line ends mean nothing."""

import re
from itertools import pairwise

from rnnviz.text.words import CLOSERS, TERMINATORS, is_unspaced

_QUOTES = "\"'”’"
_INNER_STOP = re.compile(r"[.!?][\"'”’)]* +\S|[。！？।؟][^\n]{2}")
_NARROWEST_WRAP = 18
_WIDEST_ITEM = 100


def is_list(sample: str) -> bool:
    lines = [line.rstrip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    breaks = [(line, below) for line, below in pairwise(lines) if line and below]
    if len(breaks) < max(3, len(filled) // 4):
        return False
    widths = sorted(map(_width, filled))
    finished = sum(line.rstrip(CLOSERS + _QUOTES)[-1:] in TERMINATORS for line, _ in breaks)
    if finished >= 0.8 * len(breaks):
        # A sentence a line is a list; a paragraph a line is prose.
        return sum(widths) < _WIDEST_ITEM * len(widths) and finished == len(breaks)
    margin = widths[len(widths) * 9 // 10]
    full = sum(_width(line) + 1 + _first_word(below) > 0.85 * margin for line, below in breaks)
    stops = sum(bool(_INNER_STOP.search(line)) for line in filled)
    wrapped = margin >= _NARROWEST_WRAP and full >= 0.6 * len(breaks) and stops > 0.03 * len(filled)
    return not wrapped


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(is_unspaced, line))


def _first_word(line: str) -> int:
    word = line.split(maxsplit=1)[0]
    return 2 if is_unspaced(word[0]) else len(word)
