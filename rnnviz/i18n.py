"""Translation, from the gettext catalogues in resources/translations.

`make translations` collects the literal first argument of every `tr`, `translatable`, `Message`
and `RnnvizError`. So pass a literal with `{named}` fields, never an f-string. `plural` or
`in_context` can stand in that literal's place.
"""

import gettext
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
    """The commands' language. Unix names it in the environment, and Windows has a call for it."""
    code = os.getenv("LC_ALL") or os.getenv("LC_MESSAGES") or os.getenv("LANG") or ""
    if sys.platform == "win32" and not code:
        import ctypes
        import locale

        code = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return code[:2] if code[:2] in LANGUAGES else "en"


@cache
def catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    with resource("translations", f"{code}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


class _InContext(str):
    context: str


class _Plural(str):
    forms: tuple[str, str]
    number: int


def in_context(context: str, text: str) -> str:
    """For a short text that means one thing here and another elsewhere."""
    marked = _InContext(text)
    marked.context = context
    return marked


def plural(one: str, many: str, count: int) -> str:
    """For a text that depends on a number. Its field `{count}` is filled in with that number."""
    marked = _Plural(one if count == 1 else many)
    marked.forms = one, many
    marked.number = int(count)
    return marked


def tr(text: str, /, **values: object) -> str:
    """`text` in the current language, with its fields filled in."""
    translations = catalogue(_language)
    if isinstance(text, _Plural):
        return translations.ngettext(*text.forms, text.number).format(count=text.number, **values)
    if isinstance(text, _InContext):
        translated = translations.pgettext(text.context, str(text))
    else:
        translated = translations.gettext(text) if text else ""  # gettext keeps its header there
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
