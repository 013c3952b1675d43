"""Says when a text does not look like what its owner meant to train on."""

import re

from rnnviz.i18n import Message

_NOT_PROSE = re.compile(
    r"""</?(?!unk>|s>)[a-zA-Z!?][^<>]{0,300}> | &\#?\w{1,10}; | "[\w-]{1,40}":  # tags and keys
      | \d{1,4}(?:[:/-]\d\d?){1,2}(?:[.,]\d{3})? | --> | https?://\S+           # times and links
      | [{}\[\]\\]""",
    re.VERBOSE,
)
# UTF-8's bytes, read as Latin-1 or Windows-1252 and saved again: é as Ã©, and ’ as â€™.
_TWICE_ENCODED = re.compile("[ÂÃ][\x80-\xbf]|â[\x80€][^\0-\x7f]|[Ð-ð][\x80-\x9f]")
_MUCH_MARKUP, _MANY_REPEATS = 0.15, 0.6  # shares of the characters
_ENOUGH_LINES = 20


def looks_garbled(sample: str) -> bool:
    """Whether it has the marks of UTF-8 that was read as something else."""
    marks = len(_TWICE_ENCODED.findall(sample))
    return marks > 1 and marks > sum(letter > "\x7f" for letter in sample) / 10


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
    if encoding.startswith("utf") and looks_garbled(sample):
        warnings.append(
            Message(
                "Warning: “{name}” looks doubly encoded, as when é turns into Ã©. It is read as it "
                "is, so mend it or export it again.",
                name=name,
            )
        )
    return warnings
