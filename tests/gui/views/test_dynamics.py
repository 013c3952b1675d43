import numpy as np
from PySide6.QtCore import QPointF

import rnnviz
from rnnviz.analysis.dynamics.portrait import portrait
from rnnviz.gui.lessons.facts import gather
from rnnviz.gui.lessons.facts.state import WindowState
from rnnviz.gui.views.meaning.dynamics_charts import portrait_chart


def click_at(lab, view, place):
    plot = view.map.plot
    point = plot.widget.mapFromScene(plot.item.vb.mapViewToScene(QPointF(*place)))
    lab.click(plot.widget.viewport(), point)
    lab.settle()


def test_the_points_follow_training_the_token_and_the_clicks(open_lab):
    lab = open_lab(hidden=2)
    view = lab.show("dynamics")
    untrained = view.point.state
    lab.train(20)
    assert not np.allclose(view.point.state, untrained)

    click_at(lab, view, view.point.state)
    assert lab.inspection.options.point == tuple(view.point.state)
    drawn = view.eigenvalues.chart.series[1]
    np.testing.assert_array_equal(drawn.xs + 1j * drawn.ys, view.point.eigenvalues)

    start = -0.7 * np.sign(view.point.state)
    spans = view.map.spans
    click_at(lab, view, start)
    assert view.map.spans == spans
    np.testing.assert_allclose(view.path.states[0], start, atol=0.02)
    assert "reaches a stable point" in view.hint.text()

    scene = WindowState(lab.frame, 0, lab.inspection.options, "dynamics", "", False, False, None)
    facts = gather(scene, ["stable_points", "saddles", "point_radius", "let_go"])
    assert [*facts.values()] == [1, 0, view.point.radius, True]
    facts = gather(scene, ["path_end", "path_steps"])
    assert [*facts.values()] == ["stable", len(view.path.states) - 1]

    for place in (0.9 * start, 0.8 * start):  # a drag shows each path whole, with no replay
        view.map.pressed.emit(*place)
    lab.settle()
    path = next(series for series in view.map.chart.series if series.column == "path")
    assert len(path.xs) == len(view.path.states) > 3
    assert not view.map.chart.note

    lab.type(view.hold, "zebra", enter=True)
    lab.settle()
    assert "not one token" in view.hint.text()
    assert view.point is None
    lab.type(view.hold, "cat", enter=True)
    lab.settle()
    assert view.found.result.dynamics.hold == "cat"


def test_arrows_that_lead_to_an_unstable_point_are_explained(qapp):
    # While it reads ones, a network that knows parity swings to and fro across its fixed point.
    run = rnnviz.train("parity", cell="gru", hidden=2, steps=150, progress=False)
    assert "jumps past it" in portrait_chart(portrait(run._model(False), "1"), None).note
