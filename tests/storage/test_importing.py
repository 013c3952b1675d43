import json
import pickle
import sys

import numpy as np
import pytest
import safetensors.numpy

import rnnviz
from rnnviz import RnnvizError
from rnnviz.cli.main import main
from tests.helpers import TEXT

WORDS = ["sat", "The", "<eos>", "cat", "on", "<unk>", "mat"]
PREFIX = "The cat sat on dog"
IDS = [2, 1, 3, 0, 4, 5]


def plain(C=7, H=3):
    rng = np.random.default_rng(0)
    return {
        "U": rng.normal(size=(H, C)),
        "W": rng.normal(size=(H, H)),
        "V": rng.normal(size=(C, H)),
    }


def state_dict(**more):
    U, W, V = plain().values()
    return {"r.weight_ih_l0": U, "r.weight_hh_l0": W, "out.weight": V} | more


def imported(model, vocabulary=WORDS, **options):
    return rnnviz.import_model(model, vocabulary=vocabulary, **{"tokens": "whitespace"} | options)


def torch_model(kind, size, layers, bias=True, tied=False, **options):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    parts = {"zz": torch.nn.Embedding(7, size)} if size else {}
    parts["mid"] = getattr(torch.nn, kind)(size or 7, 4, layers, bias=bias, **options)
    parts["aa"] = torch.nn.Linear(4, 7, bias=bias)
    if tied:
        parts["aa"].weight = parts["zz"].weight
    model, ids = torch.nn.ModuleDict(parts), torch.tensor(IDS)
    x = model["zz"](ids) if size else torch.nn.functional.one_hot(ids, 7).float()
    return model, model["aa"](model["mid"](x)[0][-1]).softmax(0).detach().numpy()


