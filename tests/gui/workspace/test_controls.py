import math

import pytest
from PySide6.QtCore import Qt

from rnnviz.gui.engine.worker import FLAT_OUT
from rnnviz.text.sources import PastedText
from rnnviz.training.period import Length
from rnnviz.training.settings import SPECS
from tests.gui.conftest import SMALL
from tests.helpers import same_weights, small_trainer
from tests.overfitting import EASILY_LEARNT, UNRESTRAINED


def test_it_opens_training_on_the_stories(open_lab):
    lab = open_lab("stories", launch={"paused": False})
    assert lab.workspace.toolbar.train.text() == "Pause"
    lab.until(lambda: lab.frame.snapshot.update >= 12)
    assert lab.frame.trace.loss.mean() < math.log(len(lab.frame.model.vocabulary)) - 0.5
    lab.click(lab.workspace.toolbar.train)
    lab.settle()
    assert lab.frame.snapshot.update == lab.session.run.trainer.update
    assert not lab.session.run.has_unsaved_work


def test_one_update_and_reset(lab):
    first = lab.frame.model.stored
    lab.click(lab.workspace.toolbar.once)
    lab.settle()
    assert lab.frame.snapshot.update == 1
    assert not same_weights(first, lab.frame.model.stored)
    lab.session.runs.discard_requested.disconnect()
    lab.session.runs.discard_requested.connect(lambda why, proceed: proceed())
    lab.click(lab.workspace.toolbar.reset)
    lab.settle()
    assert lab.frame.snapshot.update == 0
    assert same_weights(first, lab.frame.model.stored)


def test_the_speed_slider_runs_from_one_a_second_to_flat_out(lab):
    lab.qtbot.keyClick(lab.workspace.toolbar.speed, Qt.Key.Key_Home)
    assert lab.session.speed == 1
    lab.qtbot.keyClick(lab.workspace.toolbar.speed, Qt.Key.Key_End)
    assert lab.session.speed == FLAT_OUT
    assert lab.workspace.toolbar.pace.text() == "flat out"


def test_watching_typing_and_pausing_do_not_change_the_weights(open_lab):
    lab = open_lab(launch={"length": Length(steps=400)})
    prediction = lab.workspace.prediction
    lab.click(lab.workspace.toolbar.once)
    lab.session.set_speed(320)
    for text in ("the cat", "a bird sa", "the dog ran to"):
        lab.click(lab.workspace.toolbar.train)
        lab.type(prediction.field, text)
        lab.click(prediction.onward)
        lab.session.rewind(5)
        lab.qtbot.wait(30)
    lab.run_flat_out()
    lab.until(lambda: "Finished at update 400" in lab.notice)
    assert same_weights(lab.session.live.model.stored, small_trainer(400, **SMALL).weights)


@pytest.mark.parametrize(("name", "value"), [("lr", 0.02), ("clip", 0.5), ("truncate", 3)])
def test_live_settings_keep_the_model_and_mark_the_curve(lab, name, value):
    lab.train(5)
    run = lab.session.run
    lab.set(name, value)
    lab.settle()
    assert lab.session.run is run
    assert getattr(run.trainer.settings, name) == value
    assert (5, name, value) in lab.session.live.curves.marks


def test_a_new_model_waits_for_consent_when_there_is_work_to_lose(lab):
    lab.train(5)
    run, asked = lab.session.run, []
    lab.session.runs.discard_requested.disconnect()
    lab.session.runs.discard_requested.connect(
        lambda why, proceed: asked.append((str(why), proceed))
    )
    lab.set("hidden", 5)
    lab.settle()
    assert lab.session.run is run
    assert "Hidden units" in asked[0][0]
    assert lab.workspace.settings.editor("hidden").text() == "8"
    asked[0][1]()
    lab.settle()
    assert lab.frame.trace.state.shape[1] == 5


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("hidden", 0, "Hidden units must be a whole number"),
        ("lr", "<b>fast", "not <b>fast"),
        ("init", "chrono", "needs a cell with gates"),
    ],
)
def test_an_impossible_setting_is_named_and_the_model_stays(lab, name, value, words):
    run, before = lab.session.run, lab.session.live.settings
    lab.set(name, value)
    lab.settle()
    assert words in lab.notice
    assert lab.session.run is run
    assert run.trainer.settings == before


def test_a_tiny_corpus_is_refused_and_the_model_stays(lab):
    from rnnviz.text.sources import PastedText

    run = lab.session.run
    lab.session.runs.start(PastedText("Hi."))
    lab.settle()
    assert "token" in lab.notice
    assert lab.session.run is run


