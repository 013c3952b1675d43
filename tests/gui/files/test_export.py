import csv
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage

from rnnviz.analysis.traits import USUAL
from rnnviz.errors import RnnvizError
from rnnviz.gui.files import png
from rnnviz.gui.files.export import ExportDialog
from rnnviz.gui.files.figures import Figure
from rnnviz.gui.views.loss import LossView
from rnnviz.gui.views.registry import FIGURES, OF_RUN_FILES
from rnnviz.storage.run_file import save_run
from rnnviz.text.sources import PastedText
from tests.helpers import small_trainer

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = "=1+1 <b> & a\x01b ]]> cat"


def export(lab, name, *paths):
    figure = Figure(lab.session, name, lab.window)
    with lab.qtbot.waitSignal(figure.ready, timeout=60_000):
        pass
    for path in paths:
        figure.capture(path.suffix)(path)
    figure.hide()
    return figure.view


def texts(path):
    return [element.text or "" for element in ElementTree.parse(path).iter(f"{SVG}text")]


def rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def awkward(open_lab):
    text = PastedText(f"{AWKWARD} sat on the mat by the open door\n" * 12)
    lab = open_lab(text, tokens="whitespace", hidden=4, batch=2, window=6)
    lab.train(3)
    lab.inspection.set_text(AWKWARD)
    lab.settle()
    return lab


@pytest.mark.parametrize("name", [name for name in OF_RUN_FILES if FIGURES[name].suits(USUAL)])
def test_every_view_exports_in_every_format(awkward, name, tmp_path):
    picture, svg, table = (tmp_path / f"a.{suffix}" for suffix in ("png", "svg", "csv"))
    view = export(awkward, name, picture, svg, table)
    image = QImage(str(picture))
    assert round(image.dotsPerMeterX() * 0.0254) == 300 and image.width() == 3 * view.width()
    title = re.sub(r"\s", "", view.accessibleName())
    assert title and title in re.sub(r"\s", "", "".join(texts(svg)))
    cells = [cell for row in rows(table)[1:] for cell in row]
    assert cells and "=1+1" not in cells


def test_awkward_tokens_stay_text(awkward, tmp_path):
    svg = tmp_path / "a.svg"
    table = tmp_path / "a.csv"
    export(awkward, "loss", svg, table)
    assert {"=1+1", "<b>", "&", "]]>"} <= set(texts(svg))
    assert {"'=1+1", "<b>", "&"} <= {cell for row in rows(table) for cell in row}


def test_a_plots_line_lies_in_page_units_where_its_data_belongs(awkward, tmp_path):
    svg = tmp_path / "a.svg"
    view = export(awkward, "curve", svg)
    first = awkward.session.live.curves.evaluations[0]
    plot = view.chart.plot
    place = plot.item.vb.mapViewToScene(QPointF(first.update, first.loss))
    starts = re.findall(r' d="M([-\d.]+),([-\d.]+)', svg.read_text(encoding="utf-8"))
    assert pytest.approx((place.x(), place.y()), abs=0.05) in [tuple(map(float, s)) for s in starts]


def test_a_plots_lines_keep_their_weight_in_print(awkward):
    view = export(awkward, "norms")

    def ink(scale):
        picture = png.image(view, scale)
        pixels = np.frombuffer(picture.constBits(), np.uint8).reshape(-1, 4).astype(float)
        return np.ptp(pixels[:, :3], axis=1).mean()

    assert ink(png.PRINT_SCALE) == pytest.approx(ink(1), rel=0.3)


def test_the_dialog_holds_one_moment_and_then_training_goes_on(desk, tmp_path):
    lab = desk.lab
    lab.session.notices.report(RnnvizError("Something unrelated."))
    lab.window.show_view("loss")
    lab.session.set_running(True)
    lab.until(lambda: lab.session.live.update > 2)
    dialog = desk.menu("Export a view")
    assert dialog.views.currentData() == "loss"
    lab.until(dialog.buttons[".png"].isEnabled)
    frame = lab.frame
    for kind in ("SVG", "CSV"):
        desk.press(f"Save {kind}…")
        desk.pick(tmp_path / "loss")
        lab.settle()
    assert dialog.status.text() == "Saved loss.csv." and lab.frame is frame
    assert frame.snapshot.update == lab.session.run.trainer.update
    assert len(rows(tmp_path / "loss.csv")) == len(frame.passage) + 1 and texts(
        tmp_path / "loss.svg"
    )
    desk.press("Close")
    lab.until(lambda: lab.session.live.update > frame.snapshot.update)


def test_a_views_own_failure_shows_in_the_dialog(desk, monkeypatch):
    def fail(progress):
        raise RnnvizError("This analysis cannot be made.")

    monkeypatch.setattr(LossView, "refresh", lambda view, frame: view.analyse(1, fail, print))
    dialog = desk.menu("Export a view")
    dialog.views.choose("loss")
    desk.lab.until(dialog.problem.isVisible)
    assert "cannot be made" in dialog.problem.text() and not dialog.buttons[".png"].isEnabled()


def test_the_command_needs_no_display_and_is_quiet(tmp_path):
    run = tmp_path / "a.rnnviz"
    save_run(small_trainer(3).state(), run)
    out = tmp_path / "a.png"
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    done = subprocess.run(
        [sys.executable, "-m", "rnnviz", "figure", run, "the cat", "--view", "curve", "--out", out],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert (done.stdout + done.stderr).strip() == f"Saved {out}." and out.stat().st_size


def test_the_dialog_offers_another_view_if_the_run_lacks_the_one_on_screen(lab):
    dialog = ExportDialog(lab.window, lab.session, "series")
    dialog.open()
    lab.until(dialog.buttons[".png"].isEnabled, seconds=30)
    assert dialog.views.currentData() == "rows"
    dialog.reject()
