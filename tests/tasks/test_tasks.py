import json
from itertools import product

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.prediction import search
from rnnviz.analysis.trace import trace
from rnnviz.cli.main import main
from tests.helpers import TAGGED, small_model


@pytest.fixture
def ask(tmp_path, capsys):
    def ask_(run, command, *words):
        run.save(path := tmp_path / "a.rnnviz")
        assert main([command, str(path), *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask_


def test_a_classifier_on_the_command_line(ask, tmp_path):
    run = rnnviz.train("reviews", cell="gru", steps=300)
    found = ask(run, "predict", "The food was terrible.", "--influence", "negative")
    assert [c["token"] for c in found["predictions"]] == ["negative", "positive"]
    assert found["tokens"][np.argmax(found["influence"])] == "terrible"
    (path := tmp_path / "a.tsv").write_text(
        "It was great.\tpositive\nIt was awful.\tnegative\nIt was great too.\tnegative\n",
        encoding="utf-8",
    )
    scored = ask(run, "eval", path)
    assert scored["accuracy"] == pytest.approx(2 / 3) and "exact" not in scored
    with pytest.raises(rnnviz.RnnvizError, match="does not apply"):
        run.generate("the")
    with pytest.raises(rnnviz.RnnvizError, match="The labels are: "):
        run.influence("fine", "neutral")


def test_a_bidirectional_classifiers_running_verdict_is_that_of_each_beginning():
    run, words = (
        rnnviz.train("reviews", bidirectional=True, steps=40),
        ["the", "food", "was", "bad"],
    )
    found = run.trace(" ".join(words)).guess_probability[1:]
    beginnings = [
        run.predict(" ".join(words[: n + 1])).predictions[0].probability for n in range(4)
    ]
    np.testing.assert_allclose(found, beginnings)


def test_a_tagger_uses_the_context(ask):
    run = rnnviz.train(text=TAGGED, task="tag", bidirectional=True, steps=200, hidden=12, batch=8)
    assert ask(run, "predict", "the duck duck the saw")["tags"] == [
        "DET",
        "NOUN",
        "VERB",
        "DET",
        "NOUN",
    ]
    found = np.array(ask(run, "trace", "the fish saw")["grad_state"])
    assert found.shape == (3, 3) and found.all()


def test_a_translator_on_the_command_line(ask):
    run = rnnviz.train("dates", cell="gru", steps=900)
    assert ask(run, "generate", "3 May 1979")["text"] == "1979-05-03"
    assert ask(run, "generate", "3 May 1979", "--beam", 3, "--count", 2)["texts"][0] == "1979-05-03"
    attention = np.array(ask(run, "trace", "3 May 1979")["attention"])
    assert attention.shape == (11, 10) and np.allclose(attention.sum(axis=1), 1)
    pairs = [
        ("1 Jan 2001", "2001-01-01"),
        ("2 Feb 1950", "1950-02-02"),
        ("3 Mar 1960", "1960-03-04"),
    ]
    scored = run.evaluate(text="".join(f"{a}\t{b}\n" for a, b in pairs))
    assert scored.exact == np.mean([run.generate(a) == b for a, b in pairs]) == 2 / 3


@pytest.mark.parametrize("source", ["reviews-zh", "dates"])
def test_a_saved_run_goes_on_as_if_it_had_never_stopped(source, tmp_path):
    choices = {"hidden": 6, "bidirectional": True, "embedding": 4, "cell": "lstm"}
    rnnviz.train(source, steps=3, **choices).save(path := tmp_path / "a.rnnviz")
    (again := rnnviz.load(path)).train(steps=3)
    for name, expected in rnnviz.train(source, steps=6, **choices).weights().items():
        np.testing.assert_array_equal(again.weights()[name], expected)


def test_a_beam_as_wide_as_the_vocabulary_finds_the_likeliest_two_tokens():
    model = small_model(20)
    tokens, scores = model.vocabulary.tokens[2:], {}
    for pair in product(tokens, repeat=2):
        passage = model.passage(" ".join(("the", *pair)))
        scores[tuple(passage.target_ids[1:])] = trace(model, passage).loss[1:].sum()
    found = [one for one in search(model, "the", 500, 2)[-1] if 1 not in one.ids]
    assert found[0].ids == min(scores, key=scores.get)
    for one in found[:20]:
        assert -one.score == pytest.approx(scores.get(one.ids, -one.score))


def test_the_next_token_cannot_be_read_from_both_ends():
    with pytest.raises(rnnviz.RnnvizError, match="would see the next token"):
        rnnviz.train("stories", bidirectional=True, steps=0)
