"""What a chart shows, described without Qt. Its picture, tooltip and table all follow from this.

Values are in the data's own units, on a log axis too. Every text is plain, unless it is `Markup`.
A colour is the name of one of the theme's `Colours`, or "#rrggbb".
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rnnviz.model.arrays import Floats
from rnnviz.storage.tables import Table

Limits = tuple[float | None, float | None]
Stroke = Literal["solid", "dashed", "dotted"]


class Markup(str):
    """Our own rich text, such as s<sub>t</sub>. Never users' text unescaped."""


def rich(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(text)


def plain(text: str) -> str:
    if not isinstance(text, Markup):
        return text
    return html.unescape(re.sub("<[^>]*>", "", text.replace("<sub>", "_")))


@dataclass(repr=False)
class Axis:
    """Its title is its name, with its unit in brackets."""

    name: str
    unit: str = ""
    _: KW_ONLY
    log: bool = False
    limits: Limits = (None, None)  # an end that is None follows the data
    whole: bool = False  # it counts something, so its ticks are whole numbers
    labels: Sequence[str] = ()  # of the categories at 0, 1, 2, …
    downward: bool = False  # as the rows of a matrix run
    # With a name here, the range only widens until the run changes or the user rescales.
    # A linear axis that is held includes 0.
    held: str = ""
    column: str = ""  # its heading in a table, which is the same in every language


def counting_axis(numbers: range) -> Axis:
    """An axis that has those steps or units and no others."""
    return Axis("", whole=True, limits=(numbers[0], numbers[-1]))


class SecondAxis(NamedTuple):
    """The y axis read in another unit, on the right. It has round ticks of its own."""

    name: str
    from_y: Callable[[float], float]
    to_y: Callable[[float], float]


@dataclass(eq=False, repr=False)
class Points:
    """What lines, dots, bands and bars share. A value that is not finite is not drawn."""

    name: str  # a series without a name is left out of the key and the table
    x: ArrayLike
    y: ArrayLike
    colour: str = "forward"
    _: KW_ONLY
    in_key: bool = True
    notes: Sequence[str] = ()  # one for each point, for the tooltip
    column: str = ""  # its name in a table, which is the same in every language

    @property
    def xs(self) -> Floats:
        return np.asarray(self.x, float)

    @property
    def ys(self) -> Floats:
        return np.asarray(self.y, float)


@dataclass(eq=False, repr=False, kw_only=True)
class Line(Points):
    """The points, joined in order."""

    width: float = 2  # a line of 1 px is much the quickest to draw
    stroke: Stroke = "solid"
    dots: Literal["none", "all", "last"] = "none"


@dataclass(eq=False, repr=False, kw_only=True)
class Dots(Points):
    """A dot at each point. With the colour "card" and an outline, it is hollow."""

    size: float = 7
    shape: Literal["round", "square", "cross"] = "round"
    outline: str = ""
    valued: bool = True  # false if a dot's height is only a place to put it


@dataclass(eq=False, repr=False, kw_only=True)
class Band(Points):
    """The area from `low` up to `y`."""

    low: ArrayLike


@dataclass(eq=False, repr=False, kw_only=True)
class Bars(Points):
    """They rise from 0, so they cannot stand on a log axis."""

    width: float = 0.8  # in the units of x


@dataclass(repr=False)
class Mark:
    """A line right across the chart, at `x` or at `y`, to read the data against."""

    name: str = ""  # for the key
    _: KW_ONLY
    x: float | None = None
    y: float | None = None
    colour: str = "muted"
    stroke: Stroke = "dashed"
    width: float = 1
    label: str = ""  # written beside the line, if there is room


@dataclass(eq=False, repr=False)
class Heatmap:
    """`values[i, j]` lies at `x[i]`, `y[j]`. Both are evenly spaced, and rise."""

    name: str
    x: Floats
    y: Floats
    values: Floats
    _: KW_ONLY
    limits: tuple[float, float] | None = None  # of the colours
    signed: bool = False  # from blue through 0 to red
    gold: bool = False  # the values say how much something matters
    smooth: bool = False  # the values are samples of a surface, which is drawn with contours
    column: str = ""

    def colour_range(self) -> tuple[float, float]:
        if self.limits is not None:
            return self.limits
        finite = self.values[np.isfinite(self.values)]
        if not finite.size:
            return 0.0, 1.0
        if self.signed:
            top = float(np.abs(finite).max()) or 1.0
            return -top, top
        low = float(finite.min())
        return low, max(float(finite.max()), low + 1e-9 * max(1, abs(low)))


Series = Points | Mark | Heatmap


@dataclass(eq=False, repr=False)
class Chart:
    """Its key has an entry for each named series."""

    x: Axis
    y: Axis
    series: Sequence[Series]  # from the back to the front
    _: KW_ONLY
    title: str = ""
    note: str = ""  # what the chart shows, or what to do if it is empty
    right: SecondAxis | None = None
    same_scale: bool = False  # on both axes, so that a circle is round

    def __post_init__(self) -> None:
        if self.y.log and any(isinstance(series, Bars) for series in self.series):
            raise ValueError("A bar's length means nothing on a log axis. Use dots or a line.")

    @property
    def heatmap(self) -> Heatmap | None:
        return next((series for series in self.series if isinstance(series, Heatmap)), None)


def table_of(charts: Sequence[Chart]) -> Table:
    """A row for each point of each named series. Charts of different things say which it is."""
    columns = ["series", _heading([c.x for c in charts], "x"), _heading([c.y for c in charts], "y")]
    if any(chart.heatmap for chart in charts):
        columns.append("value")
    named = len({_heading([chart.y], "y") for chart in charts}) > 1
    rows = []
    for chart in charts:
        for row in _rows(chart):
            cells = (*row, None)[: len(columns)]
            rows.append((*cells, _heading([chart.y], "y")) if named else cells)
    if named:
        columns.append("quantity")
    return Table(tuple(columns), rows)


def _heading(axes: list[Axis], otherwise: str) -> str:
    """The heading that the axes share, if they do."""
    headings = {axis.column or plain(axis.name) or otherwise for axis in axes}
    return headings.pop() if len(headings) == 1 else otherwise


def _rows(chart: Chart) -> Iterator[tuple[object, ...]]:
    for series in chart.series:
        if isinstance(series, Mark) or not series.name:
            continue
        name = series.column or plain(series.name)
        if isinstance(series, Heatmap):
            for (i, j), value in np.ndenumerate(series.values):
                x = _cell(chart.x, series.x.item(i))
                y = _cell(chart.y, series.y.item(j))
                yield name, x, y, float(value)
            continue
        parts = {name: series.ys}
        if isinstance(series, Band):
            parts = {f"{name}_low": np.asarray(series.low, float), f"{name}_high": series.ys}
        for part, heights in parts.items():
            for x, y in zip(series.xs, heights, strict=True):
                yield part, _cell(chart.x, x), _cell(chart.y, y)


def _cell(axis: Axis, value: float) -> object:
    if not np.isfinite(value):
        return float(value)
    if axis.labels and 0 <= round(value) < len(axis.labels):
        return axis.labels[round(value)]
    return round(value) if axis.whole else float(value)
