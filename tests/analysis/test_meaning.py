import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.maps import passages_like, project, word_map
from rnnviz.analysis.ranking import auc
from rnnviz.analysis.scan import scan
from tests.helpers import CELLS, small_model
from tests.model import reference


@pytest.mark.parametrize("state", ["carry", "reset"])
@pytest.mark.parametrize("cell", CELLS)
def test_a_scan_carries_the_state_as_training_does(cell, state):
    model = small_model(cell=cell, state=state)
    ids, zero = model.corpus.train, (np.zeros(8),) * 2
    p = {name: matrix.astype(float) for name, matrix in model.weights.named.items()}
    now = zero
    for token, s in zip(ids, scan(ChainText(model), np.array([0])).chains[0]["s"], strict=False):
        now = reference.step(cell, p, token, zero if token == 1 and state == "reset" else now)
        np.testing.assert_allclose(s, now[0], atol=1e-12)


def test_a_projection_has_the_principal_axes_and_does_not_jump():
    vectors = np.random.default_rng(0).normal(size=(500, 4)) * [1, 5, 3, 0.1]
    variances = np.linalg.eigvalsh(np.cov(vectors.T))[::-1]
    found = project(vectors)
    np.testing.assert_allclose(found.shares, variances[:2] / variances.sum())
    turned = found(vectors)[:, ::-1] * [-1, 1]
    np.testing.assert_allclose(project(vectors, turned)(vectors), turned)


def test_auc_counts_every_pair():
    rng = np.random.default_rng(0)
    values, truth = rng.integers(0, 5, 60).astype(float), rng.integers(0, 2, 60)
    pairs = np.sign(values[truth == 1, None] - values[truth == 0])
    assert auc(values[:, None], truth)[0] == pytest.approx((pairs.mean() + 1) / 2)


def test_stories_have_a_quote_unit_and_sensible_neighbours():
    run = rnnviz.train("stories", steps=800)
    ranking, model = run.units(between=('"', '"')), run._model(False)
    assert 0.75 < ranking.units[0].score < ranking.probe and ranking.probe > 0.95
    near = word_map(model, "V").neighbours(model.token_id("went"), 10)
    assert "came" in model.vocabulary.decode(token for token, _ in near)


def test_a_passage_is_most_like_its_own_copies():
    model = small_model(state="reset")
    states = model.states_of(model.passage("a bird sang in the tree"))[2:5]
    read, likeness = passages_like(model, states)
    end = read.positions[np.nanargmax(likeness)] + 1
    assert model.vocabulary.decode(read.text.ids[end - 3 : end]) == ["bird", "sang", "in"]
    assert np.nanmax(likeness) == pytest.approx(1)
