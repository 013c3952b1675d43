"""The window on corpora of numbers."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QInputDialog

from rnnviz.analysis.forecasting import one_step
from rnnviz.analysis.stretch import Stretch
from rnnviz.api.forecasts import forecast as api_forecast
from rnnviz.api.forecasts import outlook_table
from rnnviz.gui.files.preview import PreviewDialog
from rnnviz.gui.views.common.network_parts import describe_step
from rnnviz.gui.views.series.lanes import LanesCanvas
from rnnviz.gui.views.series.overview import outline
from rnnviz.progress import no_progress
from rnnviz.storage.tables import save_csv
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import PastedText
from rnnviz.training import recipe


def test_every_view_on_offer_shows_numbers(open_lab):
    lab = open_lab(PastedText("\n".join(str(n * n % 17) for n in range(60))), hidden=3, batch=2)
    lab.train(2)
    lab.inspection.set_option("sort", True)
    assert {"network", "walk", "vanishing"} <= set(lab.offered) and "words" not in lab.offered
    for name in lab.offered:
        view = lab.show(name)
        view.grab()
        view.table(lab.frame)
    walk = lab.show("walk")
    for kind in walk.position.route.kinds:
        walk.go_to(*walk.position.route.first(kind))
        lab.settle()
        walk.grab()
        assert "softmax(" not in walk.sheet.symbols and "one-hot" not in walk.hint.text()
    network = lab.show("network")
    for form in ("inside", "folded", "unrolled"):
        lab.inspection.set_option("network", form)
        lab.settle()
        network.grab()
    lab.inspection.set_option("follow", True)
    lab.settle()
    assert lab.frame.passage.start is not None
    assert len(describe_step(lab.frame, len(lab.frame.passage) - 1)) == 3
    assert "inside rnnviz" not in lab.notice


def table_file(folder, values, header="Date,Level"):
    days = np.datetime64("2020-01-01") + np.arange(len(values))
    path = folder / "series.csv"
    path.write_text("\n".join([header, *(f"{d},{v}" for d, v in zip(days, values, strict=True))]))
    return path


WAVE = (50 + 10 * np.sin(np.arange(200) / 2)).round(2)


def test_the_stretch_its_forecast_and_the_saved_future_agree(open_lab, tmp_path):
    lab = open_lab(table_file(tmp_path, [*WAVE, "", ""]), hidden=3, batch=2)
    lab.train(3)
    series = lab.workspace.views["series"]
    forecast = lab.workspace.views["forecast"]
    assert lab.workspace.shown.views[:2] == ("series", "states")
    lab.click(series.overview, QPointF(series.overview.x_of(100.5), 9))
    lab.settle()
    lab.click(series.canvas, series.canvas.cell(7, 0, 20).center())
    lab.settle()
    assert lab.frame.stretch.first == 80
    model = lab.frame.model
    rows = series.table(lab.frame).rows
    whole = one_step(model, 1, 200).forecasts["network"]  # read from the very first row
    np.testing.assert_allclose([row[4] for row in rows], whole[80:120])
    assert rows[7][1:4] == ("2020-03-29", "Level", WAVE[88]) and rows[7][5] == WAVE[87]
    assert forecast.outcome.onward.values[0] == pytest.approx(rows[7][4])
    assert "trained on" in forecast.ahead.chart.x.name
    assert "linear" in series.verdict.text() and "beats each" not in series.verdict.text()

    lab.click(forecast.future)
    lab.settle()
    assert forecast.outcome.onward.times[0] == "2020-07-19"
    forecast.save_to(tmp_path / "window.csv")
    lab.until(lambda: "Saved" in lab.notice)
    save_csv(outlook_table(api_forecast(model, 24, None, None, None)), tmp_path / "api.csv")
    assert (tmp_path / "window.csv").read_text() == (tmp_path / "api.csv").read_text()

    lab.inspection.set_option("changes", True)
    lab.click(series.pencil)
    assert not lab.inspection.options.changes
    for t, act in (
        (2, lab.qtbot.mousePress),
        (9, lab.qtbot.mousePress),
        (9, lab.qtbot.mouseRelease),
    ):
        act(
            series.canvas,
            Qt.MouseButton.LeftButton,
            pos=series.canvas.cell(t, 9 * t, 0).center().toPoint(),
        )
    lab.settle()
    drawn = forecast.outcome.series.table.values[:, 0]
    assert len(drawn) == 8 and (np.diff(drawn) < 0).all() and forecast.outcome.onward.row == 7
    assert lab.frame.stretch is None and not series.pencil.isChecked()
    lab.click(series.overview)
    lab.settle()
    assert lab.frame.stretch is not None


def test_a_stretch_avoids_a_long_gap_and_the_overview_keeps_a_spike(tmp_path):
    values = WAVE.astype(str)
    values[50:120] = ""
    numbers = recipe.read_corpus(table_file(tmp_path, values), {}, no_progress).numbers
    stretch = Stretch.at(numbers, 60)
    assert numbers.steps.scored[stretch.first : stretch.end].any()
    long = np.zeros(100_000)
    long[12_345] = 7
    rows, kept = outline(long, 50)
    assert len(rows) == 100 and kept.max() == 7


def test_the_preview_asks_plots_and_takes_further_inputs(lab, tmp_path):
    cells = [f"{-200 if row % 9 == 4 else v},{v * v:.1f}" for row, v in enumerate(WAVE)]
    dialog = PreviewDialog(lab.window, lab.session, table_file(tmp_path, cells, "Date,A,B"), {})
    dialog.show()
    for name, answer in (("column", "A"), ("missing", "-200")):
        lab.settle()
        editor = dialog.editors[name]
        assert editor.isVisible() and not dialog.train.isEnabled() and not dialog.tokens.isVisible()
        editor.choose(answer)
        editor.activated.emit(editor.currentIndex())
    lab.settle()
    dialog.inputs.ticks.actions()[-1].trigger()
    lab.settle()
    assert dialog.plot.isVisible() and dialog.train.isDefault()
    assert dialog.plot.numbers.input_names == ("A", "B") and dialog.plot.numbers.table.gaps == 22
    dialog.reject()


def test_the_window_answers_a_file_of_numbers(open_lab, tmp_path):
    lab = open_lab(table_file(tmp_path, WAVE), hidden=3, batch=2)
    path = table_file(tmp_path, [-200] * 9 + [*WAVE[9:]])
    lab.window.files.answering.answer(path, tmp_path / "out.csv", TextOptions())
    lab.until(lambda: lab.window.findChild(QInputDialog) is not None)
    assert "stand-in" in lab.window.findChild(QInputDialog).labelText()
    lab.window.findChild(QInputDialog).accept()
    lab.until(lambda: "Answered 190 rows" in lab.notice)
    last = (tmp_path / "out.csv").read_text(encoding="utf-8").split()[-1].split(",")
    expected = one_step(lab.frame.model, 1, 200).forecasts["network"][-1]
    assert last[0] == "2020-07-18" and float(last[2]) == pytest.approx(expected, rel=1e-4)


def test_the_series_takes_no_clicks_once_a_run_on_tokens_has_arrived(open_lab):
    lab = open_lab("waves", hidden=4)
    canvas = lab.show("series").findChild(LanesCanvas)
    assert canvas.ready()
    lab.session.runs.start("agreement", {"hidden": 4})
    lab.settle()
    assert not canvas.ready()
