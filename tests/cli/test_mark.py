import csv
from pathlib import Path

import numpy as np
import pytest

import rnnviz
from rnnviz.cli.main import main

ANSWERS = (Path(__file__).parents[1] / "fixtures" / "answers-version-1.json").read_text("utf-8")


def marks(folder, *more):
    out = folder / "marks.csv"
    assert main(["mark", str(folder), "--csv", str(out), *more]) == 0
    with out.open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_answers_are_scored_and_a_students_text_stays_text(tmp_path, encoding, capsys):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "a.json").write_text(ANSWERS, encoding, newline="\r\n")
    marks(tmp_path)
    (row,) = marks(tmp_path).values()  # the table itself is not marked
    assert (row["file"], row["student"]) == ("class/a.json", "'=学生 1")
    assert (row["score"], row["out_of"], row["first_try"]) == ("2", "3", "1")
    assert (row["step_1_answer"], row["step_4_mark"]) == ("5 | 1.9", "unanswered")
    assert row["step_1_words"] == '\'-1, "as"\nit guesses'
    assert "no proof against cheating" in capsys.readouterr().out


def test_a_damaged_file_gets_its_row_and_a_reason(tmp_path):
    files = {
        "empty": ("", "empty"),
        "cut.json": (ANSWERS[:200], "cut short"),
        "newer.json": (ANSWERS.replace(": 1,", ": 2,", 1), "newer format"),
        "mark.json": (ANSWERS.replace("first try", "A+"), "“mark” is missing or wrong"),
        "twice.json": (ANSWERS.replace('"step": 3', '"step": 1'), "“step”"),
        "huge.json": (ANSWERS + " " * (1 << 20), "too large"),
        "notes.txt": ("Sorry.", "neither"),
        "a.npz": ("PK", "give the run and the text"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    rows = marks(tmp_path)
    assert rows.keys() == files.keys()
    for name, (_, reason) in files.items():
        assert reason in rows[name]["problem"] and rows[name]["score"] == ""


def test_gradients_are_checked_and_the_mistake_is_named(tmp_path):
    run = rnnviz.train("agreement", hidden=3, steps=0)
    run.save(tmp_path / "a.rnnviz")
    folder = tmp_path / "homework"
    folder.mkdir()
    text = "The dogs near the cat are hungry."
    right = {f"d{name}": value for name, value in run.gradients(text).items()}
    np.savez(folder / "right.npz", **right)
    np.savez(folder / "sign.npz", **right | {"dW": -right["dW"]})
    (folder / "cut.npz").write_bytes((folder / "right.npz").read_bytes()[:300])
    rows = marks(folder, "--run", str(tmp_path / "a.rnnviz"), "--text", text)
    assert [rows[name]["score"] for name in ("right.npz", "sign.npz", "cut.npz")] == ["3", "2", ""]
    assert rows["sign.npz"]["mistakes"].startswith("dW") and "sign" in rows["sign.npz"]["mistakes"]
    assert rows["cut.npz"]["problem"].startswith("cut.npz is not a readable")
    found = {row.file: row.score for row in rnnviz.mark(folder, run=run, text=text)}
    assert (found["right.npz"], found["sign.npz"]) == (3, 2)


def test_the_table_never_replaces_a_students_file(tmp_path):
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(ANSWERS, "utf-8")
    assert main(["mark", str(tmp_path), "--csv", str(tmp_path / "a.json")]) == 1
    assert (tmp_path / "a.json").read_text("utf-8") == ANSWERS
