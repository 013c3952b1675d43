"""Fits a view's words to a page of a chosen size, which may be as small as a paper's column."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QLabel

from rnnviz.gui.kit import theme
from rnnviz.gui.views.common.base import View

_NARROW = 480  # a page of less than this width has thin margins and small headings
_TITLE_FONT = 11
_SMALLEST_FONT = 10
_SUBSCRIPT_FONT = 15  # Qt draws a subscript at two thirds of this, which is the smallest font


class Fitting:
    """Make it before the view is shown, and call its methods each time the view is drawn."""

    def __init__(self, view: View, page_width: int) -> None:
        self._view = view
        self._narrow = page_width < _NARROW
        self._thickness: dict[pg.AxisItem, float] = {}  # of each axis whose title is wrapped
        if self._narrow:
            view.setContentsMargins(3, 2, 3, 2)
        for part in (view, *view.findChildren(View)):
            part.title.setWordWrap(True)
            part.title_row.setStretch(0, 1)
            if self._narrow:
                _move_hint_below_title(part)

    def fit_labels(self) -> None:
        """On a narrow page, text is smaller, but subscripts are no smaller than other text."""
        if not self._narrow:
            return
        script = f"style='font-size:{theme.px(_SUBSCRIPT_FONT)}px'"
        for label in self._view.findChildren(QLabel):
            if not label.styleSheet():
                size = _TITLE_FONT if label.objectName() == "title" else _SMALLEST_FONT
                label.setStyleSheet(f"font-size: {theme.px(size)}px;")
            if label.textFormat() == Qt.TextFormat.RichText:
                text = label.text().replace("<sub>", f"<sub {script}>")
                label.setText(text.replace("<sup>", f"<sup {script}>"))

    def wrap_axis_titles(self) -> None:
        """A title that is longer than its axis takes more lines, where it would be cut off."""
        for plot in self._view.findChildren(pg.GraphicsView):
            for axis in plot.items():
                if isinstance(axis, pg.AxisItem) and axis.isVisible() and axis.labelText:
                    self._wrap_title(axis)
            plot.centralWidget.layout.activate()

    def _wrap_title(self, axis: pg.AxisItem) -> None:
        upright = axis.orientation in ("left", "right")
        length = axis.size().height() if upright else axis.size().width()
        room = length + theme.px(14)  # it may reach a little past each end
        title = axis.label.boundingRect()
        if axis not in self._thickness:
            if title.width() <= room:
                return
            centred = QTextOption(Qt.AlignmentFlag.AlignHCenter)
            axis.label.document().setDefaultTextOption(centred)
            axis.label.setTextWidth(room)
            thickness = axis.size().width() if upright else axis.size().height()
            self._thickness[axis] = thickness + axis.label.boundingRect().height() - title.height()
        if upright:
            axis.setWidth(self._thickness[axis])
        else:
            axis.setHeight(self._thickness[axis])
        axis.resizeEvent()  # centres the title


def _move_hint_below_title(view: View) -> None:
    if view.title_row.indexOf(view.hint) >= 0:
        view.title_row.removeWidget(view.hint)
        view.hint.setAlignment(Qt.AlignmentFlag.AlignLeft)
        view.body.insertWidget(0, view.hint)
    for index in range(1, view.title_row.count()):
        view.title_row.setStretch(index, 0)
