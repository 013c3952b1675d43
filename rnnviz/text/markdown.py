"""Takes Markdown's marks out, so that word tokens see the prose alone."""

import re
from collections.abc import Iterator

from rnnviz.text.normalise import peek, plain_typography

# Each rule starts with a fixed character and its repeats are bounded, which keeps it fast.
_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\n {0,3}(?:```|~~~|\[[^\]\n]{1,200}\]: ).*", "\n"),  # fences and link addresses
        (r"\n[ |:]{0,8}[-=*_][-=*_ |:]{2,400}$", "\n"),  # rules and underlines
        (r"\n(?: {0,3}> ?){1,8}", "\n"),
        (r"\n {0,3}#{1,6} +(.{0,400}?)(?: #{1,6})?$", r"\n\n\1\n"),
        (r"\n {0,16}(?:[-*+]|\d{1,2}[.)]) +(?:\[[ xX]\] )?", "\n\n"),  # list items
        (r"\n\|(.*)\|$", r"\n\n\1\n"),
        (r"!\[[^\[\]]{0,400}\]\([^()\n]{0,400}\)", ""),
        (r"\[([^\[\]]{0,400})\](?:\([^()\n]{0,400}\)|\[[^\[\]\n]{0,80}\])", r"\1"),
        (r"<(?:/?(?:a|b|i|p|br|em|strong|div|span|img|sub|sup|kbd)\b|!--)[^<>]{0,400}>", ""),
        (r"`", ""),
        (r"~~", ""),
        (r"\*(?:\*{1,2}|(?=\w)|(?<=[^\s\\]\*))", ""),
        (r"_(?:(?<!\w_)_{0,2}|_{0,2}(?!\w))", ""),
    )
]
_FRONT_MATTER = re.compile(r"---\n\w+:.*?\n---\n", re.DOTALL)


def without_markup(chunks: Iterator[str]) -> Iterator[str]:
    head, chunks = peek(chunks)
    skip = front.end() if (front := _FRONT_MATTER.match(head)) else 0
    held = ""
    for chunk in chunks:
        text, skip = held + chunk[skip:], 0
        cut = text.rfind("\n\n") + 1 or text.rfind("\n") + 1 or len(text)
        yield _plain(text[:cut])
        held = text[cut:]
    yield _plain(held)


def _plain(text: str) -> str:
    text = "\n" + plain_typography(text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text[1:]
