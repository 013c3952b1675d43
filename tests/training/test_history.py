import numpy as np
import pytest

from rnnviz.training.history import HeldOutPoint, History, Milestone, curves_until

LOSSES, NORMS = np.random.default_rng(0).random((2, 20_003))


def record(history, first, last):
    for at in range(first, last):
        history.add_update(at + 1, LOSSES[at], 0, 0, 0, NORMS[at], clip=None)
    return history


def test_a_long_history_keeps_mean_losses_and_peak_norms_in_bounded_rows():
    curves = record(History(), 0, len(LOSSES)).curves()
    assert (len(curves.updates), curves.stride, curves.pending_count) == (2500, 8, 3)
    np.testing.assert_array_equal(curves.column("update"), np.arange(8, 20_001, 8))
    np.testing.assert_allclose(curves.column("loss"), LOSSES[:-3].reshape(-1, 8).mean(axis=1))
    np.testing.assert_array_equal(curves.column("norm"), NORMS[:-3].reshape(-1, 8).max(axis=1))
    assert curves.train_loss == pytest.approx(LOSSES[-20:].mean())


def test_curves_stay_as_they_were_and_a_history_goes_on_from_them():
    history = record(History(), 0, 4099)
    earlier = history.curves()
    rows = earlier.updates.copy()
    whole = record(history, 4099, 9000).curves()
    np.testing.assert_array_equal(earlier.updates, rows)
    resumed = record(History(earlier), 4099, 9000).curves()
    np.testing.assert_array_equal(resumed.updates, whole.updates)


def test_evaluations_are_thinned_evenly_and_marks_are_bounded():
    history = History()
    for update in range(0, 30_000, 10):
        history.add_evaluation(HeldOutPoint(update, 1.0, 0.5))
        history.add_mark(Milestone(update, "lr", 0.1))
    updates = [evaluation.update for evaluation in history.evaluations]
    assert (updates[0], updates[-1]) == (0, 29_990)
    assert len(updates) <= 1024
    assert 0 < np.diff(updates).min() <= np.diff(updates).max() < 200
    assert len(history.marks) == 256


def test_the_history_can_be_cut_at_an_update():
    history = record(History(), 0, 100)
    for update in (0, 40, 80):
        history.add_evaluation(HeldOutPoint(update, 1.0, 0.5))
        history.add_mark(Milestone(update, "lr", 0.1))
    cut = curves_until(history.curves(), 40)
    assert cut.column("update")[-1] == cut.evaluations[-1].update == 40
    assert [mark.update for mark in cut.marks] == [0]
    assert cut.train_loss == pytest.approx(LOSSES[20:40].mean())


def test_a_loss_that_is_not_a_number_is_never_the_best():
    history = History()
    for update, loss in enumerate((np.nan, 3.0, 2.0, 2.5)):
        history.add_evaluation(HeldOutPoint(10 * update, loss, 0))
    assert history.curves().best.update == 20
    assert history.curves().held_out_near(27).update == 30
