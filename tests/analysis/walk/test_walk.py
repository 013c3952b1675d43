from dataclasses import replace

import numpy as np
import pytest

from rnnviz.analysis.step import cell_values
from rnnviz.analysis.trace import trace
from rnnviz.analysis.walk.blocks import MOST_SHOWN
from rnnviz.analysis.walk.equations import equations
from rnnviz.analysis.walk.numbers import Walk, WeightIndex, entry_sum
from rnnviz.analysis.walk.stages import Route, Stage
from rnnviz.errors import RnnvizError
from rnnviz.model.intervention import Intervention
from tests.helpers import CELLS, small_model
from tests.model import reference
from tests.model.own_cells import OWN_CELLS, load

TINY = "the cat sat down\nthe dog ran down\n" * 20
SENTENCE = "the cat sat down"
VARIANTS = ("plain", "no bias, last", "vectors")


@pytest.fixture
def tiny(tmp_path):
    def make(cell, variant="plain", **choices):
        if variant == "vectors":
            vectors = tmp_path / "v.txt"
            vectors.write_text("the 1 2\ncat -1 0.5\nsat 0.3 -0.2\n", encoding="utf-8")
            choices["vectors"] = str(vectors)
        elif variant != "plain":
            choices |= {"bias": False, "outputs": "last"}
        model = small_model(10, text=TINY, tokens="whitespace", cell=cell, hidden=3, **choices)
        return model, model.passage(SENTENCE)

    return make


