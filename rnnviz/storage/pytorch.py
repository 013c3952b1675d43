"""A model as a state dict for PyTorch's own nn.RNN, nn.LSTM or nn.GRU.

A cell without W has the same names, for the module that docs/cells.md gives.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import Chain
from rnnviz.model.cells.base import Named
from rnnviz.model.cells.registry import BUILT_IN_CELLS
from rnnviz.model.weights import Weights
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.saved_numbers import describe_numbers
from rnnviz.text.tokens.vocabulary import ABSENT

TORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
# How the names of files that can be imported end.
MODEL_SUFFIXES = (".safetensors", ".npz", *TORCH_SUFFIXES, ".pth.tar", "pytorch_model.bin")
# Our name and the exported name of each parameter outside the recurrent modules.
OUTER_NAMES = {
    "V": "decoder.weight",
    "b_o": "decoder.bias",
    "vectors": "embedding.weight",
    "vectors_decoder": "decoder_embedding.weight",
}


def recurrent_name(kind: str, chain: Chain) -> str:
    """The exported name of a chain's weight_ih, weight_hh, bias_ih, bias_hh or own parameter."""
    module = "decoder_rnn" if chain.role == "decoder" else "rnn"
    name = f"{module}.{kind}_l{chain.layer}"
    return f"{name}_reverse" if chain.role == "reverse" else name


def require_in_pytorch(model: Model) -> None:
    if model.cell not in BUILT_IN_CELLS:
        raise RnnvizError(
            "PyTorch has no module for the cell “{name}”, so it cannot be exported. In Python, "
            "run.weights() gives its arrays.",
            name=model.cell.name,
        )


def export_state_dict(model: Model, path: str | Path) -> None:
    require_in_pytorch(model)
    arrays = _state_dict(model.stored)
    # safetensors silently scrambles an array that is not contiguous.
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(contiguous, _metadata(model)))


def _state_dict(weights: Weights) -> Named:
    named = weights.named
    arrays = {theirs: named[ours] for ours, theirs in OUTER_NAMES.items() if ours in named}
    if weights.architecture.tied:
        arrays[OUTER_NAMES["vectors"]] = weights.V
    for chain, ours in zip(weights.architecture.chains, weights.chains, strict=True):
        every = {"weight_ih": ours.U, "weight_hh": ours.W, "bias_ih": ours.b_s, **ours.own}
        own = {kind: array for kind, array in every.items() if array is not None}
        if ours.W is not None and ours.b_s is not None:
            # PyTorch has two biases where one would do, except in a block that comes apart.
            own["bias_hh"] = np.zeros_like(ours.b_s)
        if ours.b_n is not None:
            own["bias_hh"][-len(ours.b_n) :] = ours.b_n
        arrays |= {recurrent_name(kind, chain): array for kind, array in own.items()}
    return arrays


def _metadata(model: Model) -> dict[str, str]:
    """All that an import needs besides the arrays."""
    metadata = {"format": "pt", "cell": model.cell.name, "task": model.settings.task}
    if numbers := model.corpus.numbers:
        return metadata | {"numbers": json.dumps(describe_numbers(numbers))}
    metadata |= {
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokens": model.tokenizer.kind,
        "tokenizer": json.dumps(asdict(model.tokenizer)),
        "boundary": model.boundary,
        "outputs": json.dumps(model.outputs.tokens),
    }
    if model.vocabulary.end != ABSENT:
        metadata["end"] = model.vocabulary.tokens[model.vocabulary.end]
    corpus = model.corpus
    if corpus.answers:
        metadata["output_tokenizer"] = json.dumps(asdict(corpus.answers.tokenizer))
        metadata["longest_answer"] = str(corpus.examples[0].answers.lengths.max())
        report = corpus.report.to_save()
        columns = {"text_column": report.column, "answer_column": report.label}
        metadata |= {key: name for key, name in columns.items() if name}
    return metadata
