"""What the commands do to the files that are already there."""

import shutil
from pathlib import Path

import pytest

import rnnviz
from rnnviz.storage import rescue, unnamed
from tests.helpers import TEXT

DIVERGING = "--optimizer sgd --lr 1e6 --clip 0 --steps 99"


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def books(cli):
    Path("books").mkdir()
    for name in ("books/a.txt", "thesis.txt", "held.txt"):
        Path(name).write_text(TEXT, encoding="utf-8")
    shutil.copy("a.rnnviz", "b.rnnviz")
    shutil.copy("a.rnnviz", "run.safetensors")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train books --out books/a.txt", "read as input"),
        ("train text.txt --valid held.txt --out held.txt", "read as input"),
        ("train text.txt --vectors held.txt --out held.txt", "read as input"),
        ("train text.txt --out thesis.txt", "not an rnnviz run"),
        ("text.txt --out thesis.txt", "not an rnnviz run"),
        ("export a.rnnviz b.rnnviz", "must end in .safetensors"),
        ("export a.rnnviz m.pt", "must end in .safetensors"),
        ("export a.rnnviz run.safetensors", "not a safetensors model"),
        ("trace a.rnnviz the --npz b.rnnviz", "not a NumPy"),
    ],
)
def test_an_input_or_another_kind_of_file_is_refused(cli, books, words, cause):
    before = files()
    result = cli(words)
    assert result.status == 1 and cause in result.err and len(result.err.splitlines()) == 1
    assert files() == before


@pytest.mark.parametrize(
    "words",
    [
        "train books --steps 1 --out books/out",
        "export a.rnnviz out.safetensors",
        "trace a.rnnviz the --npz out",
    ],
)
def test_a_command_can_be_run_twice(cli, books, words):
    assert [cli(words).status for _ in range(2)] == [0, 0]


def test_a_continued_run_needs_no_backup_and_another_gets_just_one(cli, monkeypatch):
    monkeypatch.setattr(rescue, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(rescue, "_TRAINING_PER_SAVE", 0)
    cli("train a.rnnviz --steps 3 --out a.rnnviz")
    assert files().keys() == {"a.rnnviz", "text.txt"}
    assert "a.rnnviz.1.bak" in cli("train text.txt --steps 4 --out a.rnnviz").err
    assert {name: rnnviz.load(name).steps for name in files() if name != "text.txt"} == {
        "a.rnnviz": 4,
        "a.rnnviz.1.bak": 33,
    }


@pytest.mark.parametrize("checkpoint_seconds", [60, 0])
def test_a_new_run_that_diverges_replaces_nothing(cli, monkeypatch, checkpoint_seconds):
    monkeypatch.setattr(rescue, "CHECKPOINT_SECONDS", checkpoint_seconds)
    before = files()["a.rnnviz"]
    result = cli(f"train text.txt {DIVERGING} --out a.rnnviz")
    assert result.status == 1 and "left as it was" in result.err and "Saved" not in result.err
    assert files()["a.rnnviz"] == before


def test_a_continued_run_that_diverges_keeps_its_own_settings(cli):
    before = files()["a.rnnviz"]
    result = cli(f"train a.rnnviz {DIVERGING} --out a.rnnviz")
    assert result.status == 1 and "left as it was" in result.err
    assert files()["a.rnnviz"] == before


def test_a_figure_never_replaces_the_training_table_that_a_spreadsheet_saved(cli):
    table = "text,label\n" + "".join(f"word {n},{'ab'[n % 2]}\n" for n in range(30))
    Path("d.csv").write_text(table, encoding="utf-8-sig")
    assert cli("train d.csv --task classify --steps 1 --out c.rnnviz").status == 0
    result = cli("figure c.rnnviz word --view curve --out d.csv")
    assert result.status == 1 and "read as input" in result.err
    assert Path("d.csv").read_text(encoding="utf-8-sig") == table


def test_without_out_the_latest_runs_are_kept_unless_they_are_brief(cli, monkeypatch):
    assert "not kept" in cli("train text.txt --steps 1").err and not unnamed.saved_times()
    monkeypatch.setattr(rescue, "WORTH_KEEPING_SECONDS", 0)
    monkeypatch.setattr(unnamed, "MOST_RUNS", 2)
    said = [cli(f"train text.txt --steps {steps}").err for steps in (1, 2, 3)]
    kept = list(unnamed.saved_times())
    assert [rnnviz.load(path).steps for path in kept] == [3, 2] and str(kept[0]) in said[-1]
