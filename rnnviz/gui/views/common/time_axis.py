"""The time axis that the network, the states, the loss and the gradient share."""

import math
from functools import lru_cache

from PySide6.QtCore import QObject, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import shown, tick_text
from rnnviz.gui.kit.painting import (
    CENTRE,
    RIGHT,
    draw_fitted,
    draw_rich,
    draw_rule,
    draw_upright,
    ink,
    rich_width,
    text_width,
)
from rnnviz.gui.kit.scales import label_every
from rnnviz.gui.kit.widgets import describe
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.canvas import FrameCanvas
from rnnviz.gui.views.common.chart import Axis, Limits, counting_axis
from rnnviz.gui.views.common.linear_scale import LinearScale
from rnnviz.i18n import tr

_WIDEST = 130
_FIT_ALL = 1e-3  # asking for columns this narrow makes the whole text fit
ZOOM_STEP = 1.3


def gutters() -> tuple[int, int]:
    """The room left and right of the columns."""
    return theme.px(68), theme.px(10)


def readable_width(frame: Frame) -> float:
    """The narrowest column in which this text can be read."""
    by_character = frame.model.tokenizer.kind == "char" and Has.LABELS not in frame.model.has
    if by_character or frame.model.task.read_whole:
        return theme.px(28)
    widest = max(
        text_width(shown(token), 10) for token in {*frame.passage.targets, *frame.passage.inputs}
    )
    return min(max(widest + 4, theme.px(36)), theme.px(70))


def within(steps: range, limits: Limits | None) -> range:
    """Those between a figure's limits, or the nearest one if there are none between them."""
    low, high = limits or (None, None)
    first = steps[0] if low is None else math.ceil(min(max(low, steps[0]), steps[-1]))
    last = steps[-1] if high is None else math.floor(min(max(high, first), steps[-1]))
    return range(first, last + 1)


@lru_cache(16)  # it is asked for some fifty times a frame
def _column(room: float, wanted: float, count: int, widest: int) -> float:
    columns_on_show = min(count, max(1, int(room / wanted)))
    return min(widest, room / columns_on_show)


