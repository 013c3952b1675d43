import numpy as np
from PySide6.QtCore import QPointF


def test_one_layer_has_no_selector(lab):
    assert not lab.workspace.sentence.layer.isVisible()


def test_the_chosen_layer_serves_every_view(open_lab):
    lab = open_lab(layers=3, cell="lstm", tie=True)
    lab.train(3)
    canvas, selector = lab.workspace.views["network"].unrolled, lab.workspace.sentence.layer
    assert selector.isVisible() and selector.currentData() == 2
    tables = []
    for layer in (0, 1):
        lab.window.show_view("network")
        lab.click(canvas, QPointF(canvas.state_box(2, canvas.rows().at_layer(layer)).center()))
        lab.settle()
        assert selector.currentData() == lab.frame.model.chain == layer
        tables.append({})
        for name in lab.offered:
            view = lab.window.show_view(name)
            lab.settle()
            view.grab()
            tables[-1][name] = str(view.table(lab.frame).rows)
    changed = {name for name in lab.offered if tables[0][name] != tables[1][name]}
    assert changed >= {"states", "gradient", "triangle", "maths", "walk", "units", "weights"}
    lab.inspection.set_option("vanishing_chart", "depth")
    view = lab.window.show_view("vanishing")
    lab.settle()
    assert view.choice.buttons["depth"].isVisible() and not lab.notice
    np.testing.assert_array_equal(view.chart.chart.series[0].y, view.flow.by_layer[::-1, 0])