@pytest.mark.parametrize("kind", ["RNN", "LSTM", "GRU"])
@pytest.mark.parametrize(
    "shape", [(0, 1), (5, 2), (4, 1), (4, 3, False), (4, 2, True, True), (7, 1)], ids=str
)
def test_it_gives_pytorchs_probabilities(kind, shape):
    model, expected = torch_model(kind, *shape)
    run = imported(model)
    assert run.vocabulary == tuple(WORDS) and run.settings["tie"] == (len(shape) == 4)
    np.testing.assert_allclose(run.predict(PREFIX).probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("suffix", ["pt", "npz", "safetensors"])
def test_the_command_reads_each_kind_of_file(tmp_path, suffix):
    model, expected = torch_model("RNN", 4, 2, nonlinearity="relu")
    arrays = {name: value.numpy() for name, value in model.state_dict().items()}
    path, words, out = tmp_path / f"m.{suffix}", tmp_path / "words.txt", tmp_path / "m.rnnviz"
    sys.modules["torch"].save({"epoch": 3, "state_dict": model.state_dict()}, tmp_path / "m.pt")
    np.savez(tmp_path / "m.npz", **arrays)
    safetensors.numpy.save_file(arrays, tmp_path / "m.safetensors")
    words.write_bytes(" \r\n".join([*WORDS, "", ""]).encode("utf-16"))
    flags = ["--vocabulary", str(words), "--tokens", "word", "--cell", "relu", "--out", str(out)]
    assert main(["import", str(path), *flags]) == 0
    for run in (rnnviz.load(out), imported(model)):
        np.testing.assert_allclose(run.predict(PREFIX).probabilities, expected, atol=1e-6)


def test_plain_arrays_follow_the_equations():
    (U, W, V), s = plain().values(), np.zeros(3)
    for x in IDS:
        s = np.tanh(U[:, x] + W @ s)
    run = imported(plain(), {word: row for row, word in enumerate(WORDS)})
    expected = np.exp(V @ s) / np.exp(V @ s).sum()
    np.testing.assert_allclose(run.predict(PREFIX).probabilities, expected, 1e-12)
    assert "ReLU" in run.notices[0]


@pytest.mark.parametrize(
    "choices",
    [
        {"cell": "gru", "layers": 2},
        {"cell": "relu", "tokens": "char"},
        {"cell": "lstm", "tie": True},
    ],
    ids=str,
)
def test_our_own_export_needs_nothing_more(tmp_path, choices):
    run = rnnviz.train(text=TEXT, steps=5, hidden=5, **choices)
    run.export(tmp_path / "m.safetensors")
    again = rnnviz.import_model(tmp_path / "m.safetensors")
    assert again.generate("The cat", seed=1) == run.generate("The cat", seed=1)
    assert again.evaluate(text=TEXT).loss == run.evaluate(text=TEXT).loss and not again.notices


def test_with_a_text_it_trains_on_in_its_own_vocabulary(tmp_path):
    text = "The cat sat on The mat\n" * 60
    run = imported(plain(), text=text)
    before = run.evaluate(text=text).loss
    assert run.curve.valid_loss[0] == pytest.approx(before, abs=0.3)
    run.train(steps=60, lr=0.05)
    run.save(tmp_path / "m.rnnviz")
    again = rnnviz.load(tmp_path / "m.rnnviz")
    assert again.vocabulary == tuple(WORDS) and again.evaluate(text=text).loss < before / 3
    assert again.predict("The cat sat on The mat").predictions[0].token == "<eos>"


def test_without_a_text_it_says_what_it_cannot_do():
    run = imported(plain())
    for ask in (lambda: run.train(steps=1), run.train, lambda: run.units(position=True)):
        with pytest.raises(RnnvizError, match="without a text"):
            ask()


def test_a_model_with_no_unknown_token_names_what_it_cannot_read():
    letters = [*"abc \nde"]
    run = imported(plain(), letters, tokens="char", text="abz c\n" * 50)
    assert "left out: 50" in " ".join(run.notices)
    with pytest.raises(RnnvizError, match="“z” is not in the vocabulary"):
        run.predict("az")


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (state_dict(**{"r.weight_hh_l0_reverse": np.eye(3)}), {}, "r.weight_hh_l0_reverse"),
        (state_dict(**{"norm.weight": np.ones(3)}), {}, "place for the array norm.weight"),
        (state_dict(**{"r.weight_ih_l1": np.eye(3)}), {}, "no array r.weight_hh_l1"),
        (state_dict(**{"r.bias_hh_l0": np.ones(4)}), {}, r"r.bias_hh_l0 has the shape \(4,\)"),
        (state_dict(**{"r.weight_hh_l0": np.ones((6, 3))}), {}, "r.weight_hh_l0 has the shape"),
        (state_dict(**{"r.weight_ih_l0": np.ones((3, 9))}), {}, r"weight_ih_l0 .* \(3, 7\)"),
        (state_dict(), {"vocabulary": WORDS[1:]}, "out.weight has 7 rows, but .* 6 tokens"),
        (state_dict(), {"cell": "lstm"}, "r.weight_hh_l0 has the shape"),
        (plain() | {"V": np.ones((3, 7))}, {}, r"V has the shape \(3, 7\)"),
        (plain() | {"W": np.full((3, 3), np.nan)}, {}, "array W is not plain, finite"),
        ({"x": np.eye(2)}, {}, "No recurrent layer"),
        (plain(), {"vocabulary": [*"abcdefg"]}, "which token is the boundary"),
        (plain(), {"vocabulary": [*WORDS[1:], "cat"]}, "“cat” more than once"),
        (plain(), {"boundary": "zebra"}, "“zebra” is not one token"),
    ],
)
def test_what_does_not_fit_is_named(model, options, cause):
    with pytest.raises(RnnvizError, match=cause):
        imported(model, **options)


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["m.pt", "m.npz", "m.safetensors"])
def test_nothing_is_unpickled(tmp_path, name):
    planted = Planted(tmp_path / "ran")
    (tmp_path / name).write_bytes(pickle.dumps(planted, 2))
    if name == "m.npz":
        np.savez(tmp_path / name, W=np.array([planted]))
    with pytest.raises(RnnvizError):
        imported(tmp_path / name)
    assert not planted.path.exists()


def test_without_pytorch_it_says_how_to_convert(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "m.pt").touch()
    (tmp_path / "words.json").write_text(json.dumps(WORDS), encoding="utf-8")
    with pytest.raises(RnnvizError, match="save_model"):
        imported(tmp_path / "m.pt", tmp_path / "words.json")
