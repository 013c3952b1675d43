"""The scores agree with scikit-learn, seqeval and sacrebleu."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import sacrebleu
from seqeval.metrics import classification_report, f1_score
from sklearn.metrics import precision_recall_fscore_support

import rnnviz
from rnnviz.tasks.class_scores import marks_spans, span_scores
from rnnviz.tasks.measures import baseline_warning
from rnnviz.tasks.nearest import NearestText
from rnnviz.text.examples import Rows, stream
from rnnviz.text.tokens.vocabulary import Vocabulary


def table(rows):
    return "text\tlabel\n" + "".join(f"{text}\t{answer}\n" for text, answer in rows)


def test_a_classifier_is_scored_as_by_scikit_learn():
    rows = [(f"w{i % 7} w{i % 11} w{i % 6}", "aaabbc"[i % 6]) for i in range(200)]
    run = rnnviz.train(text=table(rows), task="classify", hidden=8, steps=40)
    scored = run.evaluate(text=table(rows))
    truths = [label for _, label in rows]
    guesses = [run.predict(text).predictions[0].token for text, _ in rows]
    expected = np.array(precision_recall_fscore_support(truths, guesses, zero_division=0))
    found = [list(vars(scored.by_class[label]).values()) for label in "abc"]
    np.testing.assert_allclose(found, expected.T)
    assert 0.2 < scored.f1 < 1 and scored.f1 == pytest.approx(expected[2].mean())
    assert scored.baselines["always the commonest"] == truths.count("a") / 200


@pytest.mark.parametrize("letters", ["BI", "BIES", "BMES"])
def test_spans_are_scored_as_by_seqeval(letters):
    tags = ["O", *(f"{letter}-{kind}" for letter in letters for kind in ("PER", "WORK-OF-ART"))]
    truths, guesses = np.random.default_rng(0).choice(tags, (2, 300, 6)).tolist()
    found = span_scores(zip(truths, guesses, strict=True))
    # seqeval knows the middle of a span only as I.
    both = [[[t.replace("M-", "I-") for t in row] for row in rows] for rows in (truths, guesses)]
    report = classification_report(*both, output_dict=True)
    assert 0 < found.f1 == pytest.approx(f1_score(*both))
    for label, score in found.by_class.items():
        assert list(vars(score).values()) == pytest.approx(list(report[label].values()))


def test_only_tags_that_mark_spans_are_taken_for_them():
    assert marks_spans("BMES") and marks_spans(["O", "I-PER"])
    assert not marks_spans(["NOUN", "B-X"]) and not marks_spans("SL")


def test_a_tagger_of_spans_reports_their_f1():
    rows = [(f"w{i % 5} w{i % 7} w{i % 3}", ["B-X I-X O", "O B-Y O"][i % 3 > 0]) for i in range(99)]
    run = rnnviz.train(text=table(rows), task="tag", hidden=8, steps=30)
    guesses = [list(run.predict(text).tags) for text, _ in rows]
    expected = f1_score([tags.split() for _, tags in rows], guesses)
    assert 0 < expected < 1 and run.evaluate(text=table(rows)).f1 == pytest.approx(expected)


def test_translations_are_scored_as_by_sacrebleu_and_any_of_several_is_right():
    rows = [(f"a{i % 9} b{i % 7}", f"it is x{i % 9} and y{i % 7}") for i in range(63)]
    run = rnnviz.train(text=table(rows), task="translate", cell="gru", hidden=16, steps=150)
    sources = [text for text, _ in rows[:6]]
    written = [run.generate(text) for text in sources]
    first = [f"it is unseen{i} and y{i}" for i in range(6)]
    second = [*written[:2], "quite another thing", None, None, None]
    pairs = [*zip(sources, first, strict=True), *zip(sources[:3], second, strict=False)]
    scored = run.evaluate(text=table(pairs))
    assert scored.exact == pytest.approx(2 / 6)
    assert scored.bleu == pytest.approx(sacrebleu.corpus_bleu(written, [first, second]).score)
    assert scored.chrf == pytest.approx(sacrebleu.corpus_chrf(written, [first, second]).score)
    assert 0 < scored.bleu < 100 and 0 < run.summary.baselines["nearest sentence"] < 100


def test_the_nearest_text_has_the_largest_cosine():
    rng = np.random.default_rng(0)
    vocabulary = Vocabulary(tuple(map(str, range(20))))
    texts = [rng.integers(2, 20, rng.integers(1, 8), np.int32) for _ in range(80)]
    known = texts[:60]
    nearest = NearestText(Rows.of(stream(known, 1), 1), vocabulary)

    def terms(text):
        ids = [1, *text.tolist(), 1]
        return {*ids, *pairwise(ids)}

    counts = Counter(term for text in known for term in terms(text))

    def weight(some):
        return sum(math.log(61 / counts[term]) ** 2 for term in some)

    for text in texts[60:]:
        cosines = [weight(terms(text) & terms(one)) / weight(terms(one)) ** 0.5 for one in known]
        assert cosines[nearest.row_for(text)] == pytest.approx(max(cosines))


@pytest.mark.parametrize("source", ["stories", "recall", "reviews", "dates"])
def test_every_task_has_baselines_that_an_untrained_network_loses_to(source):
    summary = rnnviz.train(source, steps=0, hidden=4).summary
    assert any(f"“{method}”" in summary.baseline_warning for method in summary.baselines)


def test_a_network_that_wins_or_ties_is_not_said_to_lose():
    assert baseline_warning("loss", 1.0, {"unigram": 2.0}) is None
    assert baseline_warning("accuracy", 0.5, {"coin": 0.50001}) is None
    assert "“trigram” scores 1.500" in baseline_warning("loss", 3, {"unigram": 2, "trigram": 1.5})
