"""Ranks the units by what silencing each does to one prediction, and holds the chosen ones."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox

from rnnviz.analysis.influence import Question, silencing_effects
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html, percent, shown
from rnnviz.gui.kit.widgets import STRETCH, describe, label, panel, row, small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.meaning.parts import unit_name
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_LISTED = 40


class SilenceView(MeasuredView):
    least_rest = 1.0

    def build(self) -> None:
        self.effects = Measurement[tuple[float, Floats]]()
        self.ranked: list[tuple[int, int, float]] = []  # layer, unit, and the probability left
        self.bars = RankedBars(tr("Units by the effect of silencing"))
        self.bars.chosen.connect(self._toggle)
        self.add_canvas(self.bars)
        self.unit = QSpinBox()
        self.value = QDoubleSpinBox(minimum=-10, maximum=10, singleStep=0.25)
        self.hold = small_button(tr("Hold it"), self._hold, tr("At every step, in every view."))
        self.release = small_button(tr("Release all"), self.inspection.end_what_ifs)
        for box, name in ((self.unit, tr("Unit")), (self.value, tr("Value"))):
            describe(box, name)
            box.setMinimumWidth(theme.px(64))
        self.unit.valueChanged.connect(self.inspection.select_unit)
        names = label(tr("Or clamp unit"), "caption"), label(tr("at"), "caption")
        controls = names[0], self.unit, names[1], self.value, self.hold, self.release
        self.body.addWidget(by_hand := panel(row(*controls, STRETCH)))
        if self.figure:
            by_hand.hide()

    def refresh(self, frame: Frame) -> None:
        # Against the network with no unit held, or the list would reshuffle at each click.
        model = frame.model.what_if(replace(frame.model.intervention, clamps=()))
        passage, t = frame.passage, max(self.inspection.selected, frame.passage.source)
        work = partial(silencing_effects, model, Question.at(model, passage, t))
        inputs = (frame.snapshot.model, model.intervention)
        self.measure(self.effects, frame, inputs, work, (passage, t))
        self.ranked, self.bars.bars, token = [], (), shown(passage.targets[t])[:20]
        if self.effects.result is not None:
            real, silenced = math.exp(self.effects.result[0]), np.exp(self.effects.result[1])
            order = np.argsort(silenced, axis=None, kind="stable")[:_LISTED]
            places = zip(*np.unravel_index(order, silenced.shape), strict=True)
            self.ranked = [(int(n), int(i), float(silenced[n, i])) for n, i in places]
            rows = [(tr("none"), real, "green")]
            rows += [(unit_name(model, n, i), p, "blue") for n, i, p in self.ranked]
            most = max(p for _, p, _ in rows) or 1
            self.bars.bars = [Bar(name, p / most, percent(p, 1), c) for name, p, c in rows]
        held = {clamp[:2] for clamp in self.inspection.options.clamps}
        self.bars.lit = {i for i, unit in enumerate(self.ranked, 1) if unit[:2] in held}
        self.bars.heading = tr("the probability of “{token}” with one unit silenced", token=token)
        self.unit.blockSignals(True)
        self.unit.setMaximum(model.settings.hidden - 1)
        if not self.unit.hasFocus():
            self.unit.setValue(self.inspection.unit)
        self.unit.blockSignals(False)
        self.release.setEnabled(bool(frame.model.intervention))
        hint = tr(
            "The shortest bar matters most at t = {t}. Click one to silence that unit everywhere."
        )
        self.set_heading(tr("Silence a unit"), html(hint, t=t))

    def table(self, frame: Frame) -> Table:
        return Table(("layer", "unit", "probability"), self.ranked)

    def _toggle(self, index: int) -> None:
        if not index:
            self.inspection.set_option("clamps", ())
            return
        layer, unit, _ = self.ranked[index - 1]
        self.inspection.clamp(layer, unit, None if index in self.bars.lit else 0.0)
        self.inspection.select_unit(unit)

    def _hold(self) -> None:
        self.inspection.clamp(self.inspection.frame_chain, self.unit.value(), self.value.value())
