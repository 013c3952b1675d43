"""The Python API, `figure` and `sweep` follow the rule for every write."""

from pathlib import Path

import pytest

import rnnviz
from rnnviz.cli.main import main

TABLE = "id,body\n" + "1,The cat sat on the mat.\n" * 20


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text(TABLE, encoding="utf-8-sig")
    Path("plain.csv").write_text(TABLE, encoding="utf-8")
    trained = rnnviz.train("data.csv", steps=2, hidden=4)
    trained.save("a.rnnviz")
    return trained


def test_the_api_refuses_inputs_other_kinds_and_unknown_suffixes(run):
    with pytest.raises(rnnviz.RnnvizError, match="read as input"):
        run.figure("curve", out="data.csv")
    with pytest.raises(rnnviz.RnnvizError, match="not an rnnviz run"):
        run.save("plain.csv")
    with pytest.raises(rnnviz.RnnvizError, match="must end in"):
        run.export("m.pt")


def test_a_run_replaces_its_own_file_unless_another_has_saved_there(run, capsys):
    other = rnnviz.load("a.rnnviz")
    for each, steps in ((run, 1), (run, 1), (other, 5)):
        each.train(steps=steps)
        each.save("a.rnnviz")
    saved = {path.name: rnnviz.load(path).steps for path in Path().glob("a.*")}
    assert saved == {"a.rnnviz": 7, "a.rnnviz.1.bak": 4}
    assert "a.rnnviz.1.bak" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf", ".csv"])
def test_an_earlier_figure_is_backed_up(run, suffix):
    run.figure("rows", "the cat", out=f"f{suffix}")
    first = Path(f"f{suffix}").read_bytes()
    run.figure("rows", "the mat sat", out=f"f{suffix}")
    assert Path(f"f{suffix}.1.bak").read_bytes() == first != Path(f"f{suffix}").read_bytes()


@pytest.mark.parametrize(
    "words",
    [
        "figure a.rnnviz the --view curve --out plain.csv",
        "sweep data.csv --vary hidden --values 2,3 --csv data.csv",
    ],
)
def test_figure_and_sweep_leave_a_table_of_data_alone(run, words):
    assert main(words.split()) == 1
    assert Path(words.split()[-1]).read_text(encoding="utf-8-sig") == TABLE
