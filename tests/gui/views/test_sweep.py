import csv

import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from rnnviz.gui.views.sweep.form import parse_values, suggested_values
from rnnviz.training.settings import Settings
from rnnviz.training.sweep import VARIABLE, checked_values
from tests.gui.conftest import SMALL
from tests.helpers import same_weights, small_trainer
from tests.model.own_cells import load


def start(lab, name, values, seeds, updates):
    view = lab.window.show_view("sweep")
    view.form.setting.choose(name)
    for field, text in (view.form.values, values), (view.form.seeds, seeds):
        lab.type(field, str(text))
    lab.type(view.form.updates, str(updates), enter=True)
    return view, view.sweeps.shown


def test_a_sweep_gives_what_separate_runs_give_and_leaves_the_run_alone(lab, tmp_path):
    lab.train(7)
    view, entry = start(lab, "truncate", "0, off", 2, 15)
    lab.until(lambda: entry.ended)
    losses = [small_trainer(15, **SMALL, truncate=0, seed=s).final_score().loss for s in (0, 1)]
    assert view.summary.lines[0][:2] == ["0", f"{sum(losses) / 2:.3f}"]
    assert view.summary.lines[1][0] == "off"
    assert same_weights(lab.session.run.trainer.weights, small_trainer(7, **SMALL).weights)
    lab.click(view.save)
    dialog = view.findChild(QFileDialog)
    dialog.findChild(QLineEdit).setText(str(tmp_path / "sweep"))
    dialog.accept()
    lab.settle()
    with (tmp_path / "sweep.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["valid_loss"]) for row in csv.DictReader(file)][:2] == losses


def test_a_sweep_of_a_series_shows_the_baselines(open_lab):
    lab = open_lab("waves", hidden=3, batch=2)
    view, entry = start(lab, "hidden", "2", 1, 2)
    lab.until(lambda: entry.ended)
    lab.settle()
    wanted = lab.frame.model.task.baselines(Settings())
    drawn = {line.name: line.y[0] for line in view.chart.chart.series if line.name in wanted}
    assert drawn == wanted and view.chart.chart.y.limits[0] < min(wanted.values())
    assert view.summary.lines[1][0] == "Baseline: naive"


def test_training_makes_it_wait_and_cancelling_starts_the_next(lab):
    view, endless = start(lab, "hidden", "4", 1, 10**8)
    _, short = start(lab, "hidden", "4, 6", 1, 5)
    assert view.status.text() == "waiting its turn"
    lab.click(lab.workspace.toolbar.train)
    lab.until(lambda: lab.session.live.update > 1)
    assert "sweep waits" in lab.notice
    share = endless.share
    lab.take_offer("Go on")
    lab.until(lambda: endless.share > share)
    view.sweeps.show(endless)
    lab.click(view.cancel)
    lab.until(lambda: "is done" in lab.notice)
    assert view.status.text() == "stopped after 0 of 1 trial"
    lab.take_offer("Show the results")
    assert short.trials_done == len(view.summary.lines) == 2


def test_it_outlasts_its_tab_and_the_theme(lab):
    _, entry = start(lab, "cell", "gru", 1, 10**8)
    lab.window.show_view("network")
    workspace = lab.workspace
    lab.window.set_look(theme="dark")
    lab.until(lambda: lab.workspace is not workspace)
    share = entry.share
    lab.until(lambda: entry.share > share)
    view = lab.window.show_view("sweep")
    assert view.sweeps is lab.session.sweeps
    assert (view.form.values.text(), view.status.text()) == ("gru", "0 of 1 trial")


def test_diverged_trials_are_marked(open_lab):
    lab = open_lab(cell="relu", optimizer="sgd", clip=None)
    view, entry = start(lab, "lr", "0.1, 1e9", 2, 30)
    lab.until(lambda: entry.ended)
    assert view.summary.lines[1][1:4] == ["–", "–", "2 of 2 diverged"]
    assert view.chart.chart.series[-1].x == [1]
    assert "diverged" in view.chart.describe(1, 0)


def test_settings_that_follow_the_value_are_shown(open_lab):
    lab = open_lab("recall", lag=3)
    view, entry = start(lab, "cell", "tanh, GRU", 1, 3)
    lab.until(lambda: entry.ended)
    assert "Initialisation, Learning rate" in view.note.text()
    assert view.summary.lines[1][-2:] == ["chrono", "0.02"]


def test_bad_input_is_explained(lab):
    for plan, cause in (
        (("hidden", "8, many", 1, 5), "not many"),
        (("hidden", "", 1, 5), "at least one value"),
        (("hidden", "8", "x", 5), "Seeds must be a whole number"),
    ):
        view, entry = start(lab, *plan)
        assert entry is None
        assert cause in view.form.problem.text()
    view, entry = start(lab, "init", "chrono", 1, 5)
    lab.until(lambda: entry.ended)
    assert "needs a cell with gates" in view.empty.text()


@pytest.mark.parametrize("name", VARIABLE)
def test_every_suggestion_is_valid(name):
    assert checked_values(name, parse_values(name, suggested_values(name, Settings())), 1, 1)


def test_it_offers_nothing_about_W_for_a_cell_without_one(lab):
    form = lab.window.show_view("sweep").form
    gain = form.setting.findData("gain")
    form.setting.choose("gain")
    assert not form.setting.view().isRowHidden(gain)
    lab.session.runs.change("cell", load("mingru"))
    lab.until(lambda: lab.frame.model.cell.name == "mingru")
    lab.settle()
    assert form.setting.view().isRowHidden(gain)
    assert form.setting.currentData() == "cell"
    assert suggested_values("init", lab.session.live.settings) == "uniform, chrono"
