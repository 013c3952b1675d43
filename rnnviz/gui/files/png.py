"""A widget as a PNG file."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QImage, QPainter, QRegion
from PySide6.QtWidgets import QWidget

from rnnviz.gui import theme
from rnnviz.storage.atomic import atomic_write

_SCREEN_DPI, _PRINT_DPI = 96, 300
PRINT_SCALE = _PRINT_DPI / _SCREEN_DPI
_LONGEST_SIDE = 32_000  # Qt paints no further


def image(widget: QWidget, scale: float) -> QImage:
    scale = min(scale, _LONGEST_SIDE / max(widget.width(), widget.height()))
    made = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
    made.setDevicePixelRatio(scale)
    made.fill(theme.colour("card"))
    with QPainter(made) as painter:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
    return made


def save(picture: QImage, path: Path) -> None:
    dots_a_metre = round(picture.devicePixelRatio() * _SCREEN_DPI / 0.0254)
    picture.setDotsPerMeterX(dots_a_metre)
    picture.setDotsPerMeterY(dots_a_metre)
    buffer = QBuffer()
    if not picture.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise MemoryError
    with atomic_write(path) as file:
        file.write(buffer.data().data())
