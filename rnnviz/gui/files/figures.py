"""A second copy of a view, laid out off the screen to be written to a file."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from rnnviz.errors import RnnvizError
from rnnviz.gui.files import pdf, png, svg
from rnnviz.gui.files.fitting import Fitting
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import FULL_PAGE
from rnnviz.gui.views.common.chart import Axis, counting_axis
from rnnviz.gui.views.common.signals import SignalChoice
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis, readable_width
from rnnviz.gui.views.loading import view_class
from rnnviz.i18n import Message
from rnnviz.storage.atomic import write_bytes
from rnnviz.storage.tables import Table, save_csv

# The limits of a width or height, in pixels.
SMALLEST = 100
LARGEST = 8000
LONGEST_TITLE = 200
_POLL_MS = 10
_IDLE_POLLS = 3  # one analysis may start another, and layouts take a turn of the loop
_COMFORTABLE = 0.7  # a view that has this share of its natural size is not scaled down at all
_PIXELS_A_POINT = 4 / 3  # on a small page, so that the smallest font, of 10 pixels, has 7.5 points
_MOST_PIXELS_A_POINT = 10 / 7  # beyond this, that font has less than 7 points
_COLUMN = QSize(320, 227)  # 240 × 170 points: the least room that the views are designed for
_FOOT = 20  # the margin at the bottom, in which an animation names the update

Limits = tuple[float, float]


class Labelling(NamedTuple):
    """What the user sets in place of the view's own title and axes. None leaves it as it is."""

    title: str | None = None
    x_limits: Limits | None = None
    y_limits: Limits | None = None

    def check(self) -> None:
        if self.title is not None and len(self.title) > LONGEST_TITLE:
            raise RnnvizError("A title can have up to {limit} characters.", limit=LONGEST_TITLE)
        for limits in (self.x_limits, self.y_limits):
            if limits is not None and not _are_limits(limits):
                raise RnnvizError("An axis's limits must be two numbers, with the lower one first.")


def _are_limits(limits: Limits) -> bool:
    try:
        low, high = limits
        return math.isfinite(low) and math.isfinite(high) and low < high
    except (TypeError, ValueError):
        return False


def _check_against(axis: Axis, limits: Limits) -> None:
    low, high = limits
    first, last = axis.limits
    if axis.log and low <= 0:
        raise RnnvizError("This axis is logarithmic, so its limits must be above 0.")
    if first is None or last is None:
        return
    if max(first, math.ceil(low)) > min(last, math.floor(high)):
        raise RnnvizError(
            "This axis counts from {first} to {last}, and has nothing between those limits.",
            first=first,
            last=last,
        )


