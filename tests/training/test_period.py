import itertools
from types import SimpleNamespace

import pytest

from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.training import period as period
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import start_run
from tests.helpers import small_trainer


def ran(trainer, **length):
    one = TrainingPeriod(trainer, Length(**length))
    one.run()
    return one


@pytest.mark.parametrize("steps", [0, 7])
def test_steps_count_from_where_the_stint_starts(steps):
    trainer = small_trainer(6)
    summary = ran(trainer, steps=steps, epochs=99).summary()
    assert (summary.steps, summary.tokens) == (6 + steps, 32 * steps)
    assert summary.valid_loss == trainer.final_score().loss
    assert trainer.history.evaluations[-1].update == trainer.update


@pytest.mark.parametrize("state", ["carry", "reset"])
def test_epochs_end_with_the_update_that_completes_them(state):
    trainer = small_trainer(3, state=state)
    wanted = 1.5 * (len(trainer.corpus.train) - 1)
    assert wanted <= ran(trainer, epochs=1.5).tokens < wanted + 32


def test_seconds_run_from_the_first_update_to_the_last(monkeypatch):
    monkeypatch.setattr(period, "time", SimpleNamespace(perf_counter=itertools.count(50).__next__))
    summary = ran(small_trainer(), seconds=4.5).summary()
    assert (summary.steps, summary.seconds, summary.tokens_per_second) == (5, 5, 32)


def test_with_no_length_it_ends_when_held_out_loss_stops_improving():
    stuck = small_trainer(lr=1e-12)
    assert ran(stuck).trainer.update == 10 * stuck.evaluation_interval
    assert ran(small_trainer(lr=0.03)).trainer.update > stuck.update


def test_a_task_ends_once_it_is_solved():
    trainer, _ = start_run("recall", {"lag": 5})
    assert ran(trainer).summary().valid_accuracy > 0.99
    assert trainer.update < 1000


def test_cancelling_keeps_the_updates_made():
    def cancel(share):
        if share >= 0.5:
            raise CancelledError

    trainer = small_trainer()
    with pytest.raises(CancelledError):
        TrainingPeriod(trainer, Length(steps=20)).run(cancel)
    assert trainer.update == trainer.history.curves().column("update")[-1] == 10


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf")])
def test_an_impossible_length_is_refused(seconds):
    with pytest.raises(RnnvizError, match="seconds must be 0 or more"):
        Length(seconds=seconds)
