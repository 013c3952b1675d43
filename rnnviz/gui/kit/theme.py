"""Colours, text sizes and the style sheet. Widgets are built anew when the theme changes."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from rnnviz.locator import resource

LARGE = 1.2


@dataclass(frozen=True)
class Colours:
    """The data colours stay apart for colour-blind readers."""

    page: str
    card: str
    ink: str
    muted: str
    line: str  # borders
    grid: str
    blue: str  # the forward pass, training, and controls
    blue_soft: str
    orange: str  # the backward pass and the selected step
    orange_soft: str
    green: str  # held-out text and right guesses
    green_soft: str
    purple: str
    red: str
    red_soft: str
    dropped: str  # terms that truncation drops
    on_blue: str
    series: tuple[str, ...]  # for lines that stand for runs or values


LIGHT = Colours(
    "#f2f4f7", "#ffffff", "#1b2230", "#5d6779", "#d5dae2", "#eceff3", "#2462c8", "#e7eefb",
    "#d1590a", "#fdf0e4", "#0b8457", "#e0f3ea", "#8a4fbf", "#c0322b", "#fdeceb", "#c3c9d3",
    "#ffffff",
    ("#2462c8", "#d1590a", "#8a4fbf", "#0b8457", "#c4407f", "#1b94b8", "#9a7b00", "#555e6e"),
)  # fmt: skip
DARK = Colours(
    "#14171d", "#1e222b", "#e6e9ef", "#9fa9ba", "#3a4150", "#2a2f3a", "#6ba3ff", "#26344f",
    "#ff9a4d", "#3a2d25", "#43c794", "#1d3a32", "#c197ee", "#ff8078", "#412627", "#525a69",
    "#0e1626",
    ("#6ba3ff", "#ff9a4d", "#c197ee", "#43c794", "#f08bbb", "#5cd0ee", "#dcc24d", "#aab3c2"),
)  # fmt: skip

colours = LIGHT
_scale = 1.0


def px(size: float) -> int:
    """A size at normal text, in pixels at the current text size."""
    return round(size * _scale)


@cache
def colour(name: str, alpha: int = 255) -> QColor:
    """One of the current `Colours`, by its field's name. Do not change what is returned."""
    made = QColor(getattr(colours, name))
    made.setAlpha(alpha)
    return made


@cache
def font(size: int = 12, bold: bool = False) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(px(size))
    made.setBold(bold)
    return made


def system_is_dark() -> bool:
    return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def apply(dark: bool, scale: float = 1.0) -> None:
    global colours, _scale
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    wanted = (DARK if dark else LIGHT, scale)
    if application.styleSheet() and wanted == (colours, _scale):
        return
    colours, _scale = wanted
    colour.cache_clear()
    font.cache_clear()
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setFont(font(13))
    application.setPalette(_palette())
    sheet = resource("style.qss").read_text(encoding="utf-8")
    values = vars(colours) | {f"px{size}": f"{px(size)}px" for size in (11, 12, 13)}
    values["icons"] = resource("icons").as_posix()
    for name in sorted(values, key=len, reverse=True):
        sheet = sheet.replace(f"@{name}", str(values[name]))
    application.setStyleSheet(sheet)


def _palette() -> QPalette:
    palette, role = QPalette(colour("card"), colour("page")), QPalette.ColorRole
    roles = {
        "ink": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "card": (role.Base, role.Button, role.ToolTipBase),
        "page": (role.Window, role.AlternateBase),
        "blue": (role.Highlight, role.Link, role.Accent),
        "on_blue": (role.HighlightedText,),
        "muted": (role.PlaceholderText,),
    }
    for name, targets in roles.items():
        for target in targets:
            palette.setColor(target, colour(name))
    for target in roles["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, target, colour("dropped"))
    return palette
