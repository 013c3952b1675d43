import csv
from concurrent.futures import ThreadPoolExecutor

import pytest

import rnnviz
from rnnviz.cli.main import main
from tests.helpers import TEXT


def test_a_figure_can_show_the_best_weights(qapp, tmp_path):
    run = rnnviz.train(text=TEXT, steps=60, hidden=8, lr=0.03)
    run.train(steps=3, lr=0.5)
    best = run.trace("the cat", best=True).target_probability
    assert best != pytest.approx(run.trace("the cat").target_probability)
    saved = tmp_path / "a.rnnviz"
    run.save(saved)
    run.figure("network", "the cat", best=True, out=tmp_path / "a.csv")
    flags = ["--view", "network", "--best", "--out", str(tmp_path / "b.csv")]
    assert main(["figure", str(saved), "the cat", *flags]) == 0
    for name in ("a.csv", "b.csv"):
        rows = csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())
        assert [float(row["target_probability"]) for row in rows] == pytest.approx(best)


def test_a_figure_is_refused_on_another_thread(qapp):
    run = rnnviz.train(text=TEXT, steps=1, hidden=4)
    with ThreadPoolExecutor() as pool, pytest.raises(rnnviz.RnnvizError, match="main thread"):
        pool.submit(run.figure, "loss").result()
