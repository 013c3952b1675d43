"""Formulas and pictures, as images inside a label's rich text."""

import html
import math
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QImageReader, QPainter
from PySide6.QtWidgets import QWidget

from rnnviz.colours import Colours
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.typesetting import Formula, Typesetter
from rnnviz.i18n import tr

_FORMULA_SIZE = 15  # its letters then look as large as the text's


class Illustrations:
    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self.typesetter = Typesetter(widget)
        self.width = theme.px(230)  # anything wider is shrunk

    def formula(self, latex: str, inline: bool) -> str:
        try:
            setting = self.typesetter.get(latex, inline)
        except RnnvizError as error:
            return _problem(str(error))
        if setting is None:
            return "…"
        size = theme.px(_FORMULA_SIZE)
        fitting = size * min(1, self.width / max(1, setting.size(size).width()))
        return _formula_tag(setting, fitting, self._widget.devicePixelRatioF(), theme.colours)

    def picture(self, path: Path) -> str:
        tag = _picture_tag(path, self.width, self._widget.devicePixelRatioF())
        return tag or _problem(tr("The picture {name} cannot be read.", name=path.name))


def _problem(text: str) -> str:
    return f"<span style='color:{theme.colours.wrong}'>{html.escape(text)}</span>"


@lru_cache(256)
def _formula_tag(setting: Formula, size: float, ratio: float, colours: Colours) -> str:
    # Qt puts an image's middle a quarter of an x above the baseline, so it is padded to match.
    middle = QFontMetricsF(theme.font(13)).xHeight() / 4
    ascent = setting.ascent(size)
    descent = setting.size(size).height() - ascent
    half = math.ceil(max(ascent - middle, descent + middle, 1))
    box = QSize(math.ceil(setting.size(size).width()) + 1, 2 * half)
    image = QImage(box * ratio, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        setting.draw(painter, setting.on_baseline(QPointF(0, half + middle), size))
    return _tag(image, box)


@lru_cache(32)
def _picture_tag(path: Path, widest: int, ratio: float) -> str:
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    # An SVG could draw files from outside the lesson's folder, whatever its own name.
    image = reader.read() if reader.format().data() in (b"png", b"jpeg") else QImage()
    if image.isNull():
        return ""
    width = min(widest, image.width())
    image = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
    return _tag(image, image.size() / ratio)


def _tag(image: QImage, box: QSize) -> str:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    data = bytes(buffer.data().toBase64().data()).decode()
    return (
        f"<img src='data:image/png;base64,{data}' width='{box.width()}' height='{box.height()}' "
        "style='vertical-align:middle'>"
    )
