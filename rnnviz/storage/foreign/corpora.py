"""The corpus of an imported model: its own tokens, with or without a text to train on."""

from dataclasses import replace
from itertools import islice

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.own_columns import OwnColumns
from rnnviz.analysis.prediction import continued, generate
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress
from rnnviz.storage.foreign.files import Found
from rnnviz.storage.foreign.vocabularies import output_tokens
from rnnviz.storage.saved_numbers import read_numbers
from rnnviz.tasks.numbers.task import with_numbers
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus, Report, TextOptions
from rnnviz.text.examples import END, Answers, stream
from rnnviz.text.limits import MAX_INSPECTED_TOKENS, MAX_LAG
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN

_SAMPLES = 8
_COMMONEST = 8
_WAVE_ROWS = 32


def with_answers(corpus: Corpus, found: Found, has_decoder: bool) -> Corpus:
    """Adds an export's outputs to a corpus that has no text.

    A corpus is never empty, so this one holds a placeholder: the text <unk>, with an answer as long
    as the longest that the model was trained on. That length limits how long a translation can be.
    """
    tokenizer, outputs = output_tokens(found, corpus.tokenizer, has_decoder)
    length = 1
    if has_decoder:
        length = found.described("longest_answer", int)
        if not 0 < length <= MAX_INSPECTED_TOKENS:  # version 0.1.0 did not record it
            length = MAX_INSPECTED_TOKENS
    vocabulary = corpus.vocabulary
    if vocabulary.unknown in (ABSENT, vocabulary.boundary):
        raise RnnvizError("“{token}” is not one token of the vocabulary.", token=UNKNOWN)
    text = stream([np.array([vocabulary.unknown], np.int32)], vocabulary.boundary)
    answer = stream([np.zeros(length, np.int32)], END)
    answers = Answers(found.metadata["task"], outputs, tokenizer, answer, answer)
    return replace(corpus, train=text, valid=text, answers=answers)


def without_rows(found: Found) -> Corpus:
    """An export's columns and their scales. A corpus is never empty, so it holds a plain wave."""
    try:
        saved = found.described("numbers", dict)
        length = min(saved["length"], MAX_LAG) or _WAVE_ROWS
        rows = 2 * length * -(-_WAVE_ROWS // length)
        wave = np.sin(np.arange(rows) / 2)[:, None] * saved["usual_change"] + saved["mean"]
        saved |= {"split": rows // 2, "other_split": None}
        numbers = read_numbers(saved, {"numbers.values": wave.round(4)})
        corpus = Corpus.of_numbers(found.name, numbers, Report("utf-8", 0, 0.0, ()))
        if numbers.task == found.metadata["task"] and task_of(corpus).is_sound():
            corpus = with_numbers(task_of(corpus)).corpus_of(numbers, Document(found.name))
            return replace(corpus, report=replace(corpus.report, tokens=0))
    except (ValueError, TypeError, KeyError):
        pass
    raise RnnvizError("“{name}” does not say rightly which numbers it reads.", name=found.name)


def with_text(
    corpus: Corpus, found: Found, source: Source, options: TextOptions, progress: Progress
) -> Corpus:
    """Reads the source in the model's own tokens, and from the columns that it learnt from."""
    task = task_of(corpus)
    names = found.metadata
    own = OwnColumns(names.get("text_column"), names.get("answer_column"), may_ask=False)
    return own.read_corpus(source, options, lambda one: task.with_data(source, one, progress))


def example_text(model: Model) -> str:
    """Something for the views to show when there is no corpus."""
    texts = _written_by(model) if Has.ONE_VOCABULARY in model.has else [_commonest_tokens(model)]
    for text in (*texts, *model.vocabulary.tokens):
        tokens = model.split(text)
        if tokens and all(token in model.vocabulary for token in tokens):
            return text
    raise RnnvizError("No text can be cut into this vocabulary's tokens. Choose other tokens.")


def _written_by(model: Model) -> list[str]:
    """A few samples, the longest first."""
    rng = np.random.default_rng(0)
    length = 32 if model.tokenizer.kind == "char" else 12
    samples = [generate(model, "", length, rng, 0.7, whole=True) for _ in range(_SAMPLES)]
    return [continued(model, "", tokens) for tokens in sorted(samples, key=len, reverse=True)]


def _commonest_tokens(model: Model) -> str:
    """An export lists its tokens by falling frequency."""
    words = (token for token in model.vocabulary.tokens if token.isalnum())
    return model.tokenizer.join(islice(words, _COMMONEST))
