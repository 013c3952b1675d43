"""The generated corpora whose examples can be made at any length."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from rnnviz.errors import RnnvizError

QUESTION = "?"
_LETTERS = len(string.ascii_lowercase)
_ITEMS_IN_A_TABLE = 25_000  # about; enough to score on, as training draws its own


@dataclass(frozen=True)
class Drill:
    example: Callable[[Random, int], tuple[str, str]]  # a text of that many items, and its answer
    most: int  # items in one example

    def examples(self, rng: Random, fewest: int, most: int, count: int) -> list[tuple[str, str]]:
        if most > self.most:
            raise RnnvizError(
                "An example of this corpus can have at most {most:,} items, not {items:,}.",
                most=self.most,
                items=most,
            )
        return [self.example(rng, rng.randint(fewest, most)) for _ in range(count)]

    def table(self, items: int) -> list[tuple[str, str]]:
        """The same examples every time, with from 1 to that many items."""
        return self.examples(Random(0), 1, items, max(200, 2 * _ITEMS_IN_A_TABLE // (items + 12)))


def _reversal(rng: Random, letters: int) -> tuple[str, str]:
    text = "".join(rng.choices(string.ascii_lowercase, k=letters))
    return text, text[::-1]


def _parity(rng: Random, length: int) -> tuple[str, str]:
    """Each bit's tag says whether the ones so far are odd or even in number."""
    bits = rng.choices((0, 1), k=length)
    tags = ("odd" if ones % 2 else "even" for ones in accumulate(bits))
    return " ".join(map(str, bits)), " ".join(tags)


def _pairs(rng: Random, count: int) -> tuple[str, str]:
    """Keys with their values, a question mark, and the same pairs in a new order."""
    keys = rng.sample(string.ascii_lowercase, count)
    values = rng.sample(string.ascii_uppercase, count)
    pairs = [f"{key} {value}" for key, value in zip(keys, values, strict=True)]
    return " ".join([*pairs, QUESTION, *rng.sample(pairs, count)]), ""


REVERSE = Drill(_reversal, 500)
PARITY = Drill(_parity, 1000)
PAIRS = Drill(_pairs, _LETTERS)
REVERSED_LETTERS = range(3, 21)  # how many the texts of the built-in corpus have


def reversals() -> list[tuple[str, str]]:
    return REVERSE.examples(Random(0), REVERSED_LETTERS[0], REVERSED_LETTERS[-1], 30_000)
