"""Turns the rich text of `Notation` and `Term.text` into LaTeX, so that it can be typeset.

∂a/∂b and a / b become fractions. A word that is not a single letter is set upright, so a function
or a symbol of a user's own cell needs no entry here.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

_TOKEN = re.compile(r"</?su[bp]>|&\w+;|/∂|\d+(?:\.\d+)?(?:e[-+]?\d+)?|[^\W\d]\w*[\u0302\u0304]?|\S")
_CLOSERS = {"(": ")", "[": "]", "‖": "‖", "<sub>": "</sub>", "<sup>": "</sup>"}
_ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar"}
_OPERATORS = {
    "=": "=",
    "+": "+",
    "−": "-",
    "-": "-",
    "·": r"\cdot",
    "⊙": r"\odot",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    ",": ",",
    ";": r";\,",
    "&nbsp;": r"\quad",
}
_PREFIXES = {"∂": r"{\partial}", "∇": r"{\nabla}", "Δ": r"\Delta "}

Style = Callable[[str, str], str]


class _Item(NamedTuple):
    latex: str
    is_operator: bool = False
    inside: str = ""  # if it is in round brackets, which a fraction does not need


def from_markup(markup: str, style: Style = lambda symbol, latex: latex) -> str:
    """`style` is given each symbol, such as W, and its LaTeX, and may wrap that in a colour."""
    spaced = unicodedata.normalize("NFD", markup).replace("Δ", "Δ ")
    return _Reader(_TOKEN.findall(spaced), style).until(None)


class _Reader:
    def __init__(self, tokens: list[str], style: Style) -> None:
        self._tokens = tokens[::-1]
        self._style = style

    def until(self, closer: str | None) -> str:
        """Reads up to that bracket, or to the end."""
        items: list[_Item] = []
        while self._next not in (closer, None):
            if self._next in _OPERATORS:
                items.append(_Item(_OPERATORS[self._tokens.pop()], is_operator=True))
            elif self._next == "/" and items:
                self._tokens.pop()
                items.append(_fraction(items.pop(), self._product(closer)))
            else:
                items.append(self._product(closer))
        if self._tokens:
            self._tokens.pop()
        return " ".join(item.latex for item in items)

    @property
    def _next(self) -> str | None:
        return self._tokens[-1] if self._tokens else None

    def _product(self, closer: str | None) -> _Item:
        """Factors that stand side by side, with no sign between them."""
        product = self._factor()
        while self._next not in (closer, None, "/", *_OPERATORS):
            gap = "" if self._next in ("(", "[") else r"\,"
            product = _Item(product.latex + gap + self._factor().latex)
        return product

    def _factor(self) -> _Item:
        factor = self._with_scripts()
        if self._next != "/∂":
            return factor
        self._tokens[-1] = "∂"
        return _fraction(factor, self._with_scripts())

    def _with_scripts(self) -> _Item:
        if self._next is None:
            return _Item("{}")
        token = self._tokens.pop()
        if token in _PREFIXES:
            return _Item(_PREFIXES[token] + self._with_scripts().latex)
        if token == "√":
            return _Item(rf"\sqrt{{{self._with_scripts().latex}}}")
        base = self._bracketed(token) if token in _CLOSERS else _Item(_symbol(token))
        below: list[str] = []
        above: list[str] = []
        while self._next in ("<sub>", "<sup>", "′"):
            script = self._tokens.pop()
            if script == "′":
                above.append(r"\prime")
            elif script == "<sub>":
                below.append(self.until("</sub>"))
            else:
                raised = self.until("</sup>")
                above.append(r"\mathsf{T}" if raised == "T" else raised)
        latex = base.latex
        if below:
            latex += f"_{{{' '.join(below)}}}"
        if above:
            latex += f"^{{{' '.join(above)}}}"
        return _Item(self._style(token, latex), inside="" if below or above else base.inside)

    def _bracketed(self, opener: str) -> _Item:
        inside = self.until(_CLOSERS[opener])
        left, right = {"(": "()", "[": "[]", "‖": (r"\|", r"\|")}.get(opener, "{}")
        if r"\frac" in inside and left != "{":
            left = r"\left" + left
            right = r"\right" + right
        return _Item(f"{{{left} {inside} {right}}}", inside=inside if opener == "(" else "")


def _fraction(above: _Item, below: _Item) -> _Item:
    return _Item(rf"\frac{{{above.inside or above.latex}}}{{{below.inside or below.latex}}}")


def _symbol(token: str) -> str:
    if token == "Σ":
        return r"\sum"
    if token[-1] in _ACCENTS and len(token) > 1:
        return f"{_ACCENTS[token[-1]]}{{{_symbol(token[:-1])}}}"
    if len(token) == 1 and token.isalnum():
        return token
    text = re.sub(r"[\\{}%#&$^<>]", "?", html.unescape(token))  # these mean something to LaTeX
    return rf"\text{{{text}}}"
