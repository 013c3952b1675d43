"""A chart's ranges, ticks, key, tooltip and table all follow from its description."""

import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtGui import QTextDocument, QTextOption

from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured, smooth_surface
from rnnviz.gui.kit.scales import Ceiling, LogScale
from rnnviz.gui.views.common.chart import Axis, Bars, Chart, Line, Mark, SecondAxis, table_of
from rnnviz.gui.views.common.chart_axes import second_ticks, span_of, ticks_of
from rnnviz.gui.views.common.chart_words import caption_of, key_of, tooltip_of

STEP = Axis("step", whole=True)


def line_chart(heights, name="a", **axis):
    return Chart(STEP, Axis("size", **axis), [Line(name, range(len(heights)), heights)])


def test_bars_cannot_stand_on_a_log_axis():
    with pytest.raises(ValueError, match="log axis"):
        Chart(STEP, Axis("size", log=True), [Bars("a", [0], [1])])


def test_an_axis_ends_near_the_data_and_a_held_one_only_widens():
    scales = SimpleNamespace(log_scales=defaultdict(LogScale), ceilings=defaultdict(Ceiling))

    def span(heights, **axis):
        return span_of(line_chart(heights, **axis), "y", scales, patient=False)

    assert span([1, 103, np.inf, np.nan], held="h") == (0, 110)
    assert span([1, 2], held="h") == (0, 110)
    assert span([1, 2]) == (1, 2)
    assert span([0, 0.002, 30], log=True) == (-3, 2)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [((3, 7), ["50", "100", "200", "500", "1,000"]), ((4, 4.5), ["60", "70", "80", "90"])],
)
def test_the_perplexity_axis_has_round_ticks_in_their_true_places(losses, expected):
    ticks = second_ticks(SecondAxis("perplexity", math.exp, math.log), losses, 5)
    assert [text for _, text in ticks] == expected
    for loss, text in ticks:
        assert math.exp(loss) == pytest.approx(float(text.replace(",", "")))


def test_a_log_axis_has_ticks_between_close_decades():
    ticks = ticks_of(Axis("size", log=True), (-1, 0), 4)
    assert [text for _, text in ticks] == ["0.1", "0.2", "0.5", "1"]


def test_the_tooltip_and_the_table_give_the_values_and_keep_names_as_text():
    chart = line_chart([1, 0.002, 1e-9], name="<s>", log=True)
    text = tooltip_of(chart, 1.3, 0, pixel=(0.01, 0.01))
    assert "step: 1<" in text and "&lt;s&gt;: 0.002000000" in text
    assert tooltip_of(chart, 3, 0, pixel=(0.01, 0.01)) == ""
    assert "<s>" not in caption_of(Chart(STEP, STEP, chart.series, title="<s>", note="<s>"))
    table = table_of([chart])
    assert table.columns == ("series", "step", "size")
    assert table.rows == [("<s>", 0, 1), ("<s>", 1, 0.002), ("<s>", 2, 1e-9)]


def test_a_smooth_surface_keeps_its_orientation_and_adds_no_ripple_at_a_cliff():
    cliff = np.repeat([[0.2], [0.2], [0.2], [0.9], [0.9], [0.9]], 4, axis=1)
    pixels = smooth_surface(cliff, 0, 1, SEQUENTIAL)
    low, high = coloured(np.array([0.2, 0.9]), SEQUENTIAL)
    third = len(pixels) // 3
    assert (pixels[:third] == low).all() and (pixels[-third:] == high).all()


@pytest.mark.parametrize("names", [("held out", "trigram model"), ("留出数据", "三元模型")])
def test_a_narrow_key_wraps_between_its_entries_and_never_inside_one(qapp, names):
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WordWrap)
    document = QTextDocument()
    document.setDefaultTextOption(option)
    document.setHtml(key_of(Chart(STEP, STEP, [Mark(name, y=1) for name in names])))
    document.setTextWidth(20)
    document.size()  # lays it out
    assert document.firstBlock().layout().lineCount() == len(names)


def test_a_view_honours_a_figures_title_and_limits(lab):
    view = lab.show("norms")
    view.title_override = "<b>Mine"
    view.x_limits = (2, 7)
    view.y_limits = (0.01, 1000)
    view.refresh(lab.frame)
    assert view.title.text() == "&lt;b&gt;Mine"
    np.testing.assert_allclose(view.chart.plot.item.viewRange(), [[2, 7], [-2, 3]])
    view.y_limits = (0, 1)
    view.refresh(lab.frame)
    assert "above 0" in lab.notice
