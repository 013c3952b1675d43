"""The plots of "Why it vanishes". Each `show_` method returns a title and a key for its caption."""

import numpy as np
import pyqtgraph as pg

from rnnviz.analysis.flow import BINS, Flow
from rnnviz.analysis.model import Model
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, html, percent, tip
from rnnviz.gui.kit.scales import round_ticks, round_up
from rnnviz.gui.session.inspection import Inspection
from rnnviz.gui.views.common.measured import guide
from rnnviz.gui.views.common.plot import DASHED, Plot, key, key_entry, log10, pen
from rnnviz.gui.views.common.terms import rest_of_state, symbol
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell

Caption = tuple[str, str]
Lines = dict[str, tuple[Floats, str, float]]  # name, as rich text → values, colour, width
_LOG_ABOVE = 10  # a factor, beyond which a linear scale could not show where 1 is


class _ByDistance(Plot):
    def __init__(self, inspection: Inspection, y_label: str, figure: bool) -> None:
        super().__init__(tr("distance t − k, in steps"), y_label, figure)
        self.inspection = inspection
        self.lines = Lines()
        self.distance_label = ""

    def name_distance(self, text: str) -> None:
        if text != self.distance_label:
            self.distance_label = text
            self.label_axis("bottom", text)

    def draw_lines(self, lines: Lines, log: bool) -> list[str]:
        """Returns their entries in the key."""
        self.lines = lines
        self.keep_only([*lines, "guide"] if lines else [])
        for name, (values, colour, width) in lines.items():
            stroke = pen(colour, width if len(values) < 400 else 1)
            self.line(name, np.arange(len(values)), log10(values) if log else values, stroke)
        self.set_x_range(0, max([1, *(len(values) - 1 for values, _, _ in lines.values())]))
        return [key_entry("", colour) + name for name, (_, colour, _) in lines.items()]

    def describe(self, x: float, y: float) -> str:
        d = round(x)
        found = [f"{n}: {exact(v[d])}" for n, (v, _, _) in self.lines.items() if 0 <= d < len(v)]
        return tip(_distance(d), *found) if found else ""


class DistanceChart(_ByDistance):
    def __init__(self, inspection: Inspection, figure: bool) -> None:
        super().__init__(inspection, tr("norm (log)"), figure)

    def show_flow(
        self, model: Model, flow: Flow | None, real: Flow | None, reach: int | None, patient: bool
    ) -> Caption:
        """`real` is given beside a what-if. Training cuts off what lies beyond `reach`."""
        colours = theme.colours
        lines = Lines()
        if real is not None:
            name = tr("real network") if model.w_scale == 1 else tr("real W")
            if real.cell is not None:
                name = tr("{name} (s and {rest} joined)", name=name, rest=rest_of_state(model.cell))
            lines[name] = real.by_distance, colours.dropped, 2
        if flow is not None:
            lines[symbol(model.cell, "s", "t", "k")] = flow.state, colours.gradient, 2
            if flow.cell is not None:
                lines[symbol(model.cell, "c", "t", "k")] = flow.cell, colours.W, 2
            if flow.without_attention is not None:
                lines[tr("at s, by the chain alone")] = flow.without_attention, colours.forward, 1.5
        scale = self.inspection.log_scales["flow" if real is None else "flow, what if"]
        if lines:
            scale.include(np.concatenate([values for values, _, _ in lines.values()]), patient)
        entries = self.draw_lines(lines, log=True)
        self.set_log_y_range(scale)
        if flow is not None:
            if reach is None:
                self.keep_only(lines)
            else:
                guide(self, "guide", [reach, reach], [scale.low, scale.high])
            if not np.isfinite(flow.by_distance).all():
                entries.append(tr("where the line is missing, the numbers overflow"))
            elif not flow.state.all():
                entries.append(tr("where the line is missing, it is 0"))
            if reach is not None and reach < len(flow.by_distance) - 1:
                entries.append(key_entry(tr("training's reach"), colours.muted, DASHED))
        return tr("Gradient against distance"), key(entries)


