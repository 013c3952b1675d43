"""One label for a whole text."""

from typing import Any

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.batch import Batch
from rnnviz.tasks.baselines import naive_bayes_accuracy
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.examples import Examples, Indices

_MANY_TOKENS = 3000


class Classify(Labelled):
    lead = 1
    prefix_hint = translatable("Type a text to classify")
    target_name = translatable("label y")
    prediction_title = translatable("Classify a text")

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        inputs, lengths = examples.texts.padded(rows, before=1)
        labels = np.broadcast_to(examples.answers.padded(rows)[0], inputs.shape)
        return Batch(
            inputs, labels, np.arange(1, len(inputs) + 1)[:, None] == lengths, None, lengths
        )

    def known_answer(self, text: str) -> list[str]:
        label = text.strip()
        return [label] if label in self.corpus.outputs else []

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return super().shape(settings) | {"one_verdict": True}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = {
            "batch": 32,
            "lr": 0.003,
            "dropout": 0.3,
            "input_dropout": 0.3,
            "weight_decay": 0.1,
        }
        suited |= {"input_range": 0.1, "early_boost": 1.0, "input_boost": 3.0, "bias_boost": 1.0}
        if len(self.corpus.vocabulary) > _MANY_TOKENS:  # rare words would give each text away
            suited |= {"lr": 0.002, "dropout": 0.5, "input_dropout": 0.6, "weight_decay": 0.3}
            suited |= {"input_range": 0.03, "input_boost": 2.0}
        return suited

    def accuracy_baselines(self) -> dict[str, float]:
        bayes = naive_bayes_accuracy(self.corpus)
        return super().accuracy_baselines() | {translatable("naive Bayes"): bayes}
