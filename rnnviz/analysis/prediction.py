"""A model's answer to a typed text, and the text that it writes onward from one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.display import bars
from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.decoding import Hypothesis, beam_search, finite_logits
from rnnviz.model.heads import softmax
from rnnviz.model.network import Record
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.task import Answer, Guess, require_tokens
from rnnviz.text.numbers.table import Values
from rnnviz.text.numbers.written import label_steps
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN
from rnnviz.text.tokens.words import is_unspaced

_WIDEST_LIVE_BEAM = 6  # a wider search would lag behind the typing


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
    values: Values | None = None  # in place of all those, for numbers: each step's outputs

    def __repr__(self) -> str:
        if self.values is not None:
            return f"<Prediction: {label_steps(self.values[-1:])[0]}>"
        best = ", ".join(f"{c.token!r} {c.probability:.1%}" for c in self.predictions[:5])
        if len(self.predictions) > 5:
            best += ", …"
        return f"<Prediction: {best}>"

    def _repr_html_(self) -> str | None:
        if self.values is not None:
            return None
        rows = [(c.token, c.probability, f"{c.probability:.1%}") for c in self.predictions]
        words = self.tokens
        if self.tags:
            words = tuple(map("/".join, zip(self.tokens, self.tags, strict=True)))
        return bars(" ".join(words[-30:]) + " →", rows)


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A prediction for someone who is still typing."""

    text: str
    prediction: Prediction
    partial: str  # the half-typed last word that filters the candidates, if any
    among: Ints | None  # the ids of the words that begin so


def predict(model: Model, prefix: str, top: int = 10) -> Prediction:
    """The token after the prefix; or its label, its last token's tag, or whole translations."""
    _require_some(top)
    tokens = model.split(prefix)
    return _from_guess(model, model.task.predict(model, tokens, top), tokens, top)


def predict_list(model: Model, prefixes: Sequence[str], top: int) -> list[Prediction]:
    """The same for many prefixes, in batches."""
    _require_some(top)
    texts = []
    for index, prefix in enumerate(prefixes):
        try:
            texts.append(model.split(prefix))
            if model.task.needs_tokens:
                require_tokens(texts[-1])
        except RnnvizError as error:
            raise RnnvizError(
                "At index {index} of the list: {problem}", index=index, problem=error
            ) from None
    found = {
        index: _from_guess(model, guess, texts[index], top)
        for index, guess in _guesses(model, texts, top, no_progress)
    }
    return [found[index] for index in range(len(texts))]


def best_answers(
    model: Model, texts: Sequence[Sequence[str]], progress: Progress = no_progress
) -> list[Answer]:
    """One answer for each text, given as tokens. It keeps no table of texts by outputs."""
    found = {
        index: model.task.best_answer(guess) for index, guess in _guesses(model, texts, 1, progress)
    }
    return [found[index] for index in range(len(texts))]


def _guesses(
    model: Model, texts: Sequence[Sequence[str]], top: int, progress: Progress
) -> Iterator[tuple[int, Guess]]:
    for done, (index, guess) in enumerate(model.task.predict_many(model, texts, top)):
        if done % 16 == 0:
            progress(done / len(texts))
        if not np.isfinite(guess.z).all():
            raise RnnvizError("The state overflows on this text, so there is no prediction.")
        yield index, guess


def _require_some(top: int) -> None:
    if top < 1:
        raise RnnvizError("Ask for at least one prediction, not {top}.", top=top)


def _from_guess(model: Model, guess: Guess, tokens: Sequence[str], top: int) -> Prediction:
    if guess.values is not None:
        return Prediction(tuple(tokens), (), (), 0.0, np.zeros(0), values=guess.values)
    found = replace(_predict(model, guess.z, tokens, top), tags=guess.tags)
    if guess.texts:
        return replace(found, predictions=tuple(Candidate(*text) for text in guess.texts))
    return found


def suggest(model: Model, text: str, top: int) -> Suggestion:
    """A last word outside the vocabulary counts as half-typed if some known word begins so."""
    tokens = model.split(text)
    unfinished = tokens and tokens[-1] not in model.vocabulary and not text[-1].isspace()
    if unfinished and Has.ONE_VOCABULARY in model.has:  # only then can an output finish a word
        among = _completions(model, tokens[-1])
        if len(among):
            partial = tokens.pop()
            z = model.task.predict(model, tokens, top).z
            return Suggestion(text, _predict(model, z, tokens, top, among), partial, among)
    if Has.DECODER in model.has:
        top = min(top, _WIDEST_LIVE_BEAM)
    return Suggestion(text, predict(model, text, top), "", None)


def suggest_at(model: Model, passage: Passage, record: Record, t: int, top: int) -> Suggestion:
    """What step t of a passage predicts. An encoder's step stands for the decoder's first."""
    t = max(t, passage.source)
    z = finite_logits(model.weights, record.all_features[t, 0])
    if passage.source:  # the decoder's inputs are outputs, which the input vocabulary may lack
        found = _predict(model, z, passage.inputs[passage.source + 1 : t + 1], top)
        found = replace(found, unknown=())
    else:
        found = _predict(model, z, passage.inputs[model.task.lead : t + 1], top)
    return Suggestion("", found, "", None)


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
    generator = model.generator(model.split(prefix))
    outputs = model.outputs
    ids: list[int] = []
    for done in range(length):
        progress(done / length)
        z = generator.z[0].copy()
        z[np.arange(len(z)) == model.task.banned_output] = -np.inf
        if whole and not (ids or prefix):  # an empty line is no sample
            z[np.isin(np.arange(len(z)), (outputs.boundary, outputs.end))] = -np.inf
        if top_k is not None:
            z[np.argsort(-z, kind="stable")[top_k:]] = -np.inf
        chosen = int(rng.choice(len(z), p=_tempered(z, temperature)))
        if chosen in model.task.stop_outputs(whole):
            break
        ids.append(chosen)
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
    tokens = model.split(prefix)
    outputs = model.outputs
    if Has.DECODER in model.has:  # it decides for itself where its answer ends
        return model.beams(tokens, width, progress)
    end = outputs.boundary if whole else None
    if outputs.end != ABSENT:
        end = outputs.end
    return beam_search(model.generator(tokens), width, length, end, outputs.unknown, progress)


def text_of(model: Model, prefix: str, found: Hypothesis) -> str:
    ids = found.ids[:-1] if found.ended else found.ids
    return continued(model, prefix, model.outputs.decode(ids))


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
    return model.task.continued(prefix, tokens)


def _predict(
    model: Model, z: Floats, tokens: Sequence[str], top: int, among: Ints | None = None
) -> Prediction:
    probabilities = softmax(z)
    unknown = model.outputs.unknown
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
