"""The steps from a source of texts with answers to a corpus. tasks/labelled.py takes them."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, part_of
from rnnviz.text import suiting
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, Report, TextOptions
from rnnviz.text.examples import END, AnswerForm, Answers, stream, tokens_of
from rnnviz.text.reading.document import Document, LeftOut
from rnnviz.text.reading.rows import Entry as Entry
from rnnviz.text.sources import Source, corpus_name, report_on
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Ids, Vocabulary
from rnnviz.text.tokens.words import is_mostly_unspaced
from rnnviz.text.user_records import open_records

Pair = tuple[Entry, Entry]  # a text and its answer
Example = tuple[tuple[str, ...], tuple[str, ...]]  # a text's tokens, and its answer's
SPACE = "_"  # stands for a space that a file has as a token
_FEWEST_EXAMPLES = 4
_SAMPLED_TEXTS = 20_000
_HANDY_LENGTH = 11  # tokens
_LISTED_CLASSES = 20
_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+$")


def read_pairs(
    source: Source, options: TextOptions, form: AnswerForm, progress: Progress
) -> tuple[Document, list[Pair], list[Pair]]:
    """The texts with their answers, and those that a folder holds out by itself.

    This is the first three tenths of the progress.
    """
    document, records = open_records(source, options, form, part_of(progress, 0, 0.3))
    pairs: list[Pair] = []
    held_out: list[Pair] = []
    for record in records:
        if record.answer is not None:
            part = held_out if document.in_held_out_part else pairs
            part.append((record.text, record.answer))
        elif len(record.cells) > len(document.columns):
            document.leave_out(LeftOut.TOO_WIDE)
        else:
            document.leave_out(LeftOut.NO_ANSWER)
    return document, pairs, held_out


def tokenizer_for(texts: list[Entry], options: TextOptions, may_change: bool) -> Tokenizer:
    """If it `may_change`, texts of one word each, such as names, are read as characters."""
    spread = texts[:: max(1, math.ceil(len(texts) / _SAMPLED_TEXTS))]
    lines = (text if isinstance(text, str) else " ".join(text) for text in spread)
    sample = "\n".join(dict.fromkeys(lines))
    curly = options.tokens == "word" and is_mostly_unspaced(sample)
    words = Tokenizer(options.tokens, options.keep_case, lines=True, curly=curly)
    if may_change and suiting.is_one_word_each(sample[:200_000], words):
        return Tokenizer("char", lines=True)
    return words


@dataclass(frozen=True)
class Cutter:
    """Cuts texts and their answers into tokens, by the rules of one task."""

    texts: Tokenizer
    answers: Tokenizer
    cut_answer: Callable[[str, Tokenizer], list[str]]
    fits: Callable[[int, int], object]  # whether a text and an answer can have those lengths
    most_tokens: int

    def cut(self, pairs: list[Pair], document: Document, progress: Progress) -> list[Example]:
        examples: list[Example] = []
        limit = self.most_tokens
        too_long = 0
        for index, (text, answer) in enumerate(pairs):
            if index % 64 == 0:
                progress(index / len(pairs))
            tokens = self._cut_text(text)
            if isinstance(answer, str):
                answer = self.cut_answer(answer, self.answers)
            if not tokens:
                document.leave_out(LeftOut.NO_TEXT)
            elif not any(answer):
                document.leave_out(LeftOut.NO_ANSWER)
            elif not (all(answer) and self.fits(len(tokens), len(answer))):
                document.leave_out(LeftOut.UNEVEN)
            else:
                if max(len(tokens), len(answer)) > limit:
                    too_long += 1
                examples.append((_shared(tokens[:limit]), _shared(answer[:limit])))
        document.used += len(examples)
        if too_long:
            document.notices.append(
                Message("Texts cut to {limit:,} tokens: {count:,}.", limit=limit, count=too_long)
            )
        if not examples:
            raise RnnvizError("“{name}” holds no text with an answer.", name=document.name)
        return examples

    def _cut_text(self, text: Entry) -> list[str]:
        if isinstance(text, str):
            return tokens_of(text, self.texts)
        tokens = ["_".join(self.texts.plain(token).split()) or SPACE for token in text]
        return [UNKNOWN if token == self.texts.boundary else token for token in tokens]


def _shared(tokens: list[str]) -> tuple[str, ...]:
    """One copy of each word serves all the examples, which saves most of their memory."""
    return tuple(map(sys.intern, tokens))


def with_labels_spelt_as(examples: list[Example], labels: Iterable[str]) -> list[Example]:
    """1 and 1.0 are one class. It takes the shortest spelling that it has among `labels`."""
    by_length = sorted(labels, key=len, reverse=True)
    spellings = {_ZERO_DECIMALS.sub("", label): label for label in by_length}
    respelt = {
        answer: tuple(spellings.get(_ZERO_DECIMALS.sub("", label), label) for label in answer)
        for answer in {answer for _, answer in examples}
    }
    return [(text, respelt[answer]) for text, answer in examples]


def labels_of(examples: list[Example]) -> set[str]:
    return {label for _, answer in examples for label in answer}


def without_leaks(valid: list[Example], train: list[Example], document: Document) -> list[Example]:
    """The held-out examples whose texts are not trained on. The others would flatter the score."""
    trained = {text for text, _ in train}
    fresh = [example for example in valid if example[0] not in trained]
    document.used -= len(valid) - len(fresh)
    document.leave_out(LeftOut.IN_TRAINING, len(valid) - len(fresh))
    return fresh


def held_out_notice(count: int, name: str) -> Message:
    if count:
        return Message("Examples held out from “{name}”: {count:,}.", name=name, count=count)
    return Message(
        "Warning: every held-out text of “{name}” is also in the training data. A tenth of the "
        "training data is held out instead.",
        name=name,
    )


def took_other_columns(held_out: Document, trained: Document) -> bool:
    """Whether a file has the named columns that were trained on, but others were chosen."""
    wanted = (trained.column, trained.label)
    named = all(name in held_out.columns and not str(name).isdigit() for name in wanted)
    return named and wanted != (held_out.column, held_out.label)


def check_held_out_labels(valid: list[Example], known: Collection[str], document: Document) -> None:
    """Refuses labels that are mostly not those of the training data, and points out a few."""
    counts = Counter(label for _, answer in valid for label in answer)
    foreign = sorted(counts.keys() - set(known))
    values = {"name": document.name, "labels": ", ".join(foreign[:_LISTED_CLASSES])}
    if 2 * sum(counts[label] for label in foreign) >= counts.total():
        raise RnnvizError(
            "The held-out labels of “{name}” ({labels}) do not match those of the training data "
            "({known}). Spell them alike.",
            known=", ".join(sorted(known)[:_LISTED_CLASSES]),
            **values,
        )
    if foreign:
        document.notices.append(
            Message("“{name}” has held-out labels that no training row has: {labels}.", **values)
        )


def class_notice(examples: list[Example]) -> Message:
    counts = Counter(label for _, answer in examples for label in answer)
    shown = [f"{label[:40]} ({count:,})" for label, count in counts.most_common(_LISTED_CLASSES)]
    if len(counts) > _LISTED_CLASSES:
        shown.append("…")
    return Message("Classes ({count:,}): {classes}.", count=len(counts), classes=", ".join(shown))


def require_enough(examples: list[Example], name: str) -> None:
    if len(examples) < _FEWEST_EXAMPLES:
        raise RnnvizError(
            "“{name}” has too few examples: at least {least} are needed.",
            name=name,
            least=_FEWEST_EXAMPLES,
        )


def require_classes(examples: list[Example], name: str) -> None:
    """Refuses labels that are all the same, or nearly all different."""
    labels = Counter(label for _, answer in examples for label in answer)
    if len(labels) == 1:
        raise RnnvizError(
            "“{name}” has only one class, “{label}”, so there is nothing to tell apart. Check the "
            "label column.",
            name=name,
            label=next(iter(labels))[:40],
        )
    if len(labels) > 0.8 * labels.total():
        raise RnnvizError(
            "Nearly every row of “{name}” has a different label, so no class can be learnt. Choose "
            "another label column, or the task translate.",
            name=name,
        )


def require_known_labels(examples: list[Example], outputs: Vocabulary, name: str) -> None:
    strange = {label for _, answer in examples for label in answer if label not in outputs}
    if strange and outputs.unknown == ABSENT:
        raise RnnvizError(
            "“{name}” has the label “{label}”, which the model never learnt. It knows: {labels}.",
            name=name,
            label=min(strange)[:40],
            labels=", ".join(outputs.tokens[:20]),
        )


def hold_out(
    examples: list[Example], stratum: Callable[[tuple[str, ...]], Hashable], seed: int, name: str
) -> tuple[list[Example], list[Example]]:
    """Holds out a shuffled tenth of each stratum. All the copies of a text stay on one side."""
    copies: dict[tuple[str, ...], list[Example]] = defaultdict(list)
    for example in examples:
        copies[example[0]].append(example)
    groups = list(copies.values())
    strata = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(groups)):
        _, answer = groups[index][0]
        strata[stratum(answer)].append(groups[index])

    train: list[Example] = []
    valid: list[Example] = []
    for members in strata.values():
        wanted = len(valid) + max(1, round(sum(map(len, members)) / 10))
        for group in members:
            if len(valid) < wanted and group is not members[-1]:  # keep one to train on
                valid.extend(group)
            else:
                train.extend(group)
    if not valid:
        raise RnnvizError("“{name}” has too few different texts to hold any out.", name=name)
    order = np.random.default_rng(seed).permutation
    return [train[i] for i in order(len(train))], [valid[i] for i in order(len(valid))]


def commonest_tokens(texts: Iterable[Sequence[str]], tokenizer: Tokenizer, size: int) -> Vocabulary:
    counts: Counter[str] = Counter()
    for text in texts:  # one call for them all would hold the GIL, and stall the window
        counts.update(text)
    del counts[UNKNOWN]
    commonest = (token for token, _ in counts.most_common(size - 2))
    return Vocabulary((UNKNOWN, tokenizer.boundary, *commonest))


def label_set(examples: list[Example]) -> Vocabulary:
    """Every label, the commonest first, with no special tokens."""
    counts = Counter(label for _, answer in examples for label in answer)
    labels = sorted(counts, key=lambda label: (-counts[label], label))
    return Vocabulary(tuple(labels), ABSENT, ABSENT)


@dataclass(frozen=True)
class Split:
    """A source's examples, divided into those to train on and those to hold out."""

    document: Document
    examples: list[Example]  # in the source's own order, for the preview
    train: list[Example]
    valid: list[Example]

    def corpus(self, task: str, cutter: Cutter, inputs: Vocabulary, outputs: Vocabulary) -> Corpus:
        """The examples as ids. It has no sentence to inspect yet."""
        train, train_answers = _encode(self.train, inputs, outputs)
        valid, valid_answers = _encode(self.valid, inputs, outputs)
        unknown = np.concatenate((train, valid[1:])) == inputs.unknown
        report = _report(self.document, self.examples, cutter.texts, unknown)
        answers = Answers(task, outputs, cutter.answers, train_answers, valid_answers)
        name = self.document.name
        return Corpus(name, cutter.texts, inputs, train, valid, "", report, answers=answers)


