"""From a source of texts with answers to a corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text import suiting
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, Report, TextOptions
from rnnviz.text.examples import END, Answers, stream, tokens_of, written
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.files import display_name
from rnnviz.text.reading.pairs import Pair, path_pairs, text_pairs
from rnnviz.text.sources import PastedText, Source, corpus_name, distinct, locate
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Ids, Vocabulary
from rnnviz.text.tokens.words import is_mostly_unspaced

Example = tuple[tuple[str, ...], tuple[str, ...]]  # a text's tokens, and its answer's
_LABELS = Tokenizer("whitespace", keep_case=True, lines=True)
_ROOMY_VOCABULARY, _FEWEST = 20_000, 4


def load_examples(
    source: Source,
    options: TextOptions,
    progress: Progress = no_progress,
    unchosen: Collection[str] = (),
) -> Corpus:
    """As `load_corpus`, for a task with answers."""
    given, task, (document, pairs) = options, options.task, _read(source, options, progress)
    cut = _tokenizer([text for text, _ in pairs], options, "tokens" in unchosen)
    answer_cut = _LABELS
    if task == "translate":
        answer_cut = _tokenizer([answer for _, answer in pairs], options, "tokens" in unchosen)
        if answer_cut.curly and "tokens" in unchosen:  # Chinese is easier to write by character
            answer_cut = Tokenizer("char", lines=True)
    options = replace(options, tokens=cut.kind)
    if "vocab" in unchosen:
        options = replace(options, vocab=_ROOMY_VOCABULARY)
    train = _cut(pairs, task, cut, answer_cut, document, part_of(progress, 0.3, 0.9))
    _check(train, task, document.name)
    everything, valid = train, list[Example]()
    if options.valid:
        other, pairs = _read(options.valid, options, lambda _: progress(0.9))
        valid = _cut(pairs, task, cut, answer_cut, other, lambda _: progress(0.9))
        document.notices += other.notices
    else:
        train, valid = _hold_out(train, task, options.seed, document.name)

    vocabulary = outputs = _vocabulary((text for text, _ in train), cut, options.vocab)
    if task == "translate":
        outputs = _vocabulary((answer for _, answer in train), answer_cut, options.vocab)
    else:
        counts = Counter(label for _, answer in (*train, *valid) for label in answer)
        outputs = Vocabulary(tuple(sorted(counts, key=lambda n: (-counts[n], n))), ABSENT, ABSENT)
    if task == "classify":
        document.notices += _look_alikes(outputs.tokens)
    (train_ids, train_answers), (valid_ids, valid_answers) = (
        _encode(part, vocabulary, outputs) for part in (train, valid)
    )
    report = replace(
        _report(document, everything, cut, np.r_[train_ids, valid_ids[1:]] == vocabulary.unknown),
        picked=dict(vars(options).items() - vars(given).items()),
    )
    # A held-out example of a handy length, with few unknown tokens.
    text, answer = min(
        valid[:500], key=lambda e: abs(len(e[0]) - 11) + 3 * sum(t not in vocabulary for t in e[0])
    )
    sentence = BUILT_IN[name].sentence if (name := corpus_name(source)) in BUILT_IN else ""
    known = vocabulary.masked(text), outputs.masked(answer)
    sentence = sentence or written(*known, cut, answer_cut, task)
    answers = Answers(task, outputs, answer_cut, train_answers, valid_answers)
    progress(1.0)
    return Corpus(
        document.name, cut, vocabulary, train_ids, valid_ids, sentence, report, answers=answers
    )


def with_held_out(corpus: Corpus, source: Source, options: TextOptions) -> Corpus:
    """The corpus with another source's examples held out, and the report about that source."""
    answers = corpus.answers
    assert answers is not None
    document, pairs = _read(source, replace(options, task=answers.task), no_progress)
    examples = _cut(pairs, answers.task, corpus.tokenizer, answers.tokenizer, document, no_progress)
    strange = {label for _, answer in examples for label in answer if label not in corpus.outputs}
    if strange and corpus.outputs.unknown == ABSENT:
        raise RnnvizError(
            "“{name}” has the label “{label}”, which the model never learnt. It knows: {labels}.",
            name=document.name,
            label=min(strange)[:40],
            labels=", ".join(corpus.outputs.tokens[:20]),
        )
    ids, answer_ids = _encode(examples, corpus.vocabulary, corpus.outputs)
    report = _report(document, examples, corpus.tokenizer, ids == corpus.vocabulary.unknown)
    return replace(corpus, valid=ids, report=report, answers=replace(answers, valid=answer_ids))


