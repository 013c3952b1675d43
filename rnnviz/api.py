"""The Python API. docs/python.md describes it."""

import inspect
import os
import signal
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnviz.analysis.influence import Question, influence, silencing_effects
from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.prediction import (
    Candidate,
    Prediction,
    continued,
    generate,
    predict,
    search,
    text_of,
)
from rnnviz.analysis.properties import Property
from rnnviz.analysis.ranking import Ranking, UnitScore, rank_units
from rnnviz.analysis.trace import Trace, text_gradient, trace
from rnnviz.errors import CancelledError, RnnvizError
from rnnviz.model.cells.base import Cell
from rnnviz.model.cells.own import checked_cell, read_cell
from rnnviz.model.cells.registry import register
from rnnviz.model.weights import Weights
from rnnviz.storage.opening import Opened, open_source, resume, with_preset
from rnnviz.storage.pytorch import export_state_dict
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.labelled import with_held_out
from rnnviz.text.sources import PastedText, Source, encode_source
from rnnviz.training.blas import threads_restored
from rnnviz.training.evaluation import evaluate, unknown_warning
from rnnviz.training.interrupts import Interrupts
from rnnviz.training.period import Length, Summary, TrainingPeriod
from rnnviz.training.settings import checked
from rnnviz.training.state import RunState

__all__ = [
    "Candidate",
    "Cell",
    "Evaluation",
    "Prediction",
    "Ranking",
    "RnnvizError",
    "Run",
    "Summary",
    "Trace",
    "UnitScore",
    "load",
    "load_cell",
    "train",
]

_FileName = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    """How well a run predicts a text."""

    tokens: int  # how many were scored
    loss: float  # nats a token
    perplexity: float
    accuracy: float  # how often the top guess was right
    unknown_rate: float
    notices: tuple[str, ...]  # about reading the text
    exact: float | None = None  # for a translator, the share of whole translations that are right


