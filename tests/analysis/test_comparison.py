import gc
import math
import weakref

import pytest

from rnnviz.analysis import comparison
from rnnviz.analysis.prediction import predict
from rnnviz.errors import RnnvizError
from tests.helpers import CELLS, TEXT, small_model


def test_the_same_text_read_twice_is_comparable():
    one, other = small_model(0), small_model(0, cell="gru")
    assert one.corpus is not other.corpus
    assert comparison.comparable(one.corpus, other.corpus)
    assert comparison.why_incomparable([one, other]) is None


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"tokens": "char"}, "different tokens"),
        ({"vocab": 8}, "vocabularies differ"),
        ({"text": TEXT + "The cat sat."}, "held-out texts differ"),
        ({"outputs": "last"}, "only at the last"),
    ],
)
def test_it_names_what_makes_losses_incomparable(choices, cause):
    one, other = small_model(0), small_model(0, **choices)
    assert cause in str(comparison.why_incomparable([one, one, other]))
    assert comparison.comparable(one.corpus, other.corpus) == ("outputs" in choices)


def test_only_settings_that_differ_are_listed():
    models = small_model(0), small_model(0, cell="gru"), small_model(0, clip=None)
    assert comparison.differing_settings([m.settings for m in models]) == ["cell", "clip"]


def test_the_caches_answer_again_and_keep_nothing_alive():
    model = small_model(0)
    assert comparison.gradient_by_distance(model) is comparison.gradient_by_distance(model)
    assert comparison.comparable(model.corpus, model.corpus)
    corpus = weakref.ref(model.corpus)
    del model
    gc.collect()
    assert corpus() is None


@pytest.mark.parametrize("cell", CELLS)
def test_losses_and_guesses_agree_with_predicting_token_by_token(cell):
    model, words = small_model(10, cell=cell), ["the", "cat", "sat", "on"]
    (score,) = comparison.score_text([model], " ".join(words), "", 2)
    for t, word in enumerate(words):
        expected = predict(model, " ".join(words[:t]))
        chance = expected.probabilities[model.vocabulary.encode([word])[0]]
        assert score.loss[t] == pytest.approx(-math.log(chance))
    expected = predict(model, "the cat", 5).predictions
    assert [g.token for g in score.guesses] == [g.token for g in expected]
    assert score.guesses[0].probability == pytest.approx(expected[0].probability)


def test_each_model_reads_with_its_own_tokens():
    words, letters = small_model(5), small_model(5, tokens="char")
    scores = comparison.score_text([words, letters], "the cat sat", "the dog ", 1)
    assert [len(score.loss) for score in scores] == [3, 11]
    assert scores[1].guesses == predict(letters, "the dog ", 5).predictions


def test_a_model_that_cannot_read_the_text_does_not_stop_the_others():
    models = [small_model(0), small_model(0, tokens="char")]
    first, second = comparison.score_text(models, "the cat " * 200, "", 10**6)
    assert first.step == 399
    assert isinstance(second, RnnvizError)


def test_a_typed_label_is_not_read_as_part_of_the_text():
    rows = [f"word{i % 7} a b word{i % 11},{'ab'[i % 2]}" for i in range(100)]
    table = "\n".join(["text,label", *rows])
    models = [small_model(3, text=table, task="classify", tokens=kind) for kind in ("word", "char")]
    with_label = comparison.score_text(models, "word1 word2 → a", "", 2)[1]
    without = comparison.score_text(models, "word1 word2", "", 2)[1]
    assert with_label.step is None and with_label.guesses == without.guesses
