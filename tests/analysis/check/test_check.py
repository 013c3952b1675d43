import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.analysis.check import gradient_check as check
from rnnviz.analysis.check.gradient_check import check_gradient, compare_with
from rnnviz.analysis.trace import text_gradient
from rnnviz.errors import CancelledError, RnnvizError
from tests.helpers import CELLS, TEXT, same_weights, small_model

SENTENCE = "The dog ran to the park, and the cat ran home."


def failures(checks):
    return [c.name for c in checks if not c.passed]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("choices", [{}, {"bias": False, "outputs": "last"}], ids=str)
def test_bptt_passes_and_the_model_is_untouched(cell, choices):
    model = small_model(cell=cell, **choices)
    before = model.weights.frozen_copy()
    checks = check_gradient(model, model.passage(SENTENCE))
    assert [c.name for c in checks] == list(model.weights.named)
    assert all(c.passed and c.relative_error < 1e-6 and c.note is None for c in checks)
    assert same_weights(model.weights, before)


def test_a_relu_exactly_on_its_kink_passes(tmp_path):
    # The boundary has no vector and the biases start at zero, so step 0 sits on every kink.
    (vectors := tmp_path / "v.txt").write_text("the 1 2\ndog -1 0.5\n", encoding="utf-8")
    model = small_model(0, cell="relu", vectors=str(vectors))
    checks = check_gradient(model, model.passage(SENTENCE))
    assert checks[0].name == "vectors" and not failures(checks)


@pytest.mark.parametrize(
    ("choices", "text"),
    [({}, "the"), ({"gain": 1e-9}, SENTENCE), ({"gain": 1000}, SENTENCE)],
    ids=["W has no gradient", "vanishing", "saturated"],
)
def test_tiny_gradients_pass(choices, text):
    model = small_model(0, **choices)
    assert not failures(check_gradient(model, model.passage(text)))


def test_a_chaotic_network_is_checked_over_fewer_steps():
    model = small_model(0, hidden=48, gain=8)
    checks = check_gradient(model, model.passage(TEXT))
    assert not failures(checks)
    assert "Only the first" in str(checks[0].note)


@pytest.mark.parametrize("name", ["U", "W", "V", "b_s"])
@pytest.mark.parametrize("entries_moved", [1 << 17, 32], ids=["whole", "sampled"])
def test_a_gradient_that_is_slightly_wrong_fails(monkeypatch, name, entries_moved):
    def flawed(model, passage):
        gradient = text_gradient(model, passage)
        gradient.named[name] *= 1.001
        return gradient

    monkeypatch.setattr(check, "text_gradient", flawed)
    monkeypatch.setattr(check, "_ENTRIES_MOVED", entries_moved)
    model = small_model(cell="relu")
    assert failures(check_gradient(model, model.passage(SENTENCE))) == [name]


def test_it_can_be_cancelled():
    def cancel(share):
        raise CancelledError

    model = small_model(0)
    with pytest.raises(CancelledError):
        check_gradient(model, model.passage(SENTENCE), cancel)


def compared(tmp_path, spoil=lambda g: g, truncate=None, cell="tanh", **replacements):
    model = small_model(cell=cell)
    passage = model.passage(SENTENCE)
    gradient = text_gradient(model, passage, truncate).named
    arrays = {f"d{name}": spoil(gradient[name]) for name in "UWV"} | replacements
    np.savez(tmp_path / "mine.npz", **{k: v for k, v in arrays.items() if v is not None})
    return {c.name: c for c in compare_with(model, passage, tmp_path / "mine.npz")}


def test_a_right_answer_in_float32_passes(tmp_path):
    checks = compared(tmp_path, lambda g: g.astype(np.float32))
    assert list(checks) == ["U", "W", "V"] and not failures(checks.values())


@pytest.mark.parametrize(
    ("spoil", "mistakes"),
    [
        (lambda g: g.T, {"transposed"}),
        (lambda g: g / 13, {"mean"}),
        (lambda g: -g, {"sign"}),
        (lambda g: -g.T / 13, {"transposed", "mean", "sign"}),
        (lambda g: g * 1.7, {"none of"}),
        (lambda g: g[:-1], {"shape"}),
        (lambda g: g * np.nan, {"NaN"}),
        (lambda g: g.astype(object), {"real numbers"}),
    ],
)
def test_slips_are_named(tmp_path, spoil, mistakes):
    words = {"transposed", "mean", "sign", "none of", "shape", "NaN", "real numbers", "truncated"}
    for result in compared(tmp_path, spoil).values():
        assert not result.passed
        assert {word for word in words if word in str(result.note)} == mistakes


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("limit", [0, 3])
def test_truncation_is_named_with_its_limit(tmp_path, cell, limit):
    checks = compared(tmp_path, truncate=limit, cell=cell)
    assert failures(checks.values()) == ["U", "W"]
    assert all(f"K = {limit}:" in str(checks[name].note) for name in "UW")


def test_a_truncated_mean_is_named_as_both(tmp_path):
    note = str(compared(tmp_path, lambda g: g / 13, truncate=2)["W"].note)
    assert "mean" in note and "K = 2" in note


def test_a_missing_array_is_named_and_a_bias_is_checked_if_given(tmp_path):
    checks = compared(tmp_path, dW=None, db_s=np.ones((8, 1)))
    assert failures(checks.values()) == ["W", "b_s"]
    assert "no array dW" in str(checks["W"].note) and checks["W"].relative_error == math.inf


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    model, path = small_model(0, hidden=2), tmp_path_factory.mktemp("answer") / "a.npz"
    np.savez_compressed(path, dU=np.ones(3), dW=np.ones((2, 2)))
    return model, path, path.read_bytes()


@given(st.integers(0, 400), st.binary(max_size=8))
def test_any_damage_gives_a_verdict_or_our_error(answer, at, damage):
    model, path, whole = answer
    path.write_bytes(whole[:at] + damage + whole[at + len(damage) :])
    try:
        assert failures(compare_with(model, model.passage("the cat"), path)) == ["U", "W", "V"]
    except RnnvizError as error:
        assert path.name in str(error)
