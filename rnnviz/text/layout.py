"""Tells a list with one item a line from prose, whose line ends mean nothing."""

import re
from itertools import pairwise

from rnnviz.text.words import CLOSERS, TERMINATORS, is_unspaced

_CLOSING = CLOSERS + "\"'”’"
_INNER_STOP = re.compile(r"[.!?][\"'”’)]* +\S|[。！？।؟][^\n]{2}")
_NARROWEST_WRAP = 18
_WIDEST_ITEM = 100


def is_list(sample: str) -> bool:
    lines = [line.rstrip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    breaks = [(line, below) for line, below in pairwise(lines) if line and below]
    if len(breaks) < max(3, len(filled) // 4):
        return False
    if sum(line.startswith("\u3000") for line in filled) > len(filled) / 2:
        return False  # Chinese paragraphs, which their indents set apart
    widths = sorted(map(_width, filled))
    margin = widths[len(widths) * 9 // 10]
    unfinished = [pair for pair in breaks if pair[0].rstrip(_CLOSING)[-1:] not in TERMINATORS]
    # Wrapping breaks a line only when the next word would not fit, and pays no heed to sentences.
    full = sum(_width(line) + 1 + _first_word(below) > 0.85 * margin for line, below in unfinished)
    stops = sum(bool(_INNER_STOP.search(line)) for line in filled)
    if margin >= _NARROWEST_WRAP and full > 0.7 * len(unfinished) and stops > 0.03 * len(filled):
        return False
    paragraphs = len(unfinished) < 0.2 * len(breaks) and sum(widths) > _WIDEST_ITEM * len(widths)
    return not paragraphs


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(is_unspaced, line))


def _first_word(line: str) -> int:
    word = line.split(maxsplit=1)[0]
    return 2 if is_unspaced(word[0]) else len(word)
