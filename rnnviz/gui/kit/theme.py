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
    page="#f2f4f7",
    card="#ffffff",
    ink="#1b2230",
    muted="#5d6779",
    line="#d5dae2",
    grid="#eceff3",
    blue="#2462c8",
    blue_soft="#e7eefb",
    orange="#d1590a",
    orange_soft="#fdf0e4",
    green="#0b8457",
    green_soft="#e0f3ea",
    purple="#8a4fbf",
    red="#c0322b",
    red_soft="#fdeceb",
    dropped="#c3c9d3",
    on_blue="#ffffff",
    series=("#2462c8", "#d1590a", "#8a4fbf", "#0b8457", "#c4407f", "#1b94b8", "#9a7b00", "#555e6e"),
)
DARK = Colours(
    page="#14171d",
    card="#1e222b",
    ink="#e6e9ef",
    muted="#9fa9ba",
    line="#3a4150",
    grid="#2a2f3a",
    blue="#6ba3ff",
    blue_soft="#26344f",
    orange="#ff9a4d",
    orange_soft="#3a2d25",
    green="#43c794",
    green_soft="#1d3a32",
    purple="#c197ee",
    red="#ff8078",
    red_soft="#412627",
    dropped="#525a69",
    on_blue="#0e1626",
    series=("#6ba3ff", "#ff9a4d", "#c197ee", "#43c794", "#f08bbb", "#5cd0ee", "#dcc24d", "#aab3c2"),
)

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
    wanted = DARK if dark else LIGHT
    if application.styleSheet() and wanted == colours and scale == _scale:
        return
    colours = wanted
    _scale = scale
    colour.cache_clear()
    font.cache_clear()
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setFont(font(13))
    application.setPalette(_palette())
    sheet = resource("style.qss").read_text(encoding="utf-8")
    values = vars(colours) | {f"px{size}": f"{px(size)}px" for size in (11, 12, 13)}
    values["icons"] = resource("icons").as_posix()
    for name in sorted(values, key=len, reverse=True):  # @blue_soft before @blue
        sheet = sheet.replace(f"@{name}", str(values[name]))
    application.setStyleSheet(sheet)


def _palette() -> QPalette:
    palette = QPalette(colour("card"), colour("page"))
    role = QPalette.ColorRole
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
