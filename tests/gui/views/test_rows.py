"""The four rows: their proportions, their scales, and what they say in words."""

from types import SimpleNamespace

import numpy as np
import pytest

from rnnviz.gui.kit import theme
from rnnviz.gui.views.common.gradient_fall import describe_fall
from rnnviz.gui.views.common.linear_scale import LinearScale
from rnnviz.gui.views.common.network_parts import rows_for
from rnnviz.gui.views.gradient import GradientView


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([0.002, 0.04, 1], "falls 500-fold from k = 2 to 0"),
        ([900, 1234, 1], "grows 1,200-fold from k = 2 to 1"),
        ([0, 0, 1], "falls to zero at k = 1"),
        ([1, 0.01, 1], "is smallest at k = 1, and then recovers"),
        ([2, 0.01, 1], "is smallest at k = 1, and then recovers"),
        ([5000, 0.2, 1], "grows 5,000-fold from k = 2 to 0"),
        ([1, 1.1, 1], "stays about the same size"),
        ([np.inf, 9, 1], "explodes past the largest number"),
        ([0, 0, 0], "is zero at every step"),
    ],
)
def test_the_fall_is_stated_in_words(values, words):
    assert describe_fall(np.array(values, float), range(2, -1, -1)) == words


def test_more_room_enlarges_every_part_and_then_becomes_margin():
    model = SimpleNamespace(row_count=1, chain=0, row_of=lambda chain: 0)
    small = rows_for(180, 26, model)
    large = rows_for(400, 52, model)
    tall = rows_for(1000, 52, model)
    assert large.state_size == 2 * small.state_size
    assert large.guess_height == 2 * small.guess_height
    assert large.font(12) == 24
    assert tall.input_top - tall.top == large.input_top - large.top
    assert tall.top == large.top + 300


def test_ticks_are_round():
    assert LinearScale(0, 8.14, top=0, bottom=80).ticks() == [0, 2, 4, 6, 8]
    assert LinearScale(0, 6.78, top=0, bottom=18).ticks() == [0, 6]


def test_bars_are_in_proportion_and_wires_follow_the_weights(lab):
    canvas = lab.window.findChild(GradientView).canvas
    t = lab.inspection.selected
    for w_scale, word in ((0.3, "falls"), (4.0, "-fold")):
        lab.inspection.set_option("w_scale", w_scale)
        lab.settle()
        image = canvas.grab().toImage()
        orange = theme.colour("gradient").rgb()
        steps = [k for k in canvas.axis.visible if k <= t and t - k <= lab.frame.reach]
        middles = [int(canvas.cell(k, 0, 0).center().x()) for k in steps]
        heights = np.array(
            [sum(image.pixel(x, y) == orange for y in range(image.height())) for x in middles]
        )
        values = lab.frame.trace.grad_state[t, steps]
        assert heights.max() > 30
        assert heights == pytest.approx(values / values.max() * heights.max(), abs=1.6)
        assert word in canvas.sentences()[0]

        trace = lab.frame.trace
        carried = trace.state[:-1] @ lab.frame.model.matrix("W").T
        assert trace.flow["W"] == pytest.approx([0, *np.sqrt((carried**2).mean(axis=1))])
