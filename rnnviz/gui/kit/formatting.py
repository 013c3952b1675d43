"""Numbers and users' tokens as text for the screen."""

import html as markup
import math
import re
import unicodedata
from pathlib import Path
from typing import Any

from rnnviz.i18n import tr
from rnnviz.training.settings import SPECS

_VISIBLE = {"\n": "↵", " ": "␣", "\t": "⇥", "\u3000": "␣"}
_SUBSCRIPT = re.compile(r"(?<![A-Za-z]{2})(?<=\w)_(?:\(([^()]*)\)|(\d+|[a-z]))")
_BOLD = re.compile(r"\*\*(.+?)\*\*", re.DOTALL)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def shown(token: str) -> str:
    """A token with its blank or invisible characters made visible."""
    if len(token) == 1 and unicodedata.category(token)[0] in "CZ":
        return _VISIBLE.get(token, f"U+{ord(token):04X}")
    return token


def html(template: str, /, **values: object) -> str:
    """Rich text in which only `template` is markup: the values stay text, whatever they hold."""
    safe = {
        name: value if isinstance(value, int | float) else markup.escape(str(value))
        for name, value in values.items()
    }
    return template.format(**safe)


def marked_up(text: str) -> str:
    """Paragraphs with **bold**, and subscripts written s_t, E_12 or s_(t−1), as rich text."""
    return paragraphs(with_subscripts(text))


def with_subscripts(text: str) -> str:
    # No line may break inside “t = 1” or “ln 8”.
    tied = re.sub(r"\bln ", "ln\u00a0", text).replace(" = ", "\u00a0=\u00a0")
    return _SUBSCRIPT.sub(lambda m: f"<sub>{m[1] or m[2]}</sub>", markup.escape(tied))


def with_bold(escaped: str) -> str:
    return _BOLD.sub(r"<b>\1</b>", escaped)


def paragraphs(escaped: str) -> str:
    parts = with_bold(escaped).strip().split("\n\n")
    return "".join(f"<p style='margin:5px 0'>{part}</p>" for part in parts)


def tip(*lines: str) -> str:
    """A tooltip of rich-text lines that do not wrap."""
    return "<p style='white-space:pre'>" + "<br>".join(line for line in lines if line) + "</p>"


def plain_tip(text: object) -> str:
    """A tooltip that wraps, and shows `text` as it is."""
    return f"<p>{markup.escape(str(text))}</p>"


def number(value: float, digits: int = 3) -> str:
    """To `digits` significant figures, with a true minus sign and powers of ten."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    if 1e-3 <= abs(value) < 1e5:
        whole_digits = 1 + math.floor(math.log10(abs(value)))
        places = max(0, digits - whole_digits)
        text = f"{value:.{places}f}"
    else:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa}×10{str(int(exponent)).translate(_RAISED)}"
    return text.replace("-", "−")


def exact(value: float) -> str:
    return number(value, 7)


def fixed(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−") if abs(value) < 1e4 else number(value, 2)


def loss_text(value: float, places: int = 2) -> str:
    """With two more places once it is small, as it would otherwise read as zero."""
    return fixed(value, places + 2 if 0 < value < 10 ** (1 - places) else places)


def decade(exponent: int) -> str:
    return f"{10.0**exponent:g}" if -3 <= exponent <= 3 else f"10{str(exponent).translate(_RAISED)}"


def tick_text(value: float) -> str:
    """A round number, with no more digits than it needs."""
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return f"{value:z,.10g}".replace("-", "−")
    mantissa, exponent = f"{value:.6e}".split("e")
    power = f"10{str(int(exponent)).translate(_RAISED)}"
    factor = f"{float(mantissa):g}".replace("-", "−")
    return power if factor == "1" else f"{factor}×{power}"


def percent(share: float, places: int = 0) -> str:
    """Never 0% for something possible, nor 100% for something uncertain."""
    least = 10.0 ** -(places + 2)
    if 0 < share < least / 2:
        return f"<{least:.{places}%}"
    if 1 - least / 2 < share < 1:
        return f">{1 - least:.{places}%}"
    return f"{share:.{places}%}" if math.isfinite(share) else "–"


def setting_text(value: object) -> str:
    """A setting's value, as it is typed into a field."""
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def value_text(name: str, value: Any) -> str:
    """A setting's value, as its control shows it."""
    spec = SPECS[name]
    if value is None:
        if spec.path:
            return tr("none")
        return tr("automatic") if spec.kind is str else tr("off")
    if spec.kind is bool:
        return tr("on") if value else tr("off")
    if spec.options:
        return tr(spec.options[value])
    return Path(value).name if spec.path else setting_text(value)
