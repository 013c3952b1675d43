"""Whether a model has learnt the long dependency in `agreement` or its Chinese twin."""

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import predict
from rnnviz.analysis.scan import STRETCH, scan
from rnnviz.model.arrays import Floats
from rnnviz.model.output import logits, prediction
from rnnviz.text.corpora.agreement import ENGLISH, LANGUAGE_OF

_SAMPLE = 5000  # held-out tokens


def has_verbs(model: Model) -> bool:
    return model.corpus.name in LANGUAGE_OF and model.tokenizer.kind != "char"


def _forms(model: Model) -> tuple[tuple[str, str], ...]:
    return LANGUAGE_OF.get(model.corpus.name, ENGLISH).agreeing


def plural_share(model: Model, s: Floats) -> float:
    """Of the probability that this state gives to verbs, the share that goes to plural ones."""
    return _plural_share(model, prediction(model.weights, s))


def plural_share_after(model: Model, prefix: str) -> float:
    """The same for the word that follows a prefix."""
    probabilities = np.zeros(len(model.outputs))
    for guess in predict(model, prefix, len(model.outputs)).predictions:
        probabilities[model.outputs.encode([guess.token])] = guess.probability
    return _plural_share(model, probabilities)


def _plural_share(model: Model, probabilities: Floats) -> float:
    singular_forms, plural_forms = zip(*_forms(model), strict=True)
    singular = probabilities[model.vocabulary.encode(singular_forms)].sum()
    plural = probabilities[model.vocabulary.encode(plural_forms)].sum()
    return float(plural / (singular + plural))


def verb_accuracy(model: Model) -> float:
    """How often the held-out verb's right form scores above its other one. Chance is a half."""
    other_form = np.full(len(model.vocabulary), -1)
    for pair in _forms(model):
        if all(form in model.vocabulary for form in pair):
            other_form[model.vocabulary.encode(pair)] = model.vocabulary.encode(pair[::-1])
    ids = model.corpus.valid[:_SAMPLE]
    steps = np.flatnonzero(other_form[ids[1:]] >= 0)
    if not len(steps):
        return float("nan")
    stretches = np.arange(_SAMPLE // STRETCH + 1)
    features = scan(ChainText(model, held_out=True), stretches).features
    assert features is not None
    z = logits(model.weights, features[steps])
    right = ids[steps + 1]
    rows = np.arange(len(steps))
    return float(np.mean(z[rows, right] > z[rows, other_form[right]]))