class FactorChart(_ByDistance):
    def __init__(self, inspection: Inspection, figure: bool) -> None:
        super().__init__(inspection, tr("factor"), figure)
        self.item.getAxis("left").setWidth(theme.px(42))

    def show_flow(self, flow: Flow | None, cell: Cell, what_if: bool) -> Caption:
        colours = theme.colours
        lines = Lines()
        if flow is not None and flow.w_factor is not None and flow.activation_factor is not None:
            lines["W"] = flow.w_factor, colours.forward, 1.5
            lines[tr("activation")] = flow.activation_factor, colours.right, 1.5
            lines[tr("both")] = flow.step_factor, colours.gradient, 2
        elif flow is not None:
            lines[tr("whole step")] = flow.step_factor, colours.gradient, 2
            if flow.slopes and (cell.keep_gate or not cell.has_W):
                name = tr("mean share kept")
                if cell.keep_gate:
                    name = tr("mean gate {gate}", gate=cell.keep_gate)
                lines[name] = np.full(len(flow.counts), flow.slopes.mean), colours.right, 1.5
        name = "factors, what if" if what_if else "factors"
        ceiling = self.inspection.ceilings[name]
        scale = self.inspection.log_scales[name]
        every = np.concatenate([[1.0], *(values for values, _, _ in lines.values())])
        ceiling.include(every, least=1.5)
        scale.include(every)
        log = ceiling.top > _LOG_ABOVE
        entries = self.draw_lines(lines, log)
        if log:
            self.set_log_y_range(scale)
            entries.append(tr("log scale"))
        else:
            self.set_y_range(0, ceiling.top)
        if flow is not None:
            guide(self, "guide", [0, len(flow.counts)], [0, 0] if log else [1, 1])
        return tr("Each step back multiplies it by"), key(entries)


