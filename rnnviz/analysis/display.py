"""Results as HTML, for notebooks. Tokens are escaped, and kept from the maths typesetter."""

from collections.abc import Iterable, Sequence
from html import escape

_MOST_ROWS = 20


def visible(token: str) -> str:
    shown = {"\n": "↵", " ": "␣", "\t": "⇥"}.get(token, token)
    return escape(shown if shown.isprintable() else repr(shown)[1:-1])


def coloured_tokens(caption: str, tokens: Iterable[tuple[str, float, str]]) -> str:
    """Each is a token, the strength of its colour from 0 to 1, and its tooltip's HTML."""
    spans = (
        f'<span title="{tip}" style="background:rgba(235,110,30,{0.75 * strength:.2f});'
        f'padding:2px 3px;border-radius:3px">{visible(token)}</span>'
        for token, strength, tip in tokens
    )
    return _captioned(caption, f'<div style="line-height:2">{" ".join(spans)}</div>')


def bars(caption: str, rows: Sequence[tuple[str, float, str]]) -> str:
    """Each is a name, the bar's length from 0 to 1, and the number as it is to be read."""
    lines = (
        f'<tr><td style="text-align:right">{visible(name)}</td><td style="width:240px">'
        f'<div style="background:#2462c8;height:12px;width:{max(0, min(1, length)):.1%}"></div>'
        f'</td><td style="text-align:right">{escape(number)}</td></tr>'
        for name, length, number in rows[:_MOST_ROWS]
    )
    return _captioned(caption, f"<table>{''.join(lines)}</table>")


def _captioned(caption: str, body: str) -> str:
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<div style="opacity:0.7">{escape(caption)}</div>{body}</div>'
    )
