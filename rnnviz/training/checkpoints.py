"""Checkpoints kept along a run, for rewinding and branching."""

import math
from typing import Protocol

from rnnviz.training.state import Checkpoint

BUDGET = 48 << 20  # bytes
_FEWEST, _MOST = 2, 200


class Training(Protocol):
    """What is needed of a trainer."""

    update: int

    @property
    def unsteady(self) -> bool: ...

    def checkpoint(self) -> Checkpoint: ...


def is_milestone(update: int) -> bool:
    """0, 10, 100, 1,000 and so on: the last moments to be thinned out."""
    return update != 1 and str(update).rstrip("0") in ("", "1")


class Checkpoints:
    """Keeps as many as the budget holds, densest early on, where the model changes fastest."""

    def __init__(self, kept: tuple[Checkpoint, ...] = (), budget: int = BUDGET) -> None:
        self.kept, self.budget = kept, budget

    def consider(self, trainer: Training) -> None:
        last = self.kept[-1].update if self.kept else None
        due = last is None or trainer.update >= last + max(5, last // 32)
        if due or is_milestone(trainer.update) or trainer.unsteady:
            self.keep(trainer)

    def keep(self, trainer: Training) -> None:
        checkpoint = trainer.checkpoint()
        kept = [*(m for m in self.kept if m.update < checkpoint.update), checkpoint]
        room = min(_MOST, max(_FEWEST, self.budget // checkpoint.nbytes))
        while len(kept) > room:
            places = [math.sqrt(moment.update) for moment in kept]
            worth = [
                (is_milestone(kept[i].update), places[i + 1] - places[i - 1], i)
                for i in range(1, len(kept) - 1)
            ]
            del kept[min(worth)[-1]]
        self.kept = tuple(kept)
