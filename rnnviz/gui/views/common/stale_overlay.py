"""Dims a view whose numbers are out of date, until the new ones come."""

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.painting import CENTRE, draw_box, ink
from rnnviz.gui.session.inspection import Inspection
from rnnviz.i18n import tr

_TICK_MS = 120  # also the delay before it appears, so that typing does not make it flicker


class StaleOverlay(QWidget):
    def __init__(self, inspection: Inspection, view: QWidget) -> None:
        super().__init__(view)
        self._inspection = inspection
        self._view = view
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(self._cover)
        inspection.awaited_changed.connect(self._follow)
        self.hide()
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        job = self._inspection.awaited
        share = job.share if job else 1.0
        box = QRectF(0, 0, min(self.width(), theme.px(170)), theme.px(30))
        box.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("card", 205))
            draw_box(painter, box, "card", "line")
            ink(painter, "ink", 11)
            painter.drawText(box.adjusted(0, 0, 0, -6), CENTRE, tr("Working out the numbers…"))
            bar = QRectF(box.left() + 6, box.bottom() - 7, box.width() - 12, 3)
            painter.fillRect(bar, theme.colour("line"))
            bar.setWidth(bar.width() * share)
            painter.fillRect(bar, theme.colour("forward"))

    def _follow(self) -> None:
        if self._inspection.awaited is None:
            self._ticker.stop()
            self.hide()
        elif not self._ticker.isActive():
            self._ticker.start()

    def _cover(self) -> None:
        self.setGeometry(self._view.rect())
        self.raise_()
        self.show()
        self.update()
