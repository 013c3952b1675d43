"""The next token after a prefix, and text sampled onward from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.head import logits, softmax
from rnnviz.model.network import Record
from rnnviz.progress import Progress, no_progress
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID, UNKNOWN, UNKNOWN_ID
from rnnviz.text.tokens.words import is_unspaced


@dataclass(frozen=True)
class Candidate:
    token: str
    probability: float


@dataclass(frozen=True, eq=False)
class Prediction:
    tokens: tuple[str, ...]  # of the prefix
    unknown: tuple[str, ...]  # those of them outside the vocabulary
    predictions: tuple[Candidate, ...]  # best first, and never <unk>
    unknown_probability: float
    probabilities: Floats  # of every token, in the vocabulary's order


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A prediction for someone who is still typing."""

    text: str
    prediction: Prediction
    partial: str  # the half-typed last word that filters the candidates, if any
    among: Ints | None  # the ids of the words that begin so
    record: Record  # its step len(prediction.tokens) is the one that predicts


def predict(model: LanguageModel, prefix: str, top: int = 10) -> Prediction:
    """For the token after the whole prefix."""
    if top < 1:
        raise RnnvizError("Ask for at least one prediction, not {top}.", top=top)
    tokens = model.split(prefix)
    return _predict(model, model.read(model.input_ids(tokens)), tokens, top)


def suggest(model: LanguageModel, text: str, top: int) -> Suggestion:
    """A last word outside the vocabulary counts as half-typed if some known word begins so."""
    tokens = model.split(text)
    partial, among = "", None
    unfinished = tokens and tokens[-1] not in model.vocabulary and not text[-1].isspace()
    if unfinished and len(completions := _completions(model, tokens[-1])):
        partial, among = tokens.pop(), completions
    record = model.read(model.input_ids(tokens))
    return Suggestion(text, _predict(model, record, tokens, top, among), partial, among, record)


def suggest_at(
    model: LanguageModel, passage: Passage, record: Record, t: int, top: int
) -> Suggestion:
    """What step t of a text that has been read predicts."""
    return Suggestion("", _predict(model, record, passage.inputs[1 : t + 1], top), "", None, record)


def top_candidates(
    model: LanguageModel, probabilities: Floats, top: int, among: Ints | None = None
) -> tuple[Candidate, ...]:
    ids = np.arange(UNKNOWN_ID + 1, len(probabilities)) if among is None else among
    if len(ids) > top:
        ids = np.sort(ids[np.argpartition(-probabilities[ids], top)[:top]])
    ids = ids[np.argsort(-probabilities[ids], kind="stable")]
    return tuple(map(Candidate, model.vocabulary.decode(ids), probabilities[ids].tolist()))


def generate(
    model: LanguageModel,
    prefix: str,
    length: int,
    rng: np.random.Generator,
    temperature: float = 1.0,
    top_k: int | None = None,
    progress: Progress = no_progress,
    whole: bool = False,
) -> list[str]:
    """`length` tokens to follow the prefix, never <unk>. Temperature 0 takes the likeliest.

    With `whole`, it stops before the first boundary, so that it gives one name, line or sentence.
    """
    if not 0 <= temperature < math.inf:
        raise RnnvizError("Temperature must be 0 or more, not {value}.", value=temperature)
    if length < 0:
        raise RnnvizError("Length must be 0 or more, not {value}.", value=length)
    if top_k is not None and top_k < 1:
        raise RnnvizError("Top-k must be 1 or more, not {value}.", value=top_k)
    record = model.read(read := model.input_ids(model.split(prefix)))
    ids: list[int] = []
    for done in range(length):
        progress(done / length)
        z = _logits_at(model, record, -1)
        z[UNKNOWN_ID] = -np.inf
        if whole and not (ids or prefix):  # an empty line is no sample
            z[BOUNDARY_ID] = -np.inf
        if top_k is not None:
            z[np.argsort(-z, kind="stable")[top_k:]] = -np.inf
        if temperature == 0:
            ids.append(int(z.argmax()))
        else:
            with np.errstate(over="ignore"):
                ids.append(int(rng.choice(len(z), p=softmax((z - z.max()) / temperature))))
        if whole and ids[-1] == BOUNDARY_ID:
            ids.pop()
            break
        record = model.read(np.array(ids[-1:]), record.final_state(), len(read) + done)
    return model.vocabulary.decode(np.array(ids, np.int64))


def accepted(tokenizer: Tokenizer, text: str, token: str, half_typed: bool) -> str:
    """The text with a candidate taken, and the space that the next word would need."""
    if half_typed:
        text = tokenizer.without_last(text)
    elif tokenizer.kind != "char":
        text = text.rstrip(" ")
    text = tokenizer.append(text, token)
    needs_space = tokenizer.append(text, "a").endswith(" a") and not is_unspaced(token[-1])
    return text + " " if needs_space and tokenizer.kind != "char" else text


def continued(model: LanguageModel, prefix: str, tokens: list[str]) -> str:
    """The prefix as typed, and then the tokens."""
    if model.tokenizer.kind == "char":
        return prefix + model.tokenizer.join(tokens)
    typed = model.split(prefix)
    head, whole = model.tokenizer.join(typed), model.tokenizer.join([*typed, *tokens])
    return prefix.rstrip() + whole[len(head) :] if whole.startswith(head) else whole


def _predict(
    model: LanguageModel, record: Record, tokens: Sequence[str], top: int, among: Ints | None = None
) -> Prediction:
    probabilities = softmax(_logits_at(model, record, len(tokens)))
    return Prediction(
        tokens=tuple(tokens),
        unknown=tuple(t for t in tokens if t not in model.vocabulary or t == UNKNOWN),
        predictions=top_candidates(model, probabilities, top, among),
        unknown_probability=float(probabilities[UNKNOWN_ID]),
        probabilities=probabilities,
    )


def _logits_at(model: LanguageModel, record: Record, t: int) -> Floats:
    with np.errstate(all="ignore"):
        z = logits(model.weights, record.s[t])
    if not np.isfinite(z).all():
        raise RnnvizError("The state overflows on this text, so there is no prediction.")
    return z


def _completions(model: LanguageModel, start: str) -> Ints:
    tokens = model.vocabulary.tokens
    return np.array([i for i, t in enumerate(tokens) if i > 1 and t.startswith(start)], np.int64)
