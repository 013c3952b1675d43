"""A whole run in one file. docs/run-file.md describes the format."""

import json
import os
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.model.cells.fingerprint import fingerprint
from rnnviz.model.weights import Weights
from rnnviz.storage.container import has_signature, read_arrays, read_head, write_arrays
from rnnviz.storage.run_reader import read_state
from rnnviz.storage.saved_numbers import describe_numbers, number_arrays
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.text.examples import END
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Vocabulary
from rnnviz.training.settings import SPECS, Choices
from rnnviz.training.state import Checkpoint, RunState

SUFFIX = ".rnnviz"


def is_run(source: object) -> bool:
    """Whether a source means a saved run: by its suffix, or else by its first bytes."""
    if not isinstance(source, str | Path):
        return False
    try:
        path = Path(source).expanduser()
        if path.suffix.lower() == SUFFIX:
            return not path.is_dir()
        return path.is_file() and has_signature(read_head(path))
    except (OSError, RuntimeError):
        return False


def load_run(path: str | Path) -> RunState:
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)
    return read_state(read_arrays(path), path)


def save_run(state: RunState, path: str | Path) -> None:
    corpus = state.corpus
    curves = state.curves
    arrays: dict[str, NDArray[Any]] = {
        "run": np.frombuffer(json.dumps(_description(state), allow_nan=False).encode(), np.uint8),
        **(number_arrays(corpus.numbers) if corpus.numbers else _token_arrays(corpus)),
        **_checkpoint_arrays(state.checkpoint),
        # Losses and norms may be NaN or infinite, which JSON cannot hold.
        "history.updates": curves.updates,
        "history.pending": np.array(curves.pending, np.float64),
        "history.recent_losses": np.array(curves.recent_losses, np.float64),
        "history.evaluations": np.array(curves.evaluations, np.float64).reshape(-1, 3),
    }
    for index, moment in enumerate(state.moments):
        arrays |= _checkpoint_arrays(moment, f"moment.{index}.")
    if state.best is not None:
        arrays |= _weight_arrays(state.best.weights, "best")
        arrays["best.loss"] = np.array([state.best.loss], np.float64)
    if state.vectors is not None:
        arrays["vectors"] = state.vectors
    write_arrays(arrays, path)


def _token_arrays(corpus: Corpus) -> dict[str, NDArray[Any]]:
    id_type = np.min_scalar_type(len(corpus.vocabulary) - 1)
    arrays = {
        "corpus.train": corpus.train.astype(id_type),
        "corpus.valid": corpus.valid.astype(id_type),
    }
    if answers := corpus.answers:
        for part, ids in (("train", answers.train), ("valid", answers.valid)):
            arrays[f"answers.{part}"] = (ids - END).astype(np.min_scalar_type(len(corpus.outputs)))
    return arrays


def _weight_arrays(weights: Weights, name: str) -> dict[str, NDArray[Any]]:
    return {f"{name}.table": weights.table, f"{name}.dense": weights.dense}


def _checkpoint_arrays(checkpoint: Checkpoint, prefix: str = "") -> dict[str, NDArray[Any]]:
    arrays = _weight_arrays(checkpoint.weights, f"{prefix}latest")
    for index, store in enumerate(checkpoint.optimizer_memory):
        arrays |= _weight_arrays(store, f"{prefix}optimizer.{index}")
    arrays[f"{prefix}batches.position"] = checkpoint.position.astype(np.int64)
    arrays[f"{prefix}batches.carried"] = checkpoint.carried
    return arrays


def _checkpoint_description(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "settings": without_folders(asdict(checkpoint.settings)),
        "update": checkpoint.update,
        "tokens": checkpoint.tokens,
        "optimizer_count": checkpoint.optimizer_count,
        "random_state": checkpoint.random_state,
    }


def without_folders(choices: Choices) -> dict[str, Any]:
    """Paths cut down to their file names, so that a run does not reveal its author's folders."""
    return {
        name: (PureWindowsPath(value).name or name) if value and SPECS[name].path else value
        for name, value in choices.items()
    }


def _description(state: RunState) -> dict[str, Any]:
    checkpoint = state.checkpoint
    curves = state.curves
    cell = checkpoint.weights.architecture.cell
    own = {"own_cell": {"file": cell.file, "fingerprint": fingerprint(cell)}} if cell.file else {}
    typed = state.sentence != state.corpus.sentence
    return {
        **own,
        **_checkpoint_description(checkpoint),
        "moments": list(map(_checkpoint_description, state.moments)),
        "corpus": _corpus_description(state.corpus),
        "sentence": state.sentence if typed else task_of(state.corpus).sentence_to_save(),
        "best_update": None if state.best is None else state.best.update,
        "history": {
            "stride": curves.stride,
            "pending_count": curves.pending_count,
            "marks": curves.marks,
        },
    }


def _words(tokenizer: Tokenizer, vocabulary: Vocabulary) -> dict[str, Any]:
    words = {"tokenizer": asdict(tokenizer), "vocabulary": vocabulary.tokens}
    usual = vocabulary == Vocabulary(vocabulary.tokens) and vocabulary.tokens[0] == UNKNOWN
    special = [vocabulary.unknown, vocabulary.boundary]
    if vocabulary.end != ABSENT:
        special.append(vocabulary.end)
    return words if usual else words | {"special": special}


def _corpus_description(corpus: Corpus) -> dict[str, Any]:
    report = corpus.report.to_save()
    answers = corpus.answers
    if corpus.numbers:
        data = {"numbers": describe_numbers(corpus.numbers)}
    else:
        data = _words(corpus.tokenizer, corpus.vocabulary)
    return {
        "name": corpus.name,
        **data,
        "answers": answers and _words(answers.tokenizer, answers.vocabulary),
        "sentence": task_of(corpus).sentence_to_save(),
        "recall_lag": corpus.lag,
        "generator": corpus.generator,
        "encoding": report.encoding,
        "tokens": report.tokens,
        "unknown_rate": report.unknown_rate,
        "preview": _preview(corpus),
        "columns": report.columns,
        "column": report.column,
        "label": report.label,
    }


def _preview(corpus: Corpus) -> list[str]:
    """Without the tokens outside the vocabulary, which are often people's names."""
    if corpus.numbers:
        return list(corpus.report.preview)
    known = {corpus.tokenizer.boundary, *corpus.vocabulary.tokens}
    return [token if token in known else UNKNOWN for token in corpus.report.preview]
