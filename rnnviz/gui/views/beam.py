"""Beam search as a tree: at each step, the few likeliest texts so far."""

import math
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QHideEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QScrollBar, QSpinBox

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import search, text_of
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, html, number, percent, shown, tip
from rnnviz.gui.kit.painting import draw_box, draw_label, text_width
from rnnviz.gui.kit.widgets import describe, label
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.i18n import tr
from rnnviz.model.decoding import Hypothesis
from rnnviz.storage.tables import Table

Beams = list[list[Hypothesis]]
_STEPS = 8  # after a prefix
_OPENING_STEP = 2
_LARGEST_SCALE = 1.6
_QUOTED = 80  # characters of the text that it starts from


class BeamView(MeasuredView):
    def build(self) -> None:
        self.beams = Measurement[Beams]()
        self.tree = Tree()
        self.add_control(label(tr("Beam width"), "caption"))
        self.width_box = self.add_control(QSpinBox(minimum=1, maximum=8))
        describe(self.width_box, tr("Beam width"), tr("How many texts are kept at each step."))
        self.width_box.valueChanged.connect(partial(self.inspection.set_option, "beam"))
        self.start = label(wrap=True)
        self.body.addWidget(self.start)
        self.add_canvas(self.tree)
        if self.short:
            self.tree.setMinimumHeight(theme.px(110))
        self.body.addWidget(self.tree.scroll_bar)
        self.best = label(wrap=True, rich=True)
        self.best.setFont(theme.font(13 if self.figure else 15))
        self.body.addWidget(self.best)
        self.inspection.prefix_changed.connect(self.request_refresh)
        self._step_before: int | None = None  # if opening this view moved the selection

    def showEvent(self, event: QShowEvent) -> None:
        # Near its end a sentence has nowhere left to go, and every branch would look alike.
        inspection = self.inspection
        frame = inspection.frame
        chosen = self.figure or inspection.step_chosen or inspection.asked
        if frame is not None and not (chosen or frame.passage.source):
            self._step_before = inspection.selected
            inspection.select(min(inspection.selected, _OPENING_STEP), by_user=False)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        inspection = self.inspection
        untouched = inspection.selected == _OPENING_STEP and not inspection.step_chosen
        if self._step_before is not None and untouched:
            inspection.select(self._step_before, by_user=False)
        self._step_before = None
        super().hideEvent(event)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        passage = frame.passage
        width = self.inspection.options.beam
        with QSignalBlocker(self.width_box):  # a lesson can set it too
            self.width_box.setValue(width)
        if passage.source:
            tokens = passage.inputs[: passage.source]
            start = model.tokenizer.join(tokens)
            work = partial(model.beams, tokens, width)
        else:
            before_selected = model.tokenizer.join(passage.targets[: self.inspection.selected])
            start = self.inspection.asked or before_selected
            work = partial(search, model, start, width, _STEPS, True)
        self.measure(self.beams, frame, model, work, (start, width))
        self.start.setText(self._describe_start(frame, start))
        self.tree.show_beams(model, self.beams.result or [])
        line = "<tr><td align='right'>{p}&nbsp;&nbsp;</td><td>{text}</td></tr>"
        rows = (
            html(line, p=_chance(one), text=text_of(model, start, one)[-110:].replace("\n", "↵"))
            for beam in self.tree.beams[-1:]
            for one in beam[:3]
        )
        self.best.setText(f"<table>{''.join(rows)}</table>")
        hint = tr(
            "Each column keeps the likeliest texts so far, with the probability of the whole. "
            "Blue is the winner, and faint branches were dropped. Width 1 is greedy."
        )
        self.set_heading(tr("Beam search"), hint)

    def _describe_start(self, frame: Frame, start: str) -> str:
        text = start if len(start) <= _QUOTED else "…" + start[-_QUOTED:]
        text = text.replace("\n", "↵")
        if frame.passage.source:
            return tr("Translating “{text}”.", text=text)
        if start:
            said = tr("Going on from the sentence's beginning, “{text}”.", text=text)
        else:
            said = tr("Going on from before the sentence's first token.")
        return (
            said
            if self.figure
            else f"{said} {tr('Click the tree and press ← or → to start elsewhere.')}"
        )

    def table(self, frame: Frame) -> Table:
        words = frame.model.outputs
        rows = [
            (step, rank, " ".join(words.decode(one.ids)), math.exp(one.score))
            for step, beam in enumerate(self.beams.result or ())
            for rank, one in enumerate(beam if step else ())
        ]
        return Table(("step", "rank", "tokens", "probability"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(max(900, int(self.tree.column * len(self.tree.beams)) + 40), 440)


def _chance(one: Hypothesis) -> str:
    chance = math.exp(one.score)
    if chance < 0.001:
        return number(chance, 1)
    return percent(chance, 1 if chance < 0.1 else 0)


class Tree(Canvas):
    def __init__(self) -> None:
        super().__init__(200)
        self.setAccessibleName(tr("Beam search"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # so that ← and → reach the view
        self.beams: Beams = []
        self.tokens: tuple[str, ...] = ()
        self.column = 60.0
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        describe(self.scroll_bar, tr("Scroll through the text"))
        self.scroll_bar.valueChanged.connect(self.update)

    def show_beams(self, model: Model, beams: Beams) -> None:
        self.beams = beams
        self.tokens = model.outputs.tokens
        names = (shown(self.tokens[one.ids[-1]]) for beam in beams[1:] for one in beam)
        widest = max((text_width(name) for name in names), default=0)
        least = theme.px(54 if self.small else 62)
        self.column = min(max(widest + theme.px(22), least), theme.px(110))
        over = int(self.column * (len(beams) - 0.7)) - self.width()
        self.scroll_bar.setRange(0, max(0, over))
        self.scroll_bar.setPageStep(self.width())
        self.scroll_bar.setVisible(over > 0 and not self.figure)

    def steps_on_show(self) -> int:
        """A figure cannot scroll, so it shows the steps that fit whole."""
        steps = len(self.beams) - 1
        return min(steps, int(self.width() / self.column - 0.06)) if self.figure else steps

    def _foot(self) -> int:
        """Room to say that steps are left out."""
        return theme.px(14) if self.steps_on_show() < len(self.beams) - 1 else 0

    @property
    def lines(self) -> int:
        return max([1, *map(len, self.beams)])

    @property
    def scale(self) -> float:
        """More room enlarges the boxes and their text together."""
        across = self.width() / (self.column * max(len(self.beams) - 0.7, 1))
        down = self.height() / (self.lines * theme.px(50))
        return max(1, min(across, down, _LARGEST_SCALE))

    def boxes(self) -> dict[Hypothesis, QRectF]:
        """A text that has ended stays where it ended."""
        scale = self.scale
        widest = theme.px(120) * scale
        column = max(self.column, min(widest, self.width() / (len(self.beams) - 0.7)))
        room = self.height() - self._foot()
        line = min(theme.px(84) * scale, room / self.lines)
        height = min(theme.px(36) * scale, line - 3)
        margin = (room - self.lines * line) / 2
        boxes: dict[Hypothesis, QRectF] = {}
        for step, beam in enumerate(self.beams[: self.steps_on_show() + 1]):
            for rank, one in enumerate(beam):
                left = (step - 0.7) * column - self.scroll_bar.value()
                top = margin + (rank + 0.5) * line - height / 2
                boxes.setdefault(one, QRectF(left, top, 0.76 * column, height))
        return boxes

    def draw(self, painter: QPainter) -> None:
        boxes = self.boxes()
        scale = self.scale
        if foot := self._foot():
            text = tr(
                "The first {count} of {total} steps",
                count=self.steps_on_show(),
                total=len(self.beams) - 1,
            )
            draw_label(
                painter, QRectF(0, self.height() - foot, self.width(), foot), text, "muted", 10
            )
        lasting: set[Hypothesis] = set()
        winning: set[Hypothesis] = set()
        for rank, last in enumerate(self.beams[-1] if self.beams else ()):
            one: Hypothesis | None = last
            while one is not None:
                (lasting if rank else winning).add(one)
                one = one.parent
        for one, box in boxes.items():
            if one.parent is None:
                continue
            colour = "line"
            if one in winning:
                colour = "forward"
            elif one in lasting:
                colour = "muted"
            before = boxes[one.parent]
            painter.setPen(QPen(theme.colour(colour), scale * (2.4 if one in winning else 1.2)))
            painter.drawLine(
                QPointF(before.right(), before.center().y()), QPointF(box.left(), box.center().y())
            )
            draw_box(painter, box, "forward_soft" if one in winning else "card", colour)
            half = box.height() / 2
            token = shown(self.tokens[one.ids[-1]])
            draw_label(painter, box.adjusted(1, 1, -1, -half), token, "ink", round(12 * scale))
            lower = box.adjusted(1, half, -1, -1)
            draw_label(painter, lower, _chance(one), "muted", round(9.6 * scale))

    def describe(self, point: QPointF) -> str:
        for one, box in self.boxes().items():
            if one.parent and box.contains(point):
                text = tr("this token: {own}; the whole text so far: {whole}")
                own, whole = (exact(math.exp(s)) for s in (one.score - one.parent.score, one.score))
                return tip(html(text, own=own, whole=whole))
        return ""
