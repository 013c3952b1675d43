"""Cuts normalised text into words and punctuation, and marks where sentences end."""

import re
from functools import cache
from itertools import pairwise

import regex

from rnnviz.text.vocabulary import BOUNDARY, UNKNOWN

TERMINATORS = ".!?。！？｡؟۔।॥։።"
CLOSERS = ")]}»›）】》〉」』〕"
_WIDE_TERMINATORS = "。！？｡"  # these end a sentence with no space after them
_ABBREVIATION = r"(?i:mrs?|ms|dr|prof|st|jr|sr|vs|mt|messrs|capt|cf|e\.g|i\.e|u\.s|[ap]\.m|ph\.d)"
_HAN = r"\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = r"\u3041-\u309f"
_KATAKANA = r"\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"

_TOKEN = regex.compile(
    rf"""
    [a-zA-Z]++(?![.'_\d]|[^\x00-\x7f])                      # most words, quickly
    | {UNKNOWN} | {BOUNDARY}
    | {_ABBREVIATION}\.(?!\.)
    | [\p{{L}}\p{{N}}]
      (?: [\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]++ | ['_](?=[\p{{L}}\p{{N}}]) | (?<=\d)[.,](?=\d) )*+
    | \.{{2,}} | -{{2,}} | —+ | _+
    | [\U0001f1e6-\U0001f1ff]{{2}}                          # a flag
    | \S (?: [\p{{M}}\U0001f3fb-\U0001f3ff] | \u200d\p{{So}} )*+
    """,
    regex.VERBOSE,
)
# Greedy and unconditional, so that a long run of marks is scanned once.
_BREAK = re.compile(
    rf"""[{TERMINATORS}]+['"_*{re.escape(CLOSERS)}]*|\n(?:[^\S\n]*\n|\u3000)\s*""",
)
_SHORTENED = re.compile(rf"(?:(?<![^\W_])(?<!\w')(?:{_ABBREVIATION}|[A-HJ-Z]))\Z")
_NEXT_CHARACTER = re.compile(r"\s*(\S?)")


def is_unspaced(character: str) -> bool:
    """Whether it is Chinese or Japanese, punctuation included: written with no spaces."""
    return (
        "\u2e80" <= character <= "\u312f"
        or "\u3400" <= character <= "\u9fff"
        or "\uf900" <= character <= "\ufaff"
        or "\uff00" <= character <= "\uff9f"
        or "\U00020000" <= character <= "\U000323af"
    )


class WordCutter:
    """Cuts one text, chunk by chunk. It may give several boundaries in a row."""

    def __init__(self, keep_case: bool, lines: bool) -> None:
        self._keep_case = keep_case
        self._lines = lines
        self._quoted = False

    def __call__(self, text: str) -> list[str]:
        unspaced = not text.isascii() and max(text) >= "\u3000"
        if self._lines:
            text = text.replace("\n", "\n\n")
        elif unspaced:
            text = _unwrap(text)
        text = self._mark_sentences(text)
        if unspaced:
            text = _space_words(text)
        # Left to itself, regex gives up the GIL at every match and queues to get it back.
        return _TOKEN.findall(text if self._keep_case else text.lower(), concurrent=False)

    def _mark_sentences(self, text: str) -> str:
        parts = []
        start = counted = 0
        for match in _BREAK.finditer(text):
            self._quoted ^= text.count('"', counted, match.end()) % 2 == 1
            counted = end = match.end()
            marks = match[0]
            if marks[0] == "\n":
                self._quoted = False
            elif marks[0] in _WIDE_TERMINATORS:
                if self._quoted and marks[-1] == '"':
                    end -= 1  # this quote opens the next sentence
            elif not _ends_sentence(text, match.start(), end):
                continue
            parts.append(text[start:end])
            start = end
        self._quoted ^= text.count('"', counted) % 2 == 1
        parts.append(text[start:])
        return f" {BOUNDARY} ".join(parts)


def _ends_sentence(text: str, start: int, end: int) -> bool:
    marks = text[start:end]
    if end < len(text) and not text[end].isspace():
        return is_unspaced(text[end])
    if marks == ".":
        return not _SHORTENED.search(text, max(0, start - 6), start)
    if marks.startswith("..") or (marks[0] != "." and marks[-1] not in TERMINATORS):
        # "Stop!" she said... and the sentence goes on.
        following = _NEXT_CHARACTER.match(text, end)
        return not (following and following[1].islower())
    return True


def _unwrap(text: str) -> str:
    """Rejoins lines that were wrapped inside a Chinese or Japanese sentence."""
    lines = text.split("\n")
    parts = [lines[0]]
    for above, line in pairwise(lines):
        left, right = above.rstrip(), line.lstrip()
        indented = line.startswith("\u3000")
        if left and right and not indented and (is_unspaced(left[-1]) or is_unspaced(right[0])):
            parts[-1] = parts[-1].rstrip()
            parts.append(right)
        else:
            parts.append("\n" + line)
    return "".join(parts)


@cache
def _script_runs() -> re.Pattern[str]:
    return re.compile(f"([{_HAN}]+)|[{_HIRAGANA}][{_HIRAGANA}ー]*|[{_KATAKANA}]+")


def _space_words(text: str) -> str:
    """Puts spaces round Chinese words, and wherever Japanese changes script."""
    return _script_runs().sub(lambda run: f" {_segment(run[0]) if run[1] else run[0]} ", text)


def _segment(han: str) -> str:
    import rjieba

    return " ".join(rjieba.cut(han))
