"""Train, pause, speed, and the run's headline numbers."""

from bisect import bisect_left

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame

from rnnviz.analysis.traits import Has
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, html, loss_text, percent, tip
from rnnviz.gui.kit.painting import LEFT, ink, text_width
from rnnviz.gui.kit.widgets import Choice, button, describe, label, row, slider, small_button
from rnnviz.gui.session.playback import SPEEDS
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.registry import VIEWS
from rnnviz.i18n import tr
from rnnviz.training.evaluation import MUCH_UNKNOWN, perplexity


class Toolbar(QFrame):
    view_chosen = Signal(str)  # these two are the presenter's
    left = Signal()

    def __init__(self, session: Session, presenting: bool) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        self._session = session
        self.train = button(
            tr("Train"),
            lambda: session.set_running(not session.running),
            tr("Start or pause training."),
        )
        self.train.setObjectName("primary")
        self.train.setMinimumWidth(theme.px(76))
        self.once = button(
            tr("One update"), session.update_once, tr("Pause, and change the weights once.")
        )
        self.reset = button(
            tr("Reset"),
            session.runs.reset,
            tr("Back to update 0, with the same seed and the same weights."),
        )
        self.speed = slider(
            len(SPEEDS) - 1, tr("Speed"), tr("From one update a second to flat out.")
        )
        self.speed.setFixedWidth(100)
        self.speed.valueChanged.connect(self._set_speed)
        self.pace = label(style="caption")
        self.pace.setMinimumWidth(int(text_width(tr("{rate} updates/s", rate=320))) + 4)
        self.figures = Figures(session)
        self.more = small_button(tr("More"), lambda: None, tr("Show more numbers about the run."))
        self.more.setCheckable(True)
        self.more.toggled.connect(self.figures.show_all)
        self.views = Choice({name: tr(view.label) for name, view in VIEWS.items()})
        describe(self.views, tr("View to present"))
        self.views.activated.connect(lambda: self.view_chosen.emit(self.views.currentData()))
        self.leave = button(tr("Leave (Esc)"), self.left.emit)
        usual = self.once, self.reset, self.speed, self.pace
        layout = row(self.train, *usual, self.views, self.figures, self.more, self.leave)
        layout.insertSpacing(3, 10)
        layout.setContentsMargins(10, 3, 10, 4)
        self.setLayout(layout)
        for control in (self.more,) if presenting else (self.views, self.leave):
            control.hide()
        session.controls_changed.connect(self._sync)
        self._sync()

    def _set_speed(self, index: int) -> None:
        if SPEEDS[index] != self._session.speed:
            self._session.set_speed(SPEEDS[index])

    def _sync(self) -> None:
        session = self._session
        self.train.setText(tr("Pause") if session.running else tr("Train"))
        self.train.setAccessibleName(self.train.text())
        for control in (self.train, self.once, self.reset):
            control.setEnabled(session.live is not None and session.live.corpus.has_text)
        self.speed.blockSignals(True)
        self.speed.setValue(bisect_left(SPEEDS, session.speed))
        self.speed.blockSignals(False)
        paced = (
            tr("1 update/s") if session.speed == 1 else tr("{rate} updates/s", rate=session.speed)
        )
        self.pace.setText(tr("flat out") if session.speed == FLAT_OUT else paced)


class Figures(Canvas):
    """Each number in a slot of its own, so that none jiggles as the digits change."""

    def __init__(self, session: Session) -> None:
        super().__init__(30)
        self._session = session
        self.setFixedHeight(theme.px(32))
        self._drawn: dict[str, str] = {}
        self._all = False
        self._throttle = session.throttle(self, 80, self._changed)  # as fast as they can be read
        session.inspection.changed.connect(self._throttle.request)

    @property
    def shown(self) -> Snapshot:
        """The views' moment, which may be a little behind training."""
        assert self._session.inspection.frame is not None
        return self._session.inspection.frame.snapshot

    def ready(self) -> bool:
        return self._session.inspection.frame is not None

    def show_all(self, show: bool) -> None:
        self._all = show
        self._changed()

    def values(self) -> dict[str, str]:
        shown = self.shown
        if not shown.corpus.has_text:
            return {tr("imported without a text to train on"): ""}
        training = shown.curves.train_loss
        held_out = shown.curves.held_out_at(shown.update)
        values = {
            tr("update"): f"{shown.update:,}",
            tr("epoch"): f"{shown.epochs:,.1f}",
            tr("training loss"): "–" if training is None else loss_text(training),
            tr("held-out loss"): loss_text(held_out.loss) if held_out else "–",
            tr("perplexity"): fixed(perplexity(held_out.loss), 1) if held_out else "–",
            tr("tokens/s"): f"{shown.tokens_per_second:,.0f}" if shown.tokens_per_second else "–",
        }
        if shown.model.task.endless:
            del values[tr("epoch")]
        scores = shown.model.task.headline_scores(held_out.accuracy) if held_out else {}
        if scores or Has.TOKENS not in shown.model.has:
            del values[tr("perplexity")]
        for name, share in scores.items():
            values[tr(name)] = percent(share, 1)
        if (unknown := shown.corpus.held_out_unknown) >= MUCH_UNKNOWN:
            values[tr("held-out unknown")] = percent(unknown)
        values[tr("tokens/s")] = values.pop(tr("tokens/s"))  # last, after the scores
        if not self._all:
            for name in (tr("epoch"), tr("perplexity"), tr("tokens/s")):
                values.pop(name, None)
        return values

    def draw(self, painter: QPainter) -> None:
        values = self.values()
        half = self.height() / 2
        widths = [max(text_width(name, 11), theme.px(62)) for name in values]
        while len(widths) > 1 and sum(widths) + 6 * len(widths) > self.width():
            values.popitem()
            widths.pop()
        gap = min(theme.px(26), (self.width() - sum(widths)) / len(widths))
        left = self.width() - sum(widths) - gap * (len(widths) - 1)
        for (name, value), width in zip(values.items(), widths, strict=True):
            ink(painter, "muted", 11)
            painter.drawText(QRectF(left, 0, width, half), LEFT, name)
            ink(painter, "ink", 13, bold=True)
            painter.drawText(QRectF(left, half, width, half), LEFT, value)
            left += width + gap

    def describe(self, point: QPointF) -> str:
        shown = self.shown
        training = shown.curves.train_loss
        held_out = shown.curves.held_out_at(shown.update)
        lines = [tr("Losses are in nats a token; perplexity is e to the held-out loss.")]
        if Has.NUMBERS in shown.model.has:
            lines = [tr("A loss is half the squared error of one step, in scaled units.")]
        if training is not None:
            text = tr("Training loss, over the last 20 updates and with dropout: {loss}")
            lines.append(html(text, loss=exact(training)))
        if held_out and shown.corpus.has_text:
            text = tr("Held-out loss at update {update:,}: {loss}")
            lines.append(html(text, update=held_out.update, loss=exact(held_out.loss)))
        return tip(*lines)

    def _changed(self) -> None:
        if self.ready() and (values := self.values()) != self._drawn:
            self._drawn = values
            self.setAccessibleName(", ".join(f"{name} {v}" for name, v in values.items()))
            self.redraw()
