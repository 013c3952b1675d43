"""Models with no memory or a short one, to show what the network's memory buys."""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import translatable
from rnnviz.model.arrays import Floats, Ints
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import Spans, all_spans, quick_spans
from rnnviz.text.corpus import Corpus

DISCOUNT = 0.75
MAX_TRIGRAM_TOKENS = 20_000_000
_counted: "WeakKeyDictionary[Corpus, Trigram]" = WeakKeyDictionary()


def unigram_loss(corpus: Corpus, scored: Ints | None = None) -> float:
    """Held-out loss of guessing by frequency alone. A token never seen counts as half a one."""
    counts = np.maximum(np.bincount(corpus.train[1:], minlength=len(corpus.vocabulary)), 0.5)
    targets = corpus.valid[1:] if scored is None else corpus.valid[scored]
    return float(-np.log(counts / counts.sum())[targets].mean())


def scored_positions(spans: Spans) -> Ints:
    """Where the tokens that are scored lie in their stream."""
    positions = replace(spans, ids=np.arange(len(spans.ids)))
    return np.concatenate(
        [
            batch.targets.ravel() if batch.scored is None else batch.targets[batch.scored]
            for group in positions.groups()
            for batch in group
        ]
    )


def baseline_losses(corpus: Corpus, settings: TaskSettings, quick: bool = True) -> dict[str, float]:
    """On the held-out tokens that the learning curve scores, or else on all of them."""
    spans = quick_spans if quick else all_spans
    scored = scored_positions(spans(corpus.valid, settings, corpus.vocabulary))
    losses = {
        translatable("uniform"): math.log(len(corpus.vocabulary)),
        translatable("unigram"): unigram_loss(corpus, scored),
    }
    if len(corpus.train) <= MAX_TRIGRAM_TOKENS:
        losses[translatable("trigram")] = trigram_of(corpus).loss(corpus.valid, scored)
    return losses


def naive_bayes_accuracy(corpus: Corpus) -> float:
    """Multinomial, with one added to every count, on the held-out examples.

    ln P(token | class) = ln(1 + count) - ln(total of the class). The first term is 0 for a pair
    that never occurs, so only those that do are stored, not a table of tokens by classes.
    """
    train, valid = corpus.examples
    vocab = len(corpus.vocabulary)
    classes = len(corpus.outputs)
    special = (corpus.vocabulary.unknown, corpus.vocabulary.boundary)
    labels = train.answers.ids[train.answers.starts]
    log_prior = np.log(np.bincount(labels, minlength=classes) + 1e-9)

    tokens = train.texts.ids[1:].astype(np.int64)
    token_labels = np.repeat(labels, train.texts.lengths + 1)
    counted = ~np.isin(tokens, special)
    log_totals = np.log(np.bincount(token_labels[counted], minlength=classes) + vocab)
    pairs, counts = np.unique((tokens * classes + token_labels)[counted], return_counts=True)
    pair_labels = pairs % classes
    log_counts = np.log1p(counts)
    first_pair = pairs.searchsorted(np.arange(vocab + 1) * classes)  # of each token

    guesses = []
    for row in range(len(valid)):
        text = [token for token in valid.texts[row].tolist() if token not in special]
        scores = log_prior - len(text) * log_totals
        for token in text:
            own = slice(first_pair[token], first_pair[token + 1])
            scores[pair_labels[own]] += log_counts[own]
        guesses.append(scores.argmax())
    return float(np.mean(guesses == valid.answers.ids[valid.answers.starts]))


def trigram_of(corpus: Corpus) -> "Trigram":
    """Counted once, and kept as long as the corpus is."""
    if corpus not in _counted:
        _counted[corpus] = Trigram(corpus.train, len(corpus.vocabulary))
    return _counted[corpus]


class _Order:
    """Counts of (context, token), and the step that interpolates them with a lower order."""

    def __init__(self, keys: Ints, vocab: int) -> None:
        self.vocab = vocab
        self.keys, self.counts = np.unique(keys, return_counts=True)
        self.contexts, first, self.types = np.unique(
            self.keys // vocab, return_index=True, return_counts=True
        )
        self.totals = np.add.reduceat(self.counts, first)

    def interpolate(self, contexts: Ints, tokens: Ints, lower: Floats) -> Floats:
        count = _look_up(self.keys, self.counts, contexts * self.vocab + tokens)
        total = _look_up(self.contexts, self.totals, contexts)
        types = _look_up(self.contexts, self.types, contexts)
        mixed = (np.maximum(count - DISCOUNT, 0) + DISCOUNT * types * lower) / np.maximum(total, 1)
        return np.where(total > 0, mixed, lower)


class Trigram:
    """Interpolated Kneser-Ney with one discount, over a uniform floor."""

    def __init__(self, ids: Ints, vocab: int) -> None:
        if len(ids) > MAX_TRIGRAM_TOKENS:
            raise RnnvizError(
                "The trigram baseline takes at most {limit:,} tokens.", limit=MAX_TRIGRAM_TOKENS
            )
        self.vocab = vocab
        contexts, tokens = self._with_contexts(ids)
        trigrams = _Order(contexts * vocab + tokens, vocab)
        # The lower orders count how many different tokens came before, not how often.
        bigrams = _Order(trigrams.keys % vocab**2, vocab)
        self._orders = (_Order(bigrams.keys % vocab, vocab), bigrams, trigrams)

    def distribution(self, ids: Ints) -> Floats:
        """For the token after `ids`, which start with the boundary."""
        contexts, _ = self._with_contexts(np.append(ids[-2:], 0))
        return self._probabilities(np.full(self.vocab, contexts[-1]), np.arange(self.vocab))

    def loss(self, ids: Ints, scored: Ints | None = None) -> float:
        """The mean over a stream, or over its positions `scored`."""
        probabilities = self._probabilities(*self._with_contexts(ids))
        return float(-np.log(probabilities if scored is None else probabilities[scored - 1]).mean())

    def _with_contexts(self, ids: Ints) -> tuple[Ints, Ints]:
        padded = np.concatenate((ids[:1], ids)).astype(np.int64)
        return padded[:-2] * self.vocab + padded[1:-1], padded[2:]

    def _probabilities(self, contexts: Ints, tokens: Ints) -> Floats:
        probabilities: Floats = np.full(len(tokens), 1 / self.vocab)
        for length, order in enumerate(self._orders):
            probabilities = order.interpolate(contexts % self.vocab**length, tokens, probabilities)
        return probabilities


def _look_up(keys: Ints, values: Ints, wanted: Ints) -> Ints:
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], 0)
