"""The map of states for numbers. A dot's colour is the output that the network gives there."""

from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor

from rnnviz.analysis.maps import NumberMap, number_map
from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured
from rnnviz.gui.kit.formatting import html, number, percent, tip
from rnnviz.gui.kit.widgets import Choice, describe, label, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.meaning.map_chart import Group, Map, MapChart
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

_SHADES = 5


class NumberMapView(MeasuredView):
    hint_is_key = True
    stays_on_rewind = True

    def build(self) -> None:
        self.map = Measurement[NumberMap](rest=4)
        self.add_control(label(tr("Colour by"), "caption"))
        self.output = self.add_control(Choice())
        self.output.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        describe(self.output, tr("Colour by"))
        self.output.activated.connect(partial(self.inspection.set_option, "output"))
        self.chart = MapChart(self, self._describe)
        self.chart.chosen.connect(self._select)
        self.add_control(small_button(tr("Rescale"), self.chart.rescale, tr("Show every point.")))
        self.body.addWidget(self.chart, 1)
        self._drawn: tuple[object, ...] = ()
        self._names: list[str] = []
        self._column = 0

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        old = self.map.result
        self.measure(
            self.map, frame, model, partial(number_map, model, old.points if old else None)
        )
        self._list_outputs(frame)
        hint = tr("Measuring…")
        if (found := self.map.result) is None:
            self.chart.show_map(None)
        else:
            if (drawn := (found, frame.subject, self._column)) != self._drawn:
                self._drawn = drawn
                self._draw(frame, found)
            self.chart.select(self.inspection.selected if self.notes else -1)
            hint = tr(
                "Each dot is the state at one of {count:,} held-out steps, and the line is the "
                "steps on show. This page holds {share} of the states' variance.",
                count=len(found.points),
                share=percent(float(found.projection.shares.sum())),
            )
        self.set_heading(tr("Map of states"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        if (drawn := self.chart.map) is not None and (found := self.map.result) is not None:
            rows += [("shown", None, *place) for place in drawn.places[: drawn.large]]
            outputs = zip(found.outputs[:, self._column], found.points, strict=True)
            rows += [("held-out", output, *place) for output, place in outputs]
        return Table(("part", "output", "x", "y"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 640)

    def _list_outputs(self, frame: Frame) -> None:
        numbers = frame.model.corpus.numbers
        assert numbers is not None
        text = tr("the change that it forecasts") if numbers.ahead else tr("its output for {name}")
        names = [text.format(name=name[:20]) for name in numbers.output_names]
        if names != self._names:
            self._names = names
            self.output.clear()
            self.output.addItems(names)
        self._column = min(self.inspection.options.output, len(names) - 1)
        self.output.setCurrentIndex(self._column)

    def _draw(self, frame: Frame, found: NumberMap) -> None:
        # The path is read with the map's own weights, which may be a little older than the frame.
        passage = frame.stretch.passage(found.model) if frame.stretch else frame.passage
        path = found.projection(found.model.states_of(passage))
        labels = [*map(str, range(len(path))), *[""] * len(found.points)]
        places = np.concatenate((path, found.points))
        groups = _by_value(found.outputs[:, self._column])
        note = f"{self._names[self._column]}:"
        name = tr("the steps on show")
        drawn = Map(found.projection, places, labels, len(path), name, groups, True, note)
        self.chart.show_map(drawn, glide=True)

    def _describe(self, index: int) -> str:
        if (drawn := self.chart.map) is None or (found := self.map.result) is None:
            return ""
        if index < drawn.large:
            return tip(f"t = {index}")
        value = number(found.outputs[index - drawn.large, self._column], 4)
        return tip(html("{name}: {value}", name=self._names[self._column], value=value))

    def _select(self, index: int) -> None:
        if self.chart.map is not None and index < self.chart.map.large:
            self.inspection.select(index)


def _by_value(values: Floats) -> list[Group]:
    """Equal ranges of values. The first and the last have no end."""
    least, most = np.quantile(values, [0.02, 0.98]).tolist()
    edges = np.linspace(least, most, _SHADES + 1)[1:-1]
    ends = [number(edge, 3) for edge in edges]
    between = (f"{low} … {high}" for low, high in pairwise(ends))
    names = [f"< {ends[0]}", *between, f"≥ {ends[-1]}"]
    ranges = edges.searchsorted(values, "right")
    pixels = coloured(np.linspace(0.15, 1, _SHADES), SEQUENTIAL).tolist()
    return [
        Group(name, QColor(pixel).name(), np.flatnonzero(ranges == index))
        for index, (name, pixel) in enumerate(zip(names, pixels, strict=True))
    ]
