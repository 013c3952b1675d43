"""What one update moves: the weights, and the loss at each step of the sentence."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from rnnviz.analysis.matrices import as_matrix, axes_of, group_to_fit, shown_parameters, strongest
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import read_passage
from rnnviz.gui.engine.run import Snapshot
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.kit.painting import draw_if_it_fits, draw_rule
from rnnviz.gui.kit.widgets import panel, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
    Heatmap,
)
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.time_axis import StepCanvas, TimeAxis, TimeScrollBar
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table
from rnnviz.tasks.passage import Passage
from rnnviz.training.rehearsal import next_weights

_CELLS = 128  # the most rows and columns of a picture
_NAMED = 12  # the most tokens that an axis names


@dataclass(frozen=True, eq=False)
class Change:
    first: int  # the update that it starts from
    ahead: bool  # whether it has yet to happen
    losses: tuple[Floats, Floats]  # each E_t, before and after
    moved: dict[str, Floats]  # each matrix's change, pooled to fit
    groups: dict[str, tuple[int, int]]  # how many rows and columns each cell pools
    norms: dict[str, float]
    tokens: dict[str, list[list[str]]]  # of its rows and of its columns, if there are few


def change_of(snapshot: Snapshot, passage: Passage, chain: int, progress: Progress) -> Change:
    """The last update if its start is known, and otherwise the next from the latest moment."""
    before = snapshot.before
    after = snapshot.model
    first = snapshot.update - 1
    if before is None:
        moment = snapshot.checkpoint or snapshot.checkpoints[-1]
        before = Model(moment.weights, after.corpus, moment.settings)
        first = moment.update
        after = Model(next_weights(after.corpus, moment), after.corpus, moment.settings)
    moved = {}
    groups = {}
    norms = {}
    tokens = {}
    for name in shown_parameters(after.architecture):
        progress(0.5)
        key = after.with_chain(chain).parameter(name)
        delta = after.stored.named[key].astype(np.float64) - before.stored.named[key]
        matrix = as_matrix(delta)
        groups[name] = group_to_fit(matrix.shape, (_CELLS, _CELLS))
        moved[name] = strongest(matrix, groups[name])
        norms[name] = float(np.linalg.norm(delta))
        axes = axes_of(after.with_chain(chain), name)
        tokens[name] = [list(map(shown, a.tokens)) if a.length <= _NAMED else [] for a in axes]
    losses = read_passage(before, passage)[1].loss, read_passage(after, passage)[1].loss
    return Change(first, first == snapshot.update, losses, moved, groups, norms, tokens)


class UpdateView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.change = Measurement[Change]()
        axis = TimeAxis(self.inspection, self)
        self.losses = LossChanges(self.inspection, axis)
        self.matrices: dict[str, ChartWidget] = {}
        self.add_canvas(self.losses)
        if not self.figure:
            self.body.addWidget(TimeScrollBar(axis))
        self._pictures = row(gap=0)
        pictures = panel(self._pictures)
        self.body.addWidget(pictures, 2)
        if self.narrow or self.short:
            self.leave_out(pictures)
        if self.figure and not self.narrow:
            axis.show_all()

    def refresh(self, frame: Frame) -> None:
        snapshot = frame.snapshot
        work = partial(change_of, snapshot, frame.passage, frame.model.chain)
        self.measure(self.change, frame, (snapshot.model, snapshot.checkpoint), work, frame.subject)
        found = self.change.result
        self.losses.change = found
        self._show_pictures(shown_parameters(frame.model.architecture), found)
        title = tr("What one update moves")
        hint = tr("Measuring…")
        if found is not None:
            if found.ahead:
                title = tr("What update {n:,} will move", n=found.first + 1)
            else:
                title = tr("What update {n:,} moved", n=found.first + 1)
            hint = tr(
                "The total loss E of these steps goes from {before} to {after}. The update learns "
                "from a batch of other data, so a loss here may rise.",
                before=number(float(found.losses[0].sum()), 5),
                after=number(float(found.losses[1].sum()), 5),
            )
        self.set_heading(title, hint, dated=False)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if found := self.change.result:
            pairs = enumerate(zip(*found.losses, strict=True))
            rows = [(f"E_{t}", before, after, after - before) for t, (before, after) in pairs]
            rows += [(f"norm of the change in {n}", None, None, v) for n, v in found.norms.items()]
        return Table(("quantity", "before", "after", "change"), rows)

    def _show_pictures(self, names: tuple[str, ...], change: Change | None) -> None:
        """One for each parameter that this cell has."""
        for place, name in enumerate(names):
            if name not in self.matrices:
                self.matrices[name] = ChartWidget(self)
                self._pictures.insertWidget(place, self.matrices[name], 1)
        for name, picture in self.matrices.items():
            picture.setVisible(change is not None and name in names)
            if change is not None and name in names:
                picture.show_chart(_change_chart(name, change))


class LossChanges(StepCanvas):
    has_text_in_columns = True

    def __init__(self, inspection: Inspection, axis: TimeAxis) -> None:
        super().__init__(inspection, axis, 130)
        self.setAccessibleName(tr("Each loss, before and after"))
        self.alone = True
        self.change: Change | None = None

    def tokens_below(self) -> tuple[str, ...]:
        return self.frame.passage.names

    def draw_layer(self, painter: QPainter) -> None:
        self.draw_columns(painter)

    def draw(self, painter: QPainter) -> None:
        if self.change is None or len(self.change.losses[0]) != len(self.frame.passage):
            return
        before, after = self.change.losses
        plot = self.plot()
        line = theme.px(15)
        change = np.nan_to_num(after - before)
        middle = (2 * line + plot.bottom()) / 2
        reach = (plot.bottom() - 4 * line) / 2
        names = {
            line / 2: tr("E<sub>t</sub> before"),
            1.5 * line: tr("after"),
            middle: tr("change"),
        }
        for y, name in names.items():
            self.draw_gutter_label(painter, y, name)
        draw_rule(painter, plot.left(), plot.right(), middle, "line")
        self.clip_to_columns(painter)
        for t in self.axis.visible:
            if not self.frame.passage.scored[t]:
                continue
            for index, losses in enumerate((before, after)):
                box = self.cell(t, index * line, line)
                draw_if_it_fits(painter, box, fixed(losses[t], 3), "ink", 11)
            height = change[t] / (np.abs(change).max() or 1) * reach
            bar = self.cell(t, middle - height, height, self.axis.column * 0.18).normalized()
            painter.fillRect(bar, theme.colour("forward"))
            box = self.cell(t, bar.top() - line if height > 0 else bar.bottom(), line)
            digits = 2 if self.axis.column >= theme.px(56) or abs(change[t]) >= 1e-3 else 1
            text = number(change[t], digits)
            if height > 0:
                text = f"+{text}"
            draw_if_it_fits(painter, box, text, "muted", 10)

    def describe(self, point: QPointF) -> str:
        t = self.axis.step_at(point.x())
        if self.change is None or t is None or t >= len(self.change.losses[0]):
            return ""
        before, after = (exact(losses[t]) for losses in self.change.losses)
        return tip(html("E<sub>{t}</sub>: {a} → {b}", t=t, a=before, b=after))


def _change_chart(name: str, change: Change) -> Chart:
    sides = {
        "U": (tr("to unit"), tr("input")),
        "W": (tr("to unit"), tr("from unit")),
        "V": (tr("output"), tr("from unit")),
    }
    down, across = sides.get(name, (tr("row"), tr("column")))
    values = change.moved[name]
    group = change.groups[name]
    rows, columns = (
        (np.arange(count) + 0.5) * size - 0.5  # the middle of each group
        for count, size in zip(values.shape, group, strict=True)
    )
    note = ""
    if group != (1, 1):
        note = tr("Each cell is the largest of {down} × {across}.", down=group[0], across=group[1])
    size = number(change.norms[name])
    row_names, column_names = change.tokens[name]
    return Chart(
        Axis(across, whole=True, labels=column_names),
        Axis(down, whole=True, labels=row_names, downward=True),
        [Heatmap(f"Δ{name}", columns, rows, values.T, signed=True)],
        title=tr("Change in {name}, of length {size}", name=name, size=size),
        note=note,
    )
