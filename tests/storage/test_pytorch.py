import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import rnnviz
from tests.docs_examples import python_blocks
from tests.helpers import CELLS, CELLS_WITHOUT_W, TEXT

VARIANTS = [{}, {"bias": False}, {"vectors": "v.txt"}, {"layers": 3, "embedding": 4}]
VARIANTS += [{"layers": 2, "tie": True}]


def test_names_shapes_and_metadata(tmp_path):
    run = rnnviz.train(text=TEXT, steps=3, cell="lstm", hidden=5)
    run.export(path := tmp_path / "model.safetensors")
    arrays, weights = load_file(path), run.weights()
    names = {"rnn.weight_ih_l0": "U", "rnn.weight_hh_l0": "W", "rnn.bias_ih_l0": "b_s"}
    for key, name in (names | {"decoder.weight": "V", "decoder.bias": "b_o"}).items():
        np.testing.assert_array_equal(arrays.pop(key), weights[name])
    assert {key: value.tolist() for key, value in arrays.items()} == {"rnn.bias_hh_l0": [0] * 20}
    with safe_open(path, "numpy") as file:
        assert file.metadata()["cell"] == "lstm"
        assert tuple(json.loads(file.metadata()["vocabulary"])) == run.vocabulary


def test_the_embedding_and_the_inner_bias_are_exported(tmp_path):
    (vectors := tmp_path / "v.txt").write_text("the 1 2 3\ncat -1 0.5 0\n", encoding="utf-8")
    run = rnnviz.train(text=TEXT, steps=3, cell="gru", hidden=5, vectors=str(vectors))
    run.export(path := tmp_path / "model.safetensors")
    arrays, weights = load_file(path), run.weights()
    assert weights["b_n"].all()
    assert arrays["rnn.bias_hh_l0"].tolist() == [0] * 10 + weights["b_n"].tolist()
    np.testing.assert_array_equal(arrays["embedding.weight"], weights["vectors"])


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_the_manuals_pytorch_code_gives_the_same_probabilities(
    tmp_path, monkeypatch, cell, variant
):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.txt").write_text("the 1 2 3\ncat -1 0.5 0\n", encoding="utf-8")
    run = rnnviz.train(text=TEXT, steps=20, lr=0.05, hidden=6, window=6, cell=cell, **variant)
    run.export("model.safetensors")
    names = {}
    exec(python_blocks("python.md", "PyTorch")[0], names)
    expected = run.predict("the cat").probabilities
    np.testing.assert_allclose(names["probabilities"].numpy(), expected, atol=1e-6)


@pytest.mark.parametrize("cell", CELLS_WITHOUT_W)
@pytest.mark.parametrize("variant", [{}, {"layers": 2, "tie": True, "bias": False}], ids=str)
def test_the_manuals_module_runs_a_cell_without_W_and_comes_back(
    tmp_path, monkeypatch, cell, variant
):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    run = rnnviz.train(text=TEXT, steps=10, lr=0.05, hidden=6, window=6, cell=cell, **variant)
    run.export("model.safetensors")
    exec(python_blocks("cells.md", "PyTorch")[0], names := {})
    expected = run.predict("the cat").probabilities
    np.testing.assert_allclose(names["probabilities"].detach(), expected, atol=1e-6)

    known = {"vocabulary": list(run.vocabulary), "cell": cell, "tokens": "word"}
    for again in (
        rnnviz.import_model("model.safetensors"),
        rnnviz.import_model(names["model"], **known),
        rnnviz.import_model(run.weights(), **known),
    ):
        np.testing.assert_array_equal(again.predict("the cat").probabilities, expected)


@pytest.mark.parametrize("cell", ["lru", "delta"])
def test_a_translator_without_W_is_imported_whole(tmp_path, cell):
    pairs = "from,to\n" + "\n".join(f"a {x} b,{x} c" for x in "defghijk")
    shape = {"cell": cell, "hidden": 4, "layers": 2, "bidirectional": True}
    run = rnnviz.train(text=pairs, task="translate", steps=2, **shape)
    run.export(path := tmp_path / "model.safetensors")
    np.testing.assert_equal(dict(rnnviz.import_model(path).weights()), dict(run.weights()))


def test_a_cell_without_W_must_be_named_and_must_fit():
    run = rnnviz.train(text=TEXT, steps=0, hidden=4, cell="lru")
    known = {"vocabulary": list(run.vocabulary), "tokens": "word"}
    with pytest.raises(rnnviz.RnnvizError, match="name it with --cell"):
        rnnviz.import_model(run.weights(), **known)
    with pytest.raises(rnnviz.RnnvizError, match="V has the shape"):
        rnnviz.import_model(run.weights(), cell="mingru", **known)
