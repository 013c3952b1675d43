import json

import pytest

import rnnviz
from rnnviz.cli.main import main
from tests.helpers import TEXT


@pytest.fixture
def ask(tmp_path, capsys):
    def ask_(run, command, *words):
        run.save(path := tmp_path / "a.rnnviz")
        assert main([command, str(path), *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask_


def test_units_and_predict_agree_about_silencing(ask):
    run = rnnviz.train(text=TEXT, steps=60, hidden=8, layers=2)
    best = ask(run, "units", "--effect", "a bird", "sang")["units"][0]
    flags = "--silence", str(best["unit"]), "--layer", str(best["layer"]), "--top", "99"
    found = ask(run, "predict", "a bird", *flags, "--influence", "sang")
    left = next(c["probability"] for c in found["predictions"] if c["token"] == "sang")
    whole = run.predict("a bird").probabilities[run.vocabulary.index("sang")]
    assert left == pytest.approx(whole * 2.718281828459045 ** -best["score"])
    assert len(found["influence"]) == len(found["tokens"]) == 2
    ranking = ask(run, "units", "--between", "cat", ".")
    assert ranking["units"][0].keys() == {"layer", "signal", "unit", "score"}
    assert ranking["probe"] > 0.9


def test_dynamics_gives_the_points_that_the_api_gives(ask, tmp_path, capsys):
    run = rnnviz.train(text=TEXT, steps=10, hidden=3, layers=2)
    found = ask(run, "dynamics", "--hold", "cat", "--layer", "0")
    point = run.dynamics("cat", layer=0).points[0]
    assert found["hold"] == "cat"
    assert found["points"][0]["state"] == pytest.approx(point.state)
    assert found["points"][0]["unstable"] == point.unstable
    assert found["points"][0]["q"] < 1e-12
    command = ["dynamics", str(tmp_path / "a.rnnviz")]
    assert main(command) == 0
    assert "held at “the”" in capsys.readouterr().out
    for flag, value in (("--hold", "zebra"), ("--part", "decoder")):
        assert main([*command, flag, value]) == 1
        assert f"“{value}”" in capsys.readouterr().err


def test_rather_than_needs_influence_and_agrees_with_the_api(ask, tmp_path, capsys):
    run = rnnviz.train(text=TEXT, steps=10, hidden=8)
    found = ask(run, "predict", "a bird", "--influence", "sang", "--rather-than", "sat")
    assert found["influence"] == pytest.approx(run.influence("a bird", "sang", rather_than="sat"))
    assert found["influence"] != pytest.approx(run.influence("a bird", "sang"))
    assert main(["predict", str(tmp_path / "a.rnnviz"), "a bird", "--rather-than", "sat"]) != 0
    assert "needs --influence" in capsys.readouterr().err


def test_a_record_of_several_lines_is_learnt_and_generated_whole(ask, tmp_path):
    poems = [{"lines": ["床前明月光，", "疑是地上霜。"]}] * 80
    (path := tmp_path / "poems.json").write_text(json.dumps(poems), encoding="utf-8")
    run = rnnviz.train(path, tokens="char", layout="records", steps=150, hidden=16)
    found = ask(run, "generate", "--count", "2", "--temperature", "0")
    assert found["texts"] == ["床前明月光，\n疑是地上霜。"] * 2
