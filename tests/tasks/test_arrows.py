"""What an arrow means in a typed text."""

import pytest

import rnnviz
from tests.helpers import TAGGED


@pytest.fixture(scope="module")
def classifier():
    return rnnviz.train("reviews", steps=1, hidden=4)


@pytest.mark.parametrize("arrow", [" -> ", "→"])
@pytest.mark.parametrize("rest", ["rude and awful", "negative"])
def test_a_question_is_read_whole(classifier, arrow, rest):
    text = f"great start{arrow}{rest}"
    tokens = classifier.predict(text).tokens
    assert tokens[:2] == ("great", "start") and tokens[-1] == rest.split()[-1]
    assert len(classifier.influence(text, "negative")) == len(tokens)


def test_only_a_known_label_is_an_answer(classifier):
    text = "great start -> rude and awful"
    tokens = classifier.predict(text).tokens
    assert classifier.trace(text).inputs[1:] == tokens
    for label in classifier.outputs:
        found = classifier.trace(f"{text} -> {label}")
        assert found.inputs[1:] == tokens and found.targets[-1] == label


def test_only_known_tags_are_an_answer():
    run = rnnviz.train(text=TAGGED, task="tag", steps=1, hidden=4)
    assert run.trace("the dog -> VERB DET").targets == ("VERB", "DET")
    assert run.trace("the dog -> the cat").inputs[-1] == "cat"
    with pytest.raises(rnnviz.RnnvizError, match="2 tokens and 1 tags"):
        run.trace("the dog -> DET")


def test_a_translator_reads_all_that_it_is_asked_to_translate():
    run = rnnviz.train("dates", steps=1, hidden=4)
    assert "".join(run.predict("3 May -> 1979").tokens).endswith("-> 1979")
    assert "".join(run.trace("3 May -> 1979").targets).startswith("1979")
    assert "-> june" in "".join(run.trace("3 May -> june").inputs)
