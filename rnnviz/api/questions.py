"""The work behind those of a run's methods that take more than a call."""

import math
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.influence import Outcome, silencing_effects
from rnnviz.analysis.model import Model
from rnnviz.analysis.own_columns import read_held_out
from rnnviz.analysis.prediction import continued, generate, search, text_of
from rnnviz.analysis.ranking import Ranking, UnitScore
from rnnviz.analysis.trace import trace
from rnnviz.analysis.traits import Has
from rnnviz.api.results import Evaluation, States
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.streams import write_status
from rnnviz.tasks.registry import task_for_numbers, task_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import PastedText, Source
from rnnviz.training.evaluation import evaluate, task_scores, unknown_warning
from rnnviz.training.settings import Choices, checked

FileName = str | os.PathLike[str]
Data = FileName | ArrayLike  # a name, or numbers
ARRAY = "array"  # the name of a corpus that was given as numbers
_STEPS_AT_ONCE = 1000


def source_of(source: Data | None, text: str | None) -> Source:
    if source is None and text is not None:
        return PastedText(text)
    if source is None or text is not None:
        raise RnnvizError("Give either a source, such as a file's name, or text=, but not both.")
    if isinstance(source, str | os.PathLike):
        return source if isinstance(source, str) else Path(source)
    return PastedText(_as_table(source), ARRAY)


def _as_table(numbers: Any) -> str:
    """An array or a data frame as CSV, so that it is read and checked just as a file is."""
    if hasattr(numbers, "to_csv"):
        return str(numbers.to_csv(na_rep="nan"))
    try:
        if isinstance(numbers, list):
            numbers = [np.nan if value is None else value for value in numbers]
        values = np.asarray(numbers)
    except ValueError:  # its rows differ in length
        values = np.zeros(())
    if values.dtype.kind not in "fiub" or values.ndim not in (1, 2) or not values.size:
        raise RnnvizError(
            "The source must be the name of one file, folder or corpus, or an array of numbers "
            "with a row for each step, and not this {kind}.",
            kind=type(numbers).__name__,
        )
    rows = np.ma.filled(np.ma.asarray(numbers, np.float64), np.nan).reshape(len(values), -1)
    names = ["value"] if rows.shape[1] == 1 else [f"c{i}" for i in range(rows.shape[1])]
    return "\n".join([",".join(names), *(",".join(map(repr, row)) for row in rows.tolist()), ""])


def with_array_choices(source: Source, choices: Choices) -> Choices:
    """An array holds numbers whatever they look like, and one column of them is the series."""
    if not (isinstance(source, PastedText) and source.name == ARRAY):
        return choices
    implied: dict[str, Any] = {"task": task_for_numbers(choices), "decimal": "point"}
    if source.text.startswith("value\n"):
        implied["column"] = "value"
    return implied | dict(choices)


def announce(notices: Iterable[Message]) -> tuple[str, ...]:
    """Prints them to standard error, as the commands do, and gives them back as text."""
    lines = tuple(map(str, notices))
    for line in lines:
        write_status(f"{line}\n")
    return lines


def require(model: Model, need: Has) -> Model:
    if need not in model.has:
        model.corpus.require_text()
        raise RnnvizError(
            "That does not apply to this model ({kind}; task {task}). Try predict.",
            kind=model.settings.summary(model.architecture.size),
            task=model.settings.task,
        )
    return model


def with_part(model: Model, part: str | None) -> Model:
    """Inspects another direction of the same layer, or its decoder."""
    layer = model.chains[model.chain].layer
    parts = {str(c.role): index for index, c in enumerate(model.chains) if c.layer == layer}
    if part is not None and part not in parts:
        raise RnnvizError(
            "This network has no part “{part}”. It has: {parts}.", part=part, parts=", ".join(parts)
        )
    return model if part is None else model.with_chain(parts[part])


def rank_by_effect(model: Model, prefix: str, token: str) -> Ranking:
    question = Outcome.about(model, model.split(prefix), token)
    real, silenced = silencing_effects(model, question)
    scores = []
    for (index, unit), left in np.ndenumerate(silenced):
        chain = model.chains[index]
        if index not in ChainText(model).chains:
            continue
        if chain.role == "reverse":
            unit += model.settings.hidden
        scores.append(UnitScore(chain.layer, "s", unit, real - float(left)))
    return Ranking(tuple(sorted(scores, key=lambda unit: -unit.score)), None)


def write(
    model: Model,
    prefix: str,
    count: int | None,
    length: int | None,
    temperature: float | None,
    top_k: int | None,
    seed: int | None,
    beam: int | None,
) -> list[str]:
    """With a `count`, each text ends at a boundary."""
    require(model, Has.FEEDBACK)
    whole = count is not None
    if length is None:
        length = model.task.longest_answer(model.split(prefix), whole)
    if beam is not None:
        found = search(model, prefix, beam, length, whole)[-1]
        return [text_of(model, prefix, one) for one in found[: count or 1]]
    if temperature is None:  # several texts are sampled, or they would all be the same
        temperature = 1.0 if whole else model.task.temperature
    rng = np.random.default_rng(None if seed is None else checked("seed", seed))
    draw = partial(generate, model, prefix, length, rng, temperature, top_k, whole=whole)
    return [continued(model, prefix, draw()) for _ in range(count or 1)]


def score(model: Model, source: Source, options: TextOptions) -> Evaluation:
    corpus = read_held_out(model, source, options)
    report = corpus.report
    notices = announce((*report.notices, *unknown_warning(corpus.held_out_unknown)))
    task = task_of(corpus)
    found = evaluate(model.stored, task.held_out(model.settings))
    # The baselines learn from the training text, which an imported model may lack.
    has_text = model.corpus.has_text
    scores = task_scores(model.stored, task, model.settings, found, with_baselines=has_text)
    return Evaluation(
        **vars(scores),
        tokens=found.tokens,
        loss=found.loss,
        perplexity=found.perplexity if Has.TOKENS in model.has else math.nan,
        accuracy=found.accuracy,
        unknown_rate=report.unknown_rate,
        notices=notices,
        column=report.column,
        label=report.label,
    )


def states(model: Model, text: str) -> States:
    if Has.STACK not in model.has:
        found = trace(model, model.passage(text))
        return States(found.inputs, found.state, found.signals)
    # A stack can carry its state on, so it reads a text of any length in pieces.
    passage = model.answered(*model.task.parse(text))
    x = passage.x
    start = None
    pieces = []
    for first in range(0, len(x), _STEPS_AT_ONCE):
        record = model.read(x[first : first + _STEPS_AT_ONCE], start, first)
        pieces.append({n: v[:, 0] for n, v in record.chains[model.chain].signals.items()})
        start = record.final_state()
    signals = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    return States(passage.inputs, signals["s"], signals)
