"""What eval, train and sweep answer when they are given no more than they need."""

import csv
import random
from dataclasses import replace
from pathlib import Path

import pytest

import rnnviz
from rnnviz.storage.run_file import load_run, save_run
from tests.helpers import TEXT
from tests.overfitting import EASILY_LEARNT, UNRESTRAINED


def write_table(name, *columns, header=None):
    """The word "good" tells the mood. `other` has the same labels, at random."""
    rng = random.Random(0)
    lines = [header or ",".join(columns)]
    for index in range(120):
        word, mood = rng.choice((("good", "pos"), ("bad", "neg")))
        row = {
            "text": f"it was {word} on day {index}",
            "essay": f"a far longer remark that tells nothing at all, number {index}".replace(
                ",", ""
            ),
            "mood": mood,
            "other": rng.choice(("pos", "neg")),
        }
        lines.append(",".join(row[column] for column in columns))
    Path(name).write_text("\n".join(lines), encoding="utf-8")


@pytest.fixture
def moods(cli):
    write_table("all.csv", "essay", "text", "other", "mood")
    cli("train all.csv --task classify --column text --label 4 --steps 60 --out m.rnnviz")
    return cli


def forget_label(path):
    """As version 0.1 saved it."""
    state = load_run(path)
    corpus = replace(state.corpus, report=replace(state.corpus.report, label=None))
    save_run(replace(state, corpus=corpus), "old.rnnviz")


@pytest.mark.parametrize("run", ["m.rnnviz", "old.rnnviz"])
def test_eval_reads_the_runs_columns_in_any_order(moods, run):
    forget_label("m.rnnviz")
    write_table("moved.csv", "mood", "essay", "text", "other")
    for name in ("all.csv", "moved.csv"):
        result = moods(f"eval {run} {name} --json").json
        assert (result["column"], result["label"]) == ("text", "mood")
        assert result["accuracy"] > 0.95
    assert moods(f"eval {run} all.csv --label other --json").json["accuracy"] < 0.7


def test_a_guessed_label_is_remembered(cli):
    write_table("first.csv", "text", "mood")
    write_table("moved.csv", "text", "other", "mood")
    cli("train first.csv --task classify --steps 0 --out m.rnnviz")
    assert rnnviz.load("m.rnnviz").evaluate("moved.csv").label == "mood"


def test_other_columns_are_read_only_where_there_is_no_choice(moods):
    write_table("renamed.csv", "text", "mood", header="review,sentiment")
    result = moods("eval m.rnnviz renamed.csv --json")
    assert result.json["accuracy"] > 0.95 and "review → sentiment" in result.err
    write_table("wrong.csv", "text", "other")
    write_table("three.csv", "text", "other", "mood", header="text,first,second")
    for name in ("wrong.csv", "three.csv"):
        result = moods(f"eval m.rnnviz {name}")
        assert result.status == 1 and "“mood”" in result.err and "--label" in result.err


def test_a_language_model_reads_its_column_and_plain_text_too(cli):
    write_table("all.csv", "essay", "text")
    run = rnnviz.train("all.csv", column="text", steps=0)
    assert run.evaluate("all.csv").column == "text"
    assert run.evaluate("text.txt").column is None


@pytest.mark.parametrize(("length", "ends_on"), [("", "Best"), ("--steps 150", "Latest")])
def test_train_prints_both_scores_and_says_which_it_kept(cli, length, ends_on):
    Path("short.txt").write_text(EASILY_LEARNT, encoding="utf-8")
    flags = " ".join(f"--{n.replace('_', '-')} {value}" for n, value in UNRESTRAINED.items())
    lines = cli(f"train short.txt {flags} {length}").out.splitlines()
    both = [line for line in lines if " weights " in line]
    (kept,) = (line for line in both if "ends on these" in line)
    held_out = next(line for line in lines if line.startswith("Held-out loss")).split()[2]
    assert len(both) == 2 and kept.startswith(ends_on) and held_out in kept


@pytest.mark.parametrize(
    "words",
    [
        "reviews --vary window --values 5,10",
        "text.txt --vary attention --values on,off",
        "text.txt --vary forget-bias --values 0,1",
        "text.txt --optimizer sgd --vary input-boost --values 1,5",
        "text.txt --state reset --vary restarts --values 0,0.5",
    ],
)
def test_sweep_refuses_a_setting_that_would_be_ignored(cli, words):
    result = cli(f"sweep {words} --steps 1 --seeds 1")
    assert result.status == 1 and "same result" in result.err and not result.out


def test_the_api_prints_its_notices(capsys):
    run = rnnviz.train(text=TEXT, steps=0, batch=5000)
    assert run.notices and capsys.readouterr().err.splitlines() == list(run.notices)


def test_no_notice_is_dropped(cli):
    Path("many").mkdir()
    for index in range(20):
        table = f"id,part{index}\n" + "".join(f"{n},the cat sat on mat {n}\n" for n in range(9))
        Path(f"many/{index}.csv").write_text(table, encoding="utf-8")
    said = cli("train many --steps 0").err
    assert all(f"“part{index}”" in said for index in range(20))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("pos neg NaN nan N/A #N/A", 2),
        ("EU NA None null N/A", 4),
        ("0 1.5 NA NULL", 2),
        ("TRUE FALSE NA", 2),
        ("1 2 None", 3),
    ],
)
def test_a_mark_for_a_missing_label_is_no_class(cli, labels, classes):
    labels = labels.split()
    rows = [f"this is text number {n},{label}" for n, label in enumerate(labels * 10)]
    Path("a.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    result = cli("corpus a.csv --task classify")
    said = result.out + result.err
    assert f"Classes ({classes})" in said
    assert ("no answer" in said) == (classes < len(labels))


def test_answers_keep_the_numbers_of_a_json_list_bare(moods):
    lists = ['[1, 2.50, "3"]', '[[1e3], {"a": -2}]']
    lines = [f'{{"text": "it was good", "ids": {ids}}}' for ids in lists]
    Path("new.jsonl").write_text("\n".join(lines), encoding="utf-8")
    moods("predict m.rnnviz --file new.jsonl --out out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        assert [row["ids"] for row in csv.DictReader(file)] == lists
