"""A model from elsewhere as a run like any other."""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import continued, generate
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.model.architecture import in_layer
from rnnviz.model.cells.base import Cell
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.storage.foreign.files import Found, is_module, read_model
from rnnviz.storage.foreign.layouts import Parts, misshapen, missing, recognise, unplaced
from rnnviz.storage.foreign.vocabularies import in_row_order, read_vocabulary
from rnnviz.storage.opening import Opened
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MIN_VOCABULARY
from rnnviz.text.sources import Source, load_corpus
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Vocabulary
from rnnviz.training.recipe import run_notices, settings_for
from rnnviz.training.settings import Settings, checked
from rnnviz.training.trainer import Trainer, architecture_of

_UNKNOWNS = (UNKNOWN, "<UNK>", "[UNK]", "UNK", "UNKNOWN_TOKEN", "<oov>", "<OOV>")
_BOUNDARIES = ("<s>", "<bos>", "<sos>", "<start>", "SENTENCE_START", "<eos>", "</s>")
_ENDS = ("</s>", "<eos>", "<EOS>", "[EOS]", "<end>", "<END>", "SENTENCE_END")
_OTHER_TASKS = {
    "classify": Message("a classifier"),
    "tag": Message("a tagger"),
    "translate": Message("a translator"),
}
# The boosts are for a start from nothing, and would shake a trained model apart.
_FOR_TRAINING_ON = {"lr": 0.001, "early_boost": 1, "input_boost": 1, "bias_boost": 1}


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
    said = found.metadata
    if (task := said.get("task", "next")) in _OTHER_TASKS:
        raise RnnvizError(
            "This is {kind}, and only a next-token model can be imported. Open its run file "
            "instead.",
            kind=_OTHER_TASKS[task],
        )
    cell = (cell or said.get("cell")) and checked("cell", cell or said["cell"])
    its_cell, parts = recognise(found, cell)
    listed = _tokens(found, vocabulary, (tokens or said.get("tokens")) == "char")
    tokenizer = _tokenizer(found, tokens, listed)
    words = _vocabulary(listed, tokenizer, boundary or said.get("boundary"))
    words = replace(words, end=_own_end(found, words))
    settings = _settings(its_cell, parts, tokenizer, len(words))
    corpus = Corpus.without_text(found.name, tokenizer, words)
    weights = _weights(parts, corpus, settings, its_cell)
    if not (cell or its_cell.blocks):
        raise RnnvizError(
            "This is a plain RNN, and its weights do not say whether it uses tanh or ReLU. Choose "
            "the cell: --cell tanh or --cell relu."
        )
    if is_module(model):
        from rnnviz.storage.foreign.live import check_forward_pass  # it imports PyTorch

        check_forward_pass(model, Model(weights, corpus, settings))
    if source is None:
        corpus = replace(corpus, sentence=_own_sentence(Model(weights, corpus, settings)))
    else:
        corpus = load_corpus(source, settings.text_options(), progress, vocabulary=words)
    chosen = settings.differences(Settings()) | _FOR_TRAINING_ON
    settings = settings_for(corpus, settings, chosen)
    trainer = Trainer(corpus, settings, start=weights, progress=progress)
    return Opened(trainer, (*corpus.report.notices, *run_notices(trainer)), corpus.sentence)


def _tokens(found: Found, given: Any, characters: bool) -> tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        tokens = read_vocabulary(Path(given).expanduser(), characters)
    elif given is not None:
        tokens = in_row_order(given)
    else:
        tokens = _said(found, "vocabulary", list)
    if not tokens:
        raise RnnvizError("Give the model's vocabulary: its tokens, in the order of its rows.")
    for row, token in enumerate(tokens):
        if not (isinstance(token, str) and token):
            raise RnnvizError(
                "Row {row:,} of the vocabulary holds no token. For a token that is a line break, "
                "write the vocabulary as a JSON list.",
                row=row,
            )
    token, count = Counter(tokens).most_common(1)[0]
    if count > 1:
        raise RnnvizError("The vocabulary has “{token}” more than once.", token=token[:40])
    return tuple(map(str, tokens))


def _said(found: Found, key: str, kind: type) -> Any:
    try:
        value = json.loads(found.metadata.get(key, ""))
    except ValueError:
        value = None
    return value if isinstance(value, kind) else kind()


