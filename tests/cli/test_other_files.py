"""A trained run on files that are laid out unlike its training data."""

from pathlib import Path

import pytest

import rnnviz
from tests.cli.test_answering_files import TEXTS, read, trained, write

MOODS = [[text, "ab"[i % 2], "xy"[len(text) > 8]] for i, text in enumerate(TEXTS)]


@pytest.fixture
def moods(cli):
    write("train.csv", [["review", "mood", "long"], *MOODS])
    return rnnviz.train("train.csv", task="classify", label="long", hidden=4, steps=2)


def test_every_use_reads_the_columns_that_the_run_learnt_from(moods):
    write("new.csv", [["mood", "long", "review"], *([m, long, t] for t, m, long in MOODS)])
    scores = moods.evaluate("new.csv", mistakes="m.csv")
    assert (scores.column, scores.label) == ("review", "long")
    assert {row[2] for row in read("m.csv")[1:]} <= {"x", "y"}
    assert moods.predict_file("new.csv", "o.csv").column == "review"


def test_other_columns_stand_in_only_if_there_is_no_choice(moods):
    write("two.csv", [["comment", "gold"], *([text, long] for text, _, long in MOODS)])
    assert "were read: comment → gold" in "".join(moods.evaluate("two.csv").notices)
    assert "were read: comment." in "".join(moods.predict_file("two.csv", "o.csv").notices)
    write("three.csv", [["comment", "one", "other"], *MOODS])
    for use in (moods.evaluate, lambda name: moods.predict_file(name, "o.csv")):
        with pytest.raises(rnnviz.RnnvizError, match="“review”, which this source lacks"):
            use("three.csv")
    write("passed.csv", [["review", "mood"], *([text, long] for text, _, long in MOODS)])
    with pytest.raises(rnnviz.RnnvizError, match="“long”, which this source lacks"):
        moods.evaluate("passed.csv")


def test_a_folders_mistakes_are_those_of_the_part_that_is_scored(moods):
    Path("data").mkdir()
    for part, rows in {"train": MOODS[:40], "test": MOODS[40:]}.items():
        write(f"data/{part}.csv", [["review", "mood", "long"], *rows])
    accuracy = moods.evaluate("data", mistakes="m.csv").accuracy
    assert 0 < len(read("m.csv")) - 1 == round((1 - accuracy) * len(MOODS[40:]))


def test_titles_and_ragged_rows_are_counted(moods):
    lines = ["Survey", "id,review,note", "1,w1 w2,a", "2,w1,w2,b", "3,w3,c", "4,w4,d"]
    Path("new.csv").write_text("\n".join(lines), encoding="utf-8")
    notices = "".join(moods.predict_file("new.csv", "o.csv").notices)
    assert "1 (above the header)" in notices and "the header, left unanswered: 1" in notices
    assert read("o.csv")[2] == ["2", "w1", "w2", "b", "", ""]


@pytest.mark.parametrize(
    ("task", "name", "lines"),
    [
        ("classify", "a.csv", ["w1 w2", "w3 w4"]),
        ("classify", "a.txt", ["10 w1 w2", "10 w3 w4"]),  # no label, though it looks like one
        ("tag", "a.txt", ["w1 w2 w3", "w4 w5 w6"]),  # not a token and its tags on each line
    ],
)
def test_each_line_of_a_short_file_is_answered_whole(cli, task, name, lines):
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    trained(task).predict_file(name, "o.csv")
    assert [row[0] for row in read("o.csv")[1:]] == lines


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("texts", [["老周住在南京。", "小李去了上海。"], ["老周", "南京"]])
def test_a_tagger_answers_unspaced_texts_row_by_row(cli, name, texts):
    sentences = (f"{a} B\n{b} E\n{c} O\n" for a in "老南小" for b in "周京" for c in "在去")
    run = rnnviz.train(text="\n".join(sentences), task="tag", hidden=4, steps=2)
    rows = [["id", "text"], *([f"r{i}", text] for i, text in enumerate(texts))]
    Path(name).write_text("\n".join(map(",\t"["tsv" in name].join, rows)), encoding="utf-8")
    run.predict_file(name, "o.csv")
    assert [(row[1], len(row[2].split())) for row in read("o.csv")[1:]] == [
        (text, len(text)) for text in texts
    ]
