import math

import numpy as np
import pytest

from rnnviz.training.divergence import DivergedError, DivergenceGuard
from rnnviz.training.period import Length, TrainingPeriod
from tests.helpers import CELLS, random_weights, same_weights, small_trainer


@pytest.mark.parametrize(
    ("cell", "optimizer", "cause"),
    [
        *((cell, "adam", "stayed above 3 ln C") for cell in CELLS if cell != "relu"),
        ("relu", "sgd", "overflowed"),
    ],
)
def test_a_run_that_blows_up_goes_back_to_good_weights_and_can_go_on(cell, optimizer, cause):
    trainer = small_trainer(21, cell=cell, optimizer=optimizer)
    good, rate = trainer.weights.frozen_copy(), trainer.settings.lr
    trainer.change({"lr": 1e12, "clip": None})
    with pytest.raises(DivergedError, match=f"{cause}.*those of update 21"):
        TrainingPeriod(trainer, Length(steps=50)).run()
    assert same_weights(trainer.weights, good)
    loss = trainer.final_score().loss
    trainer.change({"lr": rate})
    TrainingPeriod(trainer, Length(steps=40)).run()
    assert trainer.final_score().loss < loss


def test_overflow_in_the_very_last_update_is_caught():
    trainer = small_trainer(3)
    trainer.weights.table[-1] = np.inf
    with pytest.raises(DivergedError, match="weights overflowed"):
        TrainingPeriod(trainer, Length(steps=0)).run()
    assert np.isfinite(trainer.weights.table).all()


def test_passing_spikes_are_not_divergence():
    weights = random_weights("tanh")
    watch = DivergenceGuard(weights, 0, np.log(weights.architecture.outputs))
    losses = ([50.0] * 5 + [1.0] * 5) * 10
    assert not any(watch.trouble(weights, at, loss, 1.0) for at, loss in enumerate(losses))
    assert watch.trouble(weights, 100, 1.0, math.inf)


def test_a_gradient_whose_square_overflows_is_still_clipped():
    choices = {"cell": "relu", "init": "identity", "gain": 2.3, "window": 60, "optimizer": "sgd"}
    trainer = small_trainer(**choices, lr=0.1, clip=1)
    before = trainer.weights.frozen_copy()
    trainer.step()
    assert trainer.history.curves().column("norm")[-1] > 1e20
    assert np.linalg.norm(trainer.weights.dense - before.dense) == pytest.approx(0.1, rel=0.1)


def test_a_start_that_scores_nan_does_not_stay_the_best():
    trainer = small_trainer(cell="relu", init="identity", gain=1000)
    assert math.isnan(trainer.best.loss)
    trainer.weights.chains[0].W[:] = 0
    trainer.evaluate_now()
    assert math.isfinite(trainer.best.loss)


@pytest.mark.parametrize("clip", [None, 5])
def test_clipping_is_advised_only_when_it_is_off(clip):
    with pytest.raises(DivergedError, match="lower learning rate") as raised:
        small_trainer(50, lr=1e6, clip=clip)
    assert ("clipping" in str(raised.value)) == (clip is None)