def _tokenizer(found: Found, kind: str | None, tokens: tuple[str, ...]) -> Tokenizer:
    if (kind := kind or found.metadata.get("tokens")) is None:
        raise RnnvizError("Say what the model's tokens are: word, char or whitespace.")
    special = {*_UNKNOWNS, *_BOUNDARIES, *_ENDS}
    cased = any(t != t.lower() and t not in special and t[0] not in "<[" for t in tokens)
    own = _said(found, "tokenizer", dict)
    flags = {name: bool(own.get(name)) for name in ("lines", "records", "curly")}
    return Tokenizer(kind, bool(own.get("keep_case", cased)), **flags)


def _vocabulary(tokens: tuple[str, ...], tokenizer: Tokenizer, boundary: str | None) -> Vocabulary:
    def row_of(*names: str) -> int:
        return next((tokens.index(name) for name in names if name in tokens), ABSENT)

    if boundary is None:
        if (start := row_of(tokenizer.boundary, *_BOUNDARIES)) == ABSENT:
            raise RnnvizError(
                "Say which token is the boundary, which the model reads before any text. Its "
                "vocabulary has none of the usual ones: {names}.",
                names=", ".join(_BOUNDARIES),
            )
    elif (start := row_of(boundary, boundary.replace("\\n", "\n"))) == ABSENT:
        raise RnnvizError("“{token}” is not one token of the vocabulary.", token=boundary)
    return Vocabulary(tokens, row_of(*_UNKNOWNS), start)


def _own_end(found: Found, words: Vocabulary) -> int:
    """The row of a token that ends a text, if the boundary only starts one."""
    if words.tokens[words.boundary] in _ENDS:
        return ABSENT
    # Our own exports name theirs, as </s> may be an ordinary word of a text.
    names = [found.metadata.get("end", "")] if "tokenizer" in found.metadata else _ENDS
    return next((words.tokens.index(name) for name in names if name in words), ABSENT)


def _settings(cell: Cell, parts: Parts, tokenizer: Tokenizer, size: int) -> Settings:
    for name in "UV":
        if name not in parts:
            raise missing(name)
        if parts[name].values.ndim != 2:
            raise misshapen(parts[name], "(…, …)")
    V, H, D = parts["V"], parts["W"].values.shape[1], parts["U"].values.shape[1]
    vectors = parts.get("vectors")
    if len(V.values) != size and V.values.shape[1] == H:
        if len(V.values) < size == (len(vectors.values) if vectors else D):
            raise RnnvizError(
                "This is a classifier or a tagger: it reads {size:,} tokens, but {name} has only "
                "{rows:,} outputs. Only a next-token model can be imported.",
                name=V.origin,
                rows=len(V.values),
                size=size,
            )
        raise RnnvizError(
            "{name} has {rows:,} rows, but the vocabulary has {size:,} tokens. There must be a "
            "row for each.",
            name=V.origin,
            rows=len(V.values),
            size=size,
        )
    tied = np.array_equal(vectors.values, V.values) if vectors else D == H != size
    return Settings(
        tokens=tokenizer.kind,
        keep_case=tokenizer.keep_case,
        vocab=max(size, MIN_VOCABULARY),
        cell=cell.name,
        hidden=H,
        layers=sum(in_layer("W", layer) in parts for layer in range(len(parts))),
        bias=any(name.startswith("b_") for name in parts),
        embedding=D if vectors or tied else None,
        tie=tied,
        dtype="float64" if parts["W"].values.dtype == np.float64 else "float32",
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
    for name in parts.keys() - weights.named.keys() - {"vectors" * settings.tie}:
        raise unplaced(parts[name].origin)
    return weights


def _own_sentence(model: Model) -> str:
    """Something for the views to show: what the model itself writes."""
    rng, length = np.random.default_rng(0), 32 if model.tokenizer.kind == "char" else 12
    written = [generate(model, "", length, rng, 0.7, whole=True) for _ in range(8)]
    for tokens in (*sorted(written, key=len, reverse=True), *([t] for t in model.outputs.tokens)):
        text = continued(model, "", tokens)
        if (read := model.split(text)) and all(token in model.vocabulary for token in read):
            return text
    raise RnnvizError("No text can be cut into this vocabulary's tokens. Choose other tokens.")
