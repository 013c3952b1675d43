"""Ranks the units by what silencing each does to one prediction, and holds the chosen ones."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox

from rnnviz.analysis.influence import Outcome, silencing_effects
from rnnviz.analysis.model import Model
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html, percent, shown
from rnnviz.gui.kit.widgets import STRETCH, describe, label, panel, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.meaning.parts import unit_name
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_LISTED = 40
_DRAWN = 12


class Effects(NamedTuple):
    token: str  # whose probability these are
    real: float
    silenced: Floats  # with each unit silenced in turn, (chains, H)


def _effects(model: Model, frame: Frame, text: str, t: int, progress: Progress) -> Effects:
    passage = frame.passage
    if passage.own and frame.model.intervention.clamps:  # the clamps may have changed its answer
        passage = model.passage(text)
        t = min(t, len(passage) - 1)
    real, silenced = silencing_effects(model, Outcome.at(model, passage, t), progress)
    return Effects(passage.targets[t], math.exp(real), np.exp(silenced))


class SilenceView(MeasuredView):
    least_rest = 1.0

    def build(self) -> None:
        self.effects = Measurement[Effects]()
        self.ranked: list[tuple[int, int, float]] = []  # chain, unit, and the probability left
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
        controls = row(
            label(tr("Or clamp unit"), "caption"),
            self.unit,
            label(tr("at"), "caption"),
            self.value,
            self.hold,
            self.release,
            STRETCH,
        )
        by_hand = panel(controls)
        self.body.addWidget(by_hand)
        if self.figure:
            by_hand.hide()

    def refresh(self, frame: Frame) -> None:
        # Against the network with no unit held, or the list would reshuffle at each click.
        model = frame.model.what_if(replace(frame.model.intervention, clamps=()))
        t = max(self.inspection.selected, frame.passage.source)  # an encoder predicts nothing
        work = partial(_effects, model, frame, self.inspection.text, t)
        inputs = (frame.snapshot.model, model.intervention)
        self.measure(self.effects, frame, inputs, work, (frame.passage, t))
        self.ranked = []
        self.bars.bars = ()
        token = frame.passage.targets[t]
        if self.effects.result is not None:
            token, real, silenced = self.effects.result
            order = np.argsort(silenced, axis=None, kind="stable")[:_LISTED]
            places = zip(*np.unravel_index(order, silenced.shape), strict=True)
            self.ranked = [(int(n), int(i), float(silenced[n, i])) for n, i in places]
            self.bars.bars = self._bars(model, real)
        held = {clamp[:2] for clamp in self.inspection.options.clamps}
        self.bars.lit = {i for i, unit in enumerate(self.ranked) if unit[:2] in held}
        name = shown(token)[:20]
        self.bars.heading = (
            tr("the fall in the probability of “{token}”", token=name)
            if self.narrow
            else tr(
                "how far the probability of “{token}” falls when one unit is silenced", token=name
            )
        )
        self.unit.blockSignals(True)
        self.unit.setMaximum(model.settings.hidden - 1)
        if not self.unit.hasFocus():
            self.unit.setValue(self.inspection.unit)
        self.unit.blockSignals(False)
        self.release.setEnabled(bool(frame.model.intervention))
        hint = tr(
            "The longest bar matters most at t = {t}. Click one to silence that unit everywhere."
        )
        self.set_heading(tr("Silence a unit"), html(hint, t=t))

    def table(self, frame: Frame) -> Table:
        chains = frame.model.chains
        rows = [
            (chains[index].layer, unit, p, chains[index].role) for index, unit, p in self.ranked
        ]
        if frame.model.architecture.is_stack:
            return Table(("layer", "unit", "probability"), [each[:3] for each in rows])
        return Table(("layer", "unit", "probability", "role"), rows)

    def _bars(self, model: Model, real: float) -> list[Bar]:
        """Each is as long as the fall. The probabilities that are left would all look alike."""
        largest_fall = max(real - self.ranked[0][2], 1e-300)
        places = min(max(1, -1 - math.floor(math.log10(largest_fall))), 6)  # enough to show it
        bars = []
        for chain, unit, left in self.ranked[:_DRAWN]:
            text = f"{percent(real, places)} → {percent(left, places)}"
            bars.append(
                Bar(unit_name(model, chain, unit), (real - left) / largest_fall, text, "matters")
            )
        return bars

    def _toggle(self, index: int) -> None:
        chain, unit, _ = self.ranked[index]
        self.inspection.clamp(chain, unit, None if index in self.bars.lit else 0.0)
        self.inspection.select_unit(unit)

    def _hold(self) -> None:
        self.inspection.clamp(self.inspection.frame_chain, self.unit.value(), self.value.value())
