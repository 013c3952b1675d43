"""The charts of the Dynamics page: the portrait, and one point's eigenvalues and memories."""

import numpy as np

from rnnviz.analysis.dynamics.points import Kind, Point
from rnnviz.analysis.dynamics.portrait import Portrait
from rnnviz.analysis.dynamics.words import kind_name
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import shown
from rnnviz.gui.views.common.chart import Axis, Chart, Dots, Line, Series
from rnnviz.gui.views.meaning.map_chart import map_axis
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats

_MARKERS: dict[Kind, dict[str, object]] = {  # from the back to the front
    "slow": {"colour": "card", "outline": "ink", "size": 9},
    "source": {"colour": "muted", "shape": "square", "size": 10},
    "neutral": {"colour": "muted", "size": 10},
    "saddle": {"colour": "ink", "shape": "cross", "size": 11},
    "stable": {"colour": "ink", "outline": "card", "size": 15},
}
_BREAK = np.full((1, 2), np.nan)  # between two pieces of one line
_PLACES_ON_A_LINE = 28
_MARKED_STEPS = 60
_LEAST_MEMORY = 0.1  # steps


def portrait_chart(found: Portrait, selected: Point | None) -> Chart:
    series = _visited(found)
    if found.flow is not None:
        x, y = _arrows(*found.flow).T
        series.append(Line(tr("direction of a step"), x, y, "muted", width=1, column="arrow"))
    if found.bridges:
        pieces = [part for line in found.bridges for part in (_thinned(found.places(line)), _BREAK)]
        x, y = np.vstack(pieces).T
        series.append(Line(tr("the ways down from a saddle"), x, y, "muted", column="bridge"))
    if selected is not None:
        x, y = found.places(selected.state[None]).T
        series.append(Dots("", x, y, "selected_soft", size=27, outline="selected"))
    for kind, marker in _MARKERS.items():
        if points := found.dynamics.of_kind(kind):
            x, y = found.places(np.array([point.state for point in points])).T
            name = f"{kind_name(kind)} × {len(points)}"
            series.append(Dots(name, x, y, column=kind, valued=False, **marker))  # type: ignore[arg-type]
    across, up = (map_axis(found.projection, side, "dynamics") for side in (0, 1))
    up.column = "place_on_the_map"
    note = ""
    if found.flow is not None and any(_is_overshot(point) for point in found.dynamics.points):
        note = tr(
            "The arrows are shortened. Some point towards a fixed point, but the real step jumps "
            "past it and lands further away."
        )
    return Chart(across, up, series, note=note, same_scale=True)


def path_series(places: Floats) -> list[Series]:
    """From where the state was let go to where it is now."""
    x, y = places.T
    return [
        Line(tr("the state, let go"), x, y, column="path"),
        Dots("", x[:_MARKED_STEPS], y[:_MARKED_STEPS], size=6),
        Dots("", x[-1:], y[-1:], size=11, outline="card"),
    ]


def eigenvalue_chart(point: Point) -> Chart:
    angles = np.linspace(0, 2 * np.pi, 121)
    values = point.eigenvalues
    series: list[Series] = [Line("", np.cos(angles), np.sin(angles), "muted", width=1.2)]
    series += _modes(point, values.real, values.imag, "eigenvalue")
    reach = max(1.1, np.ceil(point.radius * 5.25) / 5)
    across = Axis(tr("real part"), limits=(-reach, reach))
    up = Axis(tr("imaginary part"), limits=(-reach, reach), column="imaginary_part")
    note = ""
    if point.kind == "slow":
        note = tr("The state still moves by {step:.2g} in a step here.", step=np.sqrt(2 * point.q))
    return Chart(across, up, series, title=_title(point), note=note, same_scale=True)


def memory_chart(point: Point) -> Chart:
    steps = np.abs(point.memory)
    ranks = np.arange(1.0, len(steps) + 1)
    series = _modes(point, ranks, steps, "steps", in_key=False)
    top = 10 ** np.ceil(np.log10(1.2 * steps[np.isfinite(steps)].max(initial=50)))
    note = tr("The steps in which a small push fades to 37%, or grows 2.7 times.")
    if point.kind == "stable":
        note = tr("The steps in which a small push fades to 37%. The point itself lasts for ever.")
    if endless := int(np.isinf(steps).sum()):
        note += " " + tr("Modes that never fade are not drawn: {count:,}.", count=endless)
    across = Axis(tr("mode, from the largest |λ| down"), limits=(0, len(steps) + 1), whole=True)
    up = Axis(tr("steps"), log=True, limits=(_LEAST_MEMORY, top), column="steps")
    return Chart(across, up, series, title=tr("How long each mode remembers"), note=note)


def _is_overshot(point: Point) -> bool:
    """Whether arrows lead towards it along a mode that grows: their direction is that of λ − 1."""
    return bool((point.eigenvalues[: point.unstable].real < 1).any())


def _title(point: Point) -> str:
    return tr(
        "Eigenvalues at this {kind}: the largest |λ| is {radius:.4g}",
        kind=kind_name(point.kind),
        radius=point.radius,
    )


def _modes(point: Point, x: Floats, y: Floats, column: str, in_key: bool = True) -> list[Series]:
    first = point.unstable
    series: list[Series] = []
    if first < len(x):
        name = tr("inside the unit circle: fades")
        if np.isinf(point.memory).any():
            name = tr("inside the unit circle or on it")
        series.append(Dots(name, x[first:], y[first:], in_key=in_key, column=f"stable_{column}"))
    if first:
        growing = Dots(tr("outside it: grows"), x[:first], y[:first], "ink", shape="cross", size=11)
        growing.in_key = in_key
        growing.column = f"unstable_{column}"
        series.append(growing)
    return series


def _visited(found: Portrait) -> list[Series]:
    """For a model with two labels, they show which one it favours."""
    x, y = found.dots.T
    odds = found.log_odds
    if odds is None:
        return [Dots(tr("visited states"), x, y, "line", size=4, valued=False, column="visited")]
    labels = found.system.model.outputs.tokens
    colours = theme.colours.series[1], theme.colours.series[5]
    series: list[Series] = []
    for label, colour, members in zip(labels, colours, (odds <= 0, odds > 0), strict=True):
        name = tr("leans to “{label}”", label=shown(label))
        dots = Dots(name, x[members], y[members], colour, size=4, valued=False, column=label)
        series.append(dots)
    name = tr("the line that the verdict moves along")
    x, y = found.verdict_line(odds).T
    return [*series, Line(name, x, y, "muted", stroke="dashed", column="verdict")]


def _thinned(line: Floats) -> Floats:
    """Evenly spaced places along it, as its own crowd together near each fixed point."""
    along = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
    even = np.linspace(0, along[-1], _PLACES_ON_A_LINE)
    return np.column_stack([np.interp(even, along, values) for values in line.T])


def _arrows(starts: Floats, steps: Floats) -> Floats:
    """One broken line. The arrows are shortened to fit the grid, and the slow ones the least."""
    speeds = np.linalg.norm(steps, axis=1, keepdims=True) + 1e-300
    room = 0.85 * np.ptp(starts, axis=0).min() / (np.sqrt(len(starts)) - 1)
    shafts = steps / speeds * room * np.sqrt(speeds / speeds.max())
    tips = starts + shafts
    sideways = 0.18 * shafts[:, ::-1] * (1, -1)
    necks = tips - 0.35 * shafts
    breaks = np.full_like(tips, np.nan)
    corners = (starts, tips, breaks, necks + sideways, tips, necks - sideways, breaks)
    return np.stack(corners, axis=1).reshape(-1, 2)
