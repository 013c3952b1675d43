"""A lesson's texts: Markdown with live facts in it, turned into Qt's rich text.

The Markdown is parsed before the facts are filled in, so a user's token is never read as markup.
"""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

from PySide6.QtGui import QTextDocumentFragment

from rnnviz import i18n
from rnnviz.gui.kit.formatting import paragraphs, with_bold
from rnnviz.gui.lessons.expressions import Facts, filled, names_in

_PARAGRAPH = "<p style='margin:5px 0'>"
_LIST_STYLE = "style='margin:3px 0 3px 20px; -qt-list-indent:0'"
_TAGS = {
    "Paragraph": (_PARAGRAPH, "</p>"),
    "HtmlBlock": (_PARAGRAPH, "</p>"),
    "Heading": (f"{_PARAGRAPH}<b>", "</b></p>"),
    "BlockQuote": ("<blockquote style='margin:0 12px'>", "</blockquote>"),
    "CodeBlock": ("<pre style='white-space:pre-wrap'>", "</pre>"),
    "Item": ("<li>", "</li>"),
    "Strong": ("<b>", "</b>"),
    "Emphasis": ("<i>", "</i>"),
}
_MARKS = {"SoftBreak": "\n", "HardBreak": "<br>", "Rule": "<hr>"}


class Illustrator(Protocol):
    """Gives rich text for what is not words."""

    def formula(self, latex: str, inline: bool) -> str: ...
    def picture(self, path: Path) -> str: ...


class _Spelling:
    def formula(self, latex: str, inline: bool) -> str:
        return html.escape(f"${latex}$")

    def picture(self, path: Path) -> str:
        return html.escape(path.name)


@dataclass(frozen=True)
class Words:
    """One text in one or more languages."""

    by_language: Mapping[str, str] = field(default_factory=dict)
    markdown: bool = False  # before format 3, a text has only bold and subscripts
    folder: Path = Path()  # where its pictures are

    def __str__(self) -> str:
        texts = self.by_language
        return texts.get(i18n.language()) or next(iter(texts.values()), "")

    @property
    def names(self) -> set[str]:
        """The facts that it shows."""
        texts = self._all("Text") if self.markdown else self.by_language.values()
        return {name for text in texts for name in names_in(text)}

    @property
    def pictures(self) -> list[str]:
        return self._all("Image") if self.markdown else []

    @property
    def formulas(self) -> list[str]:
        return self._all("InlineMath", "DisplayMath") if self.markdown else []

    def as_html(self, facts: Facts, illustrator: Illustrator, lead: str = "") -> str:
        """`lead` is plain text to put at the start of the first paragraph."""
        if self.markdown:
            parts = (self._html(*piece, facts, illustrator) for piece in _pieces(str(self)))
            rich = "".join(parts)
        else:
            rich = paragraphs(filled(str(self), facts))
        return rich.replace(_PARAGRAPH, _PARAGRAPH + html.escape(lead), 1)

    def as_text(self, facts: Facts) -> str:
        """With no markup, and with each formula as its LaTeX."""
        return QTextDocumentFragment.fromHtml(self.as_html(facts, _Spelling())).toPlainText()

    def _all(self, *kinds: str) -> list[str]:
        pieces = (piece for text in self.by_language.values() for piece in _pieces(text))
        return [content for kind, content in pieces if kind in kinds]

    def _html(self, kind: str, content: str, facts: Facts, illustrator: Illustrator) -> str:
        if kind == "Text":
            # Markdown leaves the stars of **“字”**字 alone, as no space follows them.
            return with_bold(filled(content, facts))
        if kind in ("InlineMath", "DisplayMath"):
            return illustrator.formula(content, inline=kind == "InlineMath")
        if kind == "Image":
            return illustrator.picture(self.folder / content)
        return content


@lru_cache(1024)
def _pieces(text: str) -> tuple[tuple[str, str], ...]:
    """The kind and the content of each part of a text. The kind "Rich" is ready to show."""
    from pyromark import Options, events

    return tuple(_read_events(events(text, options=Options.ENABLE_MATH)))


def _read_events(events: Any) -> Iterator[tuple[str, str]]:
    inside: list[str] = []
    for event in events:
        kind, content = _named(event)
        if kind == "Start":
            inside.append(_named(content)[0])
            if inside.count("Image") == (inside[-1] == "Image"):
                yield _opening(*_named(content))
        elif kind == "End":
            inside.pop()
            if "Image" not in inside:
                yield "Rich", _closing(*_named(content))
        elif "Image" in inside:
            continue  # a picture's description
        elif kind in _MARKS:
            yield "Rich", _MARKS[kind]
        elif kind == "Code" or "CodeBlock" in inside:
            yield "Rich", f"<code>{html.escape(content)}</code>"
        elif kind in ("InlineMath", "DisplayMath"):
            yield kind, content
        else:  # HTML too, so that <unk> shows as it is written
            yield "Text", content


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives either a name, or a table of one name and its details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _opening(tag: str, details: Any) -> tuple[str, str]:
    if tag == "Image":
        return "Image", details["dest_url"]
    if tag == "List":
        kind = "ul" if details is None else f"ol start='{details}'"
        return "Rich", f"<{kind} {_LIST_STYLE}>"
    return "Rich", _TAGS.get(tag, ("", ""))[0]


def _closing(tag: str, numbered: Any) -> str:
    if tag == "List":
        return "</ol>" if numbered else "</ul>"
    return _TAGS.get(tag, ("", ""))[1]
