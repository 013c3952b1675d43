"""What a page holds, and what is refused. These need no browser."""

import json
import re

import pytest

import rnnviz
from rnnviz import i18n
from rnnviz.storage.page import contents
from tests.helpers import TAGGED, TEXT
from tests.model import own_cells

TINY = {"hidden": 4, "batch": 2, "window": 4, "steps": 1}


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def updates_of(page):
    return [moment["update"] for moment in data_of(page.html)["moments"]]


def test_the_default_model_makes_a_page_of_under_a_megabyte(tmp_path):
    rnnviz.train("stories", steps=0).export(tmp_path / "a.html")
    assert 600_000 < (tmp_path / "a.html").stat().st_size < 1_000_000


def test_nothing_of_the_corpus_or_of_its_place_is_in_a_page(tmp_path):
    source = tmp_path / "hush-hush" / "diary.txt"
    source.parent.mkdir()
    source.write_text(f"The cat sat with Zyxwv on the mat. {TEXT}", encoding="utf-8")
    page = rnnviz.train(source, vocab=12, **TINY).page().html
    for private in ("hush-hush", "diary", tmp_path.name, "zyxwv", "cat sat", "dog ran", "cat ran"):
        assert private not in page.lower()
    assert data_of(page)["prefix"] is None and "cat" in data_of(page)["vocabulary"]["tokens"]


def test_moments_are_thinned_to_fit_and_end_at_the_exported_update(monkeypatch):
    run = rnnviz.train(text=TEXT, moments=True, **TINY | {"steps": 104})
    every = updates_of(run.page())
    assert every == sorted(set(every)) and len(every) > 10 and every[-1] == 104
    monkeypatch.setattr(contents, "_FOR_MOMENTS", 4 * len(first_weights(run)))
    assert updates_of(run.page()) == [0, 10, 100, 104]
    assert updates_of(run.page(best=True))[-1] == run.summary.best_update
    assert updates_of(rnnviz.train(text=TEXT, **TINY).page()) == [1]


def first_weights(run):
    return data_of(run.page().html)["moments"][0]["weights"]


def test_a_page_is_in_the_language_of_the_user_or_of_a_chinese_text():
    run = rnnviz.train(text=TEXT, **TINY)
    assert '<html lang="en">' in run.page().html
    chinese = rnnviz.train(text="小猫坐在门口，老人看着河水。\n" * 9, tokens="char", **TINY)
    assert '<html lang="zh">' in chinese.page().html
    i18n.set_language("zh")
    assert '<html lang="zh">' in run.page().html


def test_a_model_that_is_too_large_is_refused_with_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "LIMIT", 1_000_000)
    run = rnnviz.train(text=TEXT, **TINY | {"hidden": 512, "steps": 0})
    with pytest.raises(rnnviz.RnnvizError, match=r"page of 1\.7 MB, and the limit is 1 MB"):
        run.export(tmp_path / "a.html")
    assert not list(tmp_path.iterdir())


def test_another_task_is_refused():
    with pytest.raises(rnnviz.RnnvizError, match="only a model that predicts the next token"):
        rnnviz.train(text=TAGGED, task="tag", hidden=4, steps=0).page()


@pytest.mark.parametrize(
    ("equations", "missing"),
    [((), "s"), (("s = sigmoid(nu) * s_before + h",), "h"), (("s = s",), "s")],
)
def test_a_cell_with_too_few_equations_is_refused(equations, missing):
    cell = rnnviz.load_cell(type("Partly", (own_cells.Decay,), {"equations": equations}))
    with pytest.raises(rnnviz.RnnvizError, match=f"“partly” do not say how to work out {missing}"):
        rnnviz.train(text=TEXT, cell=cell, **TINY).page()


def test_a_page_replaces_only_a_page_of_ours(tmp_path):
    run = rnnviz.train(text=TEXT, **TINY)
    run.export(tmp_path / "ours.html")
    run.train(steps=1)
    run.export(tmp_path / "ours.html")
    assert (tmp_path / "ours.html").read_text(encoding="utf-8") == run.page().html
    (tmp_path / "theirs.html").write_text("<!doctype html><p>Mine", encoding="utf-8")
    with pytest.raises(rnnviz.RnnvizError, match="is not a web page that rnnviz wrote"):
        run.export(tmp_path / "theirs.html")
