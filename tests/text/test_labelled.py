import json

import pytest

from rnnviz.errors import RnnvizError
from rnnviz.progress import no_progress
from rnnviz.tasks.registry import likely_task
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import TextOptions
from rnnviz.training.recipe import read_corpus
from tests.helpers import TAGGED

ROWS = [(f"this is, text {i} of mine", "good" if i < 60 else "bad") for i in range(80)]
NUMBERED = [(text, int(label == "good")) for text, label in ROWS]
FILES = {
    "last.csv": "text,label\n" + "".join(f'"{t}",{y}\n' for t, y in ROWS),
    "first.csv": "".join(f'{y},"{t}"\r\n' for t, y in ROWS),
    "excel.csv": "\ufeffid;kind;body\n"
    + "".join(f"{i};{y};{t}\n" for i, (t, y) in enumerate(ROWS)),
    "bare.txt": "".join(f'"{t} \t{y}\n' for t, y in NUMBERED),
    "a.jsonl": "".join(json.dumps({"label": y, "doc": {"text": t}}) + "\n" for t, y in NUMBERED),
    "a.json": json.dumps({"data": [{"text": t, "sentiment": y} for t, y in ROWS]}),
}


def read(tmp_path, name, text, **choices):
    (path := tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return read_corpus(path, {"task": "classify"} | choices)


def held_out(corpus):
    part = corpus.examples[1]
    return [tuple(corpus.vocabulary.decode(part.texts[row])) for row in range(len(part))]


@pytest.mark.parametrize("name", FILES)
def test_labels_are_found_offered_and_stratified(tmp_path, name):
    corpus = read(tmp_path, name, FILES[name])
    assert list(corpus.classes.values()) == [60, 20]
    answers = corpus.examples[1].answers
    assert sorted(answers.ids[answers.starts]) == [0] * 6 + [1] * 2
    assert "mine" in corpus.vocabulary and "good" not in corpus.vocabulary
    assert likely_task(tmp_path / name, TextOptions(), no_progress) == "classify"


@pytest.mark.parametrize("nested", [False, True])
def test_a_file_or_a_folder_for_each_class(tmp_path, nested):
    for i, (text, label) in enumerate(ROWS):
        path = tmp_path / (f"{label}/{i}.txt" if nested else f"{label}.txt")
        path.parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text + ("\nA second line." if nested else "\n"))
    (tmp_path / "desktop.ini").write_text("[ViewState]\n", encoding="utf-8")
    assert read_corpus(tmp_path, {"task": "classify"}).classes == {"good": 60, "bad": 20}


def test_the_seed_shuffles_and_repeats_never_straddle(tmp_path):
    text = FILES["first.csv"] * 3
    corpus, other = (read(tmp_path, "a.csv", text, seed=seed) for seed in (0, 1))
    # A number that only held-out rows have is unknown, so none of them was trained on.
    assert all("<unk>" in tokens for tokens in held_out(corpus))
    assert set(corpus.vocabulary.tokens) != set(other.vocabulary.tokens)


def test_empty_labels_are_skipped_and_counted(tmp_path):
    corpus = read(tmp_path, "a.csv", FILES["last.csv"] + "no label here,\nnor here, \n")
    assert (corpus.report.rows, corpus.report.left_out) == (82, {"no_answer": 2})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("text,label\n" + "".join(f"text number {i},a\n" for i in range(9)), "only one class"),
        ("text,label\n" + "".join(f"text number {i},{i}\n" for i in range(9)), "different label"),
        ("just some words\n" * 30, "no column of answers"),
    ],
)
def test_unlearnable_labels_are_named(tmp_path, text, words):
    with pytest.raises(RnnvizError, match=words):
        read(tmp_path, "a.csv", text)


def test_tags_from_conllu_and_from_lines_are_the_same(tmp_path):
    sentences = [[line.split() for line in block.splitlines()] for block in TAGGED.split("\n\n")]
    conllu = "".join(
        "# text = x\n1-2\tthedog"
        + "\t_" * 8
        + "\n"
        + "".join(f"{i}\t{w}\t_\t{tag}" + "\t_" * 6 + "\n" for i, (w, tag) in enumerate(words, 1))
        + "\n"
        for words in sentences
    )
    files = {"a.conllu": conllu, "a.txt": TAGGED, "b.txt": TAGGED.replace("\t", " ")}
    first, *others = (read(tmp_path, name, text, task="tag") for name, text in files.items())
    assert first.classes == {"DET": 54, "NOUN": 54, "VERB": 27}
    for other in others:
        assert (held_out(other), other.classes) == (held_out(first), first.classes)
    assert {likely_task(tmp_path / name, TextOptions(), no_progress) for name in files} == {"tag"}


def test_pairs_get_a_tokenizer_for_each_side(tmp_path):
    text = "".join(
        f"I have {i} books.\t我有{i}本书。\tCC-BY 2.0 by someone or other\n" for i in range(40)
    )
    corpus = read(tmp_path, "a.txt", text, task="translate")
    assert "books" in corpus.vocabulary and "书" in corpus.outputs


@pytest.mark.parametrize(("name", "marks"), [("reviews", ("not ", "but ")), ("reviews-zh", "不但")])
def test_the_reviews_are_many_varied_and_balanced(name, marks):
    texts, labels = zip(*BUILT_IN[name].pairs(), strict=True)
    assert len(set(texts)) == len(texts) >= 1000 and labels.count(labels[0]) == len(labels) / 2
    assert all(sum(mark in text for text in texts) > 200 for mark in marks)


@pytest.mark.parametrize("name", ["grammar", "grammar-zh"])
def test_some_tags_of_the_grammar_cannot_be_told_from_the_words_so_far(name):
    tags_after = {}
    for text, answer in BUILT_IN[name].pairs():
        words = text.split()
        for t, (_, tag) in enumerate(zip(words, answer.split(), strict=True)):
            tags_after.setdefault(tuple(words[: t + 1]), set()).add(tag)
    whole = [tags_after[tuple(text.split())] for text, _ in BUILT_IN[name].pairs()]
    assert all(len(tags) == 1 for tags in whole)
    assert sum(len(tags) > 1 for tags in tags_after.values()) > 20
    assert len(read_corpus(name, {}).examples[1]) == 150


def test_labels_that_differ_only_in_spelling_are_pointed_out(tmp_path):
    labels = ["good", "bad"] * 20 + ["GOOD."]
    rows = [f"review number {n} is here,{label}" for n, label in enumerate(labels)]
    (path := tmp_path / "a.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    notices = read_corpus(path, {"task": "classify"}).report.notices
    assert any("“good” and “GOOD.”" in str(notice) for notice in notices)
