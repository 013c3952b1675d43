"""The next token after a prefix, and text sampled onward from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.display import bars
from rnnviz.analysis.model import Model
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.decoding import Hypothesis, beam_search, finite_logits
from rnnviz.model.heads import softmax
from rnnviz.model.network import Record
from rnnviz.progress import Progress, no_progress
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN
from rnnviz.text.tokens.words import is_unspaced


@dataclass(frozen=True)
class Candidate:
    token: str
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    tokens: tuple[str, ...]  # of the prefix
    unknown: tuple[str, ...]  # those of them outside the vocabulary
    predictions: tuple[Candidate, ...]  # best first, and never <unk>
    unknown_probability: float
    probabilities: Floats  # of every output, in its order
    tags: tuple[str, ...] = ()  # a tagger's, for each token

    def __repr__(self) -> str:
        best = ", ".join(f"{c.token!r} {c.probability:.1%}" for c in self.predictions[:5])
        return f"<Prediction: {best}{', …' * (len(self.predictions) > 5)}>"

    def _repr_html_(self) -> str:
        rows = [(c.token, c.probability, f"{c.probability:.1%}") for c in self.predictions]
        tagged = map("/".join, zip(self.tokens, self.tags, strict=False))
        return bars(" ".join([*(tagged if self.tags else self.tokens)][-30:]) + " →", rows)


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A prediction for someone who is still typing."""

    text: str
    prediction: Prediction
    partial: str  # the half-typed last word that filters the candidates, if any
    among: Ints | None  # the ids of the words that begin so


def predict(model: Model, prefix: str, top: int = 10) -> Prediction:
    """The token after the prefix; or its label, its last token's tag, or whole translations."""
    if top < 1:
        raise RnnvizError("Ask for at least one prediction, not {top}.", top=top)
    tokens = model.split(prefix)
    if Has.DECODER in model.has:
        found = model.beams(tokens, top)[-1]
        best = tuple(Candidate(text_of(model, prefix, one), math.exp(one.score)) for one in found)
        first = _predict(model, model.generator(tokens).z[0], tokens, 1)
        return replace(first, predictions=best)
    if model.corpus.answers is None:
        return _predict(model, model.generator(tokens).z[0], tokens, top)
    passage = model.answered(tokens)
    found_last = _predict(
        model, finite_logits(model.weights, model.record_of(passage).features[-1, 0]), tokens, top
    )
    return replace(found_last, tags=passage.targets * (not model.architecture.one_verdict))


def suggest(model: Model, text: str, top: int) -> Suggestion:
    """A last word outside the vocabulary counts as half-typed if some known word begins so."""
    if model.corpus.answers:
        return Suggestion(
            text,
            predict(model, text, min(top, 6) if not model.architecture.is_stack else top),
            "",
            None,
        )
    tokens, partial, among = model.split(text), "", None
    unfinished = tokens and tokens[-1] not in model.vocabulary and not text[-1].isspace()
    if unfinished and len(completions := _completions(model, tokens[-1])):
        partial, among = tokens.pop(), completions
    prediction = _predict(model, model.generator(tokens).z[0], tokens, top, among)
    return Suggestion(text, prediction, partial, among)


def suggest_at(model: Model, passage: Passage, record: Record, t: int, top: int) -> Suggestion:
    """What step t of a text that has been read predicts; for an encoder's, the decoder's first."""
    t, first = max(t, passage.source), passage.source + 1 if passage.source else model.task.lead
    found = _predict(
        model,
        finite_logits(model.weights, record.all_features[t, 0]),
        passage.inputs[first : t + 1],
        top,
    )
    return Suggestion("", replace(found, unknown=found.unknown * (not passage.source)), "", None)


def top_candidates(
    model: Model, probabilities: Floats, top: int, among: Ints | None = None
) -> tuple[Candidate, ...]:
    ids = np.arange(len(probabilities)) if among is None else among
    ids = ids[ids != model.outputs.unknown]
    if len(ids) > top:
        ids = np.sort(ids[np.argpartition(-probabilities[ids], top)[:top]])
    ids = ids[np.argsort(-probabilities[ids], kind="stable")]
    return tuple(map(Candidate, model.outputs.decode(ids), probabilities[ids].tolist()))


