"""The manual's second and third cells, and what the commands make of a cell that has no W."""

import json
from pathlib import Path

import numpy as np
import pytest

import rnnviz
from rnnviz.cli.main import main
from tests.docs_examples import DOCS, python_blocks
from tests.helpers import TAGGED, TEXT
from tests.model.own_cells import LEAKY, load

SENTENCE = "the dog ran home"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def from_the_manual(heading):
    Path("cell.py").write_text(python_blocks("own-cell.md", heading)[0], encoding="utf-8")
    return rnnviz.load_cell("cell.py")


def test_the_manuals_mingru_is_a_real_one():
    run = rnnviz.train(text=TEXT, steps=80, cell=from_the_manual("minGRU"), hidden=16, lr=0.05)
    assert run.summary.valid_loss < 1.5
    weights = run.weights()
    assert set(weights) == {"U", "V", "b_s", "b_o"}
    trace = run.trace(SENTENCE)
    s = np.zeros(16)
    for token, state in zip(trace.input_ids, trace.state, strict=True):
        a_z, a_n = np.split(weights["U"][:, token].astype(float) + weights["b_s"], 2)
        z = 1 / (1 + np.exp(-a_z))
        s = (1 - z) * s + z * a_n
        np.testing.assert_allclose(state, s, atol=1e-9)


def test_the_manuals_own_parameter_is_learned():
    run = rnnviz.train(text=TEXT, steps=1, cell=from_the_manual("Parameters"), hidden=4)
    first = run.weights()["nu"]
    run.train(steps=3)
    assert (run.weights()["nu"] != first).all()


def test_the_manual_quotes_the_real_message():
    Path("a.py").write_text(LEAKY.replace(', "s_before": ds * (1 - self.leak)', ""), "utf-8")
    with pytest.raises(rnnviz.RnnvizError) as refusal:
        rnnviz.load_cell("a.py")
    message = str(refusal.value).partition("was not loaded. ")[2]
    assert message and message in " ".join((DOCS / "own-cell.md").read_text("utf-8").split())


def checked(capsys, **arrays):
    np.savez("mine.npz", **arrays)
    capsys.readouterr()
    main(["check", "a.rnnviz", SENTENCE, "--against", "mine.npz", "--json"])
    return {one["name"]: one["passed"] for one in json.loads(capsys.readouterr().out)["matrices"]}


@pytest.mark.parametrize("cell", ["mingru", "table"])
def test_the_trace_and_the_homework_have_no_W(cell, capsys):
    rnnviz.train(text=TEXT, steps=2, cell=load(cell), hidden=4).save("a.rnnviz")
    assert main(["trace", "a.rnnviz", SENTENCE, "--npz", "sheet.npz", "--json"]) == 0
    assert {"grad_W", "grad_U"} & json.loads(capsys.readouterr().out).keys() == {"grad_U"}
    with np.load("sheet.npz") as sheet:
        assert not {"W", "dW"} & set(sheet)
        mine = {name: sheet[name] for name in ("dU", "dV")}
    assert checked(capsys, **mine) == {"U": True, "V": True}
    assert checked(capsys, **mine, dW=np.eye(4)) == {"U": True, "V": True, "W": False}
    assert not checked(capsys, dU=mine["dU"] + 1, dV=mine["dV"])["U"]
    Path("mine.npz").write_text("nonsense", encoding="utf-8")
    main(["check", "a.rnnviz", SENTENCE, "--against", "mine.npz"])
    assert "dU=dU, dV=dV)" in capsys.readouterr().err


def test_the_homework_asks_for_a_cells_own_parameter(capsys):
    run = rnnviz.train(text=TEXT, steps=2, cell=load("decay"), hidden=4)
    run.save("a.rnnviz")
    true = run.gradients(SENTENCE)
    mine = {f"d{name}": true[name] for name in "UWV"}
    assert not checked(capsys, **mine)["nu"]
    assert all(checked(capsys, **mine, dnu=true["nu"]).values())


def test_a_sheet_says_which_steps_have_a_loss_unless_all_do():
    rnnviz.train(text=TEXT, steps=1, outputs="last").save("last.rnnviz")
    rnnviz.train(text=TAGGED, steps=1, task="tag").save("tag.rnnviz")
    for name in ("last", "tag"):
        assert main(["trace", f"{name}.rnnviz", "the dog", "--npz", f"{name}.npz"]) == 0
    with np.load("last.npz") as last, np.load("tag.npz") as tag:
        assert last["scored"].tolist() == [False, True] and "scored" not in tag


@pytest.mark.parametrize("choice", [{"gain": 2}, {"init": "orthogonal"}, {"init": "identity"}])
def test_a_setting_that_acts_only_on_W_is_refused(choice):
    with pytest.raises(rnnviz.RnnvizError, match="has no W"):
        rnnviz.train(text=TEXT, steps=1, cell=load("mingru"), **choice)
