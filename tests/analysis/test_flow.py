from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis import flow as module
from rnnviz.analysis.flow import flow_over_training, gradient_flow
from rnnviz.analysis.model import Model
from rnnviz.analysis.spectrum import spectrum
from rnnviz.model.intervention import Intervention
from rnnviz.training.recipe import start_run
from tests.helpers import CELLS, random_weights, small_model, small_trainer
from tests.model import reference

NUDGE = 1e-40


def state_gradients(model, ids):
    """∂E/∂s_k and ∂E/∂c_k for the last loss, by complex steps through the plain equations."""
    cell, H = model.settings.cell, model.settings.hidden
    p = {name: matrix.astype(float) for name, matrix in model.weights.named.items()}
    states = [(np.zeros(H), np.zeros(H))]
    for token in ids[:-1]:
        states.append(reference.step(cell, p, token, states[-1]))

    def slope(k, state):
        for token in ids[k + 1 : -1]:
            state = reference.step(cell, p, token, state)
        z = p["V"] @ state[0] + p.get("b_o", 0)
        return (np.log(np.exp(z).sum()) - z[ids[-1]]).imag / NUDGE

    found = []
    for k, (s, c) in enumerate(states[1:]):
        nudges = 1j * NUDGE * np.eye(H)
        of_s = [slope(k, (s + nudge, c)) for nudge in nudges]
        of_c = np.zeros(H)
        if cell == "lstm":  # s_k = o tanh(c_k) moves with c_k
            of_c = [slope(k, (s / np.tanh(c) * np.tanh(c + nudge), c + nudge)) for nudge in nudges]
        found.append((np.linalg.norm(of_s), np.linalg.norm(of_c)))
    return np.array(found[::-1])


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("vector_size", [0, 3])
def test_sentences_of_different_lengths_match_the_plain_equations(cell, vector_size):
    model = small_model(0, cell=cell, hidden=3, state="reset")
    weights = random_weights(cell, 2, len(model.vocabulary), 3, not vector_size, vector_size)
    valid = np.array([1, 4, 5, 6, 7, 1, 3, 2, 1])
    model = replace(model, stored=weights, corpus=replace(model.corpus, valid=valid))
    chains = [state_gradients(model, valid[0 if t < 5 else 5 : t + 2]) for t in range(8)]
    flow = gradient_flow(model)
    assert flow.counts.tolist() == [8, 6, 4, 2, 1]
    for d in range(5):
        reaching = [chain for chain in chains if d < len(chain)]
        began = [np.mean([chain[0][0] for chain in some]) for some in (chains, reaching)]
        s, c = np.array([chain[d] for chain in reaching]).T * began[0] / began[1]
        assert flow.state[d] == pytest.approx(s.mean(), rel=1e-9)
        assert flow.by_distance[d] == pytest.approx(np.hypot(s, c).mean(), rel=1e-9)
        if cell == "lstm":
            assert flow.cell[d] == pytest.approx(c.mean(), rel=1e-9)


@pytest.mark.parametrize("cell", CELLS)
def test_the_step_factors_multiply_up_to_the_curve(cell):
    flow = gradient_flow(small_model(cell=cell))
    assert len(flow.by_distance) == 41
    rebuilt = flow.by_distance[0] * np.cumprod(flow.step_factor[:-1])
    np.testing.assert_allclose(rebuilt, flow.by_distance[1:], rtol=1e-9)
    assert flow.slopes.shares.sum() == pytest.approx(1)


def test_a_scaled_rotation_has_its_scale_as_ws_part_and_a_tiny_gradient_survives():
    model = small_model(0, init="orthogonal").what_if(Intervention(1e-5))
    flow = gradient_flow(model)
    np.testing.assert_allclose(flow.w_factor, 1e-5, rtol=1e-5)
    np.testing.assert_allclose(flow.w_factor * flow.activation_factor, flow.step_factor)
    assert 0 < flow.by_distance[-1] < 1e-190
    (found,) = spectrum(model.weights)
    np.testing.assert_allclose(np.abs(found.eigenvalues), 1e-5, rtol=1e-5)


@pytest.mark.parametrize(("cell", "bias"), [("tanh", 50), ("relu", -50)])
def test_units_that_are_stuck_are_counted(cell, bias):
    trainer = small_trainer(cell=cell)
    trainer.weights.chains[0].b_s[:] = [bias] * 2 + [0.3] * 6
    trainer.weights.chains[0].W[:] = trainer.weights.chains[0].U[:] = 0
    valves = gradient_flow(Model(trainer.weights, trainer.corpus, trainer.settings)).slopes
    assert valves.always_shut == valves.shares[0] == 0.25


def test_scored_steps_are_followed_through_their_whole_sequence():
    trainer, _ = start_run("recall", {"lag": 70, "hidden": 4, "cell": "gru"})
    assert len(gradient_flow(Model.of(trainer.state())).by_distance) == 72
    assert len(gradient_flow(small_model(0, outputs="last", state="carry")).by_distance) == 8


def test_an_overflow_gives_values_that_are_not_finite_and_no_warning():
    model = small_model(0, cell="relu", init="identity").what_if(Intervention(1e30))
    assert not np.isfinite(gradient_flow(model).by_distance).all()
    assert np.isnan(spectrum(model.what_if(Intervention(np.nan)).weights)[0].radius)


def test_each_moment_is_measured_once(monkeypatch):
    trainer, calls = small_trainer(), []
    moments = [trainer.checkpoint()]
    trainer.step()
    moments.append(trainer.checkpoint())
    monkeypatch.setattr(module, "gradient_flow", lambda model, _: calls.append(model.stored))
    flow_over_training(moments[:1], trainer.corpus)
    assert list(flow_over_training(moments, trainer.corpus)) == [0, 1]
    assert calls == [moment.weights for moment in moments]


def test_the_radius_and_the_largest_singular_value_differ_for_each_block():
    weights = random_weights("gru", hidden=2)
    weights.chains[0].W[:] = [[0, 3], [0, 0], [0, -2], [2, 0], [0.5, 0], [0, -4]]
    found = [(s.block, s.radius, s.largest_singular) for s in spectrum(weights)]
    assert found == [("r", 0, 3), ("z", pytest.approx(2), pytest.approx(2)), ("n", 4, 4)]
    assert sorted(spectrum(weights)[1].scaled(0.5).eigenvalues.imag) == pytest.approx([-1, 1])
