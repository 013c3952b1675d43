"""The tokens that a model knows, and their numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

UNKNOWN = "<unk>"
BOUNDARY = "<s>"  # for characters, the newline is the boundary instead
UNKNOWN_ID = 0
BOUNDARY_ID = 1
ABSENT = -1

Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Vocabulary:
    """The unknown token, the boundary, then the rest by falling frequency.

    Labels have neither of the two, and a model from elsewhere has its own order.
    """

    tokens: tuple[str, ...]
    unknown: int = UNKNOWN_ID  # or ABSENT
    boundary: int = BOUNDARY_ID
    end: int = ABSENT  # a model from elsewhere may end a text with a token of its own, like </s>

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def encode(self, tokens: Iterable[str]) -> Ids:
        return np.fromiter(map(self._ids.get, tokens, repeat(self.unknown)), np.int32)

    def decode(self, ids: Iterable[int | np.integer]) -> list[str]:
        return [self.tokens[index] for index in ids]

    def masked(self, tokens: Iterable[str]) -> list[str]:
        """With <unk> in place of each token that is outside the vocabulary."""
        return [token if token in self else UNKNOWN for token in tokens]