def own_sentence(source: Source) -> str:
    """The text to inspect that a built-in corpus comes with, or ""."""
    name = corpus_name(source)
    return BUILT_IN[name].sentence if name in BUILT_IN else ""


def handy_example(examples: list[Example], corpus: Corpus) -> tuple[list[str], list[str]]:
    """One to inspect, of a handy length and with few unknown tokens. Those are masked."""

    def awkwardness(example: Example) -> int:
        text, _ = example
        unknown = sum(token not in corpus.vocabulary for token in text)
        return abs(len(text) - _HANDY_LENGTH) + 3 * unknown

    text, answer = min(examples[:500], key=awkwardness)
    return corpus.vocabulary.masked(text), corpus.outputs.masked(answer)


def with_held_out(corpus: Corpus, examples: list[Example], document: Document) -> Corpus:
    """The corpus with these examples as its held-out part, and the report about their source."""
    assert corpus.answers is not None
    require_known_labels(examples, corpus.outputs, document.name)
    ids, answer_ids = _encode(examples, corpus.vocabulary, corpus.outputs)
    report = _report(document, examples, corpus.tokenizer, ids == corpus.vocabulary.unknown)
    answers = replace(corpus.answers, valid=answer_ids)
    return replace(corpus, valid=ids, report=report, answers=answers)


def _encode(examples: list[Example], inputs: Vocabulary, outputs: Vocabulary) -> tuple[Ids, Ids]:
    texts = stream([inputs.encode(text) for text, _ in examples], inputs.boundary)
    return texts, stream([outputs.encode(answer) for _, answer in examples], END)


def _report(
    document: Document, examples: list[Example], cut: Tokenizer, unknown: np.ndarray
) -> Report:
    first = (token for text, _ in examples[:PREVIEW_TOKENS] for token in (*text, cut.boundary))
    preview = tuple(first)[:PREVIEW_TOKENS]
    report = report_on(document, len(unknown) - 1, float(unknown[1:].mean()), preview)
    return replace(report, layout="lines")
