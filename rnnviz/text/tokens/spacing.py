"""Where a writer would put spaces between word tokens."""

from collections.abc import Iterable, Iterator

from rnnviz.text.tokens.vocabulary import BOUNDARY
from rnnviz.text.tokens.words import CLOSERS, TERMINATORS, is_unspaced

QUOTES = ('"', "'")
LEANS_LEFT = frozenset(TERMINATORS + CLOSERS + ",;:%،؛-—/")
LEANS_RIGHT = frozenset("([{«‹“‘¿¡$£#-—/")


def gaps(tokens: Iterable[str]) -> Iterator[str]:
    """For each token but the boundaries, what goes before it: a space or nothing."""
    open_quotes: set[str] = set()
    previous = before_previous = ""
    glued = new_sentence = True
    for token in tokens:
        if token == BOUNDARY:
            glued = not previous
            new_sentence = True
            continue
        opens = token in QUOTES and (new_sentence or _opens(token, previous, open_quotes))
        tight = (
            glued
            or (token in QUOTES and not opens)
            or token[:1] in LEANS_LEFT
            or is_unspaced(token[:1])
            or is_unspaced(previous[-1:])
            or (previous in ('"', "”", "’", "...") and is_unspaced(before_previous[-1:]))
        )
        yield "" if tight and not _would_merge(before_previous, previous, token) else " "
        if opens:
            open_quotes.add(token)
        else:
            open_quotes.discard(token)
        initial = token == "." and len(previous) == 1 and previous.islower()  # h.g.wells
        glued = opens or initial or token[-1:] in LEANS_RIGHT
        before_previous = previous
        previous = token
        new_sentence = False


def _opens(quote: str, previous: str, open_quotes: set[str]) -> bool:
    possessive = quote == "'" and previous.endswith("s")  # the boys' kite
    return not (quote in open_quotes or possessive or previous in TERMINATORS)


def _would_merge(first: str, second: str, third: str) -> bool:
    if second == "'":
        return first[-1:].isalnum() and third[:1].isalnum() and not is_unspaced(third[:1])
    return second[-1:] == third[:1] and third[:1] in (".", "-", "—", "_")
