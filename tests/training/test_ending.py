"""Which weights a run ends on, and what its curve and its file then say."""

import pytest

import rnnviz
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training.history import Milestone
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import Preset
from rnnviz.training.trainer import Trainer
from tests.helpers import same_weights, small_trainer
from tests.overfitting import EASILY_LEARNT, UNRESTRAINED


def trained(length):
    trainer = small_trainer(text=EASILY_LEARNT, **UNRESTRAINED)
    period = TrainingPeriod(trainer, length)
    period.run()
    return trainer, period.summary()


def test_a_run_that_stops_by_itself_ends_on_its_best_weights():
    trainer, summary = trained(Length())
    at_best, then = trained(Length(steps=summary.best_update))
    _, at_last = trained(Length(steps=summary.steps))
    assert summary.went_back and 0 < summary.best_update < summary.steps
    assert same_weights(trainer.weights, at_best.weights)
    assert summary.valid_loss == summary.best_valid_loss == then.valid_loss
    assert summary.train_loss == pytest.approx(then.train_loss)
    assert summary.latest_valid_loss == at_last.valid_loss > summary.valid_loss


def test_the_curve_keeps_the_rise_and_marks_the_return():
    trainer, summary = trained(Length())
    plain, _ = trained(Length(steps=summary.steps))
    *tried, last = trainer.history.evaluations
    assert tuple(tried) == plain.history.evaluations
    assert last[:2] == (summary.steps, trainer.best.loss)
    assert trainer.history.marks == (Milestone(summary.steps, "weights", summary.best_update),)


def test_a_length_that_the_user_set_keeps_the_latest_weights():
    trainer, summary = trained(Length(steps=150))
    assert same_weights(trainer.weights, small_trainer(150, EASILY_LEARNT, **UNRESTRAINED).weights)
    assert not summary.went_back
    assert summary.valid_loss == summary.latest_valid_loss > summary.best_valid_loss


def test_a_presets_own_length_ends_on_the_best_weights():
    _, length = Preset("", "", {}, steps=150).fill_in({}, Length())
    trainer, summary = trained(length)
    assert summary.steps == 150 and summary.went_back and trainer.has_best_weights


def test_the_saved_run_goes_on_as_the_one_in_memory_does(tmp_path):
    trainer = small_trainer(text=EASILY_LEARNT, **UNRESTRAINED)
    trainer.keep_moments()
    TrainingPeriod(trainer, Length()).run()
    save_run(trainer.state(), tmp_path / "a.rnnviz")
    state = load_run(tmp_path / "a.rnnviz")
    assert state.curves.evaluations == trainer.history.evaluations
    assert same_weights(state.moments[-1].weights, state.best.weights)
    again = Trainer.resume(state)
    assert not again.overfitting
    for each in (trainer, again):
        TrainingPeriod(each, Length(steps=7)).run()
    assert same_weights(again.weights, trainer.weights)


def test_the_api_ends_on_the_best_weights():
    run = rnnviz.train(text=EASILY_LEARNT, **UNRESTRAINED)
    assert run.summary.went_back
    assert (run.weights()["W"] == run.weights(best=True)["W"]).all()


@pytest.mark.parametrize(
    ("own", "choices", "length", "decay"),
    [
        (500, {}, Length(), 500),
        (500, {}, Length(steps=2000), 2000),
        (500, {}, Length(steps=0), 500),
        (500, {"decay_steps": 70}, Length(steps=2000), 70),
        (None, {}, Length(steps=2000), None),
    ],
)
def test_a_presets_rate_decays_over_the_steps_asked_for(own, choices, length, decay):
    preset = Preset("", "", {"decay_steps": own}, steps=500)
    assert preset.fill_in(choices, length)[0]["decay_steps"] == decay