def generate(
    model: Model,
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
    A model with an end token of its own always stops before that.
    """
    if not 0 <= temperature < math.inf:
        raise RnnvizError("Temperature must be 0 or more, not {value}.", value=temperature)
    if length < 0:
        raise RnnvizError("Length must be 0 or more, not {value}.", value=length)
    if top_k is not None and top_k < 1:
        raise RnnvizError("Top-k must be 1 or more, not {value}.", value=top_k)
    generator, outputs, ids = model.generator(model.split(prefix)), model.outputs, list[int]()
    for done in range(length):
        progress(done / length)
        z = generator.z[0].copy()
        if model.corpus.answers is None:  # a translation owns up to a word that it lacks
            z[np.arange(len(z)) == outputs.unknown] = -np.inf
        if whole and not (ids or prefix):  # an empty line is no sample
            z[np.isin(np.arange(len(z)), (outputs.boundary, outputs.end))] = -np.inf
        if top_k is not None:
            z[np.argsort(-z, kind="stable")[top_k:]] = -np.inf
        ids.append(int(rng.choice(len(z), p=_tempered(z, temperature))))
        at_boundary = (whole or model.corpus.answers) and ids[-1] == outputs.boundary
        if at_boundary or ids[-1] == outputs.end:
            ids.pop()
            break
        generator.advance(np.array([0]), np.array(ids[-1:]))
    return outputs.decode(ids)


def sampling_chances(model: Model, prediction: Prediction, temperature: float) -> Floats:
    """For each token, the chance that `generate` writes it next."""
    with np.errstate(divide="ignore"):
        z = np.log(prediction.probabilities)
    z[np.arange(len(z)) == model.outputs.unknown] = -np.inf
    return _tempered(z, temperature)


def search(
    model: Model,
    prefix: str,
    width: int,
    length: int,
    whole: bool = False,
    progress: Progress = no_progress,
) -> list[list[Hypothesis]]:
    """Beam search for a translation, or for `length` tokens after the prefix."""
    tokens, outputs = model.split(prefix), model.outputs
    if model.corpus.answers:
        return model.beams(tokens, width, progress)
    end = outputs.boundary if whole else None
    if outputs.end != ABSENT:
        end = outputs.end
    return beam_search(model.generator(tokens), width, length, end, outputs.unknown, progress)


def text_of(model: Model, prefix: str, found: Hypothesis) -> str:
    return continued(model, prefix, model.outputs.decode(found.ids[: len(found.ids) - found.ended]))


def accepted(tokenizer: Tokenizer, text: str, token: str, half_typed: bool) -> str:
    """The text with a candidate taken, and the space that the next word would need."""
    if half_typed:
        text = tokenizer.without_last(text)
    elif tokenizer.kind != "char":
        text = text.rstrip(" ")
    text = tokenizer.append(text, token)
    needs_space = tokenizer.append(text, "a").endswith(" a") and not is_unspaced(token[-1])
    return text + " " if needs_space and tokenizer.kind != "char" else text


def continued(model: Model, prefix: str, tokens: list[str]) -> str:
    """The prefix as typed, and then the tokens; or a translation alone."""
    if model.corpus.answers:
        return model.corpus.answers.tokenizer.join(tokens)
    if model.tokenizer.kind != "char":
        tokens = [model.tokenizer.boundary if t == model.boundary else t for t in tokens]
    if model.tokenizer.kind == "char":
        return prefix + model.tokenizer.join(tokens)
    typed = model.split(prefix)
    head, whole = model.tokenizer.join(typed), model.tokenizer.join([*typed, *tokens])
    return prefix.rstrip() + whole[len(head) :] if whole.startswith(head) else whole


def _predict(
    model: Model, z: Floats, tokens: Sequence[str], top: int, among: Ints | None = None
) -> Prediction:
    probabilities, unknown = softmax(z), model.outputs.unknown
    return Prediction(
        tokens=tuple(tokens),
        unknown=tuple(t for t in tokens if t not in model.vocabulary or t == UNKNOWN),
        predictions=top_candidates(model, probabilities, top, among),
        unknown_probability=float(probabilities[unknown]) if unknown >= 0 else 0.0,
        probabilities=probabilities,
    )


def _tempered(z: Floats, temperature: float) -> Floats:
    """softmax(z / temperature), which at 0 gives everything to the likeliest."""
    if temperature == 0:
        return np.where(np.arange(len(z)) == z.argmax(), 1.0, 0.0)
    with np.errstate(over="ignore"):
        return softmax((z - z.max()) / temperature)


def _completions(model: Model, start: str) -> Ints:
    words = model.vocabulary
    found = [i for i, token in enumerate(words.tokens) if token.startswith(start)]
    return np.setdiff1d(found, (words.unknown, words.boundary)).astype(np.int64)
