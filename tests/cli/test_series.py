"""The commands on a table of numbers."""

import csv
import json

import pytest

from rnnviz.cli.main import main

SMALL = ["--hidden", "3", "--steps", "5"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"{2015 + i // 12}-{i % 12 + 1:02},{100 + i + 9 * (i % 4)},{i % 5}" for i in range(80)]
    rows[10] = "2015-11,-200,0"
    for name, part in (("sales.csv", rows[:60]), ("later.csv", rows[60:])):
        (tmp_path / name).write_text("\n".join(["month,sales,rain", *part[::-1]]), encoding="utf-8")

    def run_(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_table_of_numbers_is_forecast_with_its_dates(run, tmp_path):
    reading = ["sales.csv", "--column", "sales", "--missing", "-200"]
    found = run("corpus", *reading)
    details = [found[key] for key in ("rows", "column", "missing", "first", "last")]
    assert details == [60, "sales", 1, "2015-01-01", "2019-12-01"]

    trained = run("train", *reading, *SMALL, "--out", "a.rnnviz")
    assert (trained["held_out"], trained["baselines"]["seasonal"]) == (12, 12)
    assert trained["valid_accuracy"] is None and "linear" in trained["baseline_warning"]
    later = run("eval", "a.rnnviz", "later.csv")
    assert (later["held_out"], later["baselines"]["seasonal"]) == (20, 12)

    ahead = run("predict", "a.rnnviz", "--horizon", "10", "--out", "ahead.csv")
    assert ahead["times"][:2] == ["2020-01-01", "2020-02-01"]
    assert ahead["lower"][8] < ahead["values"][8] < ahead["upper"][8] and ahead["upper"][9] is None
    assert [float(row["value"]) for row in rows_of(tmp_path / "ahead.csv")] == ahead["values"]
    onward = run("predict", "a.rnnviz", "--file", "later.csv", "--horizon", "1")
    assert onward["times"] == ["2021-09-01"]
    assert main(
        ["predict", "a.rnnviz", "--file", "later.csv", "--horizon", "1", "--out", "later.csv"]
    )

    assert run("trace", "a.rnnviz", "1 2 4")["targets"] == ["2", "4"]


def test_a_held_out_file_that_goes_on_is_part_of_the_series(run):
    reading = ["sales.csv", "--column", "sales", "--missing", "-200", "--valid", "later.csv"]
    assert run("train", *reading, *SMALL, "--out", "a.rnnviz")["held_out"] == 20
    assert run("predict", "a.rnnviz", "--horizon", "1")["times"] == ["2021-09-01"]


def test_a_regression_answers_a_file_that_has_no_targets(run, tmp_path):
    run("train", "sales.csv", "--label", "sales", "--missing", "-200", *SMALL, "--out", "a.rnnviz")
    (tmp_path / "new.csv").write_text("rain\n1\n4\n2\n", encoding="utf-8")
    run("predict", "a.rnnviz", "--file", "new.csv", "--out", "answers.csv")
    last = float(rows_of(tmp_path / "answers.csv")[-1]["prediction"])
    assert run("predict", "a.rnnviz", "1 4 2")["values"] == pytest.approx([last])


def test_answers_keep_the_files_own_columns_and_rows(run, tmp_path):
    reading = ["--column", "sales", "--missing", "-200"]
    run("train", "sales.csv", *reading, *SMALL, "--out", "a.rnnviz")
    lines = (tmp_path / "later.csv").read_text(encoding="utf-8").splitlines()
    del lines[5]  # a month is absent
    lines += [lines[3], "Total,2000,"]
    (tmp_path / "later.csv").write_text("\n".join(lines), encoding="utf-8")
    found = run("predict", "a.rnnviz", "--file", "later.csv", "--out", "answers.csv")
    assert (found["rows"], found["answered"]) == (21, 20)

    rows = rows_of(tmp_path / "answers.csv")
    answers = [row.pop("prediction") for row in rows]
    assert rows == rows_of(tmp_path / "later.csv")
    assert answers[-2:] == [answers[2], ""]
    errors = [float(answers[i]) - float(rows[i]["sales"]) for i in range(19)]
    mae = run("eval", "a.rnnviz", "later.csv")["mae"]
    assert sum(map(abs, errors)) / 19 == pytest.approx(mae, rel=1e-4)

    own = run("predict", "a.rnnviz", "--file", "sales.csv", *reading, "--out", "own.csv")
    assert own["answered"] == 59 and "flatter" in own["notices"][-1]


def test_empty_rows_for_the_future_are_forecast_and_not_read(run, tmp_path):
    run("train", "sales.csv", "--column", "sales", "--missing", "-200", *SMALL, "--out", "a.rnnviz")
    ahead = ["predict", "a.rnnviz", "--file", "later.csv"]
    plain = run(*ahead, "--horizon", "3")
    with (tmp_path / "later.csv").open("a", encoding="utf-8") as file:
        file.write("\n2021-09,,\n2021-10,,")
    found = run(*ahead, "--horizon", "3")
    assert (found["times"], found["values"]) == (plain["times"], plain["values"])
    run(*ahead, "--out", "answers.csv")
    first, second = (row["prediction"] for row in rows_of(tmp_path / "answers.csv")[-2:])
    assert float(first) == pytest.approx(plain["values"][0], rel=1e-5) and not second


def test_a_sweep_has_the_baselines_beside_it(run):
    found = run("sweep", "waves", "--vary", "hidden", "--values", "2,3", "--steps", "1")
    simple = found["baseline_losses"]
    assert simple["linear"] < simple["seasonal"] < simple["naive"] / 10
