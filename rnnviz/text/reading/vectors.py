"""Reads pre-trained word vectors: GloVe's, word2vec's and fastText's text formats."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, no_progress
from rnnviz.text.limits import MAX_VECTOR_LENGTH
from rnnviz.text.reading.files import display_name, read_head, unpacked
from rnnviz.text.tokens.normalise import canonical, plain_typography
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID, Vocabulary

_NUMERALS = b"0123456789.+-eE "
_LONGEST_LINE = 40 * MAX_VECTOR_LENGTH
_SAMPLED_ROWS = 50
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class PretrainedVectors:
    matrix: NDArray[np.float32]  # (C, D); zero where the file has no vector
    found: NDArray[np.bool_]  # (C,)
    skipped: tuple[int, ...]  # the lines that are not one token and D numbers

    @property
    def coverage(self) -> float:
        """The share of the vocabulary that has a vector, the two special tokens aside."""
        ordinary = self.found[BOUNDARY_ID + 1 :]
        return int(ordinary.sum()) / max(1, len(ordinary))


def read_vectors(
    path: str | Path, vocabulary: Vocabulary, progress: Progress = no_progress
) -> PretrainedVectors:
    """Keeps only the vocabulary's rows. An exact match beats one that differs in case."""
    path = Path(path).expanduser()
    name = display_name(path)
    wanted = defaultdict(list)
    for index, token in enumerate(vocabulary.tokens):
        wanted[_folded(token)].append(index)
    wanted["</s>"].append(BOUNDARY_ID)
    rows: dict[int, list[float]] = {}
    exact: set[int] = set()
    skipped = []
    total = 0
    for line, token, numbers in _rows(path, name, progress):
        total += 1
        indices = wanted.get(_folded(token), ())
        values = _finite_numbers(numbers) if numbers and indices else None
        if not numbers or (indices and not values):
            skipped.append(line)
        if not values:
            continue
        for index in indices:
            same = token == vocabulary.tokens[index]
            if index not in rows or (same and index not in exact):
                rows[index] = values
            if same:
                exact.add(index)
    if len(skipped) > total / 2:
        raise _not_vectors(name, skipped[0])
    if not rows:
        raise RnnvizError(
            "“{name}” has a vector for none of the vocabulary's tokens. Check its language, and "
            "that the tokens are words.",
            name=name,
        )
    kept = np.array(list(rows.values()), dtype=np.float32)
    matrix = np.zeros((len(vocabulary), kept.shape[1]), dtype=np.float32)
    matrix[list(rows)] = kept
    return PretrainedVectors(
        matrix, np.isin(np.arange(len(vocabulary)), list(rows)), tuple(skipped)
    )


def _folded(token: str) -> str:
    return (token if token.isascii() else plain_typography(token)).lower()


def _rows(path: Path, name: str, progress: Progress) -> Iterator[tuple[int, str, bytes]]:
    """Each row's line number, token and unparsed numbers, which are empty for an odd row."""
    lines = _lines(path, name, progress)
    first = list(islice(lines, _SAMPLED_ROWS))
    if not first:
        return
    fields = first[0][1].split()
    if len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields):
        length = int(fields[1])  # word2vec's header gives the number of rows, and their length
        first = first[1:]
    else:
        length = Counter(len(row.split()) - 1 for _, row in first).most_common(1)[0][0]
    if not 0 < length <= MAX_VECTOR_LENGTH:
        raise _not_vectors(name, 1)
    for line, row in chain(first, lines):
        token, _, numbers = (b" ".join(row.split()) if b"  " in row else row).partition(b" ")
        odd = numbers.count(b" ") != length - 1 or numbers.translate(None, _NUMERALS)
        yield line, canonical(token.decode("utf-8", "replace")), b"" if odd else numbers


def _lines(path: Path, name: str, progress: Progress) -> Iterator[tuple[int, bytes]]:
    if path.is_file() and b"\0" in read_head(path):
        raise _not_vectors(name, 1)
    with unpacked(path) as (file, share):
        for line, row in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
            if len(row) == _LONGEST_LINE:
                raise _not_vectors(name, line)
            if line % 500 == 1:
                progress(share())
            if row := row.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ").strip():
                yield line, row
    progress(1.0)


def _finite_numbers(numbers: bytes) -> list[float] | None:
    try:
        values = [float(field) for field in numbers.split(b" ")]
    except ValueError:
        return None
    return values if all(abs(value) <= _LARGEST for value in values) else None


def _not_vectors(name: str, line: int) -> RnnvizError:
    return RnnvizError(
        "Line {line} of “{name}” is not a word vector. Give a UTF-8 text file with a token and up "
        "to {limit:,} numbers on each line; binary .bin files cannot be read.",
        name=name,
        line=line,
        limit=MAX_VECTOR_LENGTH,
    )
