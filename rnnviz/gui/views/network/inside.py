"""The network view's Inside: which cell is opened, in which pass, and the controls for that."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html
from rnnviz.gui.kit.widgets import describe
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.i18n import in_context, tr

if TYPE_CHECKING:
    from rnnviz.gui.views.network.cell_diagram import CellCanvas


class Inside:
    def __init__(self, view: View) -> None:
        self._view = view
        self._inspection = view.inspection
        self.steps_back = view.add_control(QSpinBox(prefix="t − "))
        explanation = tr("Follow the selected loss's gradient into an earlier step.")
        describe(self.steps_back, tr("Steps back"), explanation)
        self.steps_back.valueChanged.connect(partial(self._inspection.set_option, "steps_back"))
        passes = {
            "forward": (tr(in_context("pass", "Forward")), tr("Show the value on each wire.")),
            "backward": (
                tr(in_context("pass", "Backward")),
                tr("Show the selected loss's gradient on each wire."),
            ),
        }
        self.passes = view.add_switch("inside", passes)
        self.steps_back.setFixedHeight(theme.px(20))  # any taller, and it would move the rows
        self.steps_back.hide()
        self.passes.hide()

    @cached_property
    def canvas(self) -> "CellCanvas":
        from rnnviz.gui.views.network.cell_diagram import CellCanvas

        canvas = CellCanvas(self._inspection)
        canvas.setAccessibleName(tr("The cell, opened"))
        return canvas

    def refresh(self, frame: Frame) -> None:
        options = self._inspection.options
        showing = options.network == "inside"
        self.passes.setVisible(showing)
        self.steps_back.setVisible(showing and options.inside == "backward")
        if not showing:
            return

        from rnnviz.gui.views.network.opened_cell import OpenedCell

        track, step, loss = self._place(frame)
        with QSignalBlocker(self.steps_back):
            self.steps_back.setPrefix("t + " if track.is_reverse else "t − ")
            self.steps_back.setMaximum(len(self._way_back(frame)) - 1)
            self.steps_back.setValue(options.steps_back)
        self._view.analyse(
            (frame, track.index, step, loss),
            lambda progress: OpenedCell.of(frame, track, step, loss),
            self.canvas.show_cell,
            quick=True,
        )

    def heading(self, frame: Frame) -> tuple[str, str]:
        """The view's title and hint."""
        track, step, loss = self._place(frame)
        if loss is None:
            title = html(tr("Inside the cell at t = {t}"), t=step)
            hint = html(tr("numbers are for unit {unit}"), unit=self._inspection.unit)
        else:
            title = html(tr("The gradient of E<sub>{t}</sub> in step {k}"), t=loss, k=step)
            hint = tr("numbers are norms over all units")
        if chain := chain_name(frame.model, track.index):
            hint = f"{chain}; {hint}"
        return title, hint

    def _way_back(self, frame: Frame) -> range:
        """The steps from the selected one to the start. A decoder's go on into the encoder."""
        t = self._inspection.selected
        track = Track.of(frame.model, frame.passage).at(t)
        return range(t, track.columns.stop) if track.is_reverse else range(t, -1, -1)

    def _place(self, frame: Frame) -> tuple[Track, int, int | None]:
        """The chain and the step to open, and for the backward pass the step of the loss."""
        options = self._inspection.options
        t = self._inspection.selected
        track = Track.of(frame.model, frame.passage)
        losses = np.flatnonzero(frame.passage.scored).tolist()
        if options.inside == "forward" or not losses:
            return track.at(t), t, None
        way = self._way_back(frame)
        step = way[min(options.steps_back, len(way) - 1)]
        # A step that has no loss of its own shows the next one's.
        loss = next((later for later in losses if later >= t), losses[-1])
        return track.at(step), step, loss
