"""Turns a run file's arrays back into a run, trusting none of them."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rnnviz.errors import RnnvizError
from rnnviz.model.cells.fingerprint import matches
from rnnviz.model.cells.registry import CELLS
from rnnviz.model.weights import Weights
from rnnviz.storage.container import Arrays, damaged, too_new
from rnnviz.storage.saved_numbers import read_numbers
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpora import recall
from rnnviz.text.corpus import Corpus, Report
from rnnviz.text.examples import END, Answers
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, BOUNDARY_ID, UNKNOWN, UNKNOWN_ID, Ids, Vocabulary
from rnnviz.training.history import CAPACITY, UPDATE_COLUMNS, Curves, HeldOutPoint, Milestone
from rnnviz.training.settings import SPECS, Settings, checked
from rnnviz.training.state import Best, Checkpoint, RunState
from rnnviz.training.trainer import architecture_of

_T = TypeVar("_T")
_OPTIMIZER_STORES = {"sgd": 0, "adam": 2}
_LARGEST_COUNT = 2**53
_MALFORMED = (ValueError, LookupError, TypeError, OverflowError, RecursionError, RnnvizError)


def read_state(arrays: Arrays, path: Path) -> RunState:
    try:
        run = json.loads(_array(arrays, "run", np.uint8, None).tobytes())
        obstacle = _missing_cell(run, path) if "own_cell" in run else None
        if obstacle is None and _typed(run["settings"], dict).keys() <= SPECS.keys():
            return _state(arrays, run)
    except _MALFORMED as error:
        raise damaged(path) from error
    raise obstacle or too_new(path)  # it has a setting that this version would ignore


def _missing_cell(run: dict[str, Any], path: Path) -> RnnvizError | None:
    """A run file names the user's cell, but never holds or loads its code."""
    name = _typed(run["settings"]["cell"], str)
    saved = run["own_cell"]
    names = {"path": path, "name": name[:40], "file": _typed(saved["file"], str)[:200]}
    if name not in CELLS:
        return RnnvizError(
            "{path} needs the cell “{name}”, from the file {file}. Load that first: with "
            "--cell-file, File ▸ Load your own cell, or rnnviz.load_cell.",
            **names,
        )
    if not matches(CELLS[name], saved["fingerprint"]):
        return RnnvizError(
            "{path} was trained with another version of the cell “{name}”, whose step gave other "
            "numbers. Load {file} as it was then.",
            **names,
        )
    return None


def _state(arrays: Arrays, run: dict[str, Any]) -> RunState:
    settings = _settings(run)
    corpus = _corpus(arrays, run["corpus"])
    if run["corpus"].get("answers") is not None:
        corpus = _with_answers(corpus, settings.task, arrays, run["corpus"]["answers"])
    _require(corpus.task == settings.task and task_of(corpus).is_sound())
    vectors = None
    if "vectors" in arrays:
        vectors = _array(arrays, "vectors", arrays["vectors"].dtype, len(corpus.vocabulary), None)
        _require(vectors.dtype.kind == "f" and vectors.size > 0)
    architecture = architecture_of(corpus, settings, vectors, CELLS[settings.cell])

    def weights(name: str) -> Weights:
        table = _array(arrays, f"{name}.table", settings.dtype, *architecture.table_shape)
        dense = _array(arrays, f"{name}.dense", settings.dtype, architecture.dense_size)
        return Weights(architecture, table, dense)

    def checkpoint(saved: dict[str, Any], prefix: str = "") -> Checkpoint:
        then = _settings(saved)
        _require(all(SPECS[name].live for name in then.differences(settings)))
        batches = task_of(corpus).batches(then)
        stores = range(_OPTIMIZER_STORES[then.optimizer])
        carried = architecture.zero_state(batches.size, bool).shape
        return Checkpoint(
            then,
            _count(saved["update"]),
            _count(saved["tokens"]),
            weights(f"{prefix}latest"),
            tuple(weights(f"{prefix}optimizer.{index}") for index in stores),
            _count(saved["optimizer_count"]),
            _random_state(saved["random_state"]),
            _position(arrays, f"{prefix}batches.position", batches),
            _array(arrays, f"{prefix}batches.carried", settings.dtype, *carried),
        )

    latest = checkpoint(run)
    moments = tuple(checkpoint(m, f"moment.{i}.") for i, m in enumerate(run.get("moments", ())))
    updates = [moment.update for moment in (*moments, latest)]
    _require(updates == sorted(updates))
    curves = _curves(arrays, run["history"])
    best = None
    if run["best_update"] is not None:
        loss = float(_array(arrays, "best.loss", np.float64, 1)[0])
        best = Best(_count(run["best_update"]), loss, weights("best"))
        _require(bool(curves.evaluations))
    return RunState(corpus, latest, best, curves, vectors, _typed(run["sentence"], str), moments)


def _settings(saved: dict[str, Any]) -> Settings:
    former = {name: spec.formerly for name, spec in SPECS.items() if spec.formerly is not None}
    return Settings(**(former | saved["settings"]))


