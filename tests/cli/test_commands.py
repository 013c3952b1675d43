import csv
import math
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import rnnviz
from rnnviz.errors import RnnvizError
from rnnviz.storage import rescue
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training import blas

SMALL = "--hidden 8 --batch 4 --window 8 --lr 0.05"


def test_train_reports_and_matches_the_api(cli):
    result = cli(f"train text.txt {SMALL} --steps 30 --out b.rnnviz --json")
    assert (result.status, result.json["steps"], result.json["tokens"]) == (0, 30, 30 * 32)
    keys = {"seconds", "tokens_per_second", "vocab_size", "train_loss", "valid_accuracy"}
    assert keys < result.json.keys()
    assert result.json["valid_loss"] < math.log(result.json["vocab_size"]) / 2
    np.testing.assert_array_equal(*(rnnviz.load(f"{n}.rnnviz").weights()["W"] for n in "ab"))


def test_train_goes_on_in_place_and_counts_from_there(cli):
    result = cli(f"train a.rnnviz {SMALL} --clip 1 --steps 5 --out a.rnnviz --json")
    assert (result.json["steps"], result.json["tokens"]) == (35, 5 * 32)
    assert rnnviz.load("a.rnnviz").settings["clip"] == 1


def test_train_says_when_nothing_is_saved_and_gives_the_baseline(cli):
    result = cli("train text.txt --steps 0")
    assert "was not kept" in result.err and "Baseline: unigram" in result.out


def test_options_override_a_preset_whose_length_is_the_default(cli, preset):
    assert cli("train text.txt --preset tiny --hidden 5 --no-bias --out b.rnnviz").status == 0
    run = rnnviz.load("b.rnnviz")
    assert (run.steps, *map(run.settings.get, ("cell", "hidden", "bias"))) == (7, "gru", 5, False)
    assert cli("train text.txt --preset tiny --steps 2 --json").json["steps"] == 2


def test_divergence_fails_but_saves_the_last_good_weights(cli):
    result = cli("train text.txt --optimizer sgd --lr 1e6 --clip 0 --steps 99 --out b.rnnviz")
    assert result.status == 1 and "diverged" in result.err
    assert rnnviz.load("b.rnnviz").evaluate("text.txt").loss < 4


def test_a_run_that_cannot_be_saved_is_rescued(cli, monkeypatch, private_home):
    def full(state, path):
        if str(path) == "b.rnnviz":
            raise RnnvizError("The disk is full.")
        save_run(state, path)

    monkeypatch.setattr(rescue, "save_run", full)
    result = cli("train a.rnnviz --steps 1 --out b.rnnviz")
    (rescued,) = private_home.glob("state/*.rnnviz")
    assert result.status == 1 and str(rescued) in result.err
    assert rnnviz.load(rescued).steps == 31


def test_a_killed_run_leaves_its_last_checkpoint(cli, monkeypatch):
    def save_then_die(state, path):
        save_run(state, path)
        raise SystemExit

    monkeypatch.setattr(rescue, "CHECKPOINT_SECONDS", 0.02)
    monkeypatch.setattr(rescue, "save_run", save_then_die)
    with pytest.raises(SystemExit):
        cli("train a.rnnviz --steps 1000000 --out b.rnnviz")
    assert 30 < rnnviz.load("b.rnnviz").steps < 1_000_000


def test_a_score_never_stands_without_a_high_unknown_share(cli):
    Path("names.txt").write_text("".join(f"name{n}\n" for n in range(300)), encoding="utf-8")
    result = cli("train names.txt --tokens word --steps 60 --out n.rnnviz")
    assert "Held-out unknown   50.0%" in result.out and "accuracy  50.0%" in result.out
    for words in ("train n.rnnviz --steps 1", "corpus n.rnnviz"):
        result = cli(f"{words} --json")
        (notice,) = result.json["notices"]
        assert notice.startswith("50% of the scored") and notice in result.err
    assert "of the scored tokens are unknown" in cli("eval n.rnnviz text.txt").err


def test_train_names_the_column_and_the_layout(cli):
    Path("t.csv").write_text("id,body\n" + "1,The café is open.\n" * 9, encoding="utf-8")
    assert "column body, layout lines" in cli("train t.csv --steps 1").err
    assert cli("corpus text.txt --json").json["layout"] == "prose"


def test_capped_batches_and_threads_are_reported(cli, monkeypatch):
    result = cli("sweep text.txt --vary batch --values 2048,65536 --steps 1 --seeds 1")
    assert "instead of 2048" in result.err and "instead of 65536" in result.err
    used = []
    monkeypatch.setattr(blas, "limit_threads", used.append)
    assert "instead of 256" in cli("train a.rnnviz --threads 256 --steps 1").err
    assert max(used) == blas.cores()


