"""The prose inside HTML and Markdown."""

import html
import re
from collections.abc import Iterable, Iterator

from pyromark import Markdown, Options

from rnnviz.i18n import Message
from rnnviz.text.reading.web_page import BLOCKS, BOXES, NOT_TEXT, WITHOUT_END_TAG, PageText
from rnnviz.text.tokens.normalise import peek

_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|table)\b", re.I)
_BREAKS = re.compile(r"(?:<br ?/?>\s*)+", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_FRONT_MATTER = re.compile(r"---[ \t]*\n\w+:.*?\n---[ \t]*\n", re.DOTALL)
# These change no text, and html.parser takes long over each.
_INLINE_TAG = re.compile(r'</?(?:em|strong|code|a)>|<a href="[^"<>]*">')
_MARKDOWN_AT_ONCE = 1 << 19  # characters
_TAG = re.compile(r"<(?P<end>/?)(?P<name>[a-zA-Z][\w-]{0,40})(?=(?P<bare>>)|[\s/])")
# After one of these start tags, nothing is read as text until its end tag.
_SWALLOWING = NOT_TEXT | {"textarea", "xmp", "iframe", "noembed", "noframes", "plaintext"}
_MAY_STAY_OPEN = BLOCKS | BOXES | WITHOUT_END_TAG
_PLAIN_BRACKET = "\ufdd0"  # stands for a < that is text; Unicode keeps it for such private use


def is_web_page(head: str) -> bool:
    return bool(_WEB_PAGE.match(head))


def html_text(
    chunks: Iterable[str], line_end: str = " ", notices: list[Message] | None = None
) -> Iterator[str]:
    """What a browser would show, with a blank line between blocks."""
    parser = PageText(line_end)
    begun = False
    for chunk in chunks:
        # html.parser gives up at a marked section that it does not know, as Word writes them.
        parser.feed(chunk.replace("<![", "<!x["))
        text = parser.take() if begun else parser.take().lstrip()
        if text:
            begun = True
        yield text
    parser.close()
    yield parser.take()
    if parser.hidden_characters and notices is not None:
        notices.append(
            Message(
                "Characters of text that the page hides, left out: {count:,}.",
                count=parser.hidden_characters,
            )
        )


def markdown_text(chunks: Iterator[str], notices: list[Message] | None = None) -> Iterator[str]:
    pages = map(_rendered, _sections(chunks, notices))
    return html_text(pages, "\n", notices)  # line ends tell a list or verse from prose


def _sections(chunks: Iterator[str], notices: list[Message] | None) -> Iterator[str]:
    """The Markdown after its front matter, in large pieces that end with a paragraph."""
    head, chunks = peek(chunks)
    skip = 0
    if front := _FRONT_MATTER.match(head):
        skip = front.end()
        if notices is not None:
            notices.append(Message("The front matter between the two --- lines was left out."))
    held = ""
    for chunk in chunks:
        held += chunk[skip:]
        skip = 0
        if len(held) > _MARKDOWN_AT_ONCE:
            cut = held.rfind("\n\n") + 1 or len(held)
            yield held[:cut]
            held = held[cut:]
    yield held


def _rendered(source: str) -> str:
    """HTML, by a compiled parser: one in Python takes longer than all the rest of loading."""
    pieces = []
    start = 0
    for bracket in sorted(_plain_brackets(source)):
        pieces.append(source[start:bracket])
        start = bracket + 1
    pieces.append(source[start:])
    markdown = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
    page = markdown.html(_PLAIN_BRACKET.join(pieces)).replace(_PLAIN_BRACKET, "&lt;")
    return _INLINE_TAG.sub("", page.replace("<br />\n", "\n"))


def _plain_brackets(source: str) -> Iterator[int]:
    """The places where a < only looks like the start of a tag, as in “run python <script>”."""
    tags = list(_TAG.finditer(source))
    closed = {tag["name"].lower() for tag in tags if tag["end"]}
    following: dict[str, re.Match[str]] = {}  # the next tag of each name
    for tag in reversed(tags):
        name = tag["name"].lower()
        if tag["end"]:
            is_text = False
        elif name in _SWALLOWING:
            is_text = not _is_element(source, tag, following.get(name))
        else:
            is_text = bool(tag["bare"]) and name not in closed and name not in _MAY_STAY_OPEN
        if is_text:
            yield tag.start()
        following[name] = tag
    unclosed = source.find("<!--", source.rfind("-->") + 1)
    while unclosed >= 0:
        yield unclosed
        unclosed = source.find("<!--", unclosed + 1)


def _is_element(source: str, tag: re.Match[str], following: re.Match[str] | None) -> bool:
    """A real element is closed: in its paragraph, or anywhere if it starts a line."""
    if following is None or not following["end"]:
        return False
    before = source[max(0, tag.start() - 20) : tag.start()]
    starts_line = not before.rpartition("\n")[2].strip()
    return starts_line or source.find("\n\n", tag.end(), following.start()) < 0


def without_escapes(item: str, line_break: str) -> str:
    """A cell scraped from the web keeps its <br> and &amp;, though no other tags."""
    if "<" in item:
        item = _BREAKS.sub(line_break, item)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), item) if "&" in item else item
