"""UTF-8 that was read as Latin-1 or Windows-1252 and saved again: é as Ã©, and ’ as â€™."""

import re

TWICE = "utf-8-twice"  # the name under which users choose to have it undone

_MARKS = re.compile("[ÂÃ][\x80-\xbf]|â[\x80€][^\0-\x7f]|[Ð-ð][\x80-\x9f]")
# JSON can spell each of the bytes as an escape, as in \u00c3\u00a9.
_ESCAPE = re.compile(r"\\u00([89a-fA-F][0-9a-fA-F])")
_RUN = re.compile(rf"(?:[^\0-\x7f]|{_ESCAPE.pattern}){{2,}}+")
_WINDOWS_TO_LATIN = {
    ord(letter): byte
    for byte in range(0x80, 0xA0)
    for letter in bytes([byte]).decode("cp1252", "ignore")
}


def looks_garbled(sample: str) -> bool:
    """Whether it has the marks of UTF-8 that was read as something else."""
    sample = _unescaped(sample)
    marks = len(_MARKS.findall(sample))
    return marks > 1 and marks > sum(letter > "\x7f" for letter in sample) / 10


def mended(text: str) -> str:
    """Undoes the second encoding. Letters that were saved correctly stay as they are."""
    return _RUN.sub(_mended_run, text)


def _mended_run(run: re.Match[str]) -> str:
    try:
        return _unescaped(run[0]).translate(_WINDOWS_TO_LATIN).encode("latin-1").decode("utf-8")
    except UnicodeError:
        return run[0]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
