import numpy as np
import pytest

from rnnviz.analysis import cliff
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient
from rnnviz.analysis.update import Rehearsal, loss_surface
from tests.helpers import small_trainer


def rehearsal(updates, **choices):
    state = small_trainer(updates, weight_decay=0, **choices).state()
    model = Model.of(state)
    passage = model.passage("the cat ran home")
    mean = {name: g / 4 for name, g in text_gradient(model, passage).named.items()}
    return Rehearsal(model, passage, state.checkpoint), model.weights.named, mean


def test_sgd_descends_the_clipped_mean_gradient_and_the_surface_passes_through_it():
    update, weights, mean = rehearsal(3, optimizer="sgd", lr=0.2, clip=0.1)
    norm = np.sqrt(sum(np.square(g).sum() for g in mean.values()))
    for name, after in update.after.named.items():
        np.testing.assert_allclose(after, weights[name] - 0.2 * mean[name] * 0.1 / norm)
    paths = loss_surface(update, None).paths
    assert paths["clipped"][1] == pytest.approx(
        [0.02, 0, update.losses_with(update.after).mean()], abs=1e-9
    )
    assert paths["unclipped"][1, 0] == pytest.approx(0.2 * norm)


def test_adams_first_step_is_the_rate_whatever_the_gradient():
    update, weights, mean = rehearsal(0, lr=0.01, early_boost=1, clip=None)
    expected = weights["W"] - 0.01 * mean["W"] / (np.abs(mean["W"]) + 1e-8)
    np.testing.assert_allclose(update.after.named["W"], expected)


def test_the_cliff_throws_the_unclipped_path_far_and_its_gradient_is_exact():
    _, gradient = cliff.loss_and_gradient(0.1, 0.9)
    for nudge, slope in zip(np.eye(2) * 1e-6, gradient, strict=True):
        up, down = (cliff.loss_and_gradient(*((0.1, 0.9) + way * nudge))[0] for way in (1, -1))
        assert slope == pytest.approx((up - down) / 2e-6, rel=1e-6)
    wild, tame = (cliff.descend(cliff.START, clip) for clip in (None, cliff.CLIP))
    assert tame[-1, 2] < wild[-1, 2] / 5
