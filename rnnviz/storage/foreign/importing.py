"""Makes a run from an export, or from a model that was trained elsewhere."""

from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.model.architecture import in_layer
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.packing import block_count
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.foreign.corpora import example_text, with_answers, with_text, without_rows
from rnnviz.storage.foreign.files import is_module, read_model
from rnnviz.storage.foreign.layouts import (
    Parts,
    exported_parts,
    misshapen,
    missing,
    recognise,
    unplaced,
)
from rnnviz.storage.foreign.vocabularies import input_tokens
from rnnviz.storage.opening import Opened
from rnnviz.tasks.registry import has_answers
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MIN_VOCABULARY
from rnnviz.text.sources import Source
from rnnviz.training.recipe import run_notices, settings_for
from rnnviz.training.settings import Settings, checked
from rnnviz.training.trainer import Trainer, architecture_of

# The boosts speed up a start from random weights, and would damage a trained model.
_FOR_FURTHER_TRAINING = {"lr": 0.001, "early_boost": 1, "input_boost": 1, "bias_boost": 1}


def open_model(
    model: Any,
    vocabulary: Any = None,
    tokens: str | None = None,
    boundary: str | None = None,
    cell: str | None = None,
    source: Source | None = None,
    progress: Progress = no_progress,
) -> Opened:
    """What is not given is taken from the model's own metadata, which our exports have."""
    found = read_model(model)
    cell = cell or found.metadata.get("cell")
    if cell:
        cell = checked("cell", cell)
    # Only an export says what its task is. Any other model predicts the next token.
    task = found.metadata.get("task", "")
    of_numbers = "numbers" in found.metadata
    if of_numbers or has_answers(task):
        its_cell, parts = exported_parts(found, cell)
    else:
        task = Settings.task
        its_cell, parts = recognise(found, cell)
    if of_numbers:
        corpus = without_rows(found)
    else:
        corpus = Corpus.without_text(found.name, *input_tokens(found, vocabulary, tokens, boundary))
    if has_answers(task):
        corpus = with_answers(corpus, found, has_decoder="U_decoder" in parts)
    settings = _settings(task, its_cell, parts, corpus)
    weights = _weights(parts, corpus, settings, its_cell)
    if not (cell or its_cell.blocks):
        raise RnnvizError(
            "This is a plain RNN, and its weights do not say whether it uses tanh or ReLU. Choose "
            "the cell: --cell tanh or --cell relu."
        )
    if is_module(model):
        from rnnviz.storage.foreign.live import check_forward_pass  # it imports PyTorch

        check_forward_pass(model, Model(weights, corpus, settings))
    if corpus.numbers:
        settings = replace(settings, items=corpus.numbers.length or settings.items)
    if source is not None:
        corpus = with_text(corpus, found, source, settings.text_options(), progress)
    elif not corpus.sentence:
        corpus = replace(corpus, sentence=example_text(Model(weights, corpus, settings)))
    chosen = settings.differences(Settings()) | _FOR_FURTHER_TRAINING
    settings = settings_for(corpus, settings, chosen)
    trainer = Trainer(corpus, settings, start=weights, progress=progress)
    return Opened(trainer, (*corpus.report.notices, *run_notices(trainer)), corpus.sentence)


def _settings(task: str, cell: Cell, parts: Parts, corpus: Corpus) -> Settings:
    """Those that the shapes of the arrays imply."""
    for name in ("U", "V"):
        if name not in parts:
            raise missing(name)
        if parts[name].values.ndim != 2:
            raise misshapen(parts[name], "(…, …)")
    V = parts["V"].values
    matrix = "W" if cell.has_W else "U"  # every chain has one
    H = parts["W"].values.shape[1] if cell.has_W else len(parts["U"].values) // block_count(cell)
    D = parts["U"].values.shape[1]
    size = len(corpus.vocabulary)
    vectors = parts.get("vectors")
    tied = False
    if corpus.outputs is corpus.vocabulary:
        _require_a_row_for_each_token(parts, size, H)
        # With no embedding, an input that is as long as the state can only be a row of V.
        tied = np.array_equal(vectors.values, V) if vectors else D == H != size
    settings = Settings(
        task=task,
        tokens=corpus.tokenizer.kind,
        keep_case=corpus.tokenizer.keep_case,
        vocab=max(size, MIN_VOCABULARY),
        cell=cell.name,
        hidden=H,
        layers=sum(in_layer(matrix, layer) in parts for layer in range(len(parts))),
        bidirectional=f"{matrix}_reverse" in parts,
        bias=any(name.startswith("b_") for name in parts),
        embedding=D if vectors or tied else None,
        tie=tied,
        dtype="float64" if parts[matrix].values.dtype == np.float64 else "float32",
    )
    if "U_decoder" in parts:  # with attention, V reads a context as well as the state
        settings = replace(settings, attention=V.shape[1] > H)
    return settings


def _require_a_row_for_each_token(parts: Parts, size: int, hidden: int) -> None:
    V = parts["V"]
    rows, width = V.values.shape
    if rows == size or width != hidden:  # `_weights` reports a wrong width
        return
    vectors = parts.get("vectors")
    tokens_read = len(vectors.values) if vectors else parts["U"].values.shape[1]
    if rows < size and tokens_read == size:
        raise RnnvizError(
            "This is a classifier or a tagger: it reads {size:,} tokens, but {name} has only "
            "{rows:,} outputs. Such a model can be imported only if rnnviz exported it.",
            name=V.origin,
            rows=rows,
            size=size,
        )
    raise RnnvizError(
        "{name} has {rows:,} rows, but the vocabulary has {size:,} tokens. There must be a "
        "row for each.",
        name=V.origin,
        rows=rows,
        size=size,
    )


def _weights(parts: Parts, corpus: Corpus, settings: Settings, cell: Cell) -> Weights:
    weights = Weights.zeros(architecture_of(corpus, settings, None, cell), settings.dtype)
    for name, place in weights.named.items():
        if name in parts:
            values = parts[name].values
            if values.shape not in (place.shape, (*place.shape, 1)):  # a bias may be a column
                raise misshapen(parts[name], place.shape)
            place[:] = values.reshape(place.shape)
        elif not name.startswith("b_"):
            raise missing(name)
    left_over = parts.keys() - weights.named.keys()
    if settings.tie:
        left_over.discard("vectors")  # they are V
    if left_over:
        raise unplaced(parts[min(left_over)].origin)
    return weights
