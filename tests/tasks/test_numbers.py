"""The tasks forecast and regress, from an array or a file to a saved run."""

from pathlib import Path

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.check.gradient_check import check_gradient
from rnnviz.analysis.model import Model
from rnnviz.storage.run_file import load_run
from rnnviz.text.corpora.signals import PROBLEMS
from rnnviz.training.recipe import start_run
from tests.helpers import EVERY_CELL

SMALL = {"hidden": 4, "batch": 4, "window": 10, "steps": 12}
RNG = np.random.default_rng(0)
SERIES = (50 + 10 * np.sin(np.arange(150) / 2) + RNG.normal(0, 1, 150).cumsum()).round(2)
TABLE = np.column_stack((SERIES, np.roll(SERIES, 2), RNG.normal(size=150)))
REGRESS = {"label": "c1", "inputs": "c0,c2"}
KINDS = {
    "forecast": (SERIES, {}, "50 52 ? 51 55"),
    "with inputs": (TABLE, {"column": "c0", "inputs": "c2"}, "50,1 52,0 51,-1"),
    "regress": (TABLE, REGRESS, "50,1 52,0 51,-1 -> 50 ? 53"),
    "flip-flop": ("flip-flop", {}, "1,0,0 0,-1,0 0,0,0"),
    "adding": ("adding", {}, "0.5,1 0.2,0 0.25,1"),
}


def trained(kind, **settings):
    source, own, _ = KINDS[kind]
    return rnnviz.train(source, **SMALL | own | settings)


def same_weights(one, other):
    return all(np.array_equal(v, other.weights()[name]) for name, v in one.weights().items())


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_is_saved_whole_and_goes_on_as_if_it_had_never_stopped(kind, tmp_path):
    trained(kind, layers=2, cell="lstm").save(tmp_path / "a.rnnviz")
    again = rnnviz.load(tmp_path / "a.rnnviz")
    summary = again.train(steps=8)
    straight = trained(kind, layers=2, cell="lstm", steps=20)
    assert same_weights(again, straight)
    assert (summary.rmse, summary.baselines) == (straight.summary.rmse, straight.summary.baselines)


@pytest.mark.parametrize("kind", KINDS)
def test_an_export_comes_back_with_its_scales(kind, tmp_path):
    source, _, text = KINDS[kind]
    run = trained(kind, cell="gru")
    run.export(tmp_path / "a.safetensors")
    alone = rnnviz.import_model(tmp_path / "a.safetensors")
    alone.save(tmp_path / "a.rnnviz")
    found = rnnviz.load(tmp_path / "a.rnnviz").trace(text)
    np.testing.assert_array_equal(found.loss, run.trace(text).loss)
    with_data = rnnviz.import_model(tmp_path / "a.safetensors", source=source)
    assert with_data.train(steps=0).rmse == run.summary.rmse


@pytest.mark.parametrize("cell", EVERY_CELL)
@pytest.mark.parametrize("kind", ["forecast", "flip-flop"])
def test_the_gradient_check_passes(kind, cell):
    model = Model.of(trained(kind, cell=cell, layers=2, steps=2)._state)
    checks = check_gradient(model, model.passage(KINDS[kind][2]))
    assert len(checks) > 3 and all(check.passed for check in checks)


def test_the_gradient_is_that_of_autograd():
    torch = pytest.importorskip("torch")
    run = trained("regress", cell="tanh")
    text = KINDS["regress"][2]
    trace = run.trace(text)
    w = {name: torch.tensor(v, requires_grad=True) for name, v in run.weights().items()}
    s = torch.zeros(4, dtype=torch.float64)
    loss = 0
    for x, y, scored in zip(
        torch.tensor(trace.x), torch.tensor(trace.y), trace.scored, strict=True
    ):
        s = torch.tanh(w["U"] @ x + w["W"] @ s + w["b_s"])
        loss = loss + int(scored) * 0.5 * ((w["V"] @ s + w["b_o"] - y) ** 2).sum()
    loss.backward()
    assert trace.scored.tolist() == [True, False, True]
    assert trace.loss.sum() == pytest.approx(loss.item())
    for name, gradient in run.gradients(text).items():
        np.testing.assert_allclose(gradient, w[name].grad, atol=1e-12)


@pytest.mark.parametrize(
    "choices",
    [{"column": "c0"}, {"column": "c0", "inputs": "c1", "scaling": "levels"}, REGRESS],
)
def test_the_held_out_rows_change_nothing_that_is_fitted(choices):
    """Not the scales, the weights, the moment at which training ends, or the weights it keeps."""
    known = TABLE.copy()
    known[118:120] = np.nan  # a gap must not be filled from the other side
    other = known.copy()
    other[120:] = 1000 - 7 * other[120:][::-1]
    one, two = (rnnviz.train(v, **SMALL | choices | {"steps": None}) for v in (known, other))
    assert one.steps == two.steps and same_weights(one, two)
    assert one.summary.rmse != two.summary.rmse
    if "label" not in choices:
        past = known[:120]
        ahead, again = one.forecast(5, past), two.forecast(5, past)
        np.testing.assert_array_equal(ahead.values, again.values)
        for name in ("naive", "seasonal", "linear"):
            np.testing.assert_array_equal(ahead.baselines[name], again.baselines[name])


