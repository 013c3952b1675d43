"""The current colours, text sizes and style sheet. Widgets are built anew when they change."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from rnnviz.colours import DARK, LIGHT
from rnnviz.locator import resource

LARGE = 1.2

colours = LIGHT
_scale = 1.0


@cache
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
    px.cache_clear()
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
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
        "muted": (role.PlaceholderText,),
    }
    for name, targets in roles.items():
        for target in targets:
            palette.setColor(target, colour(name))
    for target in roles["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, target, colour("dropped"))
    return palette
