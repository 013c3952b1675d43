"""Forecasts onward, their errors by horizon, the band, and the simpler methods."""

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis import forecasting
from rnnviz.analysis.model import Model
from rnnviz.analysis.stretch import Stretch
from tests.docs_examples import python_blocks

RNG = np.random.default_rng(0)
SEASONAL = 50 + np.tile(RNG.normal(0, 8, 9), 40) + RNG.normal(0, 1, 360)
WALK = RNG.normal(0, 1, 3000).cumsum()


def model_of(values, **settings):
    small = {"hidden": 4, "batch": 4, "window": 10, "steps": 10, "cell": "lstm", "layers": 2}
    return Model.of(rnnviz.train(values, **small | settings)._state)


@pytest.mark.parametrize("scaling", ["changes", "levels"])
def test_feeding_back_is_the_same_as_adding_each_forecast_to_the_series(scaling):
    model = model_of(SEASONAL, scaling=scaling)
    values = list(SEASONAL[:15])
    found = forecasting.onward(model, 8, row=14)
    for _ in range(8):
        typed = " ".join(map(str, values))
        values.append(model.task.predict(model, typed.split(), 1).values[-1, 0])
    np.testing.assert_allclose(found.values, values[15:])
    np.testing.assert_array_equal(found.real, SEASONAL[15:23])
    drawn = forecasting.onward(model, 8, series=model.task.typed(list(map(str, SEASONAL[:15]))))
    np.testing.assert_array_equal(drawn.values, found.values)


def test_every_method_is_scored_on_the_same_targets_at_each_horizon():
    model = model_of(SEASONAL)
    errors = forecasting.horizon_errors(model, 80)
    assert errors.counts[[0, 11, 71, 72]].tolist() == [72, 61, 1, 0]
    ahead = [forecasting.onward(model, 12, row) for row in range(287, 348)]
    for name, rmse in errors.rmse.items():
        misses = [one.forecasts[name][11] - one.real[11] for one in ahead]
        assert rmse[11] == pytest.approx(np.sqrt(np.mean(np.square(misses))))
        assert np.isnan(rmse[72:]).all()
    stretch = forecasting.one_step(model, 288, 360)
    for name, values in stretch.forecasts.items():
        assert errors.rmse[name][0] == pytest.approx(np.sqrt(np.mean((values - stretch.real) ** 2)))


def test_the_simple_methods():
    found = forecasting.onward(model_of(SEASONAL), 40, row=300).forecasts
    assert (found["naive"] == SEASONAL[300]).all()
    np.testing.assert_array_equal(found["seasonal"][:18], np.tile(SEASONAL[292:301], 2))
    rows = np.array([[*SEASONAL[t - 28 : t], 1] for t in range(28, 288)])
    coefficients = np.linalg.lstsq(rows, SEASONAL[28:288], rcond=None)[0]
    values = list(SEASONAL[:301])
    for _ in range(40):
        values.append(coefficients @ [*values[-28:], 1])
    np.testing.assert_allclose(found["linear"], values[301:])


def test_the_band_is_tested_on_errors_that_did_not_make_it():
    steady = forecasting.horizon_errors(model_of(WALK), 2)
    assert steady.held == pytest.approx(0.8, abs=0.06) and steady.tested == 300 + 299
    # Changes that all have one size are far from the usual mixture, so the earlier band fails.
    values = WALK.copy()
    values[2400:2700] = values[2399] + np.where(np.arange(300) // 10 % 2, 30, 0)
    assert forecasting.horizon_errors(model_of(values), 1).held < 0.6


def test_a_network_that_copies_its_input_is_told_so():
    run = rnnviz.train(WALK, hidden=4, steps=150, lr=0.003)
    assert "shifted by one step" in run.summary.copy_warning
    assert "simpler method" in run.summary.baseline_warning
    assert len(run.forecast(3).warnings) == 2
    assert rnnviz.train(SEASONAL, hidden=8, steps=100).summary.copy_warning is None


def test_the_example_in_the_manual_beats_the_last_value():
    found = {}
    exec(python_blocks("series.md", "In Python")[0], found)
    summary = found["run"].summary
    assert summary.rmse < 0.5 * summary.baselines["naive"]
    assert (found["outlook"].lower < found["outlook"].upper).all()


def test_a_stretch_of_the_series_starts_from_the_state_that_its_past_leads_to():
    model = model_of(SEASONAL)
    passage = Stretch(model.corpus.numbers, 100, 110).passage(model)
    outputs = passage.numbers.in_own_units(model.outputs_of(passage))
    np.testing.assert_allclose(
        outputs[:, 0], forecasting.one_step(model, 101, 111).forecasts["network"]
    )