def complex_step(model, passage, t, name, place, truncate=None):
    """The exact derivative of the reference's E_t."""
    fixed = {key: value.astype(complex) for key, value in model.weights.named.items()}
    moved = {key: value.copy() for key, value in fixed.items()}
    moved[name][place] += 1e-30j
    start = np.zeros((1, model.settings.hidden)) if passage.start is None else passage.start[:, 0]
    ids, scored = (passage.input_ids, passage.target_ids), np.arange(len(passage)) == t
    return (
        reference.loss(model.settings.cell, moved, *ids, scored, start, truncate, fixed).imag * 1e30
    )


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cell", CELLS)
def test_every_running_sum_is_the_gradient_truncated_there(tiny, cell, variant):
    model, passage = tiny(cell, variant)
    last = len(model.weights.chains[0].W) - 1
    columns = {"W": 2, "U": 1 if variant == "vectors" else int(passage.input_ids[2])}
    for matrix, column in columns.items():
        for row in (0, last // 2, last):
            found = entry_sum(model, passage, 3, matrix, row, column)
            expected = [
                complex_step(model, passage, 3, matrix, (row, column), 3 - k) for k in range(4)
            ]
            assert found.running == pytest.approx(expected, rel=1e-9, abs=1e-14)
            assert sum(found.terms) == pytest.approx(found.total)
            assert found.finite_difference == pytest.approx(expected[0], abs=1e-8)
            assert found.agrees and (matrix == "U" or found.terms[0] == 0)


def test_a_carried_state_gives_w_a_term_at_the_first_step(tiny):
    model, passage = tiny("lstm")
    passage = replace(passage, start=np.full((2, 1, 3), 0.4))
    found = entry_sum(model, passage, 2, "W", 4, 1)
    assert found.terms[0] != 0 and found.agrees
    assert found.total == pytest.approx(complex_step(model, passage, 2, "W", (4, 1)))


def whole(block):
    rows, columns = (np.argsort(a.picks) if a else [0] for a in (block.rows, block.columns))
    return block.values[np.ix_(rows, columns)]


def lstm_gates(a):
    i, f, g, o = np.split(a, 4)
    return np.concatenate((*reference.sigmoid(np.array([i, f])), np.tanh(g), reference.sigmoid(o)))


FUNCTIONS = {
    "=": lambda a: a,
    "tanh": np.tanh,
    "ReLU": lambda a: a * (a > 0),
    "σ": reference.sigmoid,
    "σ, tanh": lstm_gates,
    "unit": lambda a: a / np.sqrt(np.sum(a**2) + 1e-12),
    "softmax": lambda z: np.exp(z) / np.exp(z).sum(),
    "min 1": lambda a: np.minimum(a, 1),
    "−ln": lambda p: -np.log(p),
}


def check_on_paper(equation, atol=1e-12):
    added = [whole(equation[0])]
    for sign, block in zip(equation[1::2], equation[2::2], strict=True):
        value = whole(block)
        if sign.startswith("step"):  # a cell's own code, which is not written out
            added = [value]
        elif sign in FUNCTIONS:
            np.testing.assert_allclose(FUNCTIONS[sign](sum(added)), value, atol=atol, strict=True)
            added = [value]
        elif sign == "/":
            added[-1] = added[-1] / value
        elif sign in "+−":
            added.append(value if sign == "+" else -value)
        else:
            added[-1] = (
                added[-1] @ value if sign == "·" and added[-1].size > 1 else added[-1] * value
            )


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cell", [*CELLS, "delta", *OWN_CELLS])
def test_every_equation_holds_as_written_and_the_terms_make_the_total(tiny, cell, variant):
    model, passage = tiny(load(cell), variant)
    walk = Walk(model, passage, 3)
    entry = WeightIndex("W" if model.cell.has_W else "U", 2, 1)
    results = {}
    for stage in Route(walk.model, passage, 3).stages:
        for equation in equations(walk, stage, entry):
            check_on_paper(equation)
            results[stage] = whole(equation[-1])
    for matrix in walk.deltas:
        total = whole(equations(walk, Stage("total", 3), WeightIndex(matrix, 0, 0))[0][0])
        np.testing.assert_allclose(sum(results[f"term_{matrix}", k] for k in range(4)), total)
    assert walk.entry_sum(entry).agrees
    if cell in CELLS:
        expected = complex_step(model, passage, 3, "V", (2, 1))
        assert results["dV", 3][2, 1] == pytest.approx(expected)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("layer", [0, 1, 2])
def test_the_equations_hold_in_every_layer_of_a_stack(tiny, cell, layer):
    model, passage = tiny(cell, layers=3, tie=True)
    walk = Walk(model.with_layer(layer), passage, 3)
    for stage in Route(walk.model, passage, 3).stages:
        for equation in equations(walk, stage, WeightIndex("W", 2, 1)):
            check_on_paper(equation)
    assert all(walk.entry_sum(WeightIndex(matrix, 2, 1)).agrees for matrix in "WU")


def test_the_route_goes_forward_then_back_and_can_be_retraced(tiny):
    route = Route(*tiny("tanh", optimizer="sgd"), 1)
    stages = route.stages
    assert stages[:16] == [
        (kind, t) for t in range(4) for kind in ("input", "state", "output", "loss")
    ]
    assert " ".join(f"{kind}{step}" for kind, step in stages[16:]) == (
        "error1 dV1 top1 term1 term_W1 term_U1 back1 term0 term_W0 term_U0 total1 "
        "clip1 descend1 after1"
    )
    assert [route.moved(stage, -1) for stage in stages] == stages[:1] + stages[:-1]


def test_a_stage_that_the_walk_lacks_becomes_one_that_it_has(tiny):
    route = Route(*tiny("tanh", "no bias, last"), 1)
    stages = route.stages
    assert route.t == 3 and [s.step for s in stages if s.kind == "loss"] == [3]
    for kind in ("input", "cell", "loss", "error", "back", "term", "total", "unheard of"):
        assert all(route.nearest(kind, step) in stages for step in (-1, 0, 2, 99))


def test_a_large_model_shows_the_chosen_entry_and_whole_norms():
    model = small_model(0, hidden=40, cell="gru")
    passage = model.passage("the dog ran home")
    walk = Walk(model, passage, 3)
    term = equations(walk, Stage("term_W", 2), WeightIndex("W", 101, 33))[0][-1]
    assert max(term.values.shape) <= MOST_SHOWN and term.rows.labels[0] == "n 21"
    row, column = list(term.rows.picks).index(101), list(term.columns.picks).index(33)
    assert term.values[row, column] == walk.entry_sum(WeightIndex("W", 101, 33)).terms[2]
    assert term.norm == pytest.approx(trace(model, passage).grad_W[3, 2])


def test_an_exploding_network_gives_no_warning_and_no_false_agreement():
    model = small_model(0, cell="relu", init="identity").what_if(Intervention(1e60))
    passage = model.passage("the dog ran to the park and the cat ran home")
    walk, entry = Walk(model, passage, 10), WeightIndex("W", 0, 0)
    found = {s: equations(walk, s, entry) for s in Route(model, passage, 10).stages}
    assert (
        not np.isfinite(found["total", 10][0][0].values).all() and not walk.entry_sum(entry).agrees
    )


def test_a_vanished_gradient_is_too_small_to_measure():
    model = small_model(0).what_if(Intervention(1e-3))
    passage = model.passage("the dog ran to the park")
    found = entry_sum(model, passage, 5, "U", 0, int(passage.input_ids[0]))
    assert found.too_small and found.total != 0


@pytest.mark.parametrize("asked", [(9, "W", 0, 0), (1, "V", 0, 0), (1, "W", 3, 0), (1, "U", 0, -1)])
def test_a_step_or_entry_that_does_not_exist_is_refused(tiny, asked):
    with pytest.raises(RnnvizError):
        entry_sum(*tiny("tanh"), *asked)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cell", CELLS)
def test_the_values_inside_a_cell_lead_to_its_state(tiny, cell, variant):
    model, passage = tiny(cell, variant)
    for t in (0, 2):
        v = cell_values(model.read(passage.input_ids).chains[0], t)
        before = v["s_before"], v.get("c_before")
        s, _ = reference.step(cell, model.weights.named, passage.input_ids[t], before)
        np.testing.assert_allclose(v["s"], s, atol=1e-12)
        if "a" in v:
            np.testing.assert_allclose(
                FUNCTIONS["tanh" if cell == "tanh" else "ReLU"](v["a"]), s, atol=1e-12
            )
