"""A widget as a PNG file."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QImage, QPainter, QRegion
from PySide6.QtWidgets import QWidget

from rnnviz.gui.files.plots import for_export
from rnnviz.gui.kit import theme
from rnnviz.storage.atomic import write_bytes

PRINT_SCALE = 3  # a whole number, or seams would show between the widgets
_DOTS_A_METRE = round(300 / 0.0254)
_LONGEST_SIDE = 16_000  # many programs open nothing larger


def image(widget: QWidget, scale: float) -> QImage:
    scale = min(scale, _LONGEST_SIDE / max(widget.width(), widget.height()))
    picture = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(scale)
    picture.fill(theme.colour("card"))
    with for_export(widget, scale), QPainter(picture) as painter:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
    return picture


def encoded(picture: QImage) -> bytes:
    picture.setDotsPerMeterX(_DOTS_A_METRE)
    picture.setDotsPerMeterY(_DOTS_A_METRE)
    buffer = QBuffer()
    if not picture.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise MemoryError
    return bytes(buffer.data().data())


def save(picture: QImage, path: Path) -> None:
    write_bytes(encoded(picture), path)
