import numpy as np
import pytest

from rnnviz.errors import CancelledError
from rnnviz.tasks.spans import all_spans, quick_spans
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID
from rnnviz.training.evaluation import evaluate, perplexity
from rnnviz.training.settings import Settings
from tests.helpers import CELLS, random_weights
from tests.model import reference

IDS = np.append(BOUNDARY_ID, np.random.default_rng(0).integers(0, 7, 2200))


def plain_score(weights, ids, settings):
    """One stream, one token at a time."""
    p, losses, right = weights.named, [], []
    reset, position = settings.state == "reset", 0
    for t in range(len(ids) - 1):
        x, y = ids[t], ids[t + 1]
        if t == 0 or (reset and x == BOUNDARY_ID):
            state, position = np.zeros((2, weights.architecture.hidden)), 0
        state, position = reference.step(weights.architecture.cell.name, p, x, state), position + 1
        if settings.outputs == "last":
            if reset and y == BOUNDARY_ID and position > 1:
                continue
            closes = reset and BOUNDARY_ID in ids[t + 1 : t + 3]
            if not (closes or position % settings.window == 0 or t == len(ids) - 2):
                continue
        z = p["V"] @ state[0] + p["b_o"]
        losses.append(np.log(np.exp(z).sum()) - z[y])
        right.append(z.argmax() == y != 0)  # 0 is <unk>
    return len(losses), np.mean(losses), np.mean(right)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("state", ["carry", "reset"])
@pytest.mark.parametrize("outputs", ["every", "last"])
def test_the_score_matches_a_plain_loop(cell, state, outputs):
    weights, settings = random_weights(cell), Settings(state=state, outputs=outputs, window=6)
    weights.chains[0].W[:] *= 0.5
    score = evaluate(weights, all_spans(IDS, settings))
    expected = plain_score(weights, IDS, settings)
    assert (score.tokens, score.loss, score.accuracy) == pytest.approx(expected)


@pytest.mark.parametrize("state", ["carry", "reset"])
def test_a_quick_score_samples_the_whole_text_within_its_budget(state):
    ids, settings = np.tile(IDS, 20), Settings(state=state)
    spans, weights = quick_spans(ids, settings, budget=5000), random_weights("gru")
    assert 4000 < spans.tokens < 6000
    assert spans.starts.max() > 0.9 * len(ids)
    whole = evaluate(weights, all_spans(IDS, settings))
    assert evaluate(weights, spans).loss == pytest.approx(whole.loss, rel=0.03)


def test_scoring_can_be_cancelled_midway():
    def cancel(share):
        if share > 0:
            raise CancelledError

    with pytest.raises(CancelledError):
        evaluate(random_weights("tanh"), all_spans(IDS, Settings()), cancel)


def test_perplexity_does_not_overflow():
    assert perplexity(np.log(50)) == pytest.approx(50)
    assert perplexity(1e6) == np.inf


def test_guessing_unk_is_never_right_and_nan_has_no_accuracy():
    weights, spans = random_weights("tanh"), all_spans(np.zeros(50, int), Settings())
    weights.b_o[0] = 100
    score = evaluate(weights, spans)
    assert (score.perplexity, score.accuracy) == (pytest.approx(1), 0)
    weights.chains[0].W[:] = np.nan
    assert np.isnan(evaluate(weights, all_spans(IDS, Settings())).accuracy)