class Run:
    """A model with its corpus, settings and history. `train` and `load` make one.

    `best=True` takes the weights with the lowest held-out loss instead of the latest.
    """

    _state: RunState
    _summary: Summary | None = None
    _notices: tuple[str, ...] = ()

    def __init__(self) -> None:
        raise TypeError("Use rnnviz.train or rnnviz.load to make a Run.")

    def __repr__(self) -> str:
        settings = self._state.settings
        return (
            f"<Run on {self._state.corpus.name!r}: {settings.cell}, H={settings.hidden}, "
            f"C={len(self.vocabulary)}, {self.steps:,} updates>"
        )

    @property
    def steps(self) -> int:
        """The number of updates so far."""
        return self._state.checkpoint.update

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of every setting, by name."""
        return asdict(self._state.settings)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The tokens in the order of their ids: <unk>, the boundary, then the rest."""
        return self._state.corpus.vocabulary.tokens

    @property
    def outputs(self) -> tuple[str, ...]:
        """What the model chooses among: the vocabulary, the labels, or a translation's tokens."""
        return self._state.corpus.outputs.tokens

    @property
    def summary(self) -> Summary | None:
        """Of the last training since this object was made, if that ran to its end."""
        return self._summary

    @property
    def notices(self) -> tuple[str, ...]:
        """What the last training had to say about the text, the vectors or the batch."""
        return self._notices

    def train(
        self,
        *,
        steps: int | None = None,
        epochs: float | None = None,
        seconds: float | None = None,
        **settings: Any,
    ) -> Summary:
        """Trains on, with any settings that can change in mid-run.

        After Ctrl-C the run has its last whole update, and after divergence its last good weights.
        """
        length = Length(steps, epochs, seconds)
        with threads_restored():
            return self._train(resume(self._state, settings), length)

    def predict(
        self,
        prefix: str = "",
        *,
        top: int = 10,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> Prediction:
        """The likeliest tokens after the whole prefix, with these units of `layer` held at zero."""
        return predict(self._model(best).with_layer(layer).silencing(silence), prefix, top)

    def influence(
        self,
        prefix: str,
        token: str,
        *,
        silence: Sequence[int] = (),
        layer: int | None = None,
        best: bool = False,
    ) -> NDArray[np.float64]:
        """For each token of the prefix: by how many nats swapping it makes `token` less likely."""
        model = self._model(best).with_layer(layer).silencing(silence)
        found = influence(model, Question.about(model, model.split(prefix), token))
        return np.array(found[model.task.lead :], np.float64)

    def units(
        self,
        *,
        between: tuple[str, str] | None = None,
        position: bool = False,
        effect: tuple[str, str] | None = None,
        best: bool = False,
    ) -> Ranking:
        """Ranks the units by one of three things.

        How well each tells being `between` two tokens, or the `position` in the line; or the
        `effect` of silencing it on (prefix, token).
        """
        if [between is not None, position, effect is not None].count(True) != 1:
            raise RnnvizError("Give just one of between, position and effect.")
        model = self._model(best)
        if effect is None:
            _require(model, "stream")
            wanted = Property("between", tuple(between)) if between else Property("position")
            return rank_units(model, wanted).ranking
        question = Question.about(model, model.split(effect[0]), effect[1])
        (real, silenced), scores = silencing_effects(model, question), []
        for (index, unit), left in np.ndenumerate(silenced):
            layer, part = model.chains[index]
            if (part == "decoder") == bool(question.passage.source):  # those that `silence` names
                unit += model.settings.hidden * (part == "reverse")
                scores.append(UnitScore(layer, "s", unit, real - float(left)))
        return Ranking(tuple(sorted(scores, key=lambda unit: -unit.score)), None)

    def generate(
        self,
        prefix: str = "",
        *,
        length: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        beam: int | None = None,
        best: bool = False,
    ) -> str:
        """The prefix and `length` more tokens, or its translation. docs/commands.md has more."""
        return self._write(prefix, None, length, temperature, top_k, seed, beam, best)[0]

    def samples(
        self,
        prefix: str = "",
        *,
        count: int = 10,
        length: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        beam: int | None = None,
        best: bool = False,
    ) -> list[str]:
        """Whole names, lines or records: each ends at a boundary, or after `length` tokens."""
        if count < 1:
            raise RnnvizError("Count must be 1 or more, not {value}.", value=count)
        return self._write(prefix, count, length, temperature, top_k, seed, beam, best)

    def evaluate(
        self,
        source: _FileName | None = None,
        *,
        text: str | None = None,
        encoding: str | None = None,
        column: str | None = None,
        label: str | None = None,
        best: bool = False,
    ) -> Evaluation:
        """Scores a file, a folder, a corpus by name or `text`, as held-out text is scored."""
        model = self._model(best)
        corpus, settings = model.corpus, model.settings
        options = TextOptions(
            encoding=encoding, column=column, label=label, lag=settings.lag, layout=settings.layout
        )
        if corpus.answers:
            corpus = with_held_out(corpus, _source(source, text), options)
        else:
            ids, report = encode_source(
                _source(source, text), model.tokenizer, model.vocabulary, options
            )
            corpus = replace(corpus, valid=ids, report=report)
        score, report = evaluate(model.stored, task_of(corpus).held_out(settings)), corpus.report
        return Evaluation(
            tokens=score.tokens,
            loss=score.loss,
            perplexity=score.perplexity,
            accuracy=score.accuracy,
            unknown_rate=report.unknown_rate,
            notices=tuple(map(str, (*report.notices, *unknown_warning(corpus.held_out_unknown)))),
            exact=score.exact,
        )

    def trace(self, text: str, *, layer: int | None = None, best: bool = False) -> Trace:
        """States, losses and the untruncated t × k gradient tables, by default of the top layer."""
        model = self._model(best).with_layer(layer)
        return trace(model, model.passage(text))

    def weights(self, *, best: bool = False) -> dict[str, NDArray[np.float64]]:
        """Copies of U, W, V, and any biases and vectors."""
        return _copies(self._model(best).stored)

    def gradients(
        self, text: str, *, truncate: int | None = None, best: bool = False
    ) -> dict[str, NDArray[np.float64]]:
        """The gradient of E = Σ E_t for one text, with the names and shapes of `weights`."""
        model = self._model(best)
        return _copies(text_gradient(model, model.passage(text), checked("truncate", truncate)))

    def save(self, path: _FileName) -> None:
        """Writes the whole run to a .rnnviz file."""
        save_run(self._state, os.fspath(path))

    def export(self, path: _FileName, *, best: bool = False) -> None:
        """Writes a PyTorch state dict to a .safetensors file."""
        export_state_dict(self._model(best), os.fspath(path))

    def _model(self, best: bool) -> LanguageModel:
        return LanguageModel.of(self._state, best)

    def _write(
        self,
        prefix: str,
        count: int | None,
        length: int | None,
        temperature: float | None,
        top_k: int | None,
        seed: int | None,
        beam: int | None,
        best: bool,
    ) -> list[str]:
        model, whole = _require(self._model(best), "writing"), count is not None
        translating = "translation" in model.offers
        if length is None:
            length = (
                model.longest_translation(model.split(prefix))
                if translating
                else 1000
                if whole
                else 50
            )
        if beam is not None:
            found = search(model, prefix, beam, length, whole)[-1]
            return [text_of(model, prefix, one) for one in found[: count or 1]]
        temperature = float(whole or not translating) if temperature is None else temperature
        rng = np.random.default_rng(None if seed is None else checked("seed", seed))
        draw = partial(generate, model, prefix, length, rng, temperature, top_k, whole=whole)
        return [continued(model, prefix, draw()) for _ in range(count or 1)]

    def _train(self, opened: Opened, length: Length) -> Summary:
        self._summary, self._notices = None, tuple(map(str, opened.notices))
        period = TrainingPeriod(opened.trainer, length)
        with Interrupts(signal.SIGINT) as interrupts:
            try:
                period.run(interrupts.check)
                self._summary = period.summary(interrupts.check)
            except CancelledError:
                raise KeyboardInterrupt from None
            finally:
                self._state = opened.trainer.state(opened.sentence)
        return self._summary


def train(
    source: _FileName | None = None,
    *,
    text: str | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    seconds: float | None = None,
    preset: str | None = None,
    **settings: Any,
) -> Run:
    """Trains on a file, a folder, a corpus by name, a saved run, or `text` itself.

    It ends at the first of `steps` (updates), `epochs` and `seconds`. With none of them it runs
    the preset's length, or until held-out loss no longer improves.
    """
    choices, length = with_preset(preset, settings, Length(steps, epochs, seconds))
    run = object.__new__(Run)
    with threads_restored():
        run._train(open_source(_source(source, text), choices), length)
    return run


def load(path: _FileName) -> Run:
    """Opens a .rnnviz file."""
    run = object.__new__(Run)
    run._state = load_run(Path(path))
    return run


def load_cell(source: _FileName | type[Cell]) -> str:
    """Runs a file that defines a `Cell`, or takes the class itself, and checks its backward step.

    Gives the cell's name, for `cell=`. Runs that were trained with it can then be loaded.
    """
    if isinstance(source, type):
        cell = checked_cell(source, inspect.getfile(source.step))
    else:
        cell = read_cell(Path(source))
    register(cell)
    return cell.name


def _require(model: LanguageModel, need: str) -> LanguageModel:
    if need not in model.offers:
        raise RnnvizError(
            "That does not apply to this model ({kind}; task {task}). Try predict.",
            kind=model.settings.summary(model.stored.architecture.size),
            task=model.settings.task,
        )
    return model


def _source(source: _FileName | None, text: str | None) -> Source:
    if source is None and text is not None:
        return PastedText(text)
    if source is None or text is not None:
        raise RnnvizError("Give either a source, such as a file's name, or text=, but not both.")
    return source if isinstance(source, str) else Path(source)


def _copies(weights: Weights) -> dict[str, NDArray[np.float64]]:
    return {name: np.array(array, np.float64, order="C") for name, array in weights.named.items()}
