import json
from typing import NamedTuple

import pytest

import rnnviz
from rnnviz.cli.main import main
from rnnviz.training import recipe
from tests.helpers import TEXT


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds text.txt and a.rnnviz, a run of 30 updates."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    rnnviz.train("text.txt", steps=30, hidden=8, batch=4, window=8, lr=0.05).save("a.rnnviz")

    def run(words, *more):
        return Result(main([*words.split(), *more]), *capsys.readouterr())

    return run


@pytest.fixture
def preset(monkeypatch):
    tiny = recipe.Preset("", "agreement", {"hidden": 3, "cell": "gru"}, steps=7)
    monkeypatch.setattr(recipe, "presets", lambda: {"tiny": tiny})