def test_corpus(cli):
    Path("t.csv").write_text("id,body\n" + "1,The café is open.\n" * 20, encoding="utf-8")
    result = cli("corpus t.csv --keep-case --vocab 4 --json").json
    assert result["preview"][:6] == ["The", "café", "is", "open", ".", "<s>"]
    assert (result["column"], result["vocab_size"], result["encoding"]) == ("body", 4, "utf-8")
    assert result["unknown_rate"] == pytest.approx(0.5, abs=0.11)
    assert cli("corpus a.rnnviz --json").json == cli("corpus text.txt --json").json
    assert "café is open" in cli("corpus t.csv").out


def test_predict(cli):
    result = cli("predict a.rnnviz --top 3 --json", "Zebra sat on").json
    assert (result["tokens"], result["unknown"]) == (["zebra", "sat", "on"], ["zebra"])
    chances = [candidate["probability"] for candidate in result["predictions"]]
    assert len(chances) == 3 and chances == sorted(chances, reverse=True)
    assert chances[0] == rnnviz.load("a.rnnviz").predict("zebra sat on").probabilities[1:].max()
    assert cli("predict a.rnnviz", "").status == cli("predict a.rnnviz -- -x").status == 0


def test_generate_repeats_with_a_seed(cli):
    first = cli("generate a.rnnviz --seed 1 --length 30", "The cat").out
    assert first.startswith("The cat ")
    assert first == cli("generate a.rnnviz", "The cat", "--seed=1", "--length=30").out
    assert first != cli("generate a.rnnviz --seed 2 --length 30", "The cat").out
    assert cli("generate a.rnnviz --top-k 1").out == cli("generate a.rnnviz --temperature 0").out


def test_eval_gives_the_held_out_loss_that_train_gave(cli):
    Path("held.txt").write_text("The cat ran to the zoo. A dog sang.", encoding="utf-16")
    trained = cli(f"train text.txt {SMALL} --valid held.txt --steps 9 --out b.rnnviz --json").json
    result = cli("eval b.rnnviz held.txt --encoding utf-16 --json").json
    assert result["loss"] == pytest.approx(trained["valid_loss"])
    assert result["perplexity"] == pytest.approx(math.exp(result["loss"]))
    assert result["unknown_rate"] == pytest.approx(1 / result["tokens"])
    assert "Perplexity" in cli("eval b.rnnviz held.txt").out
    assert cli("train b.rnnviz --valid ./held.txt --steps 0").status == 0


def test_eval_takes_a_corpus_by_name(cli):
    trained = cli("train recall --lag 3 --steps 5 --out b.rnnviz --json").json
    assert cli("eval b.rnnviz recall --json").json["loss"] == pytest.approx(trained["valid_loss"])


def test_best_and_export(cli):
    cli("train a.rnnviz --lr 1 --steps 3 --out a.rnnviz")
    state = load_run("a.rnnviz")
    assert state.best.update == 30
    for flag, weights in (("", state.checkpoint.weights), ("--best", state.best.weights)):
        assert cli(f"export a.rnnviz m.safetensors {flag}").status == 0
        np.testing.assert_array_equal(
            load_file("m.safetensors")["rnn.weight_ih_l0"], weights.chains[0].U
        )


def test_trace_truncates_the_gradients_but_not_the_tables(cli):
    text = "the cat sat on the mat"
    whole = cli("trace a.rnnviz --json --npz whole", text).json
    assert whole == cli("trace a.rnnviz --json --npz cut.npz --truncate 1", text).json
    assert whole["inputs"] == ["<s>", *whole["targets"][:-1]] and "grad_cell" not in whole
    assert np.shape(whole["state"]) == (6, 8) and np.shape(whole["grad_U"]) == (6, 6)
    with np.load("whole") as arrays:
        assert all(arrays[name].shape == arrays[f"d{name}"].shape for name in ("U", "W", "V"))
    assert f"E = {sum(whole['loss']):.4f}" in cli("trace a.rnnviz", text).out

    assert cli("check a.rnnviz", text).status == 0
    assert cli("check a.rnnviz --against whole --json", text).json["passed"]
    result = cli("check a.rnnviz --against cut.npz", text)
    assert result.status == 1 and "truncated at K = 1" in result.out


def test_json_has_null_for_what_is_not_a_number(cli):
    np.savez("empty.npz")
    result = cli("check a.rnnviz the --against empty.npz --json")
    assert result.status == 1 and result.json["matrices"][0]["relative_error"] is None


def test_sweep(cli):
    words = f"sweep text.txt {SMALL} --vary truncate --values 0,off --seeds 2 --steps 30"
    cut, whole = cli(f"{words} --csv s.csv --json").json["results"]
    assert (cut["value"], whole["value"]) == (0, None)
    alone = cli("train a.rnnviz --steps 0 --json").json
    assert whole["runs"][0]["valid_loss"] == alone["valid_loss"]
    with Path("s.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["truncate"] for row in rows] == ["0", "0", "off", "off"]
    assert float(rows[2]["mean_valid_loss"]) == whole["valid_loss"]["mean"]
    table = cli("sweep a.rnnviz --vary bias --values on,off --seeds 1 --steps 30").out
    assert f"{alone['valid_loss']:.4f}" in table.splitlines()[1]
