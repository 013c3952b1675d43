"""Checkpoints kept along a run, for rewinding and branching."""

import math
from collections.abc import Sequence
from typing import Protocol

from rnnviz.training.state import Checkpoint

BUDGET = 48 << 20  # bytes
_FEWEST = 2
_MOST = 200


class Training(Protocol):
    """What is needed of a trainer."""

    update: int

    @property
    def unsteady(self) -> bool: ...

    def checkpoint(self) -> Checkpoint: ...


def is_milestone(update: int) -> bool:
    """Whether it is 0, 10, 100, 1,000 and so on. These moments are the last to be dropped."""
    return update != 1 and str(update).rstrip("0") in ("", "1")


class Checkpoints:
    """Keeps as many as the budget holds, densest early on, where the model changes fastest."""

    def __init__(self, kept: tuple[Checkpoint, ...] = (), budget: int = BUDGET) -> None:
        self.kept = kept
        self.budget = budget

    def consider(self, trainer: Training) -> None:
        last = self.kept[-1].update if self.kept else None
        due = last is None or trainer.update >= last + max(5, last // 32)
        if due or is_milestone(trainer.update) or trainer.unsteady:
            self.keep(trainer)

    def keep(self, trainer: Training) -> None:
        checkpoint = trainer.checkpoint()
        kept = [*(m for m in self.kept if m.update < checkpoint.update), checkpoint]
        room = min(_MOST, max(_FEWEST, self.budget // checkpoint.nbytes))
        self.kept = thinned(kept, room)


def thinned(moments: Sequence[Checkpoint], room: int) -> tuple[Checkpoint, ...]:
    """At most `room` of them, which must be two or more."""
    kept = list(moments)
    while len(kept) > room:
        del kept[_least_missed(kept)]
    return tuple(kept)


def _least_missed(kept: list[Checkpoint]) -> int:
    """The index of the one that would leave the smallest gap. The first and the last stay."""

    def importance(index: int) -> tuple[bool, float]:
        gap = math.sqrt(kept[index + 1].update) - math.sqrt(kept[index - 1].update)
        return is_milestone(kept[index].update), gap

    return min(range(1, len(kept) - 1), key=importance)
