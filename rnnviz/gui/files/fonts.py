"""Whether the installed fonts can show a corpus."""

import unicodedata
from itertools import islice

from PySide6.QtGui import QFontMetrics

from rnnviz.gui.kit import theme
from rnnviz.i18n import Message
from rnnviz.text.corpus import Corpus

# Only this many of the most frequent tokens and characters are checked.
_TOKENS = 300
_CHARACTERS = 100


def can_show(character: str) -> bool:
    """Whether the window's font, or any font that it falls back on, has the character."""
    return QFontMetrics(theme.font()).inFontUcs4(ord(character))


def font_warning(corpus: Corpus) -> Message | None:
    frequent = dict.fromkeys("".join(token[:20] for token in corpus.vocabulary.tokens[:_TOKENS]))
    visible = (c for c in frequent if not c.isascii() and unicodedata.category(c)[0] in "LNPS")
    missing = next((c for c in islice(visible, _CHARACTERS) if not can_show(c)), None)
    if missing is None:
        return None
    return Message(
        "No installed font can show some of this text, such as {character}, so it appears as "
        "boxes. Training is not affected. Install a font for the script, such as Noto, and "
        "restart rnnviz.",
        character=f"U+{ord(missing):04X} {unicodedata.name(missing, '')}".strip(),
    )
