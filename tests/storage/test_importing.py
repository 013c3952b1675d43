import argparse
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
    run = imported(plain(), {word: row for row, word in enumerate(WORDS)}, cell="tanh")
    expected = np.exp(V @ s) / np.exp(V @ s).sum()
    np.testing.assert_allclose(run.predict(PREFIX).probabilities, expected, 1e-12)


@pytest.mark.parametrize("model", [plain(), state_dict()])
def test_a_plain_rnn_must_be_told_its_cell(model):
    with pytest.raises(RnnvizError, match="--cell tanh or --cell relu"):
        imported(model)


@pytest.mark.parametrize(
    "choices",
    [
        {"cell": "gru", "layers": 2},
        {"cell": "relu", "tokens": "char"},
        {"cell": "tanh"},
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
    run = imported(plain(), text=text, cell="tanh")
    before = run.evaluate(text=text).loss
    assert run.curve.valid_loss[0] == pytest.approx(before, abs=0.3)
    run.train(steps=60, lr=0.05)
    run.save(tmp_path / "m.rnnviz")
    again = rnnviz.load(tmp_path / "m.rnnviz")
    assert again.vocabulary == tuple(WORDS) and again.evaluate(text=text).loss < before / 3
    assert again.predict("The cat sat on The mat").predictions[0].token == "<eos>"


def test_without_a_text_it_says_what_it_cannot_do():
    run = imported(plain(), cell="tanh")
    for ask in (lambda: run.train(steps=1), run.train, lambda: run.units(position=True)):
        with pytest.raises(RnnvizError, match="without a text"):
            ask()


def test_a_model_with_no_unknown_token_names_what_it_cannot_read():
    letters = [*"abc \nde"]
    run = imported(plain(), letters, tokens="char", cell="tanh", text="abz c\n" * 50)
    assert "left out: 50" in " ".join(run.notices)
    with pytest.raises(RnnvizError, match="“z” is not in the vocabulary"):
        run.predict("az")


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (state_dict(**{"r.weight_hh_l0_reverse": np.eye(3)}), {}, "bidirectional .r.weight"),
        (state_dict(**{"d.weight_hh_l0": np.eye(3)}), {}, "second recurrent module"),
        (state_dict(**{"out.weight": np.ones((2, 3))}), {}, "This is a classifier"),
        ({"a": state_dict(), "b": state_dict()}, {}, "several recurrent networks, under a, b"),
        (state_dict(**{"norm.weight": np.ones(3)}), {}, "place for the array norm.weight"),
        (state_dict(**{"r.weight_ih_l1": np.eye(3)}), {}, "no array r.weight_hh_l1"),
        (state_dict(**{"r.bias_hh_l0": np.ones(4)}), {}, r"r.bias_hh_l0 has the shape \(4,\)"),
        (state_dict(**{"r.weight_hh_l0": np.ones((6, 3))}), {}, "r.weight_hh_l0 has the shape"),
        (state_dict(**{"r.weight_ih_l0": np.ones((3, 9))}), {}, r"weight_ih_l0 .* \(3, 7\)"),
        (state_dict(), {"vocabulary": WORDS[1:]}, "out.weight has 7 rows, but .* 6 tokens"),
        (state_dict(), {"cell": "lstm"}, "do not fit the cell “lstm”"),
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


def assert_predicts(run, expected):
    np.testing.assert_allclose(run.predict(PREFIX).probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["pytorch_model.bin", "best.pth.tar", "model"])
@pytest.mark.parametrize("zipped", [True, False])
def test_pytorchs_files_are_read_under_any_name(tmp_path, name, zipped):
    model, expected = torch_model("GRU", 5, 1)
    save = sys.modules["torch"].save
    save(model.state_dict(), tmp_path / name, _use_new_zipfile_serialization=zipped)
    assert_predicts(imported(tmp_path / name), expected)


def test_a_state_dict_is_found_under_any_key(tmp_path):
    model, expected = torch_model("LSTM", 4, 1)
    torch, weights = sys.modules["torch"], model.state_dict()
    rest = {"epoch": 3, "optimizer": torch.optim.Adam(model.parameters()).state_dict()}
    for checkpoint in (
        {"net": weights},
        {"saved": {"lm": weights}},
        {"model": weights, "average": torch_model("GRU", 4, 1)[0].state_dict()},
        {name: part.state_dict() for name, part in model.items()},
    ):
        torch.save(rest | checkpoint, tmp_path / "m.pt")
        assert_predicts(imported(tmp_path / "m.pt"), expected)


@pytest.mark.parametrize("version", ["2.9.1+cpu", "1.13.0"])
def test_an_old_pytorch_is_not_given_the_file(tmp_path, monkeypatch, version):
    model, _ = torch_model("GRU", 5, 1)
    torch = sys.modules["torch"]
    torch.save(model.state_dict(), tmp_path / "m.bin")
    monkeypatch.setattr(torch, "__version__", version)
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("it was loaded"))
    with pytest.raises(RnnvizError, match=r"PyTorch 2\.10 or later"):
        imported(tmp_path / "m.bin")


def test_the_objects_in_a_checkpoint_are_named(tmp_path):
    model, _ = torch_model("GRU", 5, 1)
    checkpoint = {"model": model.state_dict(), "args": argparse.Namespace()}
    sys.modules["torch"].save(checkpoint, tmp_path / "m.pt")
    with pytest.raises(RnnvizError, match=r"Python objects \(argparse.Namespace\)"):
        imported(tmp_path / "m.pt")


def test_bfloat16_is_read_without_pytorch_and_float8_is_refused(tmp_path, monkeypatch):
    model, _ = torch_model("GRU", 5, 1)
    torch, save = sys.modules["torch"], pytest.importorskip("safetensors.torch").save_file
    for name, dtype in (("b", torch.bfloat16), ("f", torch.float8_e4m3fn)):
        save({k: v.to(dtype) for k, v in model.state_dict().items()}, tmp_path / name)
    expected = model["mid"].weight_hh_l0.detach().bfloat16().float().numpy()
    monkeypatch.setitem(sys.modules, "torch", None)
    np.testing.assert_array_equal(imported(tmp_path / "b").weights()["W"], expected)
    with pytest.raises(RnnvizError, match="stored as float8_e4m3"):
        imported(tmp_path / "f")


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("names", [("embedding", "decoder"), ("embedding", "head")], ids=str)
def test_a_tied_model_may_have_as_many_units_as_tokens(tmp_path, names, bias):
    torch = pytest.importorskip("torch")
    embedding, out = torch.nn.Embedding(7, 7), torch.nn.Linear(7, 7, bias=bias)
    out.weight = embedding.weight
    model = torch.nn.ModuleDict({names[0]: embedding, "rnn": torch.nn.GRU(7, 7), names[1]: out})
    expected = out(model["rnn"](embedding(torch.tensor(IDS)))[0][-1]).softmax(0).detach().numpy()
    pytest.importorskip("safetensors.torch").save_model(model, str(tmp_path / "m.safetensors"))
    for form in (model, tmp_path / "m.safetensors", dict(model.named_parameters())):
        assert_predicts(imported(form), expected)


def test_square_plain_arrays_must_say_what_their_input_is():
    square = plain(H=7)
    with pytest.raises(RnnvizError, match="one-hot or tied"):
        imported(square, cell="tanh")
    tied = imported(square | {"vectors": square["V"]}, cell="tanh").settings
    one_hot = imported(square | {"vectors": np.eye(7)}, cell="tanh").settings
    assert tied["tie"] and not one_hot["tie"] and one_hot["embedding"] is None


def test_a_run_file_is_not_imported(tmp_path):
    run = rnnviz.train(text=TEXT, steps=1, hidden=4)
    run.save(tmp_path / "m.rnnviz")
    with pytest.raises(RnnvizError, match="is a run already"):
        rnnviz.import_model(tmp_path / "m.rnnviz")


def test_a_model_with_its_own_end_token_stops_there(tmp_path):
    words = ["a", "<s>", "b", "</s>", "junk"]
    following = [2, 0, 3, 4, 4]  # <s> a b </s> junk junk …
    arrays = {"U": 9 * np.eye(6, 5), "W": np.zeros((6, 6)), "V": 30 * np.eye(6)[following].T[:5]}
    arrays["V"] = np.pad(arrays["V"], ((0, 0), (0, 1)))
    run = imported(arrays, words, cell="tanh")
    run.save(tmp_path / "m.rnnviz")
    run.export(tmp_path / "m.safetensors")
    loaded = rnnviz.load(tmp_path / "m.rnnviz")
    for one in (run, loaded, rnnviz.import_model(tmp_path / "m.safetensors")):
        assert one.samples(count=2, seed=0) == ["a b", "a b"]
        assert one.generate("a", length=9, seed=0) == one.generate("a", length=9, beam=2) == "a b"
