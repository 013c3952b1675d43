import pytest

from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.progress import no_progress
from rnnviz.text.sources import PastedText
from rnnviz.training.recipe import read_corpus, text_settings
from rnnviz.training.sweep import Sweep
from tests.helpers import TEXT, small_trainer

SMALL = {"hidden": 8, "batch": 4, "window": 8}
SOURCE = PastedText(TEXT)


def plan(name, values, seeds=2, steps=12, source=SOURCE, choices=SMALL):
    corpus, base = read_corpus(source, choices), text_settings(source, choices)
    return Sweep(corpus, base, choices, name, values, seeds, steps)


def finish(sweep, progress=no_progress):
    while not sweep.finished:
        sweep.step(progress)
    return sweep.results


def test_each_trial_is_the_run_that_training_alone_gives():
    results = finish(plan("truncate", ["1", "off", 1], choices=SMALL | {"seed": 5}))
    assert [outcome.value for outcome in results.outcomes] == [1, None]
    for outcome in results.outcomes:
        runs = [small_trainer(12, truncate=outcome.value, seed=seed) for seed in (5, 6)]
        losses = [run.final_score().loss for run in runs]
        assert [(t.seed, t.loss) for t in outcome.trials] == [(5, losses[0]), (6, losses[1])]
        assert outcome.loss.mean == pytest.approx(sum(losses) / 2)
        assert [outcome.loss.lowest, outcome.loss.highest] == sorted(losses)
        assert [point.update for point in outcome.trials[0].curve][-1] == 12
    assert [row[:2] for row in results.rows] == [(1, 5), (1, 6), ("off", 5), ("off", 6)]
    assert {len(row) for row in results.rows} == {len(results.columns)}


def test_progress_rises_by_single_updates_and_earlier_results_hold_still():
    sweep = plan("hidden", [2, 3], steps=3)
    before, shares = sweep.results, []
    while not sweep.finished:
        sweep.step()
        shares.append(sweep.share_done)
    assert len(shares) == 12 and shares == sorted(set(shares)) and shares[-1] == 1
    assert before.rows == () and before.outcomes[0].loss is None


def test_it_goes_on_after_a_cancelled_evaluation():
    def cancel(share):
        raise CancelledError

    sweep = plan("hidden", [4], seeds=1, steps=3)
    sweep.step()
    with pytest.raises(CancelledError):
        finish(sweep, cancel)
    assert finish(sweep).rows == finish(plan("hidden", [4], seeds=1, steps=3)).rows


def test_a_diverging_value_is_recorded_and_the_rest_go_on():
    choices = SMALL | {"optimizer": "sgd", "clip": 0}
    wild, calm = finish(plan("lr", [1e6, 0.1], steps=30, choices=choices)).outcomes
    assert (wild.diverged, wild.loss, calm.diverged) == (2, None, 0)


def test_each_cell_gets_the_settings_that_suit_recall():
    results = plan("cell", ["tanh", "lstm"], source="recall", choices={"lag": 3}).results
    assert [outcome.settings.init for outcome in results.outcomes] == ["uniform", "chrono"]
    assert "init" in results.also_varied


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("hidden", [4, 0]), "whole number"),
        (("init", ["uniform", "chrono"]), "Chrono"),
        (("vocab", [10]), "changes the text"),
        (("colour", [1]), "no setting"),
        (("lr", []), "at least one value"),
        (("lr", [0.1], 0), "at least one value"),
        (("lr", [0.1], 5000), "at most"),
        (("vectors", ["missing.txt"]), "missing.txt"),
        (("window", [20, 2], 1, 1, "recall", {}), "recall task"),
    ],
)
def test_every_value_is_checked_before_any_training(arguments, cause):
    with pytest.raises(RnnvizError, match=cause):
        plan(*arguments)
