"""Translation. The English text is the key; resources/translations holds the rest.

A test collects the literal first argument of every `tr`, `translatable`, `Message` and
`RnnvizError`, so pass a literal with `{named}` fields, never an f-string.
"""

import json
import os
import sys
from functools import cache

from rnnviz.locator import resource

LANGUAGES = {"en": "English", "zh": "简体中文"}
_language = "en"


def set_language(code: str) -> None:
    global _language
    _language = code


def language() -> str:
    return _language


def system_language() -> str:
    """For the commands. Unix terminals name it in the environment, and Windows has to be asked."""
    code = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if sys.platform == "win32" and not code:
        import ctypes
        import locale

        code = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return code[:2] if code[:2] in LANGUAGES else "en"


@cache
def catalogue(code: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for path in sorted(resource("translations", code).glob("*.json")):
        entries |= json.loads(path.read_text(encoding="utf-8"))
    return entries


def tr(text: str, /, **values: object) -> str:
    """`text` in the current language, with its fields filled in."""
    translated = catalogue(_language).get(text, text)
    return translated.format(**values) if values else translated


def translatable(text: str, /) -> str:
    """Marks text in a table, for `tr` to translate when it is shown."""
    return text


class Message:
    """Text that is translated each time it is shown, so it follows a change of language."""

    def __init__(self, text: str, /, **values: object) -> None:
        self.text = text
        self.values = values

    def __str__(self) -> str:
        return tr(self.text, **self.values)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"
