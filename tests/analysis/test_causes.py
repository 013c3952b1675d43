"""Influence, silencing and patching, against one vector at a time."""

import numpy as np
import pytest

from rnnviz.analysis.agreement import AGREEMENT_VERBS
from rnnviz.analysis.influence import Question, influence, silencing_effects
from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.intervention import Clamp, Intervention, Patch
from rnnviz.training.recipe import start_run
from tests.helpers import CELLS, small_model
from tests.model import reference

IDS = np.array([1, 2, 5, 7, 2, 4])


def question(model, ids, y):
    return Question.about(model, model.vocabulary.decode(ids[1:]), model.vocabulary.tokens[y])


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
def test_influence_is_the_effect_of_the_ten_likeliest_swaps(cell):
    model, expected = small_model(cell=cell), [np.nan]
    real = slowly(model, IDS)
    for k in range(1, len(IDS)):
        q = real[k - 1][0].copy()
        others = [w for w in np.argsort(-q) if w != IDS[k]][:10]
        swapped = [np.log(slowly(model, [*IDS[:k], w, *IDS[k + 1 :]])[-1][0][3]) for w in others]
        expected.append(np.log(real[-1][0][3]) - q[others] @ swapped / q[others].sum())
    np.testing.assert_allclose(influence(model, question(model, IDS, 3)), expected, atol=1e-9)


@pytest.mark.parametrize("cell", CELLS)
def test_silencing_zeroes_the_whole_state_of_one_unit(cell):
    model = small_model(cell=cell)
    _, (found,) = silencing_effects(model, question(model, IDS, 3))
    for unit in range(8):
        kept = np.arange(8) != unit
        probabilities, state = slowly(model, IDS, lambda _, x, k=kept: (x[0] * k, x[1] * k))[-1]
        assert found[unit] == pytest.approx(np.log(probabilities[3]), abs=1e-9)
        silenced = model.what_if(Intervention(clamps=(Clamp(0, unit),)))
        np.testing.assert_allclose(silenced.read(IDS).s[-1], state[0], atol=1e-12)


@pytest.mark.parametrize("cell", CELLS)
def test_a_patch_replaces_one_steps_state(cell):
    model, donor = small_model(cell=cell), np.array([1, 6, 3])
    theirs = slowly(model, donor)[-1][1]
    expected = slowly(model, IDS, lambda t, state: theirs if t == 2 else state)
    patch = Patch(2, model.read(donor).final_state()[None])
    found = model.what_if(Intervention(patch=patch)).read(IDS).s
    np.testing.assert_allclose(found, [state[0] for _, state in expected], atol=1e-12)


def test_the_subject_decides_the_verb_in_nine_sentences_of_ten():
    trainer, _ = start_run("agreement", {"cell": "gru"})
    for _ in range(1200):
        trainer.step()
    model, ids = LanguageModel.of(trainer.state()), trainer.corpus.valid
    verbs = model.vocabulary.encode(np.ravel(AGREEMENT_VERBS).tolist())
    wins = []
    for start, verb in zip(
        np.flatnonzero(ids == 1), np.flatnonzero(np.isin(ids, verbs))[:100], strict=False
    ):
        found = influence(model, question(model, ids[start:verb], ids[verb]))
        wins.append(np.nanargmax(found[:-1]) == 2)
    assert np.mean(wins) >= 0.9
