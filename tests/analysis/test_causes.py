"""Influence, silencing and patching, against one vector at a time."""

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.influence import Outcome, influence, influence_on, silencing_effects
from rnnviz.analysis.model import Model
from rnnviz.model.intervention import Clamp, Intervention, Patch
from rnnviz.text.corpora.agreement import AGREEMENT_VERBS
from rnnviz.training.recipe import start_run
from tests.helpers import CELLS, small_model
from tests.model import reference

IDS = np.array([1, 2, 5, 7, 2, 4])


def question(model, ids, y):
    return Outcome.about(model, model.vocabulary.decode(ids[1:]), model.vocabulary.tokens[y])


def slowly(model, ids, change=lambda t, state: state):
    """The probabilities and the state after each token."""
    p = {name: matrix.astype(float) for name, matrix in model.stored.named.items()}
    state, found = (np.zeros(8), np.zeros(8)), []
    for t, token in enumerate(ids):
        state = change(t, reference.step(model.cell.name, p, token, state))
        exps = np.exp(p["V"] @ state[0] + p["b_o"])
        found.append((exps / exps.sum(), state))
    return found


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("rival", [None, 6])
def test_influence_averages_over_the_real_token_and_the_ten_likeliest_others(cell, rival):
    model = small_model(cell=cell)

    def score(ids):
        log_p = np.log(slowly(model, ids)[-1][0])
        return log_p[3] if rival is None else log_p[3] - log_p[rival]

    expected = [np.nan]
    for k in range(1, len(IDS)):
        q = slowly(model, IDS[:k])[-1][0]
        words = [IDS[k], *[w for w in np.argsort(-q) if w != IDS[k]][:10]]
        scores = [score([*IDS[:k], w, *IDS[k + 1 :]]) for w in words]
        expected.append(score(IDS) - np.average(scores, weights=q[words]))
    names = model.vocabulary.tokens
    found = influence_on(model, model.vocabulary.decode(IDS[1:]), names[3], rival and names[rival])
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_classifiers_swaps_are_weighted_by_frequency(bidirectional):
    run = rnnviz.train("reviews", steps=20, hidden=6, bidirectional=bidirectional)
    counts = np.bincount(run._state.corpus.train)
    frequency = dict(zip(run.vocabulary[2:], counts[2:], strict=True))
    tokens = ["the", "food", "was", "terrible"]

    def log_odds(words):
        p = {c.token: c.probability for c in run.predict(" ".join(words)).predictions}
        return np.log(p["negative"] / p["positive"])

    expected = []
    for k, real in enumerate(tokens):
        others = sorted(frequency.keys() - {real}, key=frequency.get, reverse=True)[:10]
        words = [real, *others]
        scores = [log_odds([*tokens[:k], w, *tokens[k + 1 :]]) for w in words]
        weights = [frequency[w] for w in words]
        expected.append(log_odds(tokens) - np.average(scores, weights=weights))
    found = run.influence(" ".join(tokens), "negative", rather_than="positive")
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("cell", CELLS)
def test_silencing_zeroes_the_whole_state_of_one_unit(cell):
    model = small_model(cell=cell)
    _, (found,) = silencing_effects(model, question(model, IDS, 3))
    for unit in range(8):
        kept = np.arange(8) != unit
        probabilities, state = slowly(model, IDS, lambda _, x, k=kept: (x[0] * k, x[1] * k))[-1]
        assert found[unit] == pytest.approx(np.log(probabilities[3]), abs=1e-9)
        silenced = model.what_if(Intervention(clamps=(Clamp(0, unit),)))
        np.testing.assert_allclose(silenced.read(IDS).features[-1, 0], state[0], atol=1e-12)


@pytest.mark.parametrize("cell", CELLS)
def test_a_patch_replaces_one_steps_state(cell):
    model, donor = small_model(cell=cell), np.array([1, 6, 3])
    theirs = slowly(model, donor)[-1][1]
    expected = slowly(model, IDS, lambda t, state: theirs if t == 2 else state)
    patch = Patch(2, {0: model.read(donor).final_state()})
    found = model.what_if(Intervention(patch=patch)).read(IDS).features[:, 0]
    np.testing.assert_allclose(found, [state[0] for _, state in expected], atol=1e-12)


def test_the_subject_decides_the_verb_in_nine_sentences_of_ten():
    trainer, _ = start_run("agreement", {"cell": "gru"})
    for _ in range(1200):
        trainer.step()
    model, ids = Model.of(trainer.state()), trainer.corpus.valid
    verbs = model.vocabulary.encode(np.ravel(AGREEMENT_VERBS).tolist())
    wins = []
    for start, verb in zip(
        np.flatnonzero(ids == 1), np.flatnonzero(np.isin(ids, verbs))[:100], strict=False
    ):
        found = influence(model, question(model, ids[start:verb], ids[verb]))
        wins.append(np.nanargmax(found[:-1]) == 2)
    assert np.mean(wins) >= 0.9
    # Every sentence begins with “the”, so that word explains nothing.
    tokens = model.split("the farmers with the tall king")
    assert abs(influence_on(model, tokens, "stay")[1]) < 0.1
    assert np.nanargmax(influence_on(model, tokens, "stay", "stays")) == 2
