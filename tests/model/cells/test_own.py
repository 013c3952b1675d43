import ast
import inspect
import textwrap
from pathlib import Path

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.check.gradient_check import check_gradient
from rnnviz.cli.main import main
from rnnviz.model.cells import registry
from rnnviz.model.cells.fingerprint import fingerprint, matches
from rnnviz.model.cells.vanilla import Relu, Tanh
from rnnviz.model.cells.verify import verify
from tests.docs_examples import python_blocks
from tests.helpers import EVERY_CELL, TEXT, small_model
from tests.model.own_cells import CLASSES, LEAKY, OWN_CELLS, load


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Saves the manual's cell, with some text replaced."""
    monkeypatch.chdir(tmp_path)

    def save(old="", new=""):
        assert old in LEAKY
        Path("leaky.py").write_text(LEAKY.replace(old, new), encoding="utf-8")
        return "leaky.py"

    return save


@pytest.mark.parametrize("cell", registry.BUILT_IN_CELLS, ids=EVERY_CELL)
def test_a_built_in_cell_agrees_with_its_description(cell):
    assert verify(cell) is None and cell.equations and cell.signals


@pytest.mark.parametrize("cell", OWN_CELLS)
def test_an_own_cell_learns_and_its_whole_gradient_is_right(cell):
    model = small_model(80, cell=load(cell), lr=0.05)
    assert rnnviz.train(text=TEXT, steps=80, cell=cell, lr=0.05).summary.valid_loss < 1.5
    assert all(check.passed for check in check_gradient(model, model.passage("the dog ran home")))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("now.h**2", "now.s**2", "wrong derivative ∂s/∂a\\."),
        (', "s_before": ds * (1 - self.leak)', "", "wrong derivative ∂s/∂s_before"),
        ('"s_before": ds', '"s": ds', "none of: a, s_before"),
        ("np.tanh(a)", "np.tan_h(a)", "leaky.py, line 10: AttributeError"),
        ("h = np.tanh(a)", "a *= 1; h = np.tanh(a)", "line 10: ValueError.*read-only"),
        ("leak = 0.3", "leak = = 0.3", "line 7: SyntaxError"),
        ("import rnnviz", "raise SystemExit", "line 3: SystemExit"),
        ("before, ds, dc)", "before, ds)", "line 14: TypeError"),
        ("def step_back", "def back", "both methods"),
        ('{"s": s, "h": h}', "s", "step must return a dict with an array “s”"),
        ("+ leak * h", "+ h", "do not give the s"),
        ("+ leak * h", "+ lake * h", "cannot be read at “lake”"),
        ('"Candidate", -1', '"Candidate", 0', "values of h from -"),
        ("leak = 0.3", "leak, blocks = 0.3, 'fh'", "`blocks` cannot be 'fh'"),
        ("np.tanh(a)", "np.tanh(a - a.mean())", "whatever the other rows hold"),
        ("class Leaky", "class LSTM", "“lstm” cannot be its name"),
        ("(rnnviz.Cell)", "", "defines 0"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_loaded(file, old, new, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        rnnviz.load_cell(file(old, new))
    assert tuple(registry.CELLS) == EVERY_CELL


def test_a_run_names_its_cell_and_never_loads_it(file, capsys):
    assert main(["train", "agreement", "--cell-file", file(), "--steps", "3", "--out", "a"]) == 0
    assert b"tanh" not in Path("a").read_bytes()
    del registry.CELLS["leaky"], registry.CELL_LABELS["leaky"]
    assert main(["predict", "a", "the"]) == 1
    assert "needs the cell “leaky”, from the file leaky.py" in capsys.readouterr().err
    assert main(["check", "a", "the dog", "--cell-file", "leaky.py"]) == 0
    assert main(["export", "a", "b", "--cell-file", "leaky.py"]) == 1
    assert main(["predict", "a", "the", "--cell-file", file("0.3", "0.4")]) == 1
    assert "another version of the cell" in capsys.readouterr().err


@pytest.mark.parametrize("limit", [4, 50, 1e4])
def test_a_change_that_shows_only_far_from_zero_is_noticed(limit):
    class Capped(Relu):
        def step(self, a, before):
            return {"s": np.clip(a, 0, limit)}

    saved = fingerprint(Relu())
    assert matches(Relu(), saved) and not matches(Capped(), saved)


def test_the_short_fingerprint_of_an_earlier_release_still_matches():
    a = 3 * np.sin(np.arange(1.0, 9))
    assert matches(Tanh(), [1, *np.tanh(a)]) and not matches(Relu(), [1, *np.tanh(a)])


@pytest.mark.parametrize(
    ("base", "changes", "cause"),
    [
        ("decay", {"parameters": lambda self, H, rng: {"V": np.ones(H)}}, "“V” cannot be the name"),
        ("decay", {"parameters": lambda self, H, rng: {"nu": 0.5}}, "a vector or a matrix"),
        ("decay", {"step_back": lambda self, now, b, ds, dc: {"a": ds}}, "an array “nu”"),
        ("table", {"state_shapes": lambda self, H: {"S": (2, H)}}, "`state_shapes` cannot be"),
        ("table", {"state_shapes": lambda self, H: {"S": (H, 2)}}, "line .*ValueError"),
        ("table", {"apart": True}, "`apart` cannot be"),
    ],
)
def test_a_wrong_declaration_is_named(base, changes, cause):
    with pytest.raises(rnnviz.RnnvizError, match=cause):
        rnnviz.load_cell(type("Wrong", (CLASSES[base],), changes))


def test_a_wrong_gradient_for_its_own_parameter_is_named():
    class Wrong(CLASSES["decay"]):
        def step_back(self, now, before, ds, dc):
            return super().step_back(now, before, ds, dc) | {"nu": ds * before.s}

    with pytest.raises(rnnviz.RnnvizError, match="wrong derivative ∂s/∂nu"):
        rnnviz.load_cell(Wrong)


@pytest.mark.parametrize("cell", ["mingru", "decay", "table"])
def test_a_run_file_follows_the_cells_declaration(cell, tmp_path):
    run = rnnviz.train(text=TEXT, steps=1, cell=load(cell), hidden=4, layers=2)
    first = run.weights()
    run.train(steps=3)
    run.save(tmp_path / "a.rnnviz")
    again = rnnviz.load(tmp_path / "a.rnnviz")
    assert again.train(steps=3).valid_loss == run.train(steps=3).valid_loss
    assert {"W", "nu", "nu_l1"} & first.keys() == (
        {"W", "nu", "nu_l1"} if cell == "decay" else set()
    )
    assert all((again.weights()[name] != values).any() for name, values in first.items())


def test_a_run_keeps_its_cell_when_the_file_is_loaded_again(file):
    runs = [rnnviz.train(text=TEXT, steps=2, cell=rnnviz.load_cell(file())) for _ in "ab"]
    expected = runs[0].train(steps=2).valid_loss
    rnnviz.load_cell(file("0.3", "0.9"))
    assert runs[1].train(steps=2).valid_loss == expected


def test_the_map_of_the_code_shows_the_real_source():
    shown = python_blocks("code.md", "cell")[0]
    for method in (Tanh.step, Tanh.step_back):
        assert textwrap.dedent(inspect.getsource(method)) in shown


def test_no_cell_is_named_in_a_condition_outside_the_model():
    package = Path(rnnviz.__file__).parent
    for path in set(package.rglob("*.py")) - set(package.glob("model/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare | ast.match_case):
                named = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
                assert not named & set(EVERY_CELL), (path, node.lineno)
