"""Collects the text that a browser would show of a web page."""

import re
from collections import Counter
from html.parser import HTMLParser

NOT_TEXT = {"script", "style", "title", "template", "svg", "noscript"}
BLOCKS = {
    *("p", "div", "li", "dt", "dd", "tr", "pre", "blockquote", "hr", "ul", "ol", "dl", "table"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "article", "section", "nav", "header", "footer"),
    *("main", "aside", "address", "figure", "figcaption", "caption", "center", "details"),
    *("summary", "form", "fieldset", "legend", "dialog"),
}
WITHOUT_END_TAG = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"),
    *("track", "wbr"),
}
# A browser draws each of these as a box, so its words never run into its neighbour's.
BOXES = {"td", "th", "button", "select", "option", "textarea", "input", "label"}
_GAPS = dict.fromkeys(BOXES, " ") | dict.fromkeys(BLOCKS, "\n\n")
# These elements may leave out their end tag. Each then ends where one of the others starts.
_ENDED_BY = {
    "p": BLOCKS,
    "li": {"li"},
    "dt": {"dt", "dd"},
    "dd": {"dt", "dd"},
    "tr": {"tr"},
    "td": {"td", "th", "tr"},
    "th": {"td", "th", "tr"},
    "option": {"option"},
}
_CONTAINERS = ("ul", "ol", "dl", "table", "select")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SPACES = re.compile("  +")
_BLANK_LINES = re.compile(r" *\n\s*\n *")

_Attributes = list[tuple[str, str | None]]


class PageText(HTMLParser):
    """Feed it HTML, and `take` the text so far. `line_end` replaces the source's line ends."""

    def __init__(self, line_end: str) -> None:
        super().__init__()
        self.hidden_characters = 0
        self._line_end = line_end
        self._parts: list[str] = []
        self._open = {"pre": 0, "table": 0}
        self._unseen: str | None = None  # the element whose contents are being left out
        self._open_in_unseen: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: _Attributes) -> None:
        if self._unseen:
            inside = self._open_in_unseen
            ends = tag in _ENDED_BY.get(self._unseen, ())
            if not ends or any(inside[container] for container in _CONTAINERS):
                inside[tag] += 1
                return
            self._unseen = None
        if tag in NOT_TEXT or (attrs and tag not in WITHOUT_END_TAG and _is_hidden(attrs)):
            self._unseen = tag
            self._open_in_unseen.clear()
        elif tag == "br":
            self._parts.append("\n")
        elif tag in _GAPS:
            self._parts.append(_GAPS[tag])
            if tag in self._open:
                self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if self._open_in_unseen[tag]:
                self._open_in_unseen[tag] -= 1
                return
            if tag == self._unseen:
                self._unseen = None
                return
            if self._unseen not in _ENDED_BY:
                return
            self._unseen = None  # its parent has ended
        if tag in _GAPS and tag not in ("td", "th"):
            self._parts.append(_GAPS[tag])
            if self._open.get(tag):
                self._open[tag] -= 1

    def handle_data(self, data: str) -> None:
        if self._unseen:
            if self._unseen not in NOT_TEXT:
                self.hidden_characters += len(data.strip())
            return
        if not self._open["pre"]:
            line_end = " " if self._open["table"] else self._line_end  # a row is one line
            data = _SPACES.sub(" ", data.replace("\t", " ").replace("\n", line_end))
        self._parts.append(data)

    def take(self) -> str:
        text = "".join(self._parts)
        self._parts = []
        return _BLANK_LINES.sub("\n\n", text).replace("\n ", "\n")


def _is_hidden(attributes: _Attributes) -> bool:
    for name, value in attributes:
        # A reader can unfold what is hidden "until-found", so it is part of the text.
        if name == "hidden" and value != "until-found":
            return True
        if name == "style" and value and _HIDING_STYLE.search(value):
            return True
    return False
