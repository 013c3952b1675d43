"""Write letters backward."""

from random import Random

import numpy as np

from rnnviz.i18n import translatable
from rnnviz.tasks.example_batches import HeldOutExamples
from rnnviz.tasks.lengths import LengthTrial
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.translate import Translate
from rnnviz.text.corpora.drills import REVERSE, REVERSED_LETTERS


class Reverse(Translate):
    def length_trial(self, settings: TaskSettings) -> LengthTrial:
        def examples(letters: int, count: int) -> HeldOutExamples:
            made = self.examples_of(REVERSE.examples(Random(letters), letters, letters, count))
            return HeldOutExamples(made, np.arange(count), self.batch, self.banned_output)

        return LengthTrial(
            translatable("letters"),
            REVERSED_LETTERS,
            range(1, REVERSE.most + 1),
            translatable("outputs that are right, given the true ones before"),
            1 / 26,
            examples,
        )
