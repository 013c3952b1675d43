"""Weights: one parameter beside its gradient for the inspected text."""

import math
from functools import partial

from PySide6.QtCore import QSize

from rnnviz.analysis.matrices import MatrixAxis, MatrixPair, matrix_pair, shown_parameters
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.widgets import STRETCH, describe, label, panel, row
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.switch import Switch
from rnnviz.gui.views.weights.canvas import MatrixCanvas
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_TINY = 16  # the most hidden units at which a weight can be typed in


class WeightsView(MeasuredView):
    least_rest = 0.2

    def build(self) -> None:
        self.pair = Measurement[MatrixPair]()
        self.matrix = Switch(self.inspection, "matrix", {})  # its choices depend on the cell
        self._choices = row(self.matrix)
        self.add_control(panel(self._choices))
        self.controls.addSpacing(8)
        zooms = {
            "whole": (tr("Whole"), tr("The whole matrix at once.")),
            "names": (tr("Names"), tr("Close enough to name every row and column.")),
            "numbers": (tr("Numbers"), tr("Close enough to write every entry.")),
        }
        self.zoom = self.add_switch("matrix_zoom", zooms)
        self.controls.addSpacing(8)
        self.add_fit_button()
        self.canvas = MatrixCanvas(self.inspection)
        self.canvas.resized.connect(self.request_refresh)
        self.add_canvas(self.canvas)
        self._entry = (0, 0)
        self.entry_name = label()
        self.entry = LineField()
        self.entry.setFixedWidth(theme.px(110))
        describe(self.entry, tr("The chosen weight"))
        self.entry.returnPressed.connect(self._type_in)
        self.canvas.entry_chosen.connect(self._choose)
        advice = label(tr("Click a weight, type a new value, and press Enter."), "hint")
        self._by_hand = panel(row(self.entry_name, self.entry, advice, STRETCH))
        self.body.addWidget(self._by_hand)

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        name = self._shown_name(frame)
        self._offer(shown_parameters(model.architecture), name)
        self.canvas.name = name
        room = self.canvas.room()
        inputs = (frame.snapshot.model, model.intervention, frame.passage, room)
        work = partial(matrix_pair, model, frame.passage, name, room)
        self.measure(self.pair, frame, inputs, work, (name, frame.subject))
        self.canvas.show_pair(self.pair.result)
        editable = model.settings.hidden <= _TINY and model.matrix(name).ndim == 2
        self._by_hand.setVisible(editable and not self.figure)
        if editable:
            key, at = self._chosen(frame)
            self.entry_name.setText(f"{name}[{at[0]}, {at[1]}] =")
            if not self.entry.isModified():
                self.entry.setText(f"{model.stored.named[key][at]:.6g}")
        self.set_heading(f"{tr('Weights')} &nbsp;{name}", self._hint())

    def table(self, frame: Frame) -> Table:
        """What is on show, laid out as it is: never more entries than there are pixels."""
        if (pair := self.pair.result) is None:
            return Table(("matrix", "row"), [])
        down, across = self.canvas.window_on(pair)
        rows = []
        pooled = ""
        if down.step * across.step > 1:
            pooled = f" (largest magnitude of {down.step}x{across.step})"
        for side, name in enumerate((pair.name, f"dE/d{pair.name}")):
            lines = zip(_names(pair.rows, down), self.canvas.cells(side).tolist(), strict=True)
            rows += [(name + pooled, row, *values) for row, values in lines]
        return Table(("matrix", "row", *_names(pair.columns, across)), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 560)

    def _shown_name(self, frame: Frame) -> str:
        name: str = self.inspection.options.matrix
        return name if name in shown_parameters(frame.model.architecture) else "U"

    def _offer(self, names: tuple[str, ...], shown: str) -> None:
        """Makes sure of a button for each of these parameters, and for no other."""
        if tuple(self.matrix.buttons) != names:
            matrices = {
                "U": (tr("input U"), tr("From the input to the state.")),
                "W": (tr("recurrent W"), tr("From the previous state to the state.")),
                "V": (tr("output V"), tr("From the state to the logits.")),
            }
            own = tr("A learned parameter that the cell declares.")
            choices = {name: matrices.get(name, (name, own)) for name in names}
            self.matrix.hide()
            self.matrix.deleteLater()
            self.matrix = Switch(self.inspection, "matrix", choices)
            self._choices.addWidget(self.matrix)
        for name, button in self.matrix.buttons.items():
            button.setChecked(name == shown)

    def _chosen(self, frame: Frame) -> tuple[str, tuple[int, int]]:
        key = frame.model.parameter(self._shown_name(frame))
        rows, columns = frame.model.stored.named[key].shape
        return key, (min(self._entry[0], rows - 1), min(self._entry[1], columns - 1))

    def _choose(self, *at: int) -> None:
        self._entry = at[0], at[1]
        self.entry.setModified(False)
        self._refresh()

    def _type_in(self) -> None:
        try:
            value = float(self.entry.text().replace("−", "-"))
        except ValueError:
            value = math.nan  # the trainer refuses this, and says why
        if (frame := self.inspection.frame) is not None:
            key, at = self._chosen(frame)
            self.entry.setModified(False)
            self.session.set_weight(key, *at, value)

    def _hint(self) -> str:
        if (pair := self.pair.result) is None:
            return tr("Measuring…")
        down, across = self.canvas.window_on(pair)
        sizes = {"rows": pair.rows.length, "columns": pair.columns.length}
        if down.step * across.step > 1:
            shown = tr(
                "{rows:,} × {columns:,} entries: each cell shows the largest in magnitude of "
                "{down} × {across}.",
                **sizes,
                down=down.step,
                across=across.step,
            )
        elif (len(down), len(across)) == tuple(sizes.values()):
            shown = tr("All {rows:,} × {columns:,} entries.", **sizes)
        else:
            shown = tr(
                "Rows {top:,} to {bottom:,} and columns {left:,} to {right:,} of "
                "{rows:,} × {columns:,}.",
                **sizes,
                top=down[0],
                bottom=down[-1],
                left=across[0],
                right=across[-1],
            )
        gradient = tr("The gradient is of E = ΣE<sub>t</sub> on the inspected sequence.")
        if pair.truncate is not None and pair.name != "V":
            gradient = tr(
                "The gradient is of E = ΣE<sub>t</sub> on the inspected sequence, "
                "truncated at K = {limit}.",
                limit=pair.truncate,
            )
        return f"{shown} {gradient}"


def _names(axis: MatrixAxis, shown: range) -> list[str]:
    if shown.step == 1:
        return [axis.name(index) for index in shown]
    return [f"{first} to {min(first + shown.step, axis.length) - 1}" for first in shown]
