"""A chart's caption, key and tooltip, as rich text."""

import math
import re

import numpy as np

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, tip
from rnnviz.gui.views.common.chart import (
    Axis,
    Band,
    Chart,
    Dots,
    Heatmap,
    Line,
    Mark,
    Points,
    rich,
)
from rnnviz.gui.views.common.chart_axes import places
from rnnviz.i18n import tr

# The dashes are hyphens at which no line can break.
_STROKES = {"solid": "━", "dashed": "<b>&#8209;&nbsp;&#8209;</b>", "dotted": "<b>···</b>"}
_SHAPES = {"round": "●", "square": "■", "cross": "✕"}
_BETWEEN_HANZI = re.compile("(?<=[\u4e00-\u9fff])(?=[\u4e00-\u9fff])")
_NEAR = 6  # pixels
_MOST_LINES = 20  # of a tooltip


def colour_code(colour: str) -> str:
    return colour if colour.startswith("#") else str(getattr(theme.colours, colour))


def axis_title(axis: Axis) -> str:
    details = [rich(axis.unit)] if axis.unit else []
    if axis.log:
        details.append(tr("log"))
    if not details:
        return rich(axis.name)
    return tr("{name} ({unit})", name=rich(axis.name), unit=", ".join(details))


def key_of(chart: Chart) -> str:
    """An entry for each named series. A line may break between entries, but not inside one."""
    entries = [
        key_entry(series)
        for series in chart.series
        if isinstance(series, Mark) or (isinstance(series, Points) and series.in_key)
        if series.name
    ]
    return " &nbsp;".join(dict.fromkeys(entries))


def key_entry(series: Points | Mark) -> str:
    sign = "■"
    colour = series.colour
    if isinstance(series, Line | Mark):
        sign = _STROKES[series.stroke]
    elif isinstance(series, Dots):
        sign = _SHAPES[series.shape]
        if series.colour == "card":  # a hollow dot
            sign = "○"
            colour = series.outline
    name = _BETWEEN_HANZI.sub("\N{WORD JOINER}", rich(series.name))
    name = re.sub(" (?![^<]*>)", "&nbsp;", name)  # but not the spaces inside a tag
    return f"<font color='{colour_code(colour)}'>{sign}</font>&nbsp;{name}"


def caption_of(chart: Chart) -> str:
    lines = [rich(chart.note), key_of(chart)]
    if chart.title:
        lines.insert(0, f"<b style='color:{theme.colours.ink}'>{rich(chart.title)}</b>")
    return "<br>".join(line for line in lines if line)


def tooltip_of(chart: Chart, x: float, y: float, pixel: tuple[float, float]) -> str:
    """The exact values nearest to the place (x, y). `pixel` is a pixel's size, in places."""
    found: dict[str, list[str]] = {}  # the lines under each heading
    for series in chart.series:
        if isinstance(series, Heatmap):
            i = int(np.abs(series.x - x).argmin())
            j = int(np.abs(series.y - y).argmin())
            heading = f"{_reading(chart.x, series.x[i])}, {_reading(chart.y, series.y[j])}"
            found[heading] = [f"{rich(series.name)}: {exact(series.values[i, j])}"]
        elif isinstance(series, Mark):
            at = series.x
            if series.label and at is not None and abs(places(chart.x, at) - x) <= _NEAR * pixel[0]:
                found.setdefault(_reading(chart.x, at), []).append(rich(series.label))
        elif series.name and len(series.xs):
            for index in _nearest(chart, series, x, y, pixel):
                heading = _reading(chart.x, series.xs[index])
                found.setdefault(heading, []).append(_point_text(chart, series, index))
    lines = [
        line
        for heading, rest in found.items()
        for line in (f"<b>{heading}</b>", *dict.fromkeys(rest))
    ]
    return tip(*lines[:_MOST_LINES]) if lines else ""


def _nearest(
    chart: Chart, series: Points, x: float, y: float, pixel: tuple[float, float]
) -> list[int]:
    """The indices of the series' points that the tooltip tells of."""
    along = places(chart.x, series.xs)
    if not np.isfinite(along).any():
        return []
    if chart.x.labels:
        return [int(index) for index in np.flatnonzero(np.round(along) == round(x))]
    with np.errstate(over="ignore", invalid="ignore"):
        away = np.abs(along - x) / pixel[0]
        if isinstance(series, Dots) or chart.heatmap:
            away = np.hypot(away, (places(chart.y, series.ys) - y) / pixel[1])
            reach = 2.0 * _NEAR
        else:
            half_gap = np.nanmax(np.abs(np.diff(along)), initial=0) / 2
            reach = max(half_gap / pixel[0], 2 * _NEAR)
    index = int(np.nan_to_num(away, nan=math.inf).argmin())
    return [index] if away[index] <= reach and not np.isnan(series.ys[index]) else []


def _point_text(chart: Chart, series: Points, index: int) -> str:
    if isinstance(series, Dots) and not series.valued:
        return key_entry(series)
    text = exact(series.ys[index])
    if isinstance(series, Band):
        text = f"{exact(np.asarray(series.low)[index])} – {text}"
    if chart.y.unit:
        text += f" {rich(chart.y.unit)}"
    if series.notes:
        text += f" ({rich(series.notes[index])})"
    return f"{key_entry(series)}: {text}"


def _reading(axis: Axis, value: float) -> str:
    if axis.labels and 0 <= round(value) < len(axis.labels):
        return rich(axis.labels[round(value)])
    text = f"{value:,.0f}" if axis.whole else f"{value:.5g}".replace("-", "−")
    return f"{rich(axis.name)}: {text}"
