"""A tag for each token."""

from collections import Counter
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.model.batch import Batch
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.examples import END, Examples, Indices


class Tag(Labelled):
    prefix_hint = translatable("Type a text to tag")
    target_name = translatable("tag y<sub>t</sub>")
    prediction_title = translatable("Tag a text")

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        (inputs, lengths), (tags, _) = examples.texts.padded(rows), examples.answers.padded(rows)
        return Batch(inputs, tags, np.arange(len(inputs))[:, None] < lengths, None, lengths)

    def known_answer(self, text: str) -> list[str]:
        tags = text.split()
        return tags if all(tag in self.corpus.outputs for tag in tags) else []

    def parse(self, typed: str) -> tuple[list[str], list[str]]:
        tokens, tags = super().parse(typed)
        words = self.split_answer(typed)[0].split()
        if tags and len(words) == len(tags):  # it is cut already, perhaps not as we would
            tokens = [self.corpus.tokenizer.plain(word) for word in words]
        if tags and len(tokens) != len(tags):
            raise RnnvizError(
                "There are {tokens} tokens and {tags} tags. Give a tag for each, or none.",
                tokens=len(tokens),
                tags=len(tags),
            )
        return tokens, tags

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return {
            **{
                "batch": 16,
                "lr": 0.005,
                "dropout": 0.4,
                "input_dropout": 0.65,
                "weight_decay": 0.3,
            },
            **{"input_range": 0.1, "early_boost": 1.0, "input_boost": 3.0, "bias_boost": 1.0},
        }

    def accuracy_baselines(self) -> dict[str, float]:
        train, valid = self.corpus.examples  # a text's stream and its tags' line up
        usual = np.full(
            len(self.corpus.vocabulary), np.bincount(train.answers.ids + 1)[1:].argmax()
        )
        pairs = Counter(zip(train.texts.ids.tolist(), train.answers.ids.tolist(), strict=True))
        for (token, tag), _ in reversed(pairs.most_common()):
            usual[token] = tag
        right = (usual[valid.texts.ids] == valid.answers.ids)[valid.answers.ids != END]
        return super().accuracy_baselines() | {
            translatable("each word's commonest"): float(right.mean())
        }
