"""The prose inside HTML and Markdown."""

import html
import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from pyromark import Markdown, Options

from rnnviz.text.tokens.normalise import peek

_UNSEEN = {"script", "style", "title", "template", "svg", "noscript"}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "tr", "pre", "blockquote", "hr", "ul", "ol", "table"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "article", "section", "nav", "header", "footer"),
}
_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|table)\b", re.I)
_BREAKS = re.compile(r"(?:<br ?/?>\s*)+", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_FRONT_MATTER = re.compile(r"---[ \t]*\n\w+:.*?\n---[ \t]*\n", re.DOTALL)
# These change no text, and html.parser takes long over each.
_INLINE_TAG = re.compile(r'</?(?:em|strong|code|a)>|<a href="[^"<>]*">')
_SPACES = re.compile("  +")
_MARKDOWN_AT_ONCE = 1 << 19  # characters


class _PageText(HTMLParser):
    def __init__(self, line_end: str) -> None:
        super().__init__()
        self._line_end = line_end
        self._parts: list[str] = []
        self._unseen = self._preformatted = self._tables = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._note(tag, 1)
        self._parts.append({"br": "\n", "td": " ", "th": " "}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._note(tag, -1)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if not self._preformatted:
            line_end = " " if self._tables else self._line_end  # a row is one line
            data = _SPACES.sub(" ", data.replace("\t", " ").replace("\n", line_end))
        self._parts.append(data)

    def take(self) -> str:
        text, self._parts = "".join(self._parts), []
        return re.sub(r" *\n\s*\n *", "\n\n", text).replace("\n ", "\n")

    def _note(self, tag: str, opened: int) -> None:
        self._unseen = max(0, self._unseen + opened * (tag in _UNSEEN))
        self._preformatted = max(0, self._preformatted + opened * (tag == "pre"))
        self._tables = max(0, self._tables + opened * (tag == "table"))
        self._parts.append("\n\n" * (tag in _BLOCKS))


def is_web_page(head: str) -> bool:
    return bool(_WEB_PAGE.match(head))


def html_text(chunks: Iterable[str], line_end: str = " ") -> Iterator[str]:
    """What a browser would show, with a blank line between blocks."""
    parser, begun = _PageText(line_end), False
    for chunk in chunks:
        # html.parser gives up at a marked section that it does not know, as Word writes them.
        parser.feed(chunk.replace("<![", "<!x["))
        text = parser.take() if begun else parser.take().lstrip()
        begun |= bool(text)
        yield text
    parser.close()
    yield parser.take()


def markdown_text(chunks: Iterator[str]) -> Iterator[str]:
    pages = (_INLINE_TAG.sub("", page.replace("<br />\n", "\n")) for page in _rendered(chunks))
    return html_text(pages, line_end="\n")  # line ends tell a list or verse from prose


def _rendered(chunks: Iterator[str]) -> Iterator[str]:
    """HTML, by a compiled parser: one in Python takes longer than all the rest of loading."""
    markdown = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
    head, chunks = peek(chunks)
    skip = front.end() if (front := _FRONT_MATTER.match(head)) else 0
    held = ""
    for chunk in chunks:
        held, skip = held + chunk[skip:], 0
        if len(held) > _MARKDOWN_AT_ONCE:
            cut = held.rfind("\n\n") + 1 or len(held)
            yield markdown.html(held[:cut])
            held = held[cut:]
    yield markdown.html(held)


def without_escapes(item: str, line_break: str) -> str:
    """A cell scraped from the web keeps its <br> and &amp;, though no other tags."""
    if "<" in item:
        item = _BREAKS.sub(line_break, item)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), item) if "&" in item else item