def test_every_setting_has_a_control_that_explains_itself(lab):
    for name in SPECS:
        editor = lab.workspace.settings.editor(name)
        assert editor.accessibleName() == SPECS[name].label
        assert len(editor.toolTip()) > 40


@pytest.mark.parametrize("source", ["stories-zh", "agreement", "recall", "python-docs"])
def test_every_built_in_corpus_loads_from_the_list(lab, source):
    corpus = lab.workspace.settings.corpus
    corpus.choose(source)
    corpus.activated.emit(corpus.currentIndex())
    lab.settle()
    lab.until(lambda: lab.frame.model.corpus.name == source)
    assert lab.workspace.sentence.field.text() == lab.frame.model.corpus.sentence


def test_divergence_pauses_on_good_weights_and_offers_a_lower_rate(open_lab):
    lab = open_lab(optimizer="sgd", clip=0)
    lab.train(20)
    lab.set("lr", 1000)
    lab.settle()
    lab.run_flat_out()
    lab.until(lambda: "diverged" in lab.notice)
    lab.settle()
    assert not lab.session.running
    assert lab.frame.trace.loss.mean() < 4
    assert [b.text() for b in lab.workspace.notice_bar.offers] == [
        "Lower the rate to 0.1",
        "Clip at 1",
        "Show the explosion",
    ]
    lab.take_offer("Lower the rate")
    lab.until(lambda: lab.session.running and lab.session.live.settings.lr == 0.1)


def test_overfitting_pauses_once_on_the_best_weights(open_lab):
    lab = open_lab(PastedText(EASILY_LEARNT), **UNRESTRAINED)
    lab.run_flat_out()
    lab.until(lambda: "begun to overfit" in lab.notice)
    lab.settle()
    best, paused_at = lab.session.run.trainer.best, lab.session.live.update
    assert f"best weights, from update {best.update}" in lab.notice
    assert same_weights(lab.frame.model.stored, best.weights)
    assert same_weights(lab.session.live.checkpoints[-1].weights, best.weights)
    lab.run_flat_out()
    lab.until(lambda: lab.session.live.update > 2 * paused_at + 40)
    assert lab.session.running


def test_a_finished_window_gives_the_scores_of_its_last_weights(open_lab):
    lab = open_lab(PastedText(EASILY_LEARNT), launch={"length": Length(steps=147)}, **UNRESTRAINED)
    lab.run_flat_out()
    lab.until(lambda: "Over all the held-out data" in lab.notice)
    lab.settle()
    alone = small_trainer(147, EASILY_LEARNT, **UNRESTRAINED)
    alone.evaluate_now()
    assert lab.frame.snapshot.curves.evaluations[-1] == alone.history.evaluations[-1]
    assert f"{alone.final_score().loss:.3f}" in lab.notice
    lab.take_offer("best weights")
    lab.settle()
    assert same_weights(lab.frame.model.stored, alone.best.weights)


def test_an_error_in_the_worker_shows_in_the_window(lab, monkeypatch):
    monkeypatch.setattr(lab.session.run.trainer, "step", lambda progress: 1 / 0)
    lab.click(lab.workspace.toolbar.train)
    lab.until(lambda: "ZeroDivisionError" in lab.notice)
    assert not lab.session.running
    monkeypatch.undo()
    lab.train(1)
    assert lab.frame.snapshot.update == 1


def test_scales_recover_from_a_divergence(lab):
    lab.set("lr", 100)
    lab.settle()
    lab.session.set_speed(80)
    lab.session.set_running(True)
    lab.until(lambda: "diverged" in lab.notice)
    lab.settle()
    lab.workspace.views["loss"].canvas.repaint()
    assert lab.inspection.ceilings["loss"].top < 10


def test_a_setting_changed_while_rewound_branches(lab):
    lab.train(20)
    old = lab.session.run
    lab.session.rewind(5)
    assert not lab.workspace.notice_bar.dismiss.isVisible()
    lab.set("clip", 2)
    lab.until(lambda: "branch from update 5" in lab.notice)
    assert lab.session.runs.kept == [old]
    assert (old.snapshot.settings.clip, lab.session.live.settings.clip) == (5, 2)


def test_a_recall_sequence_too_long_to_inspect_keeps_its_question(open_lab):
    lab = open_lab("recall", lag=1300, hidden=2, batch=1)
    targets = lab.frame.passage.targets
    assert targets[-2:] == ("?", targets[0])
    assert "too long to inspect" in lab.notice
