"""From a name, a path or pasted text to a corpus."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnnviz.progress import Progress, no_progress
from rnnviz.text import recall
from rnnviz.text.builtin import BUILT_IN
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, Report, TextOptions
from rnnviz.text.document import Document
from rnnviz.text.layout import is_list
from rnnviz.text.normalise import canonical_chunks
from rnnviz.text.numbering import number, peek
from rnnviz.text.sentence import choose_sentence
from rnnviz.text.tokenizer import Tokenizer
from rnnviz.text.vocabulary import BOUNDARY_ID, Ids, Vocabulary

_RECALL_TRAIN, _RECALL_VALID = 1024, 256
_DEFAULTS = TextOptions()


@dataclass(frozen=True)
class PastedText:
    text: str
    name: str = "pasted text"


Source = str | Path | PastedText


def source_defaults(source: Source) -> dict[str, object]:
    """The fields of TextOptions that this source prefers."""
    name = _known_name(source)
    return dict(BUILT_IN[name].defaults) if name in BUILT_IN else {}


def load_corpus(source: Source, options: TextOptions, progress: Progress = no_progress) -> Corpus:
    name = _known_name(source)
    if name == "recall":
        return _recall_corpus(options.lag)
    document = _open(source, options, progress)
    sample, chunks = peek(canonical_chunks(document.pieces), 1)
    tokenizer = Tokenizer(options.tokens, options.keep_case, is_list(sample))
    text = number(chunks, tokenizer)
    size = len(text.ids) - 1
    cut = size - size // 10
    preview = text.head(PREVIEW_TOKENS)
    vocabulary = text.vocabulary(options.vocab, cut + 1, progress)
    ids, unknown_rate = text.renumber(vocabulary, progress)
    train, valid = ids[: cut + 1], np.insert(ids[cut + 1 :], 0, BOUNDARY_ID)
    train.flags.writeable = valid.flags.writeable = False
    sentence = BUILT_IN[name].sentence if name in BUILT_IN else ""
    sentence = sentence or choose_sentence(train, tokenizer, vocabulary)
    report = Report(document.encoding, size, unknown_rate, preview)
    return Corpus(document.name, tokenizer, vocabulary, train, valid, sentence, report)


def encode_source(
    source: Source,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
    options: TextOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> tuple[Ids, Report]:
    """The whole source as one stream in an existing vocabulary."""
    document = _open(source, options, progress)
    text = number(canonical_chunks(document.pieces), tokenizer)
    preview = text.head(PREVIEW_TOKENS)
    ids, unknown_rate = text.renumber(vocabulary, progress)
    return ids, Report(document.encoding, len(ids) - 1, unknown_rate, preview)


def _known_name(source: Source) -> str:
    return source if isinstance(source, str) and not Path(source).is_file() else ""


def _open(source: Source, options: TextOptions, progress: Progress) -> Document:
    if isinstance(source, PastedText):
        return Document(source.name, [source.text])
    name = _known_name(source)
    if name in BUILT_IN and (text := BUILT_IN[name].text):
        return Document(name, [text()])
    return Document(Path(source).name, [Path(source).read_text(encoding="utf-8")])


def _recall_corpus(lag: int) -> Corpus:
    task, vocabulary = recall.RecallTask(lag), recall.VOCABULARY
    tokenizer = Tokenizer("whitespace", keep_case=True, lines=True)
    rng = np.random.default_rng(0)
    valid, train = (
        np.append(task.sequences(rng, count), np.int32(BOUNDARY_ID))
        for count in (_RECALL_VALID, _RECALL_TRAIN)
    )
    train.flags.writeable = valid.flags.writeable = False
    preview = tuple(vocabulary.decode(train[1 : PREVIEW_TOKENS + 1]))
    report = Report("utf-8", len(train) + len(valid) - 2, 0.0, preview)
    sentence = tokenizer.join(vocabulary.decode(valid[1 : lag + 3]))
    return Corpus("recall", tokenizer, vocabulary, train, valid, sentence, report, task)
