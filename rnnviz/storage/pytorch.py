"""A model as a state dict for PyTorch's own nn.RNN, nn.LSTM or nn.GRU."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import atomic_write


def export_state_dict(model: LanguageModel, path: str | Path) -> None:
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
        arrays["embedding.weight"] = weights.token_rows
    for index, (U, W, b_s, b_n) in enumerate(weights.layers):
        arrays |= {f"rnn.weight_ih_l{index}": U, f"rnn.weight_hh_l{index}": W}
        if b_s is not None:
            # PyTorch has two biases where one would do, except in a block that comes apart.
            inner = np.zeros_like(b_s)
            if b_n is not None:
                inner[-len(b_n) :] = b_n
            arrays |= {f"rnn.bias_ih_l{index}": b_s, f"rnn.bias_hh_l{index}": inner}
    metadata = {
        "format": "pt",
        "cell": model.cell.name,
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokens": model.tokenizer.kind,
        "boundary": model.tokenizer.boundary,
    }
    # safetensors scrambles an array that is not contiguous, without a word.
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(contiguous, metadata))
