from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.dynamics.points import chosen_point, find_points
from rnnviz.analysis.dynamics.portrait import portrait
from rnnviz.analysis.dynamics.system import System
from rnnviz.errors import RnnvizError
from rnnviz.model.weights import Weights
from tests.helpers import EVERY_CELL, random_weights, small_model

CORNER = 0.9575040240772688  # solves s = tanh(2 s)


def with_weights(weights):
    return replace(small_model(0, hidden=weights.architecture.hidden), stored=weights)


def with_W(W):
    """A tanh network in which “the” puts nothing in, and the other tokens a lot."""
    model = small_model(0, hidden=len(W))
    weights = Weights.zeros(model.architecture, np.float64)
    weights.named["W"][:] = W
    weights.named["U"][:] = np.random.default_rng(0).normal(size=weights.named["U"].shape)
    weights.named["U"][:, model.token_id("the")] = 0
    return replace(model, stored=weights)


@pytest.mark.parametrize("cell", EVERY_CELL)
@pytest.mark.parametrize("shape", [{}, {"layers": 2, "bidirectional": True, "vector_size": 3}])
def test_the_jacobian_agrees_with_finite_differences(cell, shape):
    system = System(with_weights(random_weights(cell, **shape)).silencing([1]), 2)
    states = np.random.default_rng(0).normal(0, 0.5, (2, system.size))
    for state, jacobian in zip(states, system.jacobians(states), strict=True):
        nudges = 1e-6 * np.eye(system.size)
        slopes = (system.step(state + nudges) - system.step(state - nudges)) / 2e-6
        np.testing.assert_allclose(jacobian, slopes.T, atol=1e-7)


def test_the_step_and_its_jacobian_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    weights = random_weights("lstm", vocab=0, vector_size=3, answers=2, layers=2)
    lstm = torch.nn.LSTM(3, 4, 2).double().requires_grad_(False)
    for layer, chain in enumerate(weights.chains):
        values = (chain.U, chain.W, chain.b_s, 0 * chain.b_s)
        for parameter, value in zip(lstm.all_weights[layer], values, strict=True):
            parameter.copy_(torch.tensor(value))

    def step(h):
        parts = h.reshape(2, 2, 4)
        _, after = lstm(torch.zeros(1, 3).double(), (parts[:, 0], parts[:, 1]))
        return torch.stack(after, dim=1).ravel()

    system = System.of(with_weights(weights))
    state = np.random.default_rng(0).normal(size=(1, 16))
    h = torch.tensor(state[0])
    np.testing.assert_allclose(system.step(state)[0], step(h), atol=1e-12)
    expected = torch.autograd.functional.jacobian(step, h)
    np.testing.assert_allclose(system.jacobians(state)[0], expected, atol=1e-12)


def test_three_latches_make_a_cube_with_no_corner_hidden():
    found = portrait(with_W(2 * np.eye(3)))
    points = found.dynamics.points
    assert Counter(point.unstable for point in points) == {0: 8, 1: 12, 2: 6, 3: 1}
    assert Counter(point.kind for point in points) == {"stable": 8, "saddle": 18, "source": 1}
    corners = np.array([point.state for point in points[:8]])
    np.testing.assert_allclose(np.abs(corners), CORNER)
    np.testing.assert_allclose(points[0].memory, -1 / np.log(2 * (1 - CORNER**2)))
    assert len(found.bridges) == 12
    places = found.places(corners)
    assert np.sort(np.linalg.norm(places[:, None] - places, axis=2))[:, 1].min() > 0.5
    again = portrait(found.system.model, earlier=found.dots)
    np.testing.assert_allclose(again.dots, found.dots, atol=1e-9)
    assert chosen_point(found.dynamics, "saddle").radius == pytest.approx(2)
    assert chosen_point(found.dynamics, (0.1, 0, 0)).kind == "source"


def test_a_network_that_learns_the_flip_flop_has_a_stable_point_for_each_setting():
    run = rnnviz.train("flip-flop", steps=200, hidden=16)
    found = run.dynamics()
    weights = run.weights()
    outputs = [weights["V"] @ point.state + weights["b_o"] for point in found.of_kind("stable")]
    assert sorted(np.round(outputs).tolist()) == [*map(list, product((-1, 1), repeat=3))]
    assert len(found.of_kind("saddle")) >= 8
    with pytest.raises(RnnvizError, match="reads numbers"):
        run.dynamics("the")


def test_the_state_is_let_go_where_the_map_was_clicked():
    found = portrait(with_W(np.diag([2, 0.5, 0.5])))
    start = found.state_at(np.array([0.3, -0.2]))
    path = found.path_from(start)
    np.testing.assert_allclose(found.places(path.states[0]), [0.3, -0.2])
    np.testing.assert_allclose(path.end.state, [np.sign(start[0]) * CORNER, 0, 0], atol=1e-9)
    for before, after in pairwise(path.states):
        np.testing.assert_allclose(after, np.tanh([2, 0.5, 0.5] * before))


def test_a_leaky_integrator_has_a_line_of_slow_points():
    found = find_points(System.of(with_W(np.diag([0.99, 0.1, 0.1]))))
    assert [point.radius for point in found.points] == [pytest.approx(0.99)]
    states = np.array([point.state for point in found.slow])
    assert np.ptp(states[:, 0]) > 0.8
    assert np.abs(states[:, 1:]).max() < 0.1
    assert {point.kind for point in found.slow} == {"slow"}


def test_with_two_units_the_flow_is_whole():
    W = np.array([[0.5, -1.2], [1.2, 0.5]])
    grid, steps = portrait(with_W(W)).flow
    np.testing.assert_allclose(grid + steps, np.tanh(grid @ W.T))
    assert portrait(small_model(0, cell="lstm", hidden=2)).flow is None


def test_the_delta_rule_keeps_what_the_held_key_does_not_touch():
    found = find_points(System.of(small_model(0, cell="delta", hidden=3)))
    assert {point.kind for point in found.points} == {"neutral"}
    assert np.isinf(found.points[0].memory).sum() == 6


def test_a_model_with_no_data_is_searched_from_random_tokens():
    weights = {"U": np.array([[0.0, 0, 1, -1], [0, 0, 1, 1]]), "W": 2 * np.eye(2)}
    weights["V"] = np.ones((4, 2))
    run = rnnviz.import_model(
        weights, vocabulary=["<unk>", "<s>", "a", "b"], tokens="word", cell="tanh"
    )
    assert len(run.dynamics("<s>").points) == 9


def test_a_state_past_the_limit_is_refused():
    with pytest.raises(RnnvizError, match="at most 1,200"):
        System.of(small_model(0, cell="delta", hidden=40))
