import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import rnnviz
from tests.docs_examples import python_blocks
from tests.helpers import CELLS, TEXT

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