class TrainingChart(Plot):
    def __init__(self, inspection: Inspection, figure: bool) -> None:
        super().__init__(tr("update"), tr("norm (log)"), figure)
        self.inspection = inspection
        self.flows = dict[int, Flow]()
        self.distances = list[int]()
        self._now = pg.ScatterPlotItem(size=6, pen=None)
        self.item.addItem(self._now, ignoreBounds=True)

    def show_flows(self, flows: dict[int, Flow], what_if: bool) -> Caption:
        self.flows = flows
        scale = self.inspection.log_scales["flow in training"]
        entries = []
        farthest = len(flows[max(flows)].counts) - 1 if flows else 0
        self.distances = sorted({0, farthest // 4, farthest // 2, farthest}) if flows else []
        self.keep_only(self.distances)
        updates = list(flows)
        spots = []
        for d, colour in zip(self.distances, theme.colours.series, strict=False):
            values = np.array([_at(flow, d) for flow in flows.values()])
            scale.include(values)
            self.line(d, updates, log10(values), pen(colour, 1.5))
            entries.append(key_entry(d, colour))
            if 0 < values[-1] < np.inf:
                spots.append({"pos": (updates[-1], log10(values[-1])), "brush": colour})
        self._now.setData(spots)
        end = round_up(max([99, *updates]) + 1)
        self.set_x_range(-0.015 * end, end)
        if len(flows) == 1:
            entries.append(tr("(train to draw lines)"))
        self.set_log_y_range(scale)
        title = tr("Over training, without the what-if") if what_if else tr("Over training")
        return title, key([tr("at distance"), *entries]) if entries else ""

    def describe(self, x: float, y: float) -> str:
        if not self.flows:
            return ""
        update = min(self.flows, key=lambda known: abs(known - x))
        values = (f"{_distance(d)}: {exact(_at(self.flows[update], d))}" for d in self.distances)
        return tip(tr("update {update:,}", update=update), *values)


class DepthChart(Plot):
    def __init__(self, inspection: Inspection, figure: bool) -> None:
        super().__init__(tr("layer, from the top down"), tr("norm (log)"), figure)
        self.inspection = inspection
        self.sizes = dict[int, Floats]()

    def show_flow(self, flow: Flow | None, distances: list[int], what_if: bool) -> Caption:
        by_layer = flow.by_layer[::-1] if flow else np.zeros((1, 0))
        self.sizes = {d: by_layer[:, d] for d in distances if d < by_layer.shape[1]}
        self.keep_only(self.sizes)
        scale = self.inspection.log_scales["depth, what if" if what_if else "depth"]
        entries = []
        for (d, values), colour in zip(self.sizes.items(), theme.colours.series, strict=False):
            scale.include(values)
            self.line(d, range(len(values)), log10(values), pen(colour, 1.5))
            entries.append(key_entry(d, colour))
        top = len(by_layer) - 1
        self.item.setXRange(-0.1, top + 0.1, padding=0)
        self.set_ticks("bottom", [(place, str(top - place)) for place in range(top + 1)])
        self.set_log_y_range(scale)
        return tr("Gradient against depth"), key([tr("at distance"), *entries]) if entries else ""

    def describe(self, x: float, y: float) -> str:
        if not self.sizes:
            return ""
        top = len(self.sizes[0]) - 1
        place = min(max(round(x), 0), top)
        values = (f"{_distance(d)}: {exact(sizes[place])}" for d, sizes in self.sizes.items())
        return tip(tr("layer {layer}", layer=top - place), *values)


def _share(value: float) -> str:
    """As rich text, in which “<1%” would otherwise start a tag."""
    return html("{share}", share=percent(value))


def _distance(steps: int) -> str:
    return tr("distance {steps}", steps=steps)


def _at(flow: Flow, distance: int) -> float:
    return float(flow.by_distance[distance]) if distance < len(flow.counts) else np.nan


class SlopeChart(Plot):
    def __init__(self, figure: bool) -> None:
        super().__init__("", tr("% of values"), figure)
        self.item.getAxis("left").setWidth(theme.px(42))
        self.item.setXRange(0, 1, padding=0)
        self.shares: Floats = np.zeros(BINS)
        self._bars = pg.BarGraphItem(
            x=(np.arange(BINS) + 0.5) / BINS,
            width=0.86 / BINS,
            height=self.shares,
            pen=pg.mkPen(None),
            brush=theme.colours.right,
        )
        self.item.addItem(self._bars, ignoreBounds=True)
        self._quantity = ""
        self._top = 1.0

    def show_flow(self, flow: Flow | None, cell: Cell) -> Caption:
        slopes = flow.slopes if flow else None
        self.shares, self._top = (slopes.shares, slopes.top) if slopes else (np.zeros(BINS), 1.0)
        self._bars.setOpts(height=100 * self.shares)
        self.set_ticks("bottom", [(v, f"{v * self._top:g}") for v in round_ticks(0, 1, 2)])
        self.set_y_range(0, 100)
        lowest = _share(self.shares[0])
        highest = _share(self.shares[-1])
        always = _share(slopes.always_shut) if slopes else ""
        mean = fixed(slopes.mean, 3) if slopes else ""
        if cell.keep_gate:
            label = cell.signals.get(cell.keep_gate, (cell.keep_gate,))[0]
            title = html("{name}", name=tr(label))
            quantity = tr("{gate}: 0 forgets, 1 keeps", gate=cell.keep_gate)
            details = tr("{low} under 0.1, {high} over 0.9", low=lowest, high=highest)
        elif not cell.has_W:
            part = cell.state[-1]
            title = tr("The share of its state that a unit keeps")
            quantity = f"|∂{part}<sub>k</sub>/∂{part}<sub>k−1</sub>|"
            details = tr(
                "{mean} on average; the gradient lasts in the units that keep most", mean=mean
            )
        elif not cell.flat_means:
            title = tr("The cell's slope")
            quantity = "|∂s/∂a|"
            details = tr("{mean} on average", mean=mean)
        elif cell.flat_means == "dead":
            title = tr("Dead units: {share}", share=always or "…")
            quantity = tr("activation's slope")
            details = tr("{share} are off at an average step", share=lowest)
        else:
            title = tr("Saturated: {share}", share=lowest or "…")
            quantity = tr("activation's slope")
            details = tr("slope under 0.1; {always} of units are always saturated", always=always)
        if quantity != self._quantity:
            self._quantity = quantity
            self.label_axis("bottom", quantity)
        return title, details if flow else ""

    def describe(self, x: float, y: float) -> str:
        index = min(BINS - 1, max(0, int(x * BINS)))
        text = tr(
            "{low} to {high}: {share} of all units at all steps",
            low=fixed(self._top * index / BINS, 1),
            high=fixed(self._top * (index + 1) / BINS, 1),
            share=html("{share}", share=percent(self.shares[index], 3)),
        )
        return tip(text)