def _corpus(arrays: Arrays, saved: dict[str, Any]) -> Corpus:
    if "numbers" in saved:
        numbers = read_numbers(saved["numbers"], arrays)
        sentence = _typed(saved["sentence"], str)
        return Corpus.of_numbers(_typed(saved["name"], str), numbers, _report(saved), sentence)
    tokenizer = Tokenizer(**saved["tokenizer"])
    vocabulary = _vocabulary(saved)
    tokens = vocabulary.tokens
    _require(vocabulary.boundary != ABSENT)
    lag = None
    if saved["recall_lag"] is not None:
        lag = recall.RecallSequences(_count(saved["recall_lag"])).lag
        _require(tokens == recall.VOCABULARY.tokens)
    return Corpus(
        name=_typed(saved["name"], str),
        tokenizer=tokenizer,
        vocabulary=vocabulary,
        train=_ids(arrays["corpus.train"], len(tokens)),
        valid=_ids(arrays["corpus.valid"], len(tokens)),
        sentence=_typed(saved["sentence"], str),
        report=_report(saved),
        lag=lag,
        generator=_typed(saved.get("generator", ""), str),
    )


def _report(saved: dict[str, Any]) -> Report:
    _require(0 <= saved["unknown_rate"] <= 1)
    return Report(
        encoding=_typed(saved["encoding"], str),
        tokens=_count(saved["tokens"]),
        unknown_rate=float(saved["unknown_rate"]),
        preview=_strings(saved["preview"]),
        columns=_strings(saved["columns"]),
        column=None if saved["column"] is None else _typed(saved["column"], str),
        label=None if saved.get("label") is None else _typed(saved["label"], str),
    )


def _vocabulary(saved: dict[str, Any]) -> Vocabulary:
    tokens = _strings(saved["vocabulary"])
    special = [_typed(index, int) for index in saved.get("special", (UNKNOWN_ID, BOUNDARY_ID))]
    _require(len(set(tokens)) == len(tokens) >= 2 and all(tokens))
    _require(all(ABSENT <= index < len(tokens) for index in special))
    if "special" not in saved:
        _require(tokens[:2] == (UNKNOWN, Tokenizer(**saved["tokenizer"]).boundary))
    return Vocabulary(tokens, *special)


def _with_answers(corpus: Corpus, task: str, arrays: Arrays, saved: dict[str, Any]) -> Corpus:
    outputs = _vocabulary(saved)
    train = _ids(arrays["answers.train"], len(outputs) + 1) + END
    valid = _ids(arrays["answers.valid"], len(outputs) + 1) + END
    answers = Answers(task, outputs, Tokenizer(**saved["tokenizer"]), train, valid)
    return replace(corpus, answers=answers)


def _ids(saved: NDArray[Any], vocab: int) -> Ids:
    _require(saved.dtype.kind == "u" and saved.ndim == 1 and len(saved) > 1)
    _require(int(saved.max()) < vocab)
    ids = saved.astype(np.int32)
    ids.flags.writeable = False
    return ids


def _position(arrays: Arrays, name: str, batches: Batches) -> NDArray[Any]:
    position = _array(arrays, name, np.int64, *batches.position.shape)
    _require(bool(((position >= 0) & (position < _LARGEST_COUNT)).all()))
    _require(batches.can_resume_at(position))
    return position


def _random_state(saved: Any) -> dict[str, Any]:
    generator = np.random.PCG64(0)
    generator.state = saved  # NumPy checks it
    return dict(generator.state)


def _curves(arrays: Arrays, saved: dict[str, Any]) -> Curves:
    width = len(UPDATE_COLUMNS)
    stride = _count(saved["stride"])
    pending_count = _count(saved["pending_count"])
    updates = _array(arrays, "history.updates", np.float64, None, width)
    _require(len(updates) < CAPACITY and pending_count < stride)
    _require(bool(np.isfinite(updates[:, 0]).all()))
    pending = _array(arrays, "history.pending", np.float64, width if pending_count else 0)
    evaluations = _array(arrays, "history.evaluations", np.float64, None, 3).tolist()
    return Curves(
        updates,
        stride,
        tuple(pending.tolist()),
        pending_count,
        tuple(_array(arrays, "history.recent_losses", np.float64, None).tolist()),
        tuple(HeldOutPoint(_count(int(update)), *scores) for update, *scores in evaluations),
        tuple(_mark(*mark) for mark in saved["marks"]),
    )


def _mark(update: object, name: str, value: object) -> Milestone:
    if name == "typed":
        return Milestone(_count(update), name, _typed(value, str))
    return Milestone(
        _count(update), name, _count(value) if name == "weights" else checked(name, value)
    )


def _array(arrays: Arrays, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
    """Read-only. None in the shape allows any length."""
    array = arrays[name]
    _require(array.dtype == np.dtype(dtype))
    _require(all(want in (None, size) for want, size in zip(shape, array.shape, strict=True)))
    array.flags.writeable = False
    return array


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def _strings(values: object) -> tuple[str, ...]:
    return tuple(_typed(value, str) for value in _typed(values, list))


def _count(value: object) -> int:
    count = _typed(value, int)
    _require(0 <= count < _LARGEST_COUNT)
    return int(count)


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("a value is out of range")
