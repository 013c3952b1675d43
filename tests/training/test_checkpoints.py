from itertools import pairwise

import pytest

from rnnviz.training.checkpoints import Checkpoints
from tests.helpers import same_weights, small_trainer


def follow(room, updates):
    trainer = small_trainer()
    moments = Checkpoints(budget=int(room * trainer.checkpoint().nbytes))
    moments.consider(trainer)
    for _ in range(updates):
        trainer.step()
        moments.consider(trainer)
        assert len(moments.kept) <= max(2, room)
    return trainer, moments


def test_they_thin_out_within_the_budget_and_stay_densest_at_the_start():
    _, moments = follow(10, 400)
    updates = [moment.update for moment in moments.kept]
    gaps = [b - a for a, b in pairwise(updates)]
    assert len(updates) == 10
    assert updates[0] == 0
    assert updates[-1] > 380
    assert 0 < sum(gaps[:4]) < sum(gaps[-4:])


@pytest.mark.parametrize("room", [0, 0.5, 2])
def test_the_first_and_the_latest_stay_whatever_the_budget(room):
    _, moments = follow(room, 30)
    assert [moment.update for moment in moments.kept] == [0, 30]


def test_a_moment_is_unharmed_by_later_training():
    _, moments = follow(10, 30)
    moment = moments.kept[2]
    assert same_weights(moment.weights, small_trainer(moment.update).weights)


def test_keeping_an_update_again_replaces_it():
    trainer, moments = follow(10, 10)
    trainer.change({"lr": 0.1})
    moments.keep(trainer)
    assert [moment.update for moment in moments.kept] == [0, 5, 10]
    assert moments.kept[-1].settings.lr == 0.1
