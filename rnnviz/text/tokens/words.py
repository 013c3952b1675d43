"""Cuts normalised text into words and punctuation, and marks where sentences end."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from itertools import pairwise

from rnnviz.text.tokens.normalise import plain_typography
from rnnviz.text.tokens.vocabulary import BOUNDARY, UNKNOWN

TERMINATORS = ".!?。！？｡؟۔।॥։።"
CLOSERS = ")]}»›”’）】》〉」』〕"
WIDE_TERMINATORS = "。！？｡"  # these end a sentence with no space after them
ABBREVIATION = r"(?i:mrs?|ms|dr|prof|st|jr|sr|vs|mt|messrs|capt|cf|e\.g|i\.e|u\.s|[ap]\.m|ph\.d)"
_HAN = r"\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = r"\u3041-\u309f"
_KATAKANA = r"\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"

# It starts with a plain class, which `re` finds fast, and takes a whole run of marks at once.
_BREAK = re.compile(
    rf"""[{TERMINATORS}\n] (?: (?<=\n) (?:[^\S\n]*\n|\u3000) \s*
                             | (?<!\n) [{TERMINATORS}]* ['"_*{re.escape(CLOSERS)}]* )""",
    re.VERBOSE,
)
_SHORTENED = re.compile(rf"(?:(?<![^\W_])(?<!\w')(?:{ABBREVIATION}|[A-HJ-Z]))\Z")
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


def is_mostly_unspaced(text: str) -> bool:
    return sum(map(is_unspaced, text[:2000])) > 0.3 * len(text[:2000])


class WordCutter:
    """Cuts one text, chunk by chunk. It may give several boundaries in a row."""

    def __init__(self, keep_case: bool, lines: bool, records: bool, curly: bool) -> None:
        self._records = records
        self._curly = curly
        self._keep_case = keep_case
        self._lines = lines
        self._quoted = False

    def __call__(self, text: str) -> list[str]:
        text = plain_typography(text, self._curly)
        unspaced = not text.isascii() and re.search(r"[^\0-\u2fff]", text) is not None
        if self._records:  # no sentence ends one
            text = text.replace("\n", f" {BOUNDARY} ")
        elif self._lines:
            text = self._mark_sentences(text.replace("\n", "\n\n"))
        else:
            text = self._mark_sentences(_unwrap(text) if unspaced else text)
        text = text if self._keep_case else text.lower()
        return _cut_unspaced(text) if unspaced else _token(text.isascii()).findall(text)

    def _mark_sentences(self, text: str) -> str:
        parts = []
        start = counted = 0
        for match in _BREAK.finditer(text):
            self._quoted ^= text.count('"', counted, match.end()) % 2 == 1
            counted = end = match.end()
            marks = match[0]
            if marks[0] == "\n":
                self._quoted = False
            elif marks[0] in WIDE_TERMINATORS:
                if self._quoted and marks[-1] == '"':
                    end -= 1  # this quote opens the next sentence
            elif not _ends_sentence(text, match.start(), end):
                continue
            parts.append(text[start:end])
            start = end
        self._quoted ^= text.count('"', counted) % 2 == 1
        parts.append(text[start:])
        return f" {BOUNDARY} ".join(parts)


@cache
def _token(ascii_only: bool) -> re.Pattern[str]:
    # `re` is several times faster here than `regex`, but has no class for combining marks.
    # One class with characters beyond U+FFFF in it would be searched item by item.
    basic = "" if ascii_only else _marks(range(0x300, 0x10000))
    beyond = "" if ascii_only else _marks(range(0x10000, 0x1F000))
    modifiers = r"\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef"  # skin tones, tags and variants
    mark = rf"[{basic}\u200c] | (?=[\U00010000-\U0010ffff])[{beyond}{modifiers}]"
    return re.compile(
        rf"""
        [ ]? (
          [^\W_]++(?=[ \n])                     # most words, quickly
        | {UNKNOWN} | {BOUNDARY}
        | {ABBREVIATION}\.(?!\.)
        | [^\W_]++ (?: (?: {mark} | \u200d | ['_](?=[^\W_]) | (?<=\d)[.,](?=\d) ) [^\W_]*+ )*+
        | \.{{2,}} | -{{2,}} | —+ | _+
        | [\U0001f1e6-\U0001f1ff]{{2}}          # a flag
        | \S (?: {mark} | \u200d[^\w\0-\xff\s] )*+
        )""",
        re.VERBOSE,
    )


def _marks(codes: range) -> str:
    return "".join(mark for mark in map(chr, codes) if unicodedata.category(mark)[0] == "M")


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
        left = above.rstrip()
        right = line.lstrip()
        indented = line.startswith("\u3000")
        if left and right and not indented and (is_unspaced(left[-1]) or is_unspaced(right[0])):
            parts[-1] = parts[-1].rstrip()
            parts.append(right)
        else:
            parts.append("\n" + line)
    return "".join(parts)


@cache
def can_cut_chinese() -> bool:
    """rjieba has no build for Windows on Arm."""
    return find_spec("rjieba") is not None


def _cut_unspaced(text: str) -> list[str]:
    """Cuts Chinese into words, and Japanese wherever it changes script."""
    parts = re.split(f"([{_HAN}]+)", text)
    kana = re.compile(f"[{_HIRAGANA}][{_HIRAGANA}ー]*|[{_KATAKANA}]+")
    # What lies between the runs of Han is mostly the same few marks, so each is cut once.
    between = {
        part: " ".join(_token(False).findall(kana.sub(r" \g<0> ", part))) for part in {*parts[::2]}
    }
    parts[::2] = map(between.__getitem__, parts[::2])
    if len(parts) > 1 and not can_cut_chinese():
        parts[1::2] = map(" ".join, parts[1::2])
    elif len(parts) > 1:
        import rjieba

        parts[1::2] = " ".join(rjieba.cut("\n".join(parts[1::2]))).split("\n")
    return " ".join(parts).split()
