import sys

import nbclient
import nbformat
import numpy as np
import pytest

import rnnviz
from tests.docs_examples import DOCS
from tests.helpers import TEXT


@pytest.fixture
def run():
    return rnnviz.train(text="<b> $x$ & cat sat\n" * 40, tokens="whitespace", steps=12, cell="lstm")


@pytest.mark.filterwarnings("ignore")  # Jupyter's own
def test_the_example_notebook_runs_and_draws(tmp_path, monkeypatch):
    for name in ("DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(DOCS / "example.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = {kind for output in outputs for kind in output.get("data", ())}
    assert {"text/html", "image/png"} <= kinds
    assert any("100%" in output.get("text", "") for output in outputs)


def test_results_are_short_and_keep_tokens_as_text(run):
    text = "<b> $x$ & cat"
    rich = run.trace(text), run.predict(text), run.units(effect=(text, "sat"))
    assert all(len(repr(result)) < 200 for result in (*rich, run.curve, run.states(text)))
    for markup in (result._repr_html_() for result in rich[:2]):
        assert "&lt;b&gt;" in markup and "<b>" not in markup
    assert f"s[{rich[2].units[0].unit}]" in rich[2]._repr_html_()


def test_states_go_on_past_the_limit_of_a_trace(run):
    found, trace = run.states("cat sat & " * 800), run.trace("cat sat & " * 340)
    assert found.state.shape == (2400, 64) and found.inputs[:1020] == trace.inputs
    np.testing.assert_allclose(found.signals["c"][:1020], trace.signals["c"], 1e-12)


def test_the_curve_ends_where_training_did(run):
    assert run.curve.updates.tolist() == [*range(1, 13)] and run.curve.valid_updates[-1] == 12
    assert run.curve.train_loss.mean() == pytest.approx(run.summary.train_loss)


@pytest.mark.parametrize("progress", [None, True])
def test_a_script_has_no_bar_unless_it_asks(capsys, monkeypatch, progress):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    rnnviz.train(text=TEXT, steps=3, hidden=4, progress=progress)
    assert ("100%" in capsys.readouterr().err) == bool(progress)
