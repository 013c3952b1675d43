"""Joins the markup, the style, the scripts and a model's data into one document."""

import base64
import hashlib
import html
import json
from string import Template
from typing import Any

from rnnviz.locator import resource
from rnnviz.storage.page.contents import THEMES, named_colours

# They share one scope, and the last one starts the page.
SCRIPTS = ("autodiff", "network", "tokenizer", "writing", "painter", "rows", "prediction", "page")


def document(contents: dict[str, Any]) -> str:
    scripts = [_read(f"{name}.js") for name in SCRIPTS]
    style = _variables() + _read("page.css")
    # With no < in the data, no token can end its element or begin another.
    data = json.dumps(contents, separators=(",", ":")).replace("<", r"\u003c")
    elements = [f'<script id="contents" type="application/json">{data}</script>']
    elements += [f"<script>{script}</script>" for script in scripts]
    words = contents["words"][contents["language"]]
    return Template(_read("page.html")).substitute(
        language=contents["language"],
        policy=_policy(scripts, style),
        title=html.escape(words["title"]),
        noscript=html.escape(words["noscript"]),
        style=f"<style>{style}</style>",
        scripts="\n".join(elements),
    )


def _policy(scripts: list[str], style: str) -> str:
    """The browser may use just these scripts and this style, and may fetch nothing."""
    allowed = " ".join(map(_fingerprint, scripts))
    return (
        f"default-src 'none'; script-src {allowed}; style-src {_fingerprint(style)}; "
        "base-uri 'none'; form-action 'none'"
    )


def _fingerprint(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _variables() -> str:
    rules = []
    for theme, colours in THEMES.items():
        values = "".join(f"--{name}: {value}; " for name, value in named_colours(colours).items())
        root = f":root {{ color-scheme: {theme}; {values}}}"
        rules.append(f"@media (prefers-color-scheme: {theme}) {{ {root} }}\n")
    return "".join(rules)


def _read(name: str) -> str:
    return resource("page", name).read_text(encoding="utf-8")
