import pytest

from rnnviz.errors import RnnvizError
from rnnviz.i18n import catalogue
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpora.catalogue import CATALOGUE
from rnnviz.training.period import Length, TrainingPeriod
from rnnviz.training.recipe import find_preset, presets, start_run
from rnnviz.training.settings import SPECS
from tests.helpers import small_trainer


@pytest.mark.parametrize("name", presets())
def test_a_preset_trains_on_any_text_and_leaves_nothing_to_the_corpus(name):
    preset = find_preset(name)
    trainer = small_trainer(2, **preset.settings)
    assert {name: getattr(trainer.settings, name) for name in preset.settings} == preset.settings
    training = {name for name, spec in SPECS.items() if spec.group == "training"}
    needed = (training - {"dtype", "threads"}) | {"tokens", "vocab", "cell", "hidden"}
    assert needed <= preset.settings.keys()
    assert preset.settings["decay_steps"] in (None, preset.steps)
    assert preset.source in (BUILT_IN if preset.settings["optimizer"] == "sgd" else CATALOGUE)
    assert catalogue("zh").gettext(preset.description) != preset.description


def test_an_unknown_preset_lists_the_real_ones():
    with pytest.raises(RnnvizError, match=r"ptb-lstm, ptb-rnn, .*textbook"):
        find_preset("fastest")


def test_settings_suit_the_corpus_unless_they_are_chosen():
    assert small_trainer().settings.weight_decay > 0
    assert small_trainer(weight_decay=0).settings.weight_decay == 0
    assert small_trainer(lr=1e6).settings.weight_decay == 0
    assert small_trainer(optimizer="sgd").settings.lr > small_trainer().settings.lr
    assert small_trainer(optimizer="sgd", lr=0.001).settings.lr == 0.001


@pytest.mark.parametrize(("cell", "solves"), [("lstm", True), ("gru", True), ("tanh", False)])
def test_only_gates_bridge_a_long_lag_quickly(cell, solves):
    trainer, _ = start_run("recall", {"lag": 50, "cell": cell})
    TrainingPeriod(trainer, Length(steps=200)).run()
    accuracy = trainer.final_score().accuracy
    assert accuracy > 0.95 if solves else accuracy < 0.3


def test_recall_refuses_a_window_that_would_cut_its_sequences():
    with pytest.raises(RnnvizError, match="at least 32 steps"):
        start_run("recall", {"lag": 30, "window": 10})


def test_a_short_preset_run_finishes_warming_up():
    choices, _ = presets()["shakespeare-fast"].fill_in({}, Length(steps=50))
    assert (choices["warmup_steps"], choices["decay_steps"]) == (3, 50)
