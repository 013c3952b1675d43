"""From one text to another, by an encoder and a decoder."""

from typing import Any

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.batch import Batch
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.examples import END, Examples, Indices, tokens_of

_LARGEST_SMALL_OUTPUT = 200  # tokens: beyond this it is a language, which a network overfits


class Translate(Labelled):
    solved_at = 0.9999
    unused = tuple(name for name in Labelled.unused if name != "attention")
    prefix_hint = translatable("Type a text to translate")
    target_name = translatable("true y<sub>t</sub>")
    prediction_title = translatable("Translate a text")

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        """The decoder is given the true token before, and ends with the boundary."""
        inputs, lengths = examples.texts.padded(rows)
        answers, counts = examples.answers.padded(rows, before=1, after=1)
        answers[answers == END] = self.corpus.outputs.boundary
        scored = np.arange(1, len(answers))[:, None] < counts
        return Batch(inputs, answers[1:], scored, None, lengths, decoder_inputs=answers[:-1])

    def known_answer(self, text: str) -> list[str]:
        """A true translation may have rare words, so one known token is enough."""
        assert self.corpus.answers is not None
        tokens = tokens_of(text, self.corpus.answers.tokenizer)
        known = any(token.strip() and token in self.corpus.outputs for token in tokens)
        return tokens if known else []

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return super().shape(settings) | {"decoder": True, "attention": settings.attention}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = {"batch": 32, "lr": 0.005, "clip": 1.0, "dropout": 0.0, "weight_decay": 0.0}
        if len(self.corpus.outputs) > _LARGEST_SMALL_OUTPUT:
            suited |= {
                "dropout": 0.2,
                "input_dropout": 0.2,
                "weight_decay": 0.03,
                "input_range": 0.3,
            }
        return suited | {"early_boost": 1.0, "input_boost": 3.0, "bias_boost": 1.0}

    def accuracy_baselines(self) -> dict[str, float]:
        return {}
