"""One label for a whole text."""

from collections.abc import Hashable
from typing import Any
from unicodedata import normalize

import numpy as np

from rnnviz.i18n import Message, translatable
from rnnviz.model.arrays import Flags
from rnnviz.model.batch import Batch
from rnnviz.tasks.baselines import naive_bayes_accuracy
from rnnviz.tasks.labelled import Labelled, Lengths
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.examples import AnswerForm, Examples, Indices
from rnnviz.text.tokens.vocabulary import Vocabulary

_MANY_TOKENS = 3000


class Classify(Labelled):
    name = "classify"
    example_corpus = "reviews"
    answer_form = AnswerForm.LABEL
    lead = 1
    title = translatable("classify")
    offer = translatable("These texts have labels: learn to classify them")
    prefix_hint = translatable("Type a text to classify")
    target_name = translatable("label y")
    prediction_title = translatable("Classify a text")

    @staticmethod
    def fits(text: Lengths, answer: Lengths) -> bool | Flags:
        return answer == 1

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        """The label is the target at every step, but only the last step has a loss."""
        inputs, lengths = examples.texts.padded(rows, before=1)
        labels = examples.answers.padded(rows)[0][0]
        is_last = np.arange(1, len(inputs) + 1)[:, None] == lengths
        return Batch(inputs, np.broadcast_to(labels, inputs.shape), is_last, lengths=lengths)

    def known_answer(self, text: str) -> list[str]:
        label = text.strip()
        return [label] if label in self.corpus.outputs else []

    @staticmethod
    def stratum(answer: tuple[str, ...]) -> Hashable:
        """Each class is held out in proportion."""
        return answer

    @classmethod
    def output_notices(cls, outputs: Vocabulary) -> list[Message]:
        """Points out the first two labels that differ only in case or in a full stop."""
        seen: dict[str, str] = {}
        for label in outputs.tokens:
            first = seen.setdefault(normalize("NFKC", label).casefold().strip(".。 "), label)
            if first != label:
                notice = Message(
                    "“{first}” and “{second}” are separate classes. If they are one, spell them "
                    "alike.",
                    first=first,
                    second=label,
                )
                return [notice]
        return []

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return super().shape(settings) | {"one_verdict": True}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = {
            "batch": 32,
            "lr": 0.003,
            "dropout": 0.3,
            "input_dropout": 0.3,
            "weight_decay": 0.1,
            "input_range": 0.1,
            "early_boost": 1.0,
            "input_boost": 3.0,
            "bias_boost": 1.0,
        }
        if len(self.corpus.vocabulary) > _MANY_TOKENS:  # it could memorise texts by rare words
            suited |= {
                "lr": 0.002,
                "dropout": 0.5,
                "input_dropout": 0.6,
                "weight_decay": 0.3,
                "input_range": 0.03,
                "input_boost": 2.0,
            }
        return suited

    def accuracy_baselines(self) -> dict[str, float]:
        bayes = naive_bayes_accuracy(self.corpus)
        return super().accuracy_baselines() | {translatable("naive Bayes"): bayes}
