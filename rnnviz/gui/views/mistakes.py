"""Held-out accuracy beside its baselines, the confusion matrix, and the worst mistakes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractItemView

from rnnviz.analysis.mistakes import example_text, held_out_results
from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured, draw_pixels, ink_on
from rnnviz.gui.kit.formatting import html, percent, tip
from rnnviz.gui.kit.painting import LEFT, RIGHT, draw_fitted, draw_label, draw_upright
from rnnviz.gui.kit.widgets import column, label, row
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.canvas import Canvas
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.common.text_table import TextTable, take_what_is_left
from rnnviz.i18n import tr
from rnnviz.model.arrays import Ints
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table
from rnnviz.text.examples import ARROW
from rnnviz.text.tokens.normalise import REPLACEMENT

_LISTED, _MOST_CLASSES = 50, 20


@dataclass(frozen=True, eq=False)
class Report:
    accuracy: float
    labels: tuple[str, ...]
    confusion: Ints
    worst: list[tuple[str, int, str, str, float]]  # the example, its step, truth, guess and loss


def report_on(model: Model, progress: Progress) -> Report:
    found, labels = held_out_results(model, progress), model.outputs.tokens
    order = [i for i in np.argsort(-found.worst)[:_LISTED].tolist() if not found.all_right[i]]
    worst = [
        (
            example_text(model, found.rows[i]),
            int(found.worst_step[i]),
            labels[found.worst_truth[i]],
            labels[found.worst_guess[i]],
            float(found.worst[i]),
        )
        for i in order
    ]
    return Report(found.accuracy, labels, found.confusion(len(labels)), worst)


class MistakesView(MeasuredView):
    least_rest, veiled = 1.5, False  # it scores the run's own weights, with no what-if

    def build(self) -> None:
        self.report, self.baselines = Measurement[Report](), Measurement[dict[str, float]]()
        self.scores, self.matrix = RankedBars(tr("Held-out accuracy")), Confusion()
        self.scores.heading = tr("Held-out accuracy")
        self.scores.setFixedHeight(self.scores.minimumHeight() + 4)  # a heading and three bars
        for canvas in (self.scores, self.matrix):
            self.add_canvas(canvas, place=False)
        self.list = TextTable(tr("The worst mistakes"))
        self.list.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.list.cellClicked.connect(self._inspect)
        self.list.cellActivated.connect(self._inspect)
        take_what_is_left(self.list)
        self.list.setMinimumHeight(theme.px(70))
        self.caption = label("", "hint")
        right = column(self.scores, self.caption, self.list, gap=2)
        right.setStretch(2, 1)
        both = row(self.matrix, right, gap=12)
        both.setStretch(0, 2)
        both.setStretch(1, 3)
        self.body.addLayout(both, 1)

    def refresh(self, frame: Frame) -> None:
        model = frame.snapshot.model
        hold = self.list.underMouse()
        self.measure(self.report, frame, model, partial(report_on, model), hold=hold)
        self.measure(self.baselines, frame, None, lambda _: model.task.accuracy_baselines())
        found = self.matrix.report = self.report.result
        shares = {tr("the network"): found.accuracy} if found else {}
        shares |= {tr(name): share for name, share in (self.baselines.result or {}).items()}
        self.scores.bars = [
            Bar(name, share, percent(share, 1), "green" if found and not index else "dropped")
            for index, (name, share) in enumerate(shares.items())
        ]
        lines = [
            [truth, guess, f"{loss:.2f}", _with_word(text, t, model)]
            for text, t, truth, guess, loss in (found.worst if found else ())
        ]
        self.list.fill([tr("true"), tr("guess"), tr("loss"), tr("text")], lines)
        self.caption.setText(
            tr("The worst mistakes, to click; � is a character that the model lacks")
            if any(REPLACEMENT in text for *_, text in lines)
            else tr("The worst mistakes; click one to inspect it")
        )
        hint = tr("Measuring…")
        if found is not None:
            count = int(found.confusion.sum())
            hint = tr(
                "On {count:,} held-out answers. The diagonal is what it gets right.", count=count
            )
        self.set_heading(tr("Mistakes"), hint)

    def table(self, frame: Frame) -> Table:
        if (found := self.report.result) is None:
            return Table(("true",), [])
        rows = zip(found.labels, found.confusion.tolist(), strict=True)
        return Table(("true", *found.labels), [(name, *counts) for name, counts in rows])

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 480)

    def _inspect(self, index: int, _: int) -> None:
        if (found := self.report.result) and index < len(found.worst):
            try:
                self.inspection.set_text(*found.worst[index][:2])
            except RnnvizError as error:
                self.session.notices.report(error)


def _with_word(example: str, t: int, model: Model) -> str:
    """Without its answer; for a tagger, from a little before the word that was wrong."""
    text = example.rpartition(f" {ARROW} ")[0]
    if model.architecture.one_verdict:
        return text[:200]
    words = text.split()
    return " ".join([*words[max(0, t - 3) : t], f"[{words[t]}]", *words[t + 1 : t + 8]])


class Confusion(Canvas):
    """A row for each true class, coloured by the share of it that went to each guess."""

    def __init__(self) -> None:
        super().__init__(150)
        self.setAccessibleName(tr("Confusion matrix"))
        self.report: Report | None = None

    def ready(self) -> bool:
        return self.report is not None

    def cell(self, truth: int, guess: int) -> QRectF:
        assert self.report is not None
        count, left = min(_MOST_CLASSES, len(self.report.labels)), theme.px(70)
        below = theme.px(18 if count <= 4 else 48)
        width, height = (
            (self.width() - left) / count,
            (self.height() - theme.px(18) - below) / count,
        )
        return QRectF(left + guess * width, theme.px(18) + truth * height, width, height)

    def draw(self, painter: QPainter) -> None:
        assert self.report is not None
        labels, whole = self.report.labels[:_MOST_CLASSES], self.report.confusion
        count = len(labels)
        pixels = coloured(
            (whole / whole.sum(axis=1, keepdims=True).clip(1))[:count, :count], SEQUENTIAL
        )
        grid = self.cell(0, 0).united(self.cell(count - 1, count - 1))
        heading = tr("rows: true; columns: guess; yellow: the whole row")
        if count < len(whole):
            heading = tr("the {count} commonest; rows: true; columns: guess", count=count)
        draw_label(painter, QRectF(0, 0, self.width(), theme.px(16)), heading, "muted", 11, LEFT)
        draw_pixels(painter, grid, pixels)
        size = int(min(11, max(7, self.cell(0, 0).height() - 1)))
        for index, name in enumerate(labels):
            box = self.cell(index, index)
            draw_label(
                painter,
                QRectF(0, box.top(), grid.left() - 4, box.height()),
                name,
                "ink",
                size,
                RIGHT,
            )
            under = QRectF(
                box.left(), grid.bottom() + 2, box.width(), self.height() - grid.bottom() - 2
            )
            if count <= 4:
                draw_fitted(painter, under, name, 11)
            else:
                draw_upright(painter, under, name, size, RIGHT)
        for truth, guess in np.argwhere(whole[:count, :count]).tolist() if size > 8 else ():
            painter.setPen(ink_on(pixels[truth, guess]))
            draw_fitted(
                painter, self.cell(truth, guess), str(whole[truth, guess]), size + (count < 6)
            )

    def describe(self, point: QPointF) -> str:
        assert self.report is not None
        first, labels = self.cell(0, 0), self.report.labels[:_MOST_CLASSES]
        truth = int((point.y() - first.top()) // first.height())
        guess = int((point.x() - first.left()) // first.width())
        if not (0 <= truth < len(labels) and 0 <= guess < len(labels)):
            return ""
        text, count = (
            tr("{truth}, guessed as {guess}: {count:,}"),
            int(self.report.confusion[truth, guess]),
        )
        return tip(html(text, truth=labels[truth], guess=labels[guess], count=count))
