"""Says when a text does not look like what its owner meant to train on."""

import re

from rnnviz.i18n import Message
from rnnviz.text.reading.double_encoding import TWICE, looks_garbled

_NOT_PROSE = re.compile(
    r"""</?(?!unk>|s>)[a-zA-Z!?][^<>]{0,300}> | &\#?\w{1,10}; | "[\w-]{1,40}":  # tags and keys
      | \d{1,4}(?:[:/-]\d\d?){1,2}(?:[.,]\d{3})? | --> | https?://\S+           # times and links
      | [{}\[\]\\]""",
    re.VERBOSE,
)
_MUCH_MARKUP = 0.15  # a share of the characters
_MANY_REPEATS = 0.6  # likewise
_ENOUGH_LINES = 20


def content_warnings(sample: str, name: str, encoding: str) -> list[Message]:
    warnings = []
    lines = [line for line in map(str.strip, sample.split("\n")) if line]
    size = sum(map(len, lines))
    markup = sum(map(len, _NOT_PROSE.findall(sample)))
    repeats = size - sum(map(len, set(lines))) if len(lines) >= _ENOUGH_LINES else 0
    if markup > _MUCH_MARKUP * size or repeats > _MANY_REPEATS * size:
        warnings.append(
            Message(
                "Warning: much of “{name}” is markup, times or repeated lines rather than prose, "
                "and the model will learn those too.",
                name=name,
            )
        )
    if encoding.startswith("utf") and encoding != TWICE and looks_garbled(sample):
        warnings.append(
            Message(
                "Warning: “{name}” looks doubly encoded, as when é turns into Ã©. It is read as it "
                "is. To mend it, choose the encoding {twice}.",
                name=name,
                twice=TWICE,
            )
        )
    return warnings
