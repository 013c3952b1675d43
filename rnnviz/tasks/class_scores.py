"""Precision, recall and F1: of labels, and of the spans that BIO and BMES tags mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from rnnviz.tasks.measures import ClassScore, TaskScores

# The letters are for begin, inside or middle, end or last, and single or unit.
_SPAN_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?")
_OUTSIDE = "O"
_NO_CLASS = "span"  # for tags that are letters alone, as in word segmentation

LabelPair = tuple[Sequence[str], Sequence[str]]  # an example's true labels, and the guesses


class Span(NamedTuple):
    label: str
    first: int
    last: int


class _Tally:
    """For each class: how often it is true, how often it is guessed, and how often both."""

    def __init__(self) -> None:
        self.true: Counter[str] = Counter()
        self.guessed: Counter[str] = Counter()
        self.right: Counter[str] = Counter()

    def by_class(self) -> dict[str, ClassScore]:
        """Of every class that was true or guessed, the commonest first."""
        labels = sorted(self.true | self.guessed, key=lambda label: (-self.true[label], label))
        return {
            label: _score(self.right[label], self.guessed[label], self.true[label])
            for label in labels
        }

    def mean_f1(self) -> float:
        """Each class counts the same, however rare it is."""
        return fmean(score.f1 for score in self.by_class().values())

    def pooled_f1(self) -> float:
        """Each case counts the same, whatever its class."""
        return _score(self.right.total(), self.guessed.total(), self.true.total()).f1


def label_scores(pairs: Iterable[LabelPair]) -> TaskScores:
    tally = _Tally()
    for truths, guesses in pairs:
        for truth, guess in zip(truths, guesses, strict=True):
            tally.true[truth] += 1
            tally.guessed[guess] += 1
            if guess == truth:
                tally.right[truth] += 1
    return TaskScores(f1=tally.mean_f1(), by_class=tally.by_class())


def span_scores(pairs: Iterable[LabelPair]) -> TaskScores:
    """A span is right only if its class and both its ends are."""
    tally = _Tally()
    for truths, guesses in pairs:
        true = set(spans_of(truths))
        guessed = set(spans_of(guesses))
        tally.true.update(span.label for span in true)
        tally.guessed.update(span.label for span in guessed)
        tally.right.update(span.label for span in true & guessed)
    return TaskScores(f1=tally.pooled_f1(), by_class=tally.by_class())


def marks_spans(tags: Iterable[str]) -> bool:
    """Whether a set of tags is BIO, BMES or one of their variants."""
    matches = [_SPAN_TAG.fullmatch(tag) for tag in tags if tag != _OUTSIDE]
    if not all(matches):
        return False
    return any(match and (match[1] == "B" or match[2]) for match in matches)


def spans_of(tags: Sequence[str]) -> list[Span]:
    """As in the CoNLL evaluation, a tag that cannot continue a span begins one."""
    spans: list[Span] = []
    is_open = False
    for step, tag in enumerate(tags):
        match = _SPAN_TAG.fullmatch(tag)
        if match is None:
            is_open = False
            continue
        letter = match[1]
        label = match[2] or _NO_CLASS
        if is_open and letter in "IMEL" and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(last=step)
        else:
            spans.append(Span(label, step, step))
        is_open = letter in "BIM"
    return spans


def _score(right: int, guessed: int, true: int) -> ClassScore:
    """A share of nothing counts as 0."""
    return ClassScore(
        precision=right / max(guessed, 1),
        recall=right / max(true, 1),
        f1=2 * right / max(guessed + true, 1),
        count=true,
    )
