"""Texts that each have an answer: a label, a tag for each token, or a translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from rnnviz.text.tokens.normalise import canonical_chunks
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import Ids, Vocabulary

ARROW = "→"  # between a typed text and its answer
END = -1
Indices = NDArray[np.intp]


class AnswerForm(Enum):
    """What a file gives beside each text. It decides which formats and columns are looked for."""

    LABEL = auto()  # one of a few values
    TAGS = auto()  # one value for each token
    TEXT = auto()


@dataclass(frozen=True, eq=False)
class Answers:
    """For the texts of a corpus, which lie between its boundaries, in the same order."""

    task: str
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    train: Ids  # starts with END, and has one after each answer
    valid: Ids
    # The held-out texts and answers with their unknown tokens too. A run file does not keep them.
    valid_tokens: Sequence[tuple[tuple[str, ...], tuple[str, ...]]] = ()


@dataclass(frozen=True, eq=False)
class Rows:
    """A stream seen as the rows between its separators."""

    ids: Ids
    starts: Indices
    lengths: Indices

    @classmethod
    def of(cls, ids: Ids, separator: int) -> "Rows":
        edges = np.flatnonzero(ids == separator)
        return cls(ids, edges[:-1] + 1, np.diff(edges) - 1)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> Ids:
        return self.ids[self.starts[row] : self.starts[row] + self.lengths[row]]

    def padded(self, rows: Indices, before: int = 0, after: int = 0) -> tuple[Indices, Indices]:
        """Those rows side by side, (T, B), and their lengths. Separators may be taken too."""
        lengths = self.lengths[rows] + before + after
        steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        return self.ids[self.starts[rows] - before + steps].astype(np.intp), lengths


@dataclass(frozen=True, eq=False)
class Examples:
    texts: Rows
    answers: Rows

    def __len__(self) -> int:
        return len(self.texts)


def stream(rows: Sequence[Ids], separator: int) -> Ids:
    between = np.array([separator], np.int32)
    ids = np.concatenate([between, *(part for row in rows for part in (row, between))])
    ids.flags.writeable = False
    return ids


def tokens_of(text: str, tokenizer: Tokenizer) -> list[str]:
    """One example is one text, however many sentences or lines it has."""
    chunks = canonical_chunks([" ".join(text.replace(ARROW, "->").split())])
    boundary = tokenizer.boundary
    return [token for part in tokenizer.stream(chunks) for token in part if token != boundary]
