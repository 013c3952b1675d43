import numpy as np
import pytest
from PySide6.QtGui import QTextDocumentFragment

from tests.model.own_cells import LEAKY, OWN_CELLS, load


def text_of(label):
    return QTextDocumentFragment.fromHtml(label.text()).toPlainText().replace("\xa0", " ")


@pytest.mark.parametrize("cell", OWN_CELLS)
def test_every_view_shows_it(open_lab, cell):
    lab = open_lab(cell=load(cell))
    lab.train(5)
    lab.inspection.set_option("network", "inside")
    for name in lab.offered:
        view = lab.window.show_view(name)
        lab.settle()
        view.grab()
        assert view.table(lab.frame).rows or name in ("sweep", "compare"), name
    walk = lab.window.show_view("walk")
    for kind in ("state", "cell", "term", "back", "total"):
        walk.go_to(kind, 2)
        lab.settle()
        walk.grab()
        assert walk.sheet.equations and "ReLU" not in walk.sheet.symbols
    assert walk.tally.found.agrees and not lab.notice


def test_a_sigmoid_cell_has_its_own_equation_and_slope(open_lab):
    lab = open_lab(cell=load("sigmoid"))
    assert "= σ(U x" in text_of(lab.window.show_view("maths").text)
    walk = lab.window.show_view("walk")
    walk.go_to("term", 2)
    lab.settle()
    slope, s = walk.sheet.equations[0][0], lab.frame.trace.state[2]
    np.testing.assert_allclose(slope.values[:, 0], (s * (1 - s))[slope.rows.picks])
    view = lab.window.show_view("vanishing")
    lab.settle()
    assert view.flow.slopes.mean == pytest.approx(0.24, abs=0.02)


def test_the_menu_loads_it_and_an_exception_leaves_the_run(lab, tmp_path):
    (path := tmp_path / "leaky.py").write_text(LEAKY.replace("np.t", "nq.t"), encoding="utf-8")
    before = lab.session.run
    lab.window.files.load_cell(path)
    lab.settle()
    assert "leaky.py, line 10: NameError" in lab.notice and lab.session.run is before
    for leak in ("0.3", "0.6"):
        path.write_text(LEAKY.replace("0.3", leak), encoding="utf-8")
        lab.window.files.load_cell(path)
        lab.settle()
        assert f"+ {leak}·" in text_of(lab.window.show_view("maths").text)
    assert lab.workspace.settings.editor("cell").currentText() == "leaky"


def test_an_exception_in_mid_training_pauses_with_its_line(lab, tmp_path):
    fragile = LEAKY.replace("h = np.tanh(a)", "h = np.tanh(a); 1 / (len(a) - 7)")
    (path := tmp_path / "leaky.py").write_text(fragile, encoding="utf-8")
    lab.window.files.load_cell(path)
    lab.settle()
    lab.train(2)
    lab.set("batch", 7)
    lab.session.set_running(True)
    lab.until(lambda: "line 10: ZeroDivisionError" in lab.notice)
    assert not lab.session.running and lab.session.live.update == 2
