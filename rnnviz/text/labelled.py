"""The steps from a source of texts with answers to a corpus. tasks/labelled.py takes them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, part_of
from rnnviz.text import suiting
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, Report, TextOptions
from rnnviz.text.examples import END, AnswerForm, Answers, stream, tokens_of
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import PastedText, Source, corpus_name, distinct, locate
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Ids, Vocabulary
from rnnviz.text.tokens.words import is_mostly_unspaced

Entry = str | list[str]  # a text or an answer as the file has it; a list is already cut into tokens
Example = tuple[tuple[str, ...], tuple[str, ...]]  # a text's tokens, and its answer's
_FEWEST_EXAMPLES = 4
_SAMPLED_TEXTS = 20_000
_HANDY_LENGTH = 11  # tokens


def read_pairs(
    source: Source, options: TextOptions, form: AnswerForm, progress: Progress
) -> tuple[Document, list[tuple[Entry, Entry]]]:
    """Each text with its answer. This is the first three tenths of the progress."""
    # Start-up need not wait for the file readers.
    from rnnviz.text.reading.files import display_name
    from rnnviz.text.reading.pairs import path_pairs, text_pairs

    reading = part_of(progress, 0, 0.3)
    if isinstance(source, PastedText):
        document = Document(source.name)
        suffix = ".jsonl" if source.text.lstrip().startswith(("{", "[")) else ""
        return document, [*text_pairs(source.text, suffix, options, form, document, reading)]
    name = corpus_name(source)
    if name in BUILT_IN:
        pairs = BUILT_IN[name].pairs
        if pairs is None or BUILT_IN[name].defaults["task"] != options.task:
            raise RnnvizError("The corpus “{name}” has no answers for that task.", name=name)
        return Document(name), [*pairs()]
    path, fetched = locate(source, reading)
    document = Document(name or display_name(Path(path)))
    return document, [*path_pairs(path, options, form, document, part_of(reading, fetched, 1))]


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

    def cut(
        self, pairs: list[tuple[Entry, Entry]], document: Document, progress: Progress
    ) -> list[Example]:
        examples: list[Example] = []
        limit = self.most_tokens
        unanswered = 0
        too_long = 0
        for index, (text, answer) in enumerate(pairs):
            if index % 64 == 0:
                progress(index / len(pairs))
            tokens = self._cut_text(text)
            if isinstance(answer, str):
                answer = self.cut_answer(answer, self.answers)
            if not (tokens and answer and all(answer) and self.fits(len(tokens), len(answer))):
                unanswered += 1
                continue
            if max(len(tokens), len(answer)) > limit:
                too_long += 1
            examples.append((tuple(tokens[:limit]), tuple(answer[:limit])))
        if unanswered:
            document.notices.append(
                Message("Rows with an empty text or label, skipped: {count:,}.", count=unanswered)
            )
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
        tokens = [self.texts.plain(token).replace(" ", "_") for token in text]
        return [UNKNOWN if token == self.texts.boundary else token for token in tokens]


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
    counts = Counter(token for text in texts for token in text if token != UNKNOWN)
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
    return Report(
        document.encoding,
        len(unknown) - 1,
        float(unknown[1:].mean()),
        tuple(first)[:PREVIEW_TOKENS],
        distinct(document.notices),
        document.columns,
        document.column,
        "lines",
        document.label,
    )