def test_changes_are_divided_by_their_running_size():
    trace = trained("forecast").trace(" ".join(map(str, SERIES[:40])))
    changes = np.diff(SERIES[:40])
    m = np.abs(np.diff(SERIES[:120])).mean()
    assert trace.x[0, 0] == 0
    for t in range(1, 39):
        m += (abs(changes[t - 1]) - m) / min(t + 1, 20)
        assert (trace.x[t, 0], trace.y[t, 0]) == pytest.approx((changes[t - 1] / m, changes[t] / m))


def test_gaps_are_counted_and_never_scored():
    values = SERIES.copy()
    values[[5, 125, 126]] = np.nan
    run = rnnviz.train(values, **SMALL)
    errors = np.diff(values[119:][~np.isnan(values[119:])])
    assert run.summary.held_out == 28
    assert run.summary.baselines["naive"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert any("Gaps: 3" in notice for notice in run.notices)


def test_rows_that_were_trained_on_are_not_scored_again():
    run = trained("forecast")
    for first in (0, 30, 105):
        assert run.evaluate(SERIES[first:]).held_out == 30
    assert run.evaluate(SERIES).rmse == pytest.approx(run.summary.rmse)
    assert run.evaluate(np.r_[1, 2, SERIES]).held_out == 30
    with pytest.raises(rnnviz.RnnvizError, match="trained on every row"):
        run.evaluate(SERIES[10:100])


def test_the_built_in_problems_have_the_right_answers():
    x = PROBLEMS["flip-flop"].draw(np.random.default_rng(0), 30, 2)
    held = np.zeros((2, 3))
    for pulses, y in zip(x, PROBLEMS["flip-flop"].answer(x), strict=True):
        held = np.where(pulses != 0, pulses, held)
        assert (y == held).all()
    run = trained("adding")
    assert run.trace(KINDS["adding"][2]).targets == ("?", "?", "0.75")
    longer = run.evaluate("adding", items=50)
    assert (longer.held_out, run.evaluate("adding").rmse) == (256, run.summary.rmse)
    assert longer.rmse != run.summary.rmse
    assert run.summary.baselines["mean"] ** 2 == pytest.approx(1 / 6, rel=0.2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_training_batch_and_the_opening_text_can_be_typed_again(kind):
    state = trained(kind)._state
    trainer, _ = start_run("waves", {"task": state.corpus.task}, corpus=state.corpus)
    trainer.step()
    model = Model.of(trainer.state())
    for passage in (model.task.passage_of(trainer.last_batch), model.passage(state.sentence)):
        again = model.passage(model.text_of(passage))
        assert (again.inputs, again.targets) == (passage.inputs, passage.targets)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("forecast", "1 two 3", "“two” is not a number"),
        ("forecast", "1 inf", "“inf” is not a number"),
        ("forecast", "1,5 2,5", "one number for each"),
        ("forecast", "5", "at least two values"),
        ("forecast", "? 1 2", "begin with a number"),
        ("regress", "1,2 3,4", "Give the targets"),
        ("regress", "1,2 3,4 5,6 -> 1 2", "3 steps and 2 targets"),
    ],
)
def test_a_text_that_cannot_be_read_is_refused_with_the_cause(kind, text, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        trained(kind, steps=0).trace(text)


@pytest.mark.parametrize(
    ("source", "choices", "cause"),
    [
        (SERIES[:12], {}, "too short"),
        (SERIES, {"bidirectional": True}, "future"),
        (SERIES, {"embedding": 4}, "vectors already"),
        (TABLE, {}, "Several columns"),
        (TABLE, {"task": "regress"}, "--label"),
        ("stories", {"task": "forecast"}, "does not suit"),
        ("waves", {"task": "next"}, "no text"),
    ],
)
def test_data_that_does_not_suit_is_refused(source, choices, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        rnnviz.train(source, steps=0, **choices)


def test_a_saved_series_opens():
    state = load_run(Path(__file__).parents[1] / "fixtures" / "series-version-1.rnnviz")
    numbers = state.corpus.numbers
    assert (numbers.table.names, numbers.split, numbers.table.gaps) == (("sales",), 32, 1)
    assert str(numbers.table.times[-1]) == "2023-04-01T00:00:00"


def test_only_a_series_of_spikes_is_scaled_by_its_levels():
    def scaling(values):
        return rnnviz.train(values, **SMALL | {"steps": 0}).settings["scaling"]

    spikes = np.where(np.arange(150) % 7, 0, SERIES)
    assert scaling(spikes) == "levels"
    assert scaling(np.r_[spikes, np.arange(30) ** 2]) == "levels"  # the future has no say
    assert scaling(np.r_[np.zeros(250), SERIES]) == scaling(TABLE[:, 2]) == "changes"


def test_a_network_that_reads_levels_fits_the_range_that_it_trains_on():
    run = rnnviz.train("random-walk", scaling="levels", hidden=16, seed=1, steps=400)
    assert run.summary.train_loss < 0.002  # the weight decay that suits changes leaves 0.009


def test_a_forecast_goes_on_from_a_list_however_plain():
    run = rnnviz.train(TABLE, column="c0", **SMALL)
    typed = run.forecast(2, prefix="1 2 3 ? 4").values
    assert run.forecast(2, [1, 2, 3, None, 4]).values == pytest.approx(typed)
