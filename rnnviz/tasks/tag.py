"""A tag for each token."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.heads import softmax
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights
from rnnviz.tasks.class_scores import LabelPair, marks_spans, span_scores
from rnnviz.tasks.labelled import Labelled, Lengths
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Answer, Guess, Network
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import ARROW, END, AnswerForm, Examples, Indices
from rnnviz.text.labelled import SPACE, Entry
from rnnviz.text.tokens.tokenizer import Tokenizer

_CLITIC = re.compile(r"(?i)(.+?)(n't|'s|'re|'ve|'ll|'d|'m)")


class Tag(Labelled):
    name = "tag"
    example_corpus = "grammar"
    answer_form = AnswerForm.TAGS
    title = translatable("tag")
    offer = translatable("These words have tags: learn to tag them")
    prefix_hint = translatable("Type a text to tag")
    target_name = translatable("tag y<sub>t</sub>")
    prediction_title = translatable("Tag a text")

    @staticmethod
    def fits(text: Lengths, answer: Lengths) -> bool | Flags:
        return answer == text

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        inputs, lengths = examples.texts.padded(rows)
        tags, _ = examples.answers.padded(rows)
        scored = np.arange(len(inputs))[:, None] < lengths
        return Batch(inputs, tags, scored, lengths=lengths)

    def known_answer(self, text: str) -> list[str]:
        tags = text.split()
        return tags if all(tag in self.corpus.outputs for tag in tags) else []

    @classmethod
    def text_tokenizer(
        cls, texts: list[Entry], options: TextOptions, may_change: bool
    ) -> Tokenizer:
        """Typed text will be cut into characters if that is how the file has cut its texts."""
        tokens = [token for text in texts[:2000] for token in text if isinstance(text, list)]
        if may_change and sum(len(token) == 1 for token in tokens) > 0.95 * len(tokens):
            return Tokenizer("char", lines=True)
        return super().text_tokenizer(texts, options, may_change=False)

    def split(self, text: str) -> list[str]:
        """As the training file was cut: its words stay whole, and “did n't” stays apart."""
        known = self.corpus.vocabulary
        tokenizer = self.corpus.tokenizer
        tokens = super().split(text)
        if tokenizer.kind == "char":
            spaced = [SPACE if token.isspace() and SPACE in known else token for token in tokens]
            return [token for token in spaced if not token.isspace()]
        tokens = []
        for word in text.split():
            if tokenizer.plain(word) in known and tokenizer.plain(word) != tokenizer.boundary:
                tokens.append(tokenizer.plain(word))
                continue
            for token in super().split(word):
                parts = _CLITIC.fullmatch(token)
                if parts and token not in known and parts[2] in known:
                    tokens += parts.groups()
                else:
                    tokens.append(token)
        return tokens

    @staticmethod
    def cut_answer(answer: str, tokenizer: Tokenizer) -> list[str]:
        return answer.split()

    def parse(self, typed: str) -> tuple[list[str], list[str]]:
        text, tags = self.split_answer(typed)
        if tags and len(text.split()) == len(tags):  # the user has cut it, perhaps not as we would
            return [self.corpus.tokenizer.plain(word) for word in text.split()], tags
        tokens = self.split(text)
        if tags and len(tokens) != len(tags):
            raise RnnvizError(
                "There are {tokens} tokens and {tags} tags. Give a tag for each, or none.",
                tokens=len(tokens),
                tags=len(tags),
            )
        return tokens, tags

    def written(self, tokens: Sequence[str], answer: Sequence[str]) -> str:
        """With a space between all the tokens, so that they can be counted against the tags."""
        return " ".join([*tokens, ARROW, *answer])

    def split_written(self, text: str) -> list[str]:
        return text.split()

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        tags = self.passage(network, tokens, ()).targets
        return replace(super().predict(network, tokens, top), tags=tags)

    def _guesses(self, weights: Weights, features: Floats, lengths: Ints) -> list[Guess]:
        T, B, F = features.shape
        z = logits(weights, features.reshape(T * B, F))
        probabilities = softmax(z).max(axis=1).reshape(T, B)
        z = z.reshape(T, B, -1)
        best = z.argmax(axis=2)
        return [
            Guess(
                z[length - 1, b],
                tags=tuple(self.corpus.outputs.decode(best[:length, b].tolist())),
                tag_probabilities=tuple(probabilities[:length, b].tolist()),
            )
            for b, length in enumerate(lengths)
        ]

    def best_answer(self, guess: Guess) -> Answer:
        return Answer(guess.tags, guess.tag_probabilities)

    def class_scores(self, pairs: Iterable[LabelPair]) -> TaskScores:
        if marks_spans(self.corpus.outputs.tokens):
            return span_scores(pairs)
        return replace(super().class_scores(pairs), f1=None)  # the field reports their accuracy

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return {
            "batch": 16,
            "lr": 0.005,
            "dropout": 0.4,
            "input_dropout": 0.65,
            "weight_decay": 0.3,
            "input_range": 0.1,
            "early_boost": 1.0,
            "input_boost": 3.0,
            "bias_boost": 1.0,
        }

    def accuracy_baselines(self) -> dict[str, float]:
        train, valid = self.corpus.examples  # the stream of tags lines up with that of tokens
        tags = train.answers.ids
        usual = np.full(len(self.corpus.vocabulary), np.bincount(tags[tags != END]).argmax())
        pairs = Counter(zip(train.texts.ids.tolist(), tags.tolist(), strict=True))
        for (token, tag), _ in reversed(pairs.most_common()):  # the commonest is written last
            usual[token] = tag
        right = (usual[valid.texts.ids] == valid.answers.ids)[valid.answers.ids != END]
        by_word = {translatable("each word's commonest"): float(right.mean())}
        return super().accuracy_baselines() | by_word
