"""From one text to another, by an encoder and a decoder."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.batch import Batch
from rnnviz.model.weights import Weights
from rnnviz.tasks.labelled import Labelled, Lengths
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Guess, Network
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import END, AnswerForm, Examples, Indices, tokens_of
from rnnviz.text.labelled import Entry, Example, commonest_tokens, tokenizer_for
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, Ids, Vocabulary

_LARGEST_SMALL_OUTPUT = 200  # tokens; more suggest a natural language, which is easy to overfit


class Translate(Labelled):
    name = "translate"
    example_corpus = "reverse"
    answer_form = AnswerForm.TEXT
    most_tokens = MAX_INSPECTED_TOKENS // 2 - 1  # a text and its translation share the time axis
    unused = tuple(setting for setting in Labelled.unused if setting != "attention")
    solved_at = 0.9999
    temperature = 0.0
    title = translatable("translate")
    offer = translatable("These look like pairs: learn to translate them")
    prefix_hint = translatable("Type a text to translate")
    target_name = translatable("true y<sub>t</sub>")
    prediction_title = translatable("Translate a text")

    @staticmethod
    def fits(text: Lengths, answer: Lengths) -> bool:
        return True

    def batch(self, examples: Examples, rows: Indices) -> Batch:
        """The decoder reads the true token before each target. Its last target is the boundary."""
        inputs, lengths = examples.texts.padded(rows)
        answers, answer_lengths = examples.answers.padded(rows, before=1, after=1)
        answers[answers == END] = self.corpus.outputs.boundary
        scored = np.arange(1, len(answers))[:, None] < answer_lengths
        return Batch(inputs, answers[1:], scored, lengths=lengths, decoder_inputs=answers[:-1])

    def known_answer(self, text: str) -> list[str]:
        """A true translation may have rare words, so one known token is enough."""
        tokens = tokens_of(text, self.corpus.output_tokenizer)
        known = any(token.strip() and token in self.corpus.outputs for token in tokens)
        return tokens if known else []

    # Its answers are texts, not labels

    @classmethod
    def answer_tokenizer(
        cls, answers: list[Entry], options: TextOptions, may_change: bool
    ) -> Tokenizer:
        tokenizer = tokenizer_for(answers, options, may_change)
        if tokenizer.curly and may_change:  # Chinese is easier to write by character
            return Tokenizer("char", lines=True)
        return tokenizer

    @staticmethod
    def cut_answer(answer: str, tokenizer: Tokenizer) -> list[str]:
        return tokens_of(answer, tokenizer)

    @classmethod
    def check_examples(cls, examples: list[Example], name: str) -> None:
        """Any texts can be translations."""

    @classmethod
    def output_vocabulary(
        cls, train: list[Example], valid: list[Example], tokenizer: Tokenizer, size: int
    ) -> Vocabulary:
        return commonest_tokens((answer for _, answer in train), tokenizer, size)

    def has_sound_outputs(self) -> bool:
        return self.corpus.outputs.boundary != ABSENT

    # The network and its scores

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        return super().shape(settings) | {"decoder": True, "attention": settings.attention}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        suited = {
            "batch": 32,
            "lr": 0.005,
            "clip": 1.0,
            "dropout": 0.0,
            "weight_decay": 0.0,
            "early_boost": 1.0,
            "input_boost": 3.0,
            "bias_boost": 1.0,
        }
        if len(self.corpus.outputs) > _LARGEST_SMALL_OUTPUT:
            suited |= {
                "dropout": 0.2,
                "input_dropout": 0.2,
                "weight_decay": 0.03,
                "input_range": 0.3,
            }
        return suited

    def scores(self, weights: Weights, marked: Sequence[Marked]) -> dict[str, float]:
        """If every guess is right given the true tokens, greedy decoding writes the same answer."""
        return {"exact": float(np.concatenate([one.all_right for one in marked]).mean())}

    def accuracy_baselines(self) -> dict[str, float]:
        return {}

    # Passages and predictions

    def passage(self, network: Network, tokens: Sequence[str], answer: Sequence[str]) -> Passage:
        passage = super().passage(network, tokens, answer)
        if not answer:
            return passage
        # Show the translation as it was typed, even its unknown tokens.
        targets = (*passage.targets[: passage.source], *answer, passage.targets[-1])
        return replace(passage, targets=targets)

    def text_of(self, passage: Passage) -> str:
        return self.written(passage.inputs[: passage.source], passage.scored_targets[:-1])

    def own_answer(self, network: Network, tokens: Sequence[str]) -> Ids:
        best = network.beams(tokens, 1)[-1][0]
        return np.array(best.ids[:-1] if best.ended else best.ids, np.int32)

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        texts = []
        for found in network.beams(tokens, top)[-1]:
            answer = self.corpus.outputs.decode(found.ids[:-1] if found.ended else found.ids)
            texts.append((self.corpus.output_tokenizer.join(answer), math.exp(found.score)))
        return Guess(network.generator(tokens).z[0], texts=tuple(texts))

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        passage = self.passage(network, tokens, tokens_of(answer, self.corpus.output_tokenizer))
        return passage, range(passage.source, len(passage))

    # Writing

    def longest_answer(self, tokens: Sequence[str], whole: bool = False) -> int:
        longest_seen = int(self.corpus.examples[0].answers.lengths.max())
        return min(longest_seen * 3 // 2 + 1, 3 * len(tokens) + 12, MAX_INSPECTED_TOKENS // 2)

    @property
    def banned_output(self) -> int:
        """A translation shows <unk> where it needs a word that the model lacks."""
        return ABSENT

    def stop_outputs(self, whole: bool) -> tuple[int, ...]:
        return super().stop_outputs(whole=True)
