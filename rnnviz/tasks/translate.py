"""From one text to another, by an encoder and a decoder."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.model.batch import Batch
from rnnviz.model.intervention import Hold
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress
from rnnviz.tasks import translation_scores
from rnnviz.tasks.labelled import Labelled, Lengths
from rnnviz.tasks.many import side_by_side, translate_greedily
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.nearest import NearestText
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Answer, Guess, Network
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import END, AnswerForm, Examples, Indices, tokens_of
from rnnviz.text.labelled import Entry, Example, commonest_tokens, tokenizer_for
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Ids, Vocabulary

_LARGEST_SMALL_OUTPUT = 200  # tokens; more suggest a natural language, which is easy to overfit
_LOST_WORD = "\ue000"  # stands for a word that a run file did not keep, and matches nothing
_SourceKey = tuple[tuple[str, ...], int | None]


class Translate(Labelled):
    name = "translate"
    example_corpus = "reverse"
    answer_form = AnswerForm.TEXT
    most_tokens = MAX_INSPECTED_TOKENS // 2 - 1  # a text and its translation share the time axis
    unused = tuple(setting for setting in Labelled.unused if setting != "attention")
    solved_at = 0.9999
    temperature = 0.0
    baseline_measure = "chrf"  # BLEU is 0 for answers of under four words, however right
    top_of_many = 1  # more would need a beam search for each text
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

    def scores(self, weights: Weights, marked: Iterable[Marked], progress: Progress) -> TaskScores:
        """Of the translations that it writes by taking the likeliest token at each step."""
        sources, references = self._held_out_sources()
        written = [""] * len(sources)
        guesses = self._greedy_guesses(weights.in_float64(), sources, lambda _: None)
        for done, (row, guess) in enumerate(guesses):
            progress(done / len(sources))
            written[row] = self.best_answer(guess).text
        return TaskScores(
            exact=translation_scores.exact(written, references),
            bleu=translation_scores.bleu(written, references),
            chrf=translation_scores.chrf(written, references),
        )

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        train = self.corpus.examples[0]
        nearest = NearestText(train.texts, self.corpus.vocabulary)
        sources, references = self._held_out_sources()
        copied = []
        for done, source in enumerate(sources):
            progress(done / len(sources))
            copied.append(self._text(train.answers[nearest.row_for(self.encode(source))]))
        return {translatable("nearest sentence"): translation_scores.chrf(copied, references)}

    def right_answers(self, examples: Sequence[Example]) -> list[list[tuple[str, ...]]]:
        by_source = self._references(examples)
        return [
            [(reference,) for reference in by_source[_source_key(row, source)]]
            for row, (source, _) in enumerate(examples)
        ]

    def _held_out_sources(self) -> tuple[list[tuple[str, ...]], list[list[str]]]:
        """Each different source once, and all its translations."""
        by_source = self._references(self.held_out_tokens())
        return [source for source, _ in by_source], list(by_source.values())

    def _references(self, examples: Sequence[Example]) -> dict[_SourceKey, list[str]]:
        by_source: dict[_SourceKey, list[str]] = {}
        for row, (source, answer) in enumerate(examples):
            tokens = [_LOST_WORD if token == UNKNOWN else token for token in answer]
            reference = self.corpus.output_tokenizer.join(tokens)
            references = by_source.setdefault(_source_key(row, source), [])
            if reference not in references:
                references.append(reference)
        return by_source

    def _text(self, ids: Iterable[int]) -> str:
        return self.corpus.output_tokenizer.join(self.corpus.outputs.decode(ids))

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
            answer = self._text(found.ids[:-1] if found.ended else found.ids)
            texts.append((answer, math.exp(found.score)))
        return Guess(network.generator(tokens).z[0], texts=tuple(texts))

    def predict_many(
        self, network: Network, texts: Sequence[Sequence[str]], top: int
    ) -> Iterator[tuple[int, Guess]]:
        if top == 1:
            return self._greedy_guesses(network.weights, texts, network.hold)
        return enumerate(self.predict(network, tokens, top) for tokens in texts)

    def _greedy_guesses(
        self,
        weights: Weights,
        texts: Sequence[Sequence[str]],
        hold_from: Callable[[int], Hold | None],
    ) -> Iterator[tuple[int, Guess]]:
        boundary = self.corpus.outputs.boundary
        for rows, batch in side_by_side(self._input_ids(texts)):
            limits = np.array([self.longest_answer(texts[row]) for row in rows])
            translations = translate_greedily(weights, batch, limits, boundary, hold_from)
            for row, found in zip(rows, translations, strict=True):
                text = self._text(found.ids.tolist())
                yield row, Guess(found.first_logits, texts=((text, found.probability),))

    def best_answer(self, guess: Guess) -> Answer:
        text, probability = guess.texts[0]
        return Answer((text,), (probability,))

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        passage = self.passage(network, tokens, tokens_of(answer, self.corpus.output_tokenizer))
        return passage, range(passage.source, len(passage))

    # Writing

    def longest_answer(self, tokens: Sequence[str], whole: bool = False) -> int:
        return min(self._longest_seen * 3 // 2 + 1, 3 * len(tokens) + 12, MAX_INSPECTED_TOKENS // 2)

    @cached_property
    def _longest_seen(self) -> int:
        return int(self.corpus.examples[0].answers.lengths.max())

    @property
    def banned_output(self) -> int:
        """A translation shows <unk> where it needs a word that the model lacks."""
        return ABSENT

    def stop_outputs(self, whole: bool) -> tuple[int, ...]:
        return super().stop_outputs(whole=True)


def _source_key(row: int, source: tuple[str, ...]) -> _SourceKey:
    """Sources with <unk> in them may have been different, so each is kept apart by its row."""
    return source, row if UNKNOWN in source else None
