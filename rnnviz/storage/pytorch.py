"""A model as a state dict for PyTorch's own nn.RNN, nn.LSTM or nn.GRU."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.storage.atomic import atomic_write


def export_state_dict(model: LanguageModel, path: str | Path) -> None:
    weights = model.stored
    arrays = {
        "rnn.weight_ih_l0": weights.U,
        "rnn.weight_hh_l0": weights.W,
        "decoder.weight": weights.V,
    }
    if weights.b_s is not None and weights.b_o is not None:
        # PyTorch has two biases where one would do, except in the GRU's candidate block.
        inner = np.zeros_like(weights.b_s)
        if weights.b_n is not None:
            inner[-len(weights.b_n) :] = weights.b_n
        arrays |= {
            "rnn.bias_ih_l0": weights.b_s,
            "rnn.bias_hh_l0": inner,
            "decoder.bias": weights.b_o,
        }
    if weights.architecture.vector_size:
        arrays["embedding.weight"] = weights.table
    metadata = {
        "format": "pt",
        "cell": weights.architecture.cell,
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokens": model.tokenizer.kind,
        "boundary": model.tokenizer.boundary,
    }
    # safetensors scrambles an array that is not contiguous, without a word.
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(contiguous, metadata))
