"""Reads pre-trained word vectors: GloVe's, word2vec's and fastText's text formats."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, no_progress
from rnnviz.text.files import display_name, read_head, unpacked
from rnnviz.text.limits import MAX_VECTOR_LENGTH
from rnnviz.text.normalise import canonical, plain_typography
from rnnviz.text.vocabulary import BOUNDARY_ID, Vocabulary

_NUMERALS = b"0123456789.+-eE "
_LONGEST_LINE = 40 * MAX_VECTOR_LENGTH
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Vectors:
    matrix: NDArray[np.float32]  # (C, D); zero where the file has no vector
    found: NDArray[np.bool_]  # (C,)

    @property
    def coverage(self) -> float:
        """The share of the vocabulary that has a vector, the two special tokens aside."""
        ordinary = self.found[BOUNDARY_ID + 1 :]
        return int(ordinary.sum()) / max(1, len(ordinary))


def read_vectors(
    path: str | Path, vocabulary: Vocabulary, progress: Progress = no_progress
) -> Vectors:
    """Keeps only the vocabulary's rows. An exact match beats one that differs in case."""
    path = Path(path).expanduser()
    name = display_name(path)
    wanted = defaultdict(list)
    for index, token in enumerate(vocabulary.tokens):
        wanted[_folded(token)].append(index)
    wanted["</s>"].append(BOUNDARY_ID)
    rows: dict[int, list[float]] = {}
    exact: set[int] = set()
    for line, token, numbers in _rows(path, name, progress):
        for index in wanted.get(_folded(token), ()):
            same = token == vocabulary.tokens[index]
            if index not in rows or (same and index not in exact):
                rows[index] = _numbers(numbers, name, line)
            if same:
                exact.add(index)
    if not rows:
        raise RnnvizError(
            "“{name}” has a vector for none of the vocabulary's tokens. Check its language, and "
            "that the tokens are words.",
            name=name,
        )
    values = np.array(list(rows.values()), dtype=np.float32)
    matrix = np.zeros((len(vocabulary), values.shape[1]), dtype=np.float32)
    matrix[list(rows)] = values
    return Vectors(matrix, np.isin(np.arange(len(vocabulary)), list(rows)))


def _folded(token: str) -> str:
    return (token if token.isascii() else plain_typography(token)).lower()


def _rows(path: Path, name: str, progress: Progress) -> Iterator[tuple[int, str, bytes]]:
    """Each row's line number, token and unparsed numbers."""
    length = 0
    for line, row in _lines(path, name, progress):
        if not length:
            fields = row.split()
            header = len(fields) == 2 and all(f.isdigit() and len(f) < 12 for f in fields)
            length = int(fields[1]) if header else _count_numbers(fields)
            if not 0 < length <= MAX_VECTOR_LENGTH:
                raise _not_vectors(name, line)
            if header:
                continue
        token, _, numbers = row.partition(b" ")
        if numbers.count(b" ") != length - 1 or b"  " in numbers or not numbers:
            token, numbers = _odd_row(row.split(), length, name, line)
        if numbers.translate(None, _NUMERALS):
            _numbers(numbers, name, line)
        yield line, canonical(token.decode("utf-8", "replace")), numbers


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


def _odd_row(fields: list[bytes], length: int, name: str, line: int) -> tuple[bytes, bytes]:
    """A row whose token has spaces in it, or a row of the wrong length."""
    count = _count_numbers(fields)
    if count != length:
        if len(fields) == length + 1:
            _numbers(b" ".join(fields[1:]), name, line)
        raise RnnvizError(
            "Line {line} of “{name}” has {count} numbers, where {length} are expected.",
            name=name,
            line=line,
            count=count,
            length=length,
        )
    return b" ".join(fields[:-length]), b" ".join(fields[-length:])


def _count_numbers(fields: list[bytes]) -> int:
    """How many fields follow the token, which ends at the first number after its start."""
    for index in range(1, len(fields)):
        if _number(fields[index]) is not None:
            return len(fields) - index
    return 0


def _number(field: bytes) -> float | None:
    try:
        return float(field)
    except ValueError:
        return None


def _numbers(numbers: bytes, name: str, line: int) -> list[float]:
    values = []
    for field in numbers.split(b" "):
        value = _number(field)
        if value is None or not abs(value) <= _LARGEST:
            raise RnnvizError(
                "Line {line} of “{name}” has “{value}” where a finite number is expected.",
                name=name,
                line=line,
                value=field[:40].decode("utf-8", "replace"),
            )
        values.append(value)
    return values


def _not_vectors(name: str, line: int) -> RnnvizError:
    return RnnvizError(
        "Line {line} of “{name}” is not a word vector. Give a UTF-8 text file with a token and up "
        "to {limit:,} numbers on each line; binary .bin files cannot be read.",
        name=name,
        line=line,
        limit=MAX_VECTOR_LENGTH,
    )
