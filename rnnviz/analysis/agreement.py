"""Whether a model has learnt the long dependency in the `agreement` corpus."""

import numpy as np

from rnnviz.analysis.language_model import LanguageModel
from rnnviz.model.head import logits
from rnnviz.text.corpora.agreement import AGREEMENT_VERBS

_SAMPLE = 5000  # held-out tokens


def verb_accuracy(model: LanguageModel) -> float:
    """How often the held-out verb's right form scores above its other one. Chance is a half."""
    other_form = np.full(len(model.vocabulary), -1)
    for pair in AGREEMENT_VERBS:
        if all(form in model.vocabulary for form in pair):
            other_form[model.vocabulary.encode(pair)] = model.vocabulary.encode(pair[::-1])
    ids = model.corpus.valid[:_SAMPLE]
    steps = np.flatnonzero(other_form[ids[1:]] >= 0)
    if not len(steps):
        return float("nan")
    z, right = logits(model.weights, model.read(ids[:-1]).s[steps]), ids[steps + 1]
    rows = np.arange(len(steps))
    return float(np.mean(z[rows, right] > z[rows, other_form[right]]))
