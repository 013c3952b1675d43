import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.training import memory
from rnnviz.training.history import Milestone
from rnnviz.training.trainer import Trainer
from tests.helpers import CELLS, same_weights, small_trainer

PLAIN_SGD = {"optimizer": "sgd", "dropout": 0, "dtype": "float64"}


def flat(weights):
    return np.concatenate((weights.table.ravel(), weights.dense))


@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_learns(cell):
    trainer = small_trainer(150, cell=cell, hidden=24, lr=0.02)
    uniform = math.log(len(trainer.corpus.vocabulary))
    assert trainer.history.evaluations[0].loss == pytest.approx(uniform, abs=0.1)
    assert trainer.final_score().loss < uniform / 4


@pytest.mark.parametrize("clip", [None, 0.01, 1000])
def test_an_update_descends_the_clipped_mean_gradient_at_the_scheduled_rate(clip):
    trainer = small_trainer(4, **PLAIN_SGD, lr=0.5, decay_steps=8, clip=clip, truncate=2)
    before = trainer.weights.frozen_copy()
    trainer.step()
    loss, gradient, _ = loss_and_gradient(before, trainer.last_batch, mean=False, truncate=2)
    whole = gradient.whole()
    mean = flat(whole) / 32
    norm = np.linalg.norm(mean)
    expected = flat(before) - 0.25 * mean * min(1, (clip or norm) / norm)
    np.testing.assert_allclose(flat(trainer.weights), expected, atol=1e-14)
    norms = [np.linalg.norm(whole.named[name]) / 32 for name in "UWV"]
    np.testing.assert_allclose(trainer.history.curves().updates[-1, 1:6], [loss / 32, *norms, norm])


@pytest.mark.parametrize("state", ["carry", "reset"])
def test_the_seed_fixes_a_run_and_resuming_does_not_disturb_it(state):
    choices = {"cell": "lstm", "state": state, "input_dropout": 0.1, "window": 3}
    resumed = Trainer.resume(small_trainer(17, **choices).state())
    for _ in range(53):
        resumed.step()
    straight = small_trainer(70, **choices)
    assert same_weights(resumed.weights, straight.weights)
    assert resumed.history.evaluations == straight.history.evaluations
    assert not same_weights(straight.weights, small_trainer(70, **choices, seed=1).weights)


@given(
    cell=st.sampled_from(CELLS),
    hidden=st.integers(1, 2),
    window=st.sampled_from([1, 2, 500]),
    batch=st.sampled_from([1, 500]),
    vocab=st.sampled_from([3, 100]),
    state=st.sampled_from(["carry", "reset"]),
    outputs=st.sampled_from(["every", "last"]),
    truncate=st.sampled_from([None, 0, 1]),
    lr=st.sampled_from([1e-12, 0.01]),
    dropout=st.sampled_from([0, 0.95]),
    bias=st.booleans(),
    text=st.sampled_from(["a" * 25, "a\n" * 12, "the smallest corpus there is"]),
)
def test_the_smallest_shapes_train_and_score(**choices):
    trainer = small_trainer(3, tokens="char", input_dropout=choices["dropout"], **choices)
    score = trainer.final_score()
    assert score.tokens > 0
    assert 0 < score.loss < 10
    assert np.isfinite(trainer.history.curves().column("norm")).all()


def test_live_changes_take_effect_and_are_marked():
    trainer = small_trainer(5)
    trainer.change({"window": "5", "batch": 2, "lr": trainer.settings.lr})
    trainer.step()
    assert trainer.last_batch.inputs.shape == (5, 2)
    assert trainer.history.marks == (Milestone(5, "window", 5), Milestone(5, "batch", 2))
    trainer.change({"optimizer": "sgd", "state": "reset"})
    trainer.step()
    assert trainer.checkpoint().optimizer_memory == ()
    assert not trainer.last_batch.start.any()


@pytest.mark.parametrize("bad", [{"hidden": 9}, {"lr": -1}, {"speed": 2}])
def test_a_refused_change_changes_nothing(bad):
    trainer = small_trainer(5)
    settings, batches = trainer.settings, trainer.batches
    with pytest.raises(RnnvizError):
        trainer.change({"batch": 2} | bad)
    assert (trainer.settings, trainer.batches, trainer.history.marks) == (settings, batches, ())


def test_what_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "installed_memory", lambda: 1 << 30)
    with pytest.raises(RnnvizError, match=r"this computer has 1\.1 GB"):
        small_trainer(cell="lstm", hidden=8000)
    trainer = small_trainer(hidden=100)
    monkeypatch.setattr(memory, "installed_memory", lambda: 1 << 21)
    with pytest.raises(RnnvizError, match="smaller batch"):
        trainer.change({"batch": 40})
    assert trainer.settings.batch == 4


def test_overfitting_is_noticed_and_the_best_weights_come_back():
    noise = "".join(np.random.default_rng(0).choice(list("abcdefgh"), 400))
    trainer = small_trainer(0, noise, tokens="char", hidden=32, lr=0.02, dropout=0, weight_decay=0)
    while not trainer.overfitting:
        assert trainer.update < 500
        trainer.step()
    best = trainer.best
    assert best.loss == min(evaluation.loss for evaluation in trainer.history.evaluations)
    trainer.use_best_weights()
    assert same_weights(trainer.weights, best.weights)
    assert trainer.history.evaluations[-1].loss == best.loss
    assert trainer.history.marks[-1] == Milestone(trainer.update, "weights", best.update)
    assert not trainer.overfitting
