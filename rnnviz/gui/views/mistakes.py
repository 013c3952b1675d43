"""Held-out accuracy beside its baselines, the confusion matrix, and the worst mistakes."""

from collections import Counter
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
from rnnviz.text.tokens.normalise import REPLACEMENT

_LISTED = 50
_MOST_CLASSES = 20  # in the picture
_MOST_COLUMNS = 1000  # with more classes, the table lists only the pairs that occur


@dataclass(frozen=True, eq=False)
class MistakeSummary:
    accuracy: float
    labels: tuple[str, ...]
    confusion: Ints  # of the commonest classes
    row_totals: Ints  # for each of those, with the guesses that fall outside the matrix
    pair_counts: Counter[tuple[int, int]]  # of every (truth, guess)
    worst: list[tuple[str, int, str, str, float]]  # the example, its step, truth, guess and loss


def report_on(model: Model, progress: Progress) -> MistakeSummary:
    found = held_out_results(model, progress)
    labels = model.outputs.tokens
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
    shown = min(len(labels), _MOST_CLASSES)
    totals = np.bincount(found.truths, minlength=shown)[:shown]
    return MistakeSummary(
        found.accuracy, labels, found.confusion(shown), totals, found.pair_counts(), worst
    )


class MistakesView(MeasuredView):
    least_rest = 1.5
    dims_when_stale = False  # it scores the run's own weights, with no what-if

    def build(self) -> None:
        self.report = Measurement[MistakeSummary]()
        self.baselines = Measurement[dict[str, float]]()
        self.scores = RankedBars(tr("Held-out accuracy"))
        self.matrix = Confusion()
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
            Bar(name, share, percent(share, 1), "right" if found and not index else "dropped")
            for index, (name, share) in enumerate(shares.items())
        ]
        lines = [
            [truth, guess, f"{loss:.2f}", model.task.excerpt(text, t)]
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
            count = found.pair_counts.total()
            hint = tr(
                "On {count:,} held-out answers. The diagonal is what it gets right.", count=count
            )
        self.set_heading(tr("Mistakes"), hint)

    def table(self, frame: Frame) -> Table:
        if (found := self.report.result) is None:
            return Table(("true",), [])
        labels = found.labels
        counts = found.pair_counts
        if len(labels) > _MOST_COLUMNS:
            pairs = [(labels[y], labels[guess], n) for (y, guess), n in sorted(counts.items())]
            return Table(("true", "guess", "count"), pairs)
        every = range(len(labels))
        rows = [(labels[y], *(counts[y, guess] for guess in every)) for y in every]
        return Table(("true", *labels), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 480)

    def _inspect(self, index: int, _: int) -> None:
        if (found := self.report.result) and index < len(found.worst):
            try:
                self.inspection.set_text(*found.worst[index][:2])
            except RnnvizError as error:
                self.session.notices.report(error)


class Confusion(Canvas):
    """A row for each true class, coloured by the share of it that went to each guess."""

    def __init__(self) -> None:
        super().__init__(150)
        self.setAccessibleName(tr("Confusion matrix"))
        self.report: MistakeSummary | None = None

    def ready(self) -> bool:
        return self.report is not None

    def cell(self, truth: int, guess: int) -> QRectF:
        assert self.report is not None
        count = min(_MOST_CLASSES, len(self.report.labels))
        left = theme.px(70)
        below = theme.px(18 if count <= 4 else 48)
        width = (self.width() - left) / count
        height = (self.height() - theme.px(18) - below) / count
        return QRectF(left + guess * width, theme.px(18) + truth * height, width, height)

    def draw(self, painter: QPainter) -> None:
        assert self.report is not None
        labels = self.report.labels[:_MOST_CLASSES]
        counts = self.report.confusion
        count = len(labels)
        pixels = coloured(counts / self.report.row_totals[:, None].clip(1), SEQUENTIAL)
        grid = self.cell(0, 0).united(self.cell(count - 1, count - 1))
        heading = tr("rows: true; columns: guess; yellow: the whole row")
        if count < len(self.report.labels):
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
        if size <= 8:  # the cells are too small for numbers
            return
        if count < 6:
            size += 1
        for truth, guess in np.argwhere(counts).tolist():
            painter.setPen(ink_on(pixels[truth, guess]))
            draw_fitted(painter, self.cell(truth, guess), str(counts[truth, guess]), size)

    def describe(self, point: QPointF) -> str:
        assert self.report is not None
        first = self.cell(0, 0)
        labels = self.report.labels[:_MOST_CLASSES]
        truth = int((point.y() - first.top()) // first.height())
        guess = int((point.x() - first.left()) // first.width())
        if not (0 <= truth < len(labels) and 0 <= guess < len(labels)):
            return ""
        text = tr("{truth}, guessed as {guess}: {count:,}")
        count = int(self.report.confusion[truth, guess])
        return tip(html(text, truth=labels[truth], guess=labels[guess], count=count))
