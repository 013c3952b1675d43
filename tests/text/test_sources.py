from collections import Counter

import numpy as np
import pytest

from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.text.corpora.agreement import AGREEMENT_VERBS, NOUNS, agreement_text
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpora.recall import VOCABULARY, RecallSequences
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import PastedText, encode_source, load_corpus, source_defaults
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID

TEXT = "The cat sat on the mat. A dog ran to the cat. " * 9 + "Zebras eat grass all day long."


def test_streams_vocabulary_and_report():
    corpus = load_corpus(PastedText(TEXT), TextOptions(vocab=6))
    tokens = [*corpus.tokenizer.split(TEXT), "<s>"]
    vocabulary = corpus.vocabulary
    assert vocabulary.tokens == ("<unk>", "<s>", "the", "cat", ".", "sat")
    assert corpus.train[0] == corpus.train[-1] == corpus.valid[0] == BOUNDARY_ID
    assert [*corpus.train[1:], *corpus.valid[1:]] == vocabulary.encode(tokens).tolist()
    assert len(corpus.valid) - 1 == pytest.approx(len(tokens) / 10, abs=3)
    assert corpus.train.dtype == corpus.valid.dtype == np.int32
    assert not corpus.train.flags.writeable and not corpus.valid.flags.writeable
    assert corpus.report.preview == tuple(tokens)
    assert corpus.report.unknown_rate == sum(t not in vocabulary for t in tokens) / len(tokens)


def test_held_out_words_stay_out_of_the_vocabulary():
    assert "zebras" not in load_corpus(PastedText(TEXT), TextOptions()).vocabulary


def test_a_held_out_file_and_encoding_a_source(tmp_path):
    other = tmp_path / "valid.txt"
    other.write_bytes(b"The fox sat")
    corpus = load_corpus(PastedText(TEXT), TextOptions(valid=str(other)))
    assert len(corpus.train) == corpus.report.tokens + 1
    assert corpus.vocabulary.decode(corpus.valid) == ["<s>", "the", "<unk>", "sat", "<s>"]
    ids, report = encode_source(other, corpus.tokenizer, corpus.vocabulary)
    assert (ids.tolist(), report.tokens, report.unknown_rate) == (corpus.valid.tolist(), 4, 0.25)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (PastedText(" \n "), "is empty"),
        (PastedText("Too short."), "has 4 tokens"),
        ("storys", "stories, stories-zh.*ptb"),
        ("missing.txt", "no file or folder"),
        ("x" * 5000, "no file"),
        ("", "no file"),
    ],
    ids=["empty", "tiny", "mistyped", "missing", "long name", "no name"],
)
def test_refusals_name_the_cause(source, cause):
    with pytest.raises(RnnvizError, match=cause):
        load_corpus(source, TextOptions())


def test_a_file_wins_over_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recall").write_text(TEXT, encoding="utf-8")
    assert source_defaults("recall") == {}
    assert "cat" in load_corpus("recall", TextOptions()).vocabulary


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_progress_rises_and_cancels(tmp_path, name):
    path = tmp_path / name
    path.write_text(f'"{TEXT}"\n' * 600, encoding="utf-8")
    shares = []
    load_corpus(path, TextOptions(), shares.append)
    assert shares == pytest.approx(sorted(shares))
    assert len(set(shares)) > 5 and shares[-1] == 1

    def cancel(share):
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        load_corpus(path, TextOptions(), cancel)


@pytest.mark.parametrize(
    "name",
    [name for name, entry in BUILT_IN.items() if not ("task" in entry.defaults or entry.drill)],
)
def test_a_built_in_corpus_contains_its_sentence(name):
    corpus = load_corpus(name, TextOptions(**source_defaults(name)))
    ids = corpus.vocabulary.encode(corpus.tokenizer.split(corpus.sentence))
    assert 10 <= len(ids) <= 17 and ids.all()
    assert ids.tobytes() in corpus.train.tobytes() + corpus.valid.tobytes()


def test_verbs_agree_with_the_subject_and_not_with_the_nearest_noun():
    plural = {word: bool(n) for pair in NOUNS + AGREEMENT_VERBS for n, word in enumerate(pair)}
    sentences = [line.split() for line in agreement_text().splitlines()]
    assert all(plural[words[1]] == plural[words[-2]] for words in sentences)
    assert {len(words) - 3 for words in sentences} == set(range(4, 11))
    nearest = Counter(plural[words[-3]] == plural[words[-2]] for words in sentences)
    assert nearest[True] / len(sentences) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("lag", [1, 7])
def test_recall(lag):
    rows = RecallSequences(lag).sequences(np.random.default_rng(1), 100)
    assert rows.shape == (100, lag + 3)
    for start, symbol, *distractors, question, answer in map(VOCABULARY.decode, rows):
        assert (start, question, answer) == ("<s>", "?", symbol)
        assert symbol in "ABCDEFGH" and set(distractors) <= set("01234567")
    corpus = load_corpus("recall", TextOptions(tokens="char", lag=lag))
    assert (corpus.tokenizer.kind, corpus.lag) == ("whitespace", lag)
    assert len(corpus.valid) == 256 * (lag + 3) + 1
    with pytest.raises(RnnvizError, match="lag of 0"):
        RecallSequences(0)
