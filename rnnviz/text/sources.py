"""From a name, a path or pasted text to a corpus."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text import suiting
from rnnviz.text.corpora import catalogue, recall
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, Report, TextOptions
from rnnviz.text.limits import MIN_CORPUS_TOKENS, check_size
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.gutenberg import without_boilerplate
from rnnviz.text.reading.layout import is_list, unwrapped
from rnnviz.text.reading.warnings import content_warnings
from rnnviz.text.tokens.normalise import canonical, canonical_chunks, watched_chunks
from rnnviz.text.tokens.numbering import Numbered, number
from rnnviz.text.tokens.sentence import choose_sentence
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID, Ids, Vocabulary
from rnnviz.text.tokens.words import is_mostly_unspaced

_RECALL_TRAIN = 1024
_RECALL_VALID = 256
_DEFAULTS = TextOptions()
_SAMPLED_CHUNKS = 8


@dataclass(frozen=True)
class PastedText:
    text: str
    name: str = "pasted text"


Source = str | Path | PastedText


def source_defaults(source: Source) -> dict[str, object]:
    """The fields of TextOptions that this source prefers."""
    name = corpus_name(source)
    if name in BUILT_IN:
        return dict(BUILT_IN[name].defaults)
    found = catalogue.find(name)
    return dict(found[0].defaults) if found else {}


def load_corpus(
    source: Source,
    options: TextOptions,
    progress: Progress = no_progress,
    unchosen: Collection[str] = (),
    vocabulary: Vocabulary | None = None,
) -> Corpus:
    """If `tokens` or `vocab` is among the `unchosen` options, it may change to suit the text."""
    name = corpus_name(source)
    if name == recall.NAME and vocabulary is None:
        return _recall_corpus(options.lag)
    given = options
    if name:  # a named corpus comes with options that suit it
        unchosen = ()
    held_out = options.valid or (f"{name}-valid" if catalogue.find(f"{name}-valid") else None)
    read = 0.8 if held_out else 0.96
    document, sample, chunks, tokenizer = _begin(source, options, part_of(progress, 0, read))
    may_change = "tokens" in unchosen and _can_reread(source)
    if may_change and suiting.needs_characters(sample, tokenizer):
        options = replace(options, tokens="char")
        document, sample, chunks, tokenizer = _begin(source, options, part_of(progress, 0, read))
        document.notices.append(
            Message("Characters are the tokens, as too few of this text's words come again.")
        )
    if not name:
        if tokenizer.kind == "word" and tokenizer.lines and not document.columns:
            document.notices.append(Message("Read as a list: every line ends with a boundary."))
        document.notices += content_warnings("".join(sample[:1]), document.name, document.encoding)
    text = _number(chunks, tokenizer, vocabulary, document)
    _check_length(document.name, text, MIN_CORPUS_TOKENS)

    cut = len(text.ids) - 1 if held_out else _last_tenth(text.ids)
    counts = text.counts(cut + 1, part_of(progress, read, read + 0.02))
    if "vocab" in unchosen and suiting.needs_room(counts, options.tokens):
        options = replace(options, vocab=suiting.ROOMY_VOCABULARY)
        document.notices.append(
            Message(
                "The vocabulary has room for {size:,} tokens, as {usual:,} would leave much of "
                "this text unknown.",
                size=options.vocab,
                usual=given.vocab,
            )
        )
    sentence = BUILT_IN[name].sentence if name in BUILT_IN and vocabulary is None else ""
    vocabulary = vocabulary or text.vocabulary(options.vocab, counts)
    ids, report = _encode(text, vocabulary, document, part_of(progress, read + 0.02, read + 0.04))
    # Characters and pre-split tokens keep every line end, unless they are told otherwise.
    prose = options.layout == "prose" or (tokenizer.kind == "word" and not tokenizer.lines)
    picked = dict(vars(options).items() - vars(given).items())
    report = replace(report, layout="prose" if prose else "lines", picked=picked)
    if held_out:
        rest = part_of(progress, read + 0.04, 1)
        valid, other = encode_source(held_out, tokenizer, vocabulary, options, rest)
        report = replace(report, notices=distinct([*report.notices, *other.notices]))
    else:
        valid = _read_only(np.insert(ids[cut + 1 :], 0, vocabulary.boundary))
    train = ids[: cut + 1]
    sentence = sentence or choose_sentence(train, tokenizer, vocabulary)
    progress(1.0)
    return Corpus(document.name, tokenizer, vocabulary, train, valid, sentence, report)


def encode_source(
    source: Source,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
    options: TextOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> tuple[Ids, Report]:
    """The whole source as one stream in an existing vocabulary."""
    document = _open(source, replace(options, tokens=tokenizer.kind), part_of(progress, 0, 0.98))
    chunks = _chunks(document, tokenizer.kind, options.layout)
    text = _number(chunks, tokenizer, vocabulary, document)
    _check_length(document.name, text, 1)
    return _encode(text, vocabulary, document, part_of(progress, 0.98, 1))


def _begin(
    source: Source, options: TextOptions, progress: Progress
) -> tuple[Document, list[str], Iterator[str], Tokenizer]:
    """The document, its first chunks, all its chunks, and a tokenizer for its layout."""
    document = _open(source, options, progress)
    chunks = _chunks(document, options.tokens, options.layout)
    sample = list(islice(chunks, _SAMPLED_CHUNKS))
    head = "".join(sample[:1])
    records = options.layout == "records"
    curly = options.tokens == "word" and is_mostly_unspaced(head)
    lines = _has_lines(head, options, document)
    tokenizer = Tokenizer(options.tokens, options.keep_case, lines, records, curly)
    return document, sample, chain(sample, chunks), tokenizer


def _number(
    chunks: Iterator[str], tokenizer: Tokenizer, vocabulary: Vocabulary | None, document: Document
) -> Numbered:
    text = number(chunks, tokenizer)
    if vocabulary and (count := text.drop_unknown(vocabulary)):
        document.notices.append(
            Message("Tokens that the model has no way to read, left out: {count:,}.", count=count)
        )
    return text


def _chunks(document: Document, tokens: str, layout: str) -> Iterator[str]:
    chunks = canonical_chunks(document.pieces)
    # Word tokens pass over a line end in prose by themselves.
    return unwrapped(chunks) if layout == "prose" and tokens != "word" else chunks


def _can_reread(source: Source) -> bool:
    """A pipe cannot."""
    return isinstance(source, PastedText) or not Path(source).expanduser().is_fifo()


def corpus_name(source: Source) -> str:
    """The source if it may name a built-in or catalogue corpus, and otherwise ""."""
    if not isinstance(source, str) or os.path.lexists(source):
        return ""
    return source if source in BUILT_IN or catalogue.find(source) else ""


def _open(source: Source, options: TextOptions, progress: Progress) -> Document:
    if isinstance(source, PastedText):
        document = Document(canonical(source.name))
        document.pieces = without_boilerplate(_watched(source, progress), document.notices)
        return document
    name = corpus_name(source)
    if name in BUILT_IN:
        make = BUILT_IN[name].text
        if pairs := BUILT_IN[name].examples(options.items):
            text = "\n".join(first for first, _ in pairs)
        elif make or name == recall.NAME:
            text = make() if make else _recall_text(options.lag)
        else:
            raise RnnvizError("The corpus “{name}” has no text for that task.", name=name)
        return Document(name, _watched(PastedText(text), progress))

    # The built-in corpus that opens at launch should not wait for the file readers.
    from rnnviz.text.reading.reader import open_path

    path, fetched = locate(source, progress)
    document = open_path(path, options, part_of(progress, fetched, 1))
    document.name = name or document.name
    return document


def locate(source: str | Path, progress: Progress) -> tuple[Path, float]:
    """A file or a folder, downloaded if need be, and the share of the progress that that took."""
    if name := corpus_name(source):
        share = 0.02 if catalogue.is_cached(name) else 0.8
        return catalogue.fetch_named(name, part_of(progress, 0, share)), share
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if source == "" or not os.path.exists(path):  # noqa: PTH110 (pathlib's raises for a long name)
        raise _not_found(source)
    return path, 0.0


def _not_found(source: str | Path) -> RnnvizError:
    name = canonical(str(source))
    if isinstance(source, Path) or any(mark in name for mark in "./\\"):
        return RnnvizError("There is no file or folder “{name}”.", name=name)
    return RnnvizError(
        "There is no file, folder or corpus “{name}”. The corpora are: {choices}.",
        name=name,
        choices=", ".join([*BUILT_IN, *catalogue.CATALOGUE]),
    )


def _watched(source: PastedText, progress: Progress) -> Iterator[str]:
    size = 0
    for chunk in watched_chunks(source.text, progress):
        size += len(chunk.encode("utf-8"))
        check_size(source.name, max(size, len(source.text)))
        yield chunk


def _has_lines(sample: str, options: TextOptions, document: Document) -> bool:
    if options.layout != "auto":
        return options.layout == "lines"
    return is_list(sample) if document.lines is None else document.lines


def _check_length(name: str, text: Numbered, least: int) -> None:
    if not any(token.strip() for token in text.types[BOUNDARY_ID + 1 :]):
        raise RnnvizError("“{name}” is empty: it holds no text.", name=name)
    if len(text.ids) - 1 < least:
        raise RnnvizError(
            "“{name}” is too short to learn from: it has {count} tokens, and at least {least} are "
            "needed. Add text, or use character tokens.",
            name=name,
            count=len(text.ids) - 1,
            least=least,
        )


def _last_tenth(ids: Ids) -> int:
    """The index of the last training token: a boundary, if one is near nine tenths."""
    tenth = (len(ids) - 1) // 10
    cut = len(ids) - 1 - tenth
    reach = min(tenth // 4, 500)
    near = np.flatnonzero(ids[cut - reach : cut + reach + 1] == BOUNDARY_ID) - reach
    return cut + int(min(near, key=abs, default=0))


def _encode(
    text: Numbered, vocabulary: Vocabulary, document: Document, progress: Progress
) -> tuple[Ids, Report]:
    preview = text.head(PREVIEW_TOKENS)
    ids, unknown_rate = text.renumber(vocabulary, progress)
    return _read_only(ids), report_on(document, len(ids) - 1, unknown_rate, preview)


def report_on(
    document: Document, tokens: int, unknown_rate: float, preview: tuple[str, ...]
) -> Report:
    return Report(
        document.encoding,
        tokens,
        unknown_rate,
        preview,
        (*document.account(), *distinct(document.notices)),
        document.columns,
        document.column,
        label=document.label,
        format=document.format,
        rows=document.rows,
        left_out={cause.name.lower(): count for cause, count in document.left_out.items()},
        header_guessed=document.header_guessed,
    )


def distinct(notices: list[Message]) -> tuple[Message, ...]:
    return tuple({str(notice): notice for notice in notices}.values())


def _read_only(ids: Ids) -> Ids:
    ids.flags.writeable = False
    return ids


def _recall_corpus(lag: int) -> Corpus:
    source = recall.RecallSequences(lag)
    vocabulary = recall.VOCABULARY
    tokenizer = Tokenizer("whitespace", keep_case=True, lines=True)
    rng = np.random.default_rng(0)
    valid, train = (
        _read_only(np.append(source.sequences(rng, count), np.int32(BOUNDARY_ID)))
        for count in (_RECALL_VALID, _RECALL_TRAIN)
    )
    preview = tuple(vocabulary.decode(train[1 : PREVIEW_TOKENS + 1]))
    report = Report("utf-8", len(train) + len(valid) - 2, 0.0, preview)
    sentence = tokenizer.join(vocabulary.decode(valid[1 : lag + 3]))
    return Corpus(recall.NAME, tokenizer, vocabulary, train, valid, sentence, report, lag)


def _recall_text(lag: int) -> str:
    corpus = _recall_corpus(lag)
    return corpus.tokenizer.join(corpus.vocabulary.decode(corpus.valid[1:-1]))