class TimeAxis(QObject):
    changed = Signal()

    def __init__(self, inspection: Inspection, parent: QObject) -> None:
        super().__init__(parent)
        self._inspection = inspection
        self.count = 1  # steps in the text
        self.room = 600.0  # pixels for the columns
        self.offset = 0.0  # pixels scrolled off to the left
        self._readable = 40.0
        self._widest = theme.px(_WIDEST)
        self._zoomed: float | None = None
        self._fits_everything = False
        self.span: range | None = None  # the only steps that a figure shows
        self._followed: tuple[object, int] = (None, -1)
        inspection.changed.connect(self._follow)
        inspection.text_changed.connect(self.reset_zoom)
        self._follow()

    @property
    def column(self) -> float:
        """A column's width: what is wanted, or a little more so that the edge cuts no column."""
        if self.span:
            return self.room / len(self.span)
        return _column(self.room, self._zoomed or self._usual, self.count, self._widest)

    @property
    def _usual(self) -> float:
        return _FIT_ALL if self._fits_everything else self._readable

    def fit_everything(self, wanted: bool) -> None:
        """For rows with no text in their columns."""
        if wanted != self._fits_everything:
            self._fits_everything = wanted
            self.reset_zoom()

    @property
    def key(self) -> tuple[float, ...]:
        return self.count, self.column, self.offset

    @property
    def overflow(self) -> float:
        return max(0.0, self.count * self.column - self.room)

    @property
    def visible(self) -> range:
        column = self.column
        first = self.offset / column
        last = (self.offset + self.room) / column
        return range(int(first + 1e-6), min(self.count, math.ceil(last - 1e-6)))

    def left(self, step: int) -> float:
        return gutters()[0] + step * self.column - self.offset

    def step_at(self, x: float) -> int | None:
        step = math.floor((x - self.left(0)) / self.column)
        return step if x >= gutters()[0] and 0 <= step < self.count else None

    def set_width(self, width: int) -> None:
        room = max(1, width - sum(gutters()))
        if room != self.room:
            self.room = room
            self.reveal()

    def scroll_to(self, offset: float) -> None:
        offset = self.span.start * self.column if self.span else offset
        self.offset = max(0.0, min(round(offset / self.column) * self.column, self.overflow))
        self.changed.emit()

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Zooms about the point `x`, or else about the selected step."""
        if x is None:
            x = self.left(self._inspection.selected) + self.column / 2
        at = (x - self.left(0)) / self.column
        self._zoomed = max(self._zoomed or self._usual, self.room / self.count) * factor
        self._zoomed = min(self._zoomed, theme.px(_WIDEST))
        self.scroll_to(at * self.column - (x - gutters()[0]))

    def show_all(self) -> None:
        self._zoomed = _FIT_ALL
        self.scroll_to(0)

    def show_steps(self, limits: Limits) -> None:
        """Only those between the limits, for a figure."""
        self.span = within(range(self.count), limits)
        self.scroll_to(0)

    def start_at(self, step: int) -> None:
        self.scroll_to(step * self.column)

    def reset_zoom(self) -> None:
        self._zoomed = None
        self.reveal()

    def _follow(self) -> None:
        frame = self._inspection.frame
        if frame is None or self._followed == (frame.subject, self._inspection.selected):
            return
        subject, selected = self._followed
        self._followed = frame.subject, self._inspection.selected
        if frame.subject is not subject:
            self.count = len(frame.passage)
            following = self._inspection.options.follow and self._readable > theme.px(30)
            self._readable = theme.px(36) if following else readable_width(frame)
            if frame.model.task.read_whole:  # the first step matters to the last, so show both
                self._readable = _FIT_ALL
        if selected != self._inspection.selected or not self._inspection.options.follow:
            self.reveal()
        else:
            self.scroll_to(self.offset)

    def reveal(self) -> None:
        """Scrolls just enough to show the selected step and its two neighbours."""
        left = self._inspection.selected * self.column
        self.scroll_to(
            max(min(self.offset, left - self.column), left + 2 * self.column - self.room)
        )


class TimeScrollBar(QScrollBar):
    """Shows only when the text is wider than the views."""

    def __init__(self, axis: TimeAxis) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._axis = axis
        describe(self, tr("Scroll through the text"))
        self.hide()
        self.valueChanged.connect(axis.scroll_to)
        axis.changed.connect(self._sync)

    def _sync(self) -> None:
        axis = self._axis
        self.blockSignals(True)
        self.setRange(0, math.ceil(axis.overflow))
        self.setPageStep(int(axis.room))
        self.setSingleStep(math.ceil(axis.column))
        self.setValue(round(axis.offset))
        self.blockSignals(False)
        if self.parentWidget() is not None:
            self.setVisible(axis.overflow > 0.5)


class StepCanvas(FrameCanvas):
    """A canvas with a column for each step."""

    numbered = False  # whether the steps' numbers run along the bottom
    step_name = "t"
    has_text_in_columns = False  # which narrow columns cut short or leave out

    def __init__(self, inspection: Inspection, axis: TimeAxis, least_height: int) -> None:
        super().__init__(inspection, least_height)
        self.axis = axis
        self.alone = False  # whether there is no network above it to name the columns
        self.stacked = False  # in a figure, whether the rows above and below label the columns
        self.y_limits: Limits = (None, None)  # a figure's
        self._wheel_remainder = 0.0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        axis.changed.connect(self.update)
        inspection.hover_changed.connect(self.update)

    def layer_key(self) -> tuple[object, ...]:
        inspection = self.inspection
        steps = inspection.selected, inspection.hovered
        return self.axis.key, steps, self.frame.subject, self.alone

    def tokens_below(self) -> tuple[str, ...]:
        """The tokens that name the columns in a figure, or when it stands alone."""
        return ()

    def plot(self) -> QRectF:
        """Where the columns are drawn."""
        left, right = gutters()
        return QRectF(left, 0, self.width() - left - right, self.height() - self.footer_height())

    def footer_height(self) -> int:
        """That of the numbers and the tokens under the columns."""
        return self._number_height() + self._token_height()

    def _number_height(self) -> int:
        if self.numbered or (self.figure and not self.stacked):
            return theme.px(14)
        return 0

    def _token_height(self) -> int:
        """Tokens stand upright where the columns are too narrow for them."""
        names_its_columns = (self.figure or self.alone) and not self.stacked
        if not (names_its_columns and self.tokens_below()):
            return 0
        widest = max(text_width(shown(token), 10) for token in self.tokens_below())
        if widest + 2 <= self.axis.column:
            return theme.px(16)
        return min(theme.px(60), max(theme.px(17), math.ceil(widest) + 5))

    def cell(self, step: int, top: float, height: float, inset: float = 0) -> QRectF:
        return QRectF(self.axis.left(step) + inset, top, self.axis.column - 2 * inset, height)

    def clip_to_columns(self, painter: QPainter) -> None:
        left, right = gutters()
        painter.setClipRect(QRectF(left, 0, self.width() - left - right, self.height()))

    def draw_gutter_label(self, painter: QPainter, y: float, markup: str) -> None:
        room = gutters()[0] - 5
        ink(painter, "muted", 11 if rich_width(markup, 11) <= room else 10)
        draw_rich(painter, QRectF(0, y - 8, room, 16), markup, RIGHT)

    def limited(self, low: float, high: float, logarithmic: bool = False) -> tuple[float, float]:
        """That range, with a figure's limits for its ends. On a log axis it is in exponents."""
        first, last = self.y_limits
        if logarithmic:
            first = math.log10(first) if first is not None and first > 0 else None
            last = math.log10(last) if last is not None and last > 0 else None
        if first is not None:
            low = first
        if last is not None:
            high = last
        if low < high:
            return low, high
        return (low, low + 1) if last is None else (high - 1, high)

    def draw_linear_ticks(self, painter: QPainter, scale: LinearScale) -> None:
        plot = self.plot()
        for value in scale.ticks():
            y = scale.y(value)
            draw_rule(painter, plot.left(), plot.right(), y, "grid" if value else "line")
            self.draw_gutter_label(painter, min(y, plot.bottom() - 7), tick_text(value))

    def draw_columns(self, painter: QPainter) -> None:
        """The bands behind the selected and hovered steps, and the labels along the bottom."""
        number_height = self._number_height()
        top = self.plot().top()
        bottom = self.plot().bottom()
        height = bottom + self.footer_height() - top
        if number_height:
            name = tr("step {name}", name=self.step_name)
            self.draw_gutter_label(painter, bottom + number_height / 2 + 1, name)
        painter.save()
        self.clip_to_columns(painter)
        if self.inspection.hovered is not None and not self.figure:
            hovered = self.cell(self.inspection.hovered, top, height)
            painter.fillRect(hovered, theme.colour("selected_soft", 130))
        if self.marked is not None:
            painter.fillRect(self.cell(self.marked, top, height), theme.colour("selected_soft"))
        painter.setClipping(False)  # a label may be wider than its column
        if number_height:
            self._draw_numbers(painter, bottom + 1, number_height)
        if token_height := self._token_height():
            self._draw_tokens(painter, bottom + number_height, token_height)
        painter.restore()

    def _draw_numbers(self, painter: QPainter, top: float, height: int) -> None:
        width = text_width(str(self.axis.count), 11) + 8
        every = label_every(width / self.axis.column)
        ink(painter, "muted", 11)
        for step in self.axis.visible:
            box = self.cell(step, top, height)
            if step % every == 0 and box.center().x() + width / 2 < self.width() + 4:
                painter.drawText(box, CENTRE, str(step))

    def _draw_tokens(self, painter: QPainter, top: float, height: int) -> None:
        tokens = self.tokens_below()
        every = math.ceil(theme.px(11) / self.axis.column)
        upright = height > theme.px(16)
        ink(painter)
        for step in self.axis.visible:
            if step % every != 0:
                continue
            box = self.cell(step, top, height, 1)
            if upright:
                draw_upright(painter, box.adjusted(0, 3, 0, 0), shown(tokens[step]), 10, RIGHT)
            else:
                draw_fitted(painter, box, shown(tokens[step]), 11)

    def pressed(self, point: QPointF) -> None:
        if (step := self.axis.step_at(point.x())) is not None:
            self.inspection.select(step)

    def pointed(self, point: QPointF | None) -> None:
        self.inspection.hover(None if point is None else self.axis.step_at(point.x()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisibleTo(self.window()):  # a hidden row still has its old width
            self.axis.set_width(self.width())

    def showEvent(self, event: QShowEvent) -> None:
        self.axis.set_width(self.width())
        super().showEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned = event.angleDelta().x() or event.angleDelta().y()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.axis.zoom(ZOOM_STEP ** (turned / 120), event.position().x())
        elif self.axis.overflow:
            self._wheel_remainder -= turned  # a touchpad sends less than a column at a time
            columns = int(self._wheel_remainder / self.axis.column)
            self._wheel_remainder -= columns * self.axis.column
            self.axis.scroll_to(self.axis.offset + columns * self.axis.column)
        else:
            event.ignore()


class StepView(View):
    """A view on a time axis: the shared one, or else its own."""

    figure_height = 300

    def __init__(self, session: Session, figure: bool = False, axis: TimeAxis | None = None):
        self._shared_axis = axis
        super().__init__(session, figure)

    def time_axis(self) -> TimeAxis:
        if self._shared_axis is None:
            self._shared_axis = TimeAxis(self.inspection, self)
            if self.figure:
                self._shared_axis.show_all()
        return self._shared_axis

    def figure_size(self, frame: Frame) -> QSize:
        steps = self.time_axis().span or frame.passage
        wanted = len(steps) * 1.3 * readable_width(frame) + sum(gutters())
        return QSize(int(min(max(wanted, 900), 8000)), self.figure_height)


class RowView(StepView):
    """One of the four rows. While only the weights move, it repaints and skips `refresh`."""

    _subject: tuple[object, ...] = ()  # all that `refresh` last depended on

    def own_axes(self, frame: Frame) -> dict[str, Axis]:
        return {"x": counting_axis(range(len(frame.passage)))}

    def needs_every_frame(self) -> bool:
        """Whether `refresh` has something to do for new weights."""
        return False

    def request_refresh(self) -> None:
        inspection = self.inspection
        frame = inspection.frame
        if frame is None or not self.isVisible():
            self._subject = ()
            return
        model = frame.model
        selection = (inspection.selected, inspection.unit, inspection.options.values())
        subject = (frame.subject, model.corpus, model.settings, model.chain, selection)
        if subject == self._subject and not self.needs_every_frame():
            self._redraw()
        else:
            self._subject = subject
            super().request_refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """A figure is given its limits before it is shown."""
        self._subject = ()
        for canvas in self.findChildren(StepCanvas):
            canvas.y_limits = self.y_limits or (None, None)
        if self.x_limits:
            self.time_axis().show_steps(self.x_limits)
        super().showEvent(event)
