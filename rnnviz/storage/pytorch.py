"""A model as a state dict for PyTorch's own nn.RNN, nn.LSTM or nn.GRU."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import atomic_write
from rnnviz.text.tokens.vocabulary import ABSENT

TORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
# How the names of files that can be imported end.
MODEL_SUFFIXES = (".safetensors", ".npz", *TORCH_SUFFIXES, ".pth.tar", "pytorch_model.bin")


def export_state_dict(model: Model, path: str | Path) -> None:
    weights = model.stored
    if not model.cell.in_pytorch:
        raise RnnvizError(
            "PyTorch has no module for the cell “{name}”, so it cannot be exported. In Python, "
            "run.weights() gives its arrays.",
            name=model.cell.name,
        )
    arrays = {"decoder.weight": weights.V}
    if weights.b_o is not None:
        arrays["decoder.bias"] = weights.b_o
    if weights.architecture.vector_size:
        arrays["embedding.weight"] = weights.named.get("vectors", weights.V)
    if "vectors_decoder" in weights.named:
        arrays["decoder_embedding.weight"] = weights.named["vectors_decoder"]
    for chain, (U, W, b_s, b_n, *_) in zip(model.chains, weights.chains, strict=True):
        assert W is not None
        own = {"weight_ih": U, "weight_hh": W}
        if b_s is not None:
            # PyTorch has two biases where one would do, except in a block that comes apart.
            own |= {"bias_ih": b_s, "bias_hh": np.zeros_like(b_s)}
            if b_n is not None:
                own["bias_hh"][-len(b_n) :] = b_n
        module = "decoder_rnn" if chain.role == "decoder" else "rnn"
        end = f"l{chain.layer}" + "_reverse" * (chain.role == "reverse")
        arrays |= {f"{module}.{name}_{end}": array for name, array in own.items()}
    metadata = {
        "format": "pt",
        "cell": model.cell.name,
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokens": model.tokenizer.kind,
        "tokenizer": json.dumps(asdict(model.tokenizer)),
        "boundary": model.boundary,
        "task": model.settings.task,
        "outputs": json.dumps(model.outputs.tokens),
    }
    if model.vocabulary.end != ABSENT:
        metadata["end"] = model.vocabulary.tokens[model.vocabulary.end]
    # safetensors scrambles an array that is not contiguous, without a word.
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(contiguous, metadata))