class Figure(QWidget):
    """Emits `ready` once the view is drawn, or else `failed`. Training must be paused."""

    ready = Signal()
    failed = Signal(object)

    def __init__(
        self,
        session: Session,
        name: str,
        parent: QWidget | None = None,
        labelling: Labelling | None = None,
    ) -> None:
        # The view is a child, so that its changing size hints never reach the window system.
        super().__init__(None, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._session = session
        self.name = name
        self._idle_polls = 0
        self._sized = False
        options = session.inspection.options
        self._chosen_size = options.figure_size
        self._steps = options.figure_steps
        labelling = labelling or Labelling()
        labelling.check()
        self._labelling = labelling
        self._check_choices()
        self.setParent(parent, Qt.WindowType.Window)
        self._errors: list[Exception] = []
        self.view = view_class(name)(session, figure=True)
        self.view.setParent(self)
        self.view.setObjectName("plain")
        self.view.title_override = labelling.title
        self.view.x_limits = labelling.x_limits
        self.view.y_limits = labelling.y_limits
        self.view.setContentsMargins(12, 10, 12, _FOOT)
        self._fitting = Fitting(self.view) if self._chosen_size else None
        self.view.analysis_failed.connect(self._errors.append)
        self._axes = self.view.findChildren(TimeAxis)
        for axis in self._axes:
            axis.span = range(self._steps[0], self._steps[1] + 1) if self._steps else None
            axis.reveal()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    @property
    def has_steps(self) -> bool:
        """Whether a range of steps applies to it."""
        return bool(self._axes)

    @property
    def axes(self) -> str:
        """Which of "x" and "y" can be given limits. This is known once it is ready."""
        return "xy" if self.view.shown_charts() else "".join(self.view.own_axes(self._frame))

    @property
    def has_signal(self) -> bool:
        """Whether it shows the chosen one of the cell's signals."""
        return bool(self.view.findChildren(SignalChoice))

    @property
    def notices(self) -> list[Message]:
        """What was left out or shrunk, because the view needs more room than the page has."""
        return [
            *self._parts_left_out(),
            *self._steps_left_out(),
            *self.view.omissions(),
            *self._shrinking(),
        ]

    def _parts_left_out(self) -> list[Message]:
        if not self.view.left_out:
            return []
        notice = Message(
            "To keep its text legible, this figure shows only the main part of the view. A size "
            "of {width} × {height} or more has all the parts.",
            width=FULL_PAGE.width(),
            height=FULL_PAGE.height(),
        )
        return [notice]

    def _steps_left_out(self) -> list[Message]:
        row = next((one for one in self.view.findChildren(StepCanvas) if one.isVisible()), None)
        if row is None:
            return []
        axis = row.axis
        if row.has_text_in_columns and axis.column < readable_width(self._frame):
            notice = Message(
                "The columns are too narrow for their text. Choose fewer steps, or a wider size."
            )
            return [notice]
        if axis.span or len(axis.visible) == axis.count:
            return []
        notice = Message(
            "Only steps {first} to {last} fit in this figure. You can choose other steps, or a "
            "wider size.",
            first=axis.visible[0],
            last=axis.visible[-1],
        )
        return [notice]

    def _shrinking(self) -> list[Message]:
        zoom = self.view.width() / self.page.width()
        if zoom <= _MOST_PIXELS_A_POINT:
            return []
        enough = self.page * (zoom / _PIXELS_A_POINT)
        notice = Message(
            "This view does not fit that size, so it was shrunk, and in a PDF some text is under "
            "7 points. A size of {width} × {height} would avoid that.",
            width=enough.width(),
            height=enough.height(),
        )
        return [notice]

    @property
    def page(self) -> QSize:
        return QSize(*self._chosen_size) if self._chosen_size else self.view.size()

    def image(self, detail: float = png.PRINT_SCALE) -> QImage:
        """A picture of exactly the chosen size, or else of `detail` times the view's size."""
        if self._chosen_size is None:
            return png.image(self.view, detail)
        if self.page == self.view.size():
            return png.image(self.view, 1)
        # Drawn large and then shrunk, as small text is drawn out of proportion.
        picture = png.image(self.view, math.ceil(self.page.width() / self.view.width())).scaled(
            self.page, mode=Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(1)
        return picture

    def capture(self, suffix: str) -> Callable[[Path], None]:
        """Takes the picture or the numbers now. What it returns writes them, on any thread."""
        if suffix == ".csv":
            return partial(save_csv, self._table())
        if suffix == ".svg":
            return partial(svg.save, svg.drawing(self.view, self.page))
        if suffix == ".pdf":
            return partial(write_bytes, pdf.document(self.view, self.page))
        return partial(png.save, self.image())

    def redraw(self) -> None:
        """Emits `ready` again once the view has caught up. The size stays as it is."""
        self._idle_polls = 0
        self._timer.start()

    def leave_room_at_foot(self) -> None:
        margins = self.view.contentsMargins()
        foot = round(_FOOT * self.view.width() / self.page.width())
        if margins.bottom() < foot:
            margins.setBottom(foot)
            self.view.setContentsMargins(margins)
            self._sized = False  # the view may need more room now

    def close_for_good(self) -> None:
        self._timer.stop()
        self.hide()
        self.deleteLater()

    @property
    def _frame(self) -> Frame:
        assert self._session.inspection.frame is not None
        return self._session.inspection.frame

    def _check_choices(self) -> None:
        if (
            self._chosen_size
            and not SMALLEST <= min(self._chosen_size) <= max(self._chosen_size) <= LARGEST
        ):
            raise RnnvizError(
                "A figure's width and height are in pixels, from {least} to {most:,}.",
                least=SMALLEST,
                most=LARGEST,
            )
        if self._steps and not 0 <= self._steps[0] <= self._steps[1] < len(self._frame.passage):
            raise RnnvizError(
                "The text has steps 0 to {last}, so there is no range from {first} to {end}.",
                last=len(self._frame.passage) - 1,
                first=self._steps[0],
                end=self._steps[1],
            )

    def _check_limits(self) -> None:
        own = self.view.own_axes(self._frame)
        for name, limits in (("x", self._labelling.x_limits), ("y", self._labelling.y_limits)):
            if limits is None:
                continue
            if name not in self.axes:
                raise RnnvizError(
                    "The view “{view}” has no {axis} axis to limit.", view=self.name, axis=name
                )
            if name in own:
                _check_against(own[name], limits)
            for chart in self.view.shown_charts():
                if categories := getattr(chart, name).labels:
                    _check_against(counting_axis(range(len(categories))), limits)
        if self._steps and self._labelling.x_limits and self.has_steps and own:
            raise RnnvizError("Choose either a range of steps or limits for the x axis, not both.")

    def _table(self) -> Table:
        table = self.view.table(self._frame)
        steps = [table.columns.index(name) for name in ("k", "t") if name in table.columns]
        if not (self._steps and self.has_steps and steps):
            return table
        wanted = range(self._steps[0], self._steps[1] + 1)
        return Table(table.columns, [row for row in table.rows if row[steps[0]] in wanted])

    def _poll(self) -> None:
        session = self._session
        queues = (session.tracing, session.details, session.analyses, session.predicting)
        self._idle_polls = self._idle_polls + 1 if all(queue.idle for queue in queues) else 0
        try:
            if self._errors:
                raise self._errors[0]
            if self._idle_polls < _IDLE_POLLS:
                return
            if self._fitting and self._fitting.fit_labels():
                self._idle_polls = _IDLE_POLLS - 2  # the layout takes a turn of the loop to follow
                return
            if not self._sized and not self._laid_out():
                return
            self._check_limits()
            if self._fitting:
                self._fitting.wrap_axis_titles()
        except Exception as error:  # shown to the user
            self._timer.stop()
            self.failed.emit(error)
        else:
            self._timer.stop()
            self._sized = True
            self.ready.emit()

    def _laid_out(self) -> bool:
        """Resizes the view, and says whether it had the right size. Analyses can change that."""
        view = self.view
        least = view.minimumSizeHint().expandedTo(view.minimumSize())
        size = view.figure_size(self._frame).expandedTo(least)
        if self._chosen_size:
            size = self.page * self._zoom(size, least)
        if self.isVisible() and view.size() == size.expandedTo(view.minimumSize()):
            return True
        view.resize(size)
        self.resize(size)
        self.show()
        self._idle_polls = 0
        return False

    def _zoom(self, natural: QSize, least: QSize) -> float:
        """How many of the view's pixels go into one unit of the page."""

        def to_hold(size: QSize) -> float:
            return max(1, size.width() / self.page.width(), size.height() / self.page.height())

        comfortable = natural * _COMFORTABLE
        zoom = min(to_hold(comfortable), _PIXELS_A_POINT)
        zoom = max(zoom, to_hold(comfortable.boundedTo(_COLUMN)))
        layout = self.view.layout()
        if layout is None or not layout.hasHeightForWidth():
            return max(zoom, to_hold(least))
        # Wrapped text takes fewer lines as the view grows wider.
        margins = self.view.contentsMargins()
        zoom = max(zoom, least.width() / self.page.width(), to_hold(self.view.minimumSize()))
        while True:
            room = (self.page * zoom).shrunkBy(margins)
            if layout.minimumHeightForWidth(room.width()) <= room.height():
                return zoom
            zoom *= 1.02
