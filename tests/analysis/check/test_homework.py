"""A student's BPTT, written apart from ours, with each mistake switched on in turn."""

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.check.gradient_check import compare_with
from rnnviz.analysis.model import Model
from rnnviz.cli.main import main
from tests.helpers import TEXT

SENTENCE = "cat " * 40


def student(sheet, mistake=""):
    U, W, V, b_s, b_o = (sheet[name] for name in ("U", "W", "V", "b_s", "b_o"))
    b_s, b_o = (b * (mistake != "biases") for b in (b_s, b_o))
    s = [np.zeros(len(W))]
    for x in sheet["input_ids"]:
        s.append(np.tanh(U[:, x] + W @ s[-1] + b_s))
    dU, dW, dV, later = 0 * U, 0 * W, 0 * V, 0
    for t in reversed(range(len(s) - 1)):
        now, error = s[t + 1], np.exp(V @ s[t + 1] + b_o)
        error /= error.sum()
        error[sheet["target_ids"][t]] -= 1
        slope = {"slope": 1, "tanh²": 1 - np.tanh(now) ** 2}.get(mistake, 1 - now**2)
        delta = (V.T @ error + later) * slope
        dV += np.outer(error, now)
        dW += np.outer(delta, now if mistake == "previous state" else s[t])
        dU[:, sheet["input_ids"][t]] += delta
        later = (W if mistake == "through the transpose" else W.T) @ delta
    found = {"dU": dU, "dW": dW, "dV": dV}
    return {n: d.clip(-5, 5) for n, d in found.items()} if mistake == "clipped" else found


def trained(cell="tanh"):
    return rnnviz.train(text=TEXT, steps=20, hidden=6, cell=cell)


def marked(run, path, **arrays):
    np.savez(path, **arrays)
    model = Model.of(run._state)
    return compare_with(model, model.passage(SENTENCE), path)


@pytest.fixture
def sheet(tmp_path):
    trained().save(run := tmp_path / "a.rnnviz")
    path = tmp_path / "sheet.npz"
    assert main(["trace", str(run), SENTENCE, "--npz", str(path), "--no-answers"]) == 0
    assert main(["check", str(run), SENTENCE, "--against", str(path)]) == 1
    with np.load(path) as arrays:
        return dict(arrays)


def test_the_sheet_is_enough_and_holds_no_answers(sheet, tmp_path):
    assert not [name for name in sheet if name.startswith("d")]
    assert all(check.passed for check in marked(trained(), tmp_path / "a.npz", **student(sheet)))


@pytest.mark.parametrize(
    "mistake", ["slope", "tanh²", "through the transpose", "previous state", "biases", "clipped"]
)
def test_each_mistake_is_named(sheet, tmp_path, mistake):
    checks = marked(trained(), tmp_path / "a.npz", **student(sheet, mistake))
    notes = [str(check.note) for check in checks if not check.passed]
    assert notes and all(mistake in note for note in notes)


def test_the_layouts_of_courses_pass(tmp_path):
    def passes(run, course, **arrays):
        checks = marked(run, tmp_path / "a.npz", **arrays)
        return len(checks) >= 4 and all(c.passed and course in str(c.note) for c in checks)

    U, W, V, b, b_o = (run := trained()).gradients(SENTENCE).values()
    assert passes(run, "min-char", dWxh=U, dWhh=W, dWhy=V, dbh=b[:, None], dby=b_o[:, None])
    assert passes(run, "d2l", dW_xh=U.T, dW_hh=W.T, dW_hq=V.T, db_h=b, db_q=b_o)
    assert not passes(run, "d2l", dW_xh=U.T, dW_hh=W, dW_hq=V.T, db_h=b)

    U, W, V, b, b_o = (run := trained("lstm")).gradients(SENTENCE).values()
    blocks = {
        f"d{stem}{gate}": block.T
        for stem, array in {"W_x": U, "W_h": W, "b_": b}.items()
        for gate, block in zip("ifco", np.split(array, 4), strict=True)
    }
    assert passes(run, "d2l", dW_hq=V.T, **blocks)
    Wx, Wh, b = (np.concatenate([np.split(a, 4)[i] for i in (0, 1, 3, 2)]).T for a in (U, W, b))
    assert passes(run, "CS231n", dWx=Wx, dWh=Wh, db=b, dW_vocab=V.T)
    note = str(marked(run, tmp_path / "a.npz", dU=U, dW=Wh, dV=V)[1].note)
    assert "transposed" in note and "i, f, o, g" in note
