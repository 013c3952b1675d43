"""The charts of "Why it vanishes"."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rnnviz.analysis.flow import BINS, Flow, SlopeHistogram
from rnnviz.analysis.model import Model
from rnnviz.analysis.spectrum import Spectrum
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, number, percent
from rnnviz.gui.views.common.chart import (
    Axis,
    Band,
    Bars,
    Chart,
    Dots,
    Line,
    Mark,
    Markup,
    Series,
    rich,
)
from rnnviz.gui.views.common.history_plot import update_axis
from rnnviz.gui.views.common.terms import rest_of_state, symbol
from rnnviz.gui.views.vanishing import words
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.slopes import s_is_only_output

_LOG_ABOVE = 10  # a factor, beyond which a linear scale could not show where 1 is


def distance_chart(
    model: Model, flow: Flow, real: Flow | None, reach: int | None, log: bool
) -> Chart:
    """`real` is given beside a what-if. Training cuts off what lies beyond `reach`."""
    series: list[Series] = []
    term = "s"
    carried = flow.state
    if flow.cell is not None and s_is_only_output(model.cell):
        term = "c"
        carried = flow.cell
    if not log:
        distances = np.arange(len(flow.state))
        series.append(Band("", distances, carried, "gradient", low=0 * distances))
    if real is not None:
        name = tr("real network") if model.w_scale == 1 else tr("real W")
        if real.cell is not None and term == "s":
            name = tr("{name} (s and {rest} joined)", name=name, rest=rest_of_state(model.cell))
        series.append(_by_distance(name, real.by_distance, "dropped"))
    at_state = Markup(symbol(model.cell, term, "t", "k"))
    series.append(replace(_by_distance(at_state, carried, "gradient"), dots="all"))
    if flow.cell is not None and term == "s":
        at_cell = Markup(symbol(model.cell, "c", "t", "k"))
        series.append(_by_distance(at_cell, flow.cell, theme.colours.series[0]))
    if flow.without_attention is not None and term == "s":
        alone = _by_distance(tr("at s, by the chain alone"), flow.without_attention, "gradient")
        series.append(replace(alone, stroke="dashed"))
    if reach is not None and reach < len(flow.counts) - 1:
        series.append(Mark(tr("training's reach"), x=reach))

    note = ""
    if not np.isfinite(flow.by_distance).all():
        note = tr("Where the line is missing, the numbers overflow.")
    elif log and not carried.all():
        note = tr("Where the line is missing, it is 0.")
    size = _size_axis("flow", real is not None, log)
    return Chart(_distance_axis(model), size, series, note=note)


def training_chart(flows: dict[int, Flow], what_if: bool, log: bool) -> Chart:
    """`flows` has one for each stored update."""
    lines = []
    distances = some_distances(flows[max(flows)])
    for distance, colour in zip(distances, theme.colours.series, strict=False):
        sizes = [_at(flow, distance) for flow in flows.values()]
        lines.append(Line(_distance_name(distance), list(flows), sizes, colour, dots="all"))
    note = ""
    if len(flows) == 1:
        note = tr("Press Train to see how the gradient changes as the network learns.")
    elif what_if:
        note = tr("Over training, without the what-if")
    size = _size_axis("flow in training", False, log)
    return Chart(update_axis(max(flows)), size, lines, note=note)


def depth_chart(flow: Flow, what_if: bool, log: bool) -> Chart:
    from_the_top = flow.by_layer[::-1]
    places = np.arange(len(from_the_top))
    lines = [
        Line(_distance_name(distance), places, from_the_top[:, distance], colour, dots="all")
        for distance, colour in zip(some_distances(flow), theme.colours.series, strict=False)
    ]
    names = [tr("layer {layer}", layer=layer) for layer in places[::-1].tolist()]
    layers = Axis(tr("layer, from the top down"), labels=names)
    return Chart(layers, _size_axis("depth", what_if, log), lines)


def factor_chart(model: Model, flow: Flow) -> Chart:
    cell = model.cell
    if flow.w_factor is not None and flow.activation_factor is not None:
        lines = [
            _by_distance("W", flow.w_factor, "W"),
            _by_distance(tr("activation"), flow.activation_factor, "forward"),
            _by_distance(tr("both"), flow.step_factor, "gradient"),
        ]
    else:
        lines = [_by_distance(tr("whole step"), flow.step_factor, "gradient")]
        if flow.slopes and (cell.keep_gate or not cell.has_W):
            name = tr("mean share kept")
            if cell.keep_gate:
                name = tr("mean gate {gate}", gate=cell.keep_gate)
            lines.append(_by_distance(name, np.full(len(flow.counts), flow.slopes.mean), "forward"))
    log = any((line.ys > _LOG_ABOVE).any() for line in lines)
    factor = Axis(tr("factor"), log=log, held=_scale_name("factors", bool(model.intervention)))
    one = Mark(tr("1: neither shrinks nor grows"), y=1)
    return Chart(_distance_axis(model), factor, [one, *lines], note=words.factor_note(model, flow))


def slope_chart(slopes: SlopeHistogram, cell: Cell) -> Chart:
    lowest = percent(slopes.shares[0])
    highest = percent(slopes.shares[-1])
    always = percent(slopes.always_shut)
    mean = fixed(slopes.mean, 3)
    if cell.keep_gate:
        title = tr(cell.signals.get(cell.keep_gate, (cell.keep_gate,))[0])
        quantity = tr("{gate}: 0 forgets, 1 keeps", gate=cell.keep_gate)
        note = tr("{low} under 0.1, {high} over 0.9", low=lowest, high=highest)
    elif not cell.has_W:
        part = rich(cell.state[-1])
        title = tr("The share of its state that a unit keeps")
        quantity = Markup(f"∂{part}<sub>k</sub>/∂{part}<sub>k−1</sub>")
        note = tr("{mean} on average; the gradient lasts in the units that keep most", mean=mean)
        if slopes.bottom:
            note = tr("Its size is {mean} on average. Below 0, the state changes sign.", mean=mean)
    elif not cell.flat_means:
        title = tr("The cell's slope")
        quantity = "|∂s/∂a|"
        note = tr("{mean} on average", mean=mean)
    elif cell.flat_means == "dead":
        title = tr("Dead units: {share}", share=always)
        quantity = tr("activation's slope")
        note = tr("{share} are off at an average step", share=lowest)
    else:
        title = tr("Saturated: {share}", share=lowest)
        quantity = tr("activation's slope")
        note = tr("slope under 0.1; {always} of units are always saturated", always=always)
    edges = np.linspace(slopes.bottom, slopes.top, BINS + 1)
    width = edges[1] - edges[0]
    bars = Bars(
        tr("share of all units at all steps"),
        edges[:-1] + width / 2,
        100 * slopes.shares,
        width=0.88 * width,
        in_key=False,
        notes=[f"{low:z.3g} – {high:z.3g}" for low, high in pairwise(edges.round(9))],
    )
    x = Axis(quantity, limits=(slopes.bottom, slopes.top))
    return Chart(x, Axis(tr("share of values"), "%", held="slopes"), [bars], title=title, note=note)


def unit_circle() -> Line:
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 360))
    return Line("", circle.real, circle.imag, "muted", width=1.2)


def eigenvalue_chart(spectra: tuple[Spectrum, ...], cell: Cell) -> Chart:
    series: list[Series] = [unit_circle()]
    colours = ("W",) if len(spectra) == 1 else theme.colours.series
    for index, block in enumerate(spectra):
        name = f"W<sub>{rich(block.block)}</sub>" if block.block else "W"
        sizes = f"ρ = {number(block.radius)}, σ₁ = {number(block.largest_singular)}"
        values = block.eigenvalues
        dots = Dots(
            Markup(f"{name} ({sizes})"),
            values.real,
            values.imag,
            colours[index % len(colours)],
            size=6 if len(values) * len(spectra) <= 128 else 4,
            notes=[f"|λ| = {exact(abs(value))}" for value in values.tolist()],
        )
        series.append(dots)
    radii = np.array([block.radius for block in spectra])
    reach = float(np.ceil(4.2 * radii[radii < 1e100].max(initial=1))) / 4  # in quarters
    return Chart(
        Axis(tr("real part"), limits=(-reach, reach)),
        Axis(tr("imaginary part"), limits=(-reach, reach)),
        series,
        title=tr("Eigenvalues of W, and the unit circle"),
        note=words.eigenvalue_note(cell),
        same_scale=True,
    )


def some_distances(flow: Flow) -> list[int]:
    farthest = len(flow.counts) - 1
    return sorted({0, farthest // 4, farthest // 2, farthest})


def _by_distance(name: str, values: Floats, colour: str) -> Line:
    return Line(name, np.arange(len(values)), values, colour)


def _distance_axis(model: Model) -> Axis:
    return Axis(words.distance_label(model), whole=True)


def _size_axis(name: str, what_if: bool, log: bool) -> Axis:
    if log:
        return Axis(tr("gradient size"), log=True, held=_scale_name(name, what_if))
    # After a what-if that explodes, a linear scale that held still would show nothing else.
    return Axis(tr("gradient size"), limits=(0, None), held="" if what_if else name)


def _scale_name(name: str, what_if: bool) -> str:
    return f"{name}, what if" if what_if else name


def _distance_name(steps: int) -> str:
    return tr("distance {steps}", steps=steps)


def _at(flow: Flow, distance: int) -> float:
    return float(flow.by_distance[distance]) if distance < len(flow.counts) else np.nan
