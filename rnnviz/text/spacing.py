"""Where a writer would put spaces between word tokens."""

from collections.abc import Iterable, Iterator

from rnnviz.text.words import CLOSERS, TERMINATORS, is_unspaced

_LEANS_LEFT = frozenset(TERMINATORS + CLOSERS + ",;:%،؛-—/")
_LEANS_RIGHT = frozenset("([{«‹¿¡$£#-—/")


def gaps(tokens: Iterable[str]) -> Iterator[str]:
    """For each token, what goes before it: a space or nothing."""
    open_quotes: set[str] = set()
    previous = before_previous = ""
    glued = True
    for token in tokens:
        opens = token in ('"', "'") and token not in open_quotes
        if token == "'" and opens and previous.endswith("s"):
            opens = False  # the boys' kite
        closes = token in ('"', "'") and not opens
        tight = (
            glued
            or closes
            or token[:1] in _LEANS_LEFT
            or is_unspaced(token[:1])
            or is_unspaced(previous[-1:])
            or (previous in ('"', "...") and is_unspaced(before_previous[-1:]))
        )
        yield "" if tight and not _would_merge(before_previous, previous, token) else " "
        if opens:
            open_quotes.add(token)
        else:
            open_quotes.discard(token)
        glued = opens or token[-1:] in _LEANS_RIGHT
        before_previous, previous = previous, token


def _would_merge(first: str, second: str, third: str) -> bool:
    if second == "'":
        return first[-1:].isalnum() and third[:1].isalnum() and not is_unspaced(third[:1])
    return second[-1:] == third[:1] and third[:1] in (".", "-", "—", "_")
