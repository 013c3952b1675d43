"""The walk in every chain of a classifier, a tagger and a translator."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient
from rnnviz.analysis.walk.equations import equations
from rnnviz.analysis.walk.numbers import Walk, WeightIndex
from rnnviz.analysis.walk.stages import UPDATING, Route, Stage
from tests.analysis.walk.test_walk import check_on_paper, whole
from tests.helpers import TAGGED, small_trainer
from tests.model.own_cells import load

WORDS = list(product(("cat", "dog", "fish"), repeat=3))
TEXTS = {
    "classify": "".join(f"{' '.join(words)}\t{words[0].upper()}\n" for words in WORDS),
    "tag": TAGGED,
    "translate": "".join(f"{' '.join(words)}\t{' '.join(words[::-1])}\n" for words in WORDS),
}
WIRINGS = {
    "classifier": ("classify", {}),
    "two-way classifier": ("classify", {"bidirectional": True}),
    "two-way tagger": ("tag", {"bidirectional": True}),
    "translator": ("translate", {"attention": False}),
    "attentive translator": ("translate", {"attention": True, "bidirectional": True}),
}


def trained(wiring, cell="tanh"):
    task, choices = WIRINGS[wiring]
    choices = choices | {"task": task, "tokens": "whitespace", "hidden": 3, "layers": 2}
    state = small_trainer(3, TEXTS[task], cell=load(cell), **choices).state()
    model = Model.of(state)
    text = "cat dog fish → fish dog cat" if task == "translate" else "dog fish cat dog"
    passage = model.passage(text)
    losses = np.flatnonzero(passage.scored)
    return model, passage, int(losses[min(1, len(losses) - 1)]), state.checkpoint


@pytest.mark.parametrize("cell", ["tanh", "lstm", "gru", "momentum", "mingru", "decay", "table"])
@pytest.mark.parametrize("wiring", WIRINGS)
def test_every_equation_holds_in_every_chain_and_the_terms_make_the_total(wiring, cell):
    top, passage, t, checkpoint = trained(wiring, cell)
    gradient = text_gradient(top, replace(passage, scored=np.arange(len(passage)) == t))
    for index, chain in enumerate(top.chains):
        model = top.with_chain(index)
        walk = Walk(model, passage, t)
        entry = WeightIndex("W" if model.cell.has_W else "U", 2, 1)
        found = {}
        for stage in Route(model, passage, t).stages:
            found[stage] = equations(walk, stage, entry, checkpoint)
            assert found[stage], stage
            for equation in found[stage]:
                check_on_paper(equation, 1e-6 if stage.kind in UPDATING else 1e-12)
                names = [part.name for part in equation if not isinstance(part, str)]
                assert model.cell.has_W or "W" not in "".join(names)

        kinds = {matrix: f"term_{matrix}" for matrix in walk.deltas}
        kinds |= dict.fromkeys(model.architecture.own_parameters, "term_own")
        for name, kind in kinds.items():
            terms = sum(whole(found[kind, k][0][-1]) for k in walk.steps_back)
            expected = gradient.named[chain.name(name)]
            np.testing.assert_allclose(terms.reshape(expected.shape), expected, atol=1e-12)
        for matrix in walk.deltas:
            expected = gradient.named[chain.name(matrix)]
            total = equations(walk, Stage("total", t), WeightIndex(matrix, 0, 0))[0][0]
            np.testing.assert_allclose(whole(total), expected, atol=1e-12)
            place = np.unravel_index(np.abs(expected).argmax(), expected.shape)
            checked = walk.entry_sum(WeightIndex(matrix, *place))
            assert checked.agrees and checked.total == pytest.approx(expected[place])


@pytest.mark.parametrize(
    ("wiring", "steps"),
    [
        ("two-way tagger", [[3, 2, 1, 0], [0, 1, 2, 3], [1, 0], [1, 2, 3]]),
        ("two-way classifier", [[4, 3, 2, 1, 0], [0, 1, 2, 3, 4]] * 2),
        ("translator", [[2, 1, 0], [2, 1, 0], [4, 3], [4, 3]]),
    ],
)
def test_each_chain_has_terms_where_the_loss_depends_on_it(wiring, steps):
    model, passage, t, _ = trained(wiring)
    for index, expected in enumerate(steps):
        stages = Route(model.with_chain(index), passage, t).stages
        assert [stage.step for stage in stages if stage.kind == "term"] == expected


def test_a_reverse_chain_starts_each_step_from_the_state_to_its_right():
    model, passage, t, _ = trained("two-way tagger")
    walk = Walk(model.with_chain(3), passage, t)
    before = equations(walk, Stage("state", 1), WeightIndex("W", 0, 0))[0][2]
    assert before.name == "s<sub>2</sub>"
    np.testing.assert_array_equal(whole(before)[:, 0], walk.record.chains[3].s[2, 0])


def test_what_leaves_the_decoder_is_what_arrives_in_the_encoder():
    model, passage, t, _ = trained("translator")
    entry = WeightIndex("W", 0, 0)
    leaving = equations(Walk(model, passage, t), Stage("back", passage.source), entry)[0][-1]
    arriving = equations(Walk(model.with_chain(1), passage, t), Stage("top", t), entry)[0][0]
    assert leaving.name == arriving.name and leaving.norm > 0
    np.testing.assert_array_equal(leaving.values, arriving.values)
