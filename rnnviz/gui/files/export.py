"""A view as a picture or as numbers."""

import time
from pathlib import Path

from PySide6.QtCore import QBuffer, QCoreApplication, QPoint, QRect, Qt
from PySide6.QtGui import QImage, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui import theme
from rnnviz.gui.session import Session
from rnnviz.gui.views.registry import view_class
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.tables import save_csv

_PRINT_SCALE = 3.125  # 300 dots an inch


def settle(session: Session) -> None:
    """Handles events until no job is left."""
    calm = 0
    while calm < 3:
        QCoreApplication.processEvents()
        calm = calm + 1 if session.idle else 0
        time.sleep(0.002)
    if (notice := session.notices.current) is not None and notice.kind == "error":
        raise RnnvizError("{cause}", cause=notice)


def export_view(session: Session, name: str, path: Path) -> None:
    frame = session.inspection.frame
    assert frame is not None
    view = view_class(name)(session, figure=True)
    view.setObjectName("plain")
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.setContentsMargins(12, 10, 12, 10)
    view.resize(view.figure_size(frame))
    view.show()
    try:
        settle(session)
        if path.suffix.lower() == ".csv":
            save_csv(view.table(frame), path)
        else:
            with atomic_write(path) as file:
                file.write(_svg(view) if path.suffix.lower() == ".svg" else _png(view))
    finally:
        view.hide()
        view.deleteLater()


def _paint(view: QWidget, painter: QPainter) -> None:
    painter.fillRect(view.rect(), theme.colour("card"))
    view.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def _png(view: QWidget) -> bytes:
    image = QImage(view.size() * _PRINT_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PRINT_SCALE)
    with QPainter(image) as painter:
        _paint(view, painter)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _svg(view: QWidget) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(view.logicalDpiX())
    generator.setSize(view.size())
    generator.setViewBox(QRect(QPoint(), view.size()))
    with QPainter(generator) as painter:
        _paint(view, painter)
    return bytes(buffer.data().data())