def _read(source: Source, options: TextOptions, progress: Progress) -> tuple[Document, list[Pair]]:
    name, reading = corpus_name(source), part_of(progress, 0, 0.3)
    if isinstance(source, PastedText):
        document = Document(source.name)
        suffix = ".jsonl" if source.text.lstrip().startswith(("{", "[")) else ""
        return document, [*text_pairs(source.text, suffix, options, document, reading)]
    if name in BUILT_IN:
        pairs = BUILT_IN[name].pairs
        if pairs is None or BUILT_IN[name].defaults["task"] != options.task:
            raise RnnvizError("The corpus “{name}” has no answers for that task.", name=name)
        return Document(name), [*pairs()]
    path, fetched = locate(source, reading)
    document = Document(name or display_name(Path(path)))
    return document, [*path_pairs(path, options, document, part_of(reading, fetched, 1))]


def _tokenizer(texts: list[str | list[str]], options: TextOptions, may_change: bool) -> Tokenizer:
    spread = texts[:: -(-len(texts) // 20_000) or 1]
    sample = "\n".join(dict.fromkeys(t if isinstance(t, str) else " ".join(t) for t in spread))
    curly = options.tokens == "word" and is_mostly_unspaced(sample)
    words = Tokenizer(options.tokens, options.keep_case, lines=True, curly=curly)
    if may_change and options.task != "tag" and suiting.is_one_word_each(sample[:200_000], words):
        return Tokenizer("char", lines=True)
    return words


def _cut(
    pairs: list[Pair],
    task: str,
    cut: Tokenizer,
    answer_cut: Tokenizer,
    document: Document,
    progress: Progress,
) -> list[Example]:
    examples, longest = list[Example](), MAX_INSPECTED_TOKENS // (1 + (task == "translate")) - 1
    unanswered = too_long = 0
    for index, (text, answer) in enumerate(pairs):
        if index % 64 == 0:
            progress(index / len(pairs))
        if isinstance(text, str):
            tokens = tokens_of(text, cut)
        else:
            tokens = [cut.plain(token).replace(" ", "_") for token in text]
            tokens = [UNKNOWN if token == cut.boundary else token for token in tokens]
        if isinstance(answer, str):
            answer = tokens_of(answer, answer_cut) if task == "translate" else [answer]
        if not (tokens and answer and all(answer)) or (
            task == "tag" and len(answer) != len(tokens)
        ):
            unanswered += 1
            continue
        too_long += max(len(tokens), len(answer)) > longest
        examples.append((tuple(tokens[:longest]), tuple(answer[:longest])))
    if unanswered:
        document.notices.append(
            Message("Rows with an empty text or label, skipped: {count:,}.", count=unanswered)
        )
    if too_long:
        document.notices.append(
            Message("Texts cut to {limit:,} tokens: {count:,}.", limit=longest, count=too_long)
        )
    if not examples:
        raise RnnvizError("“{name}” holds no text with an answer.", name=document.name)
    return examples


def _look_alikes(labels: tuple[str, ...]) -> list[Message]:
    seen: dict[str, str] = {}
    for label in labels:
        first = seen.setdefault(normalize("NFKC", label).casefold().strip(".。 "), label)
        if first != label:
            text = Message(
                "“{first}” and “{second}” are separate classes. If they are one, spell them alike.",
                first=first,
                second=label,
            )
            return [text]
    return []


def _check(examples: list[Example], task: str, name: str) -> None:
    labels = Counter(label for _, answer in examples for label in answer)
    if len(examples) < _FEWEST:
        raise RnnvizError(
            "“{name}” has too few examples: at least {least} are needed.", name=name, least=_FEWEST
        )
    if task != "translate" and len(labels) == 1:
        raise RnnvizError(
            "“{name}” has only one class, “{label}”, so there is nothing to tell apart. Check the "
            "label column.",
            name=name,
            label=next(iter(labels))[:40],
        )
    if task != "translate" and len(labels) > 0.8 * labels.total():
        raise RnnvizError(
            "Nearly every row of “{name}” has a different label, so no class can be learnt. Choose "
            "another label column, or the task translate.",
            name=name,
        )


def _hold_out(
    examples: list[Example], task: str, seed: int, name: str
) -> tuple[list[Example], list[Example]]:
    """A shuffled tenth of each class. All the copies of a text stay on one side."""
    copies: dict[tuple[str, ...], list[Example]] = defaultdict(list)
    for example in examples:
        copies[example[0]].append(example)
    groups, classes = list(copies.values()), defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(groups)):
        classes[groups[index][0][1] if task == "classify" else ()].append(groups[index])
    train, valid = list[Example](), list[Example]()
    for members in classes.values():
        wanted = len(valid) + max(1, round(sum(map(len, members)) / 10))
        for group in members:
            (valid if len(valid) < wanted and group is not members[-1] else train).extend(group)
    if not valid:
        raise RnnvizError("“{name}” has too few different texts to hold any out.", name=name)
    order = np.random.default_rng(seed).permutation
    return [train[i] for i in order(len(train))], [valid[i] for i in order(len(valid))]


def _vocabulary(texts: Iterable[tuple[str, ...]], cut: Tokenizer, size: int) -> Vocabulary:
    counts = Counter(token for text in texts for token in text if token != UNKNOWN)
    return Vocabulary(
        (UNKNOWN, cut.boundary, *(token for token, _ in counts.most_common(size - 2)))
    )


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
