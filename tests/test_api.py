import dataclasses
import signal
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rnnviz
from rnnviz.training.trainer import Trainer
from tests.docs_examples import DOCS, python_blocks
from tests.helpers import TEXT


def small_run(steps=30, **settings):
    return rnnviz.train(text=TEXT, steps=steps, **{"hidden": 8, "window": 8} | settings)


def same(a, b):
    return all(np.array_equal(array, b.weights()[name]) for name, array in a.weights().items())


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in python_blocks("python.md", "xample"):
        exec(block, names)
    assert names["again"].steps == 250
    np.testing.assert_allclose(names["dV"], names["run"].gradients(names["text"])["V"], atol=1e-12)


def test_the_manual_names_everything_public():
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    public = [*rnnviz.__all__, *(name for name in dir(small_run(0)) if not name.startswith("_"))]
    for name in rnnviz.__all__:
        if dataclasses.is_dataclass(kind := getattr(rnnviz, name)):
            assert kind.__dataclass_params__.frozen
            public += [field.name for field in dataclasses.fields(kind)]
    assert [name for name in public if f"`{name}" not in page] == []


def test_importing_is_light_and_never_brings_qt():
    code = (
        "import sys, rnnviz; assert 'numpy' not in sys.modules;"
        "from rnnviz import *; assert 'PySide6' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=DOCS.parent).returncode == 0


def test_training_in_pieces_equals_training_at_once(tmp_path):
    run = small_run(10)
    summary = run.train(steps=10)
    assert (summary.steps, run.summary) == (20, summary)
    run.save(tmp_path / "a.rnnviz")
    assert same(rnnviz.train(tmp_path / "a.rnnviz", steps=10), small_run(30))


def test_a_refused_change_leaves_the_run_as_it_was():
    run = small_run()
    with pytest.raises(rnnviz.RnnvizError, match="hidden = 8"):
        run.train(steps=1, hidden=9, lr=0.1)
    assert (run.steps, run.settings["lr"]) == (30, 0.005)
    run.train(steps=1, hidden=8, lr=0.1)
    assert (run.steps, run.settings["lr"]) == (31, 0.1)


def test_results_are_the_callers_own():
    run = small_run()
    run.weights()["W"][:] = 0
    run.settings["hidden"] = 1
    run.trace("the cat").state[:] = 0
    assert same(run, small_run()) and run.settings["hidden"] == 8
    assert run.trace("the cat").state.any()


def test_evaluate_trace_and_predict_agree():
    run, text = small_run(tokens="char"), "The cat\n"
    losses = run.trace(text).loss
    assert run.evaluate(text=text).loss == pytest.approx(losses.mean(), rel=1e-5)
    probability = run.predict(text[:-1]).probabilities[run.vocabulary.index("\n")]
    assert -np.log(probability) == pytest.approx(losses[-1])


def test_ctrl_c_keeps_the_last_whole_update(monkeypatch):
    run, expected, norms = small_run(5), small_run(8), Trainer._norms

    def interrupted(trainer, gradient):
        if trainer.update == 7:
            signal.raise_signal(signal.SIGINT)
        return norms(trainer, gradient)

    monkeypatch.setattr(Trainer, "_norms", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.train(steps=1000)
    assert run.steps == 8 and same(run, expected)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_divergence_raises_and_keeps_good_weights():
    run = small_run()
    with pytest.raises(rnnviz.RnnvizError, match="diverged"):
        run.train(steps=100, optimizer="sgd", lr=1e6, weight_decay=0, clip=None)
    assert run.evaluate(text=TEXT).loss < np.log(len(run.vocabulary))


def test_the_callers_blas_threads_are_left_alone():
    with threadpool_limits(2):
        before = threadpool_info()
        small_run(1)
        assert threadpool_info() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either a source"),
        ({"source": "stories", "text": TEXT}, "not both"),
        ({"text": TEXT, "hiden": 3}, "no setting called hiden"),
        ({"text": TEXT, "preset": "nothing"}, "no preset"),
        ({"text": TEXT, "steps": -1}, "0 or more"),
    ],
)
def test_mistakes_raise_our_error(arguments, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        rnnviz.train(**arguments)
