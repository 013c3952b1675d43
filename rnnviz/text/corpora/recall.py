"""The recall task: see a symbol, wait through distractors, and say it again."""

from dataclasses import dataclass

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.text.limits import MAX_LAG
from rnnviz.text.tokens.vocabulary import BOUNDARY, BOUNDARY_ID, UNKNOWN, Ids, Vocabulary

SYMBOLS = "ABCDEFGH"
DISTRACTORS = "01234567"
QUESTION = "?"
NAME = "recall"
VOCABULARY = Vocabulary((UNKNOWN, BOUNDARY, *SYMBOLS, *DISTRACTORS, QUESTION))


@dataclass(frozen=True)
class RecallSequences:
    lag: int  # steps from the symbol to the question

    def __post_init__(self) -> None:
        if not 1 <= self.lag <= MAX_LAG:
            raise RnnvizError(
                "A lag of {lag} is not possible. Choose one from 1 to {most:,}.",
                lag=self.lag,
                most=MAX_LAG,
            )

    def sequences(self, rng: "np.random.Generator", count: int) -> Ids:
        """Rows of: boundary, symbol, lag - 1 distractors, question mark, the symbol again."""
        rows = np.empty((count, self.lag + 3), dtype=np.int32)
        rows[:, 0] = BOUNDARY_ID
        rows[:, 1] = rows[:, -1] = rng.choice(VOCABULARY.encode(SYMBOLS), count)
        rows[:, 2:-2] = rng.choice(VOCABULARY.encode(DISTRACTORS), (count, self.lag - 1))
        rows[:, -2] = VOCABULARY.tokens.index(QUESTION)
        return rows
