"""A linear cell's states, found in log₂ T rounds instead of T steps (Hillis and Steele 1986).

Two steps in a row, x → A₁ x + b₁ and then x → A₂ x + b₂, are one step with A₂ A₁ and A₂ b₁ + b₂.
"""

from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.linear_steps import LinearSteps
from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.chain import ChainRecord
from rnnviz.progress import Progress, no_progress

PIECE = 16  # steps
_MOST_ENTRIES = 256  # of the memory, that act on each other
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class ParallelScan:
    """Of the n entries of the memory that one unit's value depends on, with its own first."""

    part: str
    steps: range  # in the order in which the chain took them
    entries: Ints  # of the flattened memory
    A: Floats  # at the start and after each round, (rounds + 1, T, n, n)
    b: Floats  # (rounds + 1, T, n)
    loop: Floats  # the states that the ordinary loop found, (T, n)
    from_zero: bool  # if not, the first b includes what its step keeps of the state before

    @property
    def rounds(self) -> int:
        return len(self.b) - 1

    @property
    def difference(self) -> float:
        return float(np.abs(self.b[-1] - self.loop).max())

    def as_numbers(self) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
        """A, b and the loop's state, with one number for each step.

        A pair that only shrinks and turns is a complex number. Any other A has no one number,
        and b is then that of the first entry.
        """
        A = self.A
        if len(self.entries) == 1:
            return A[..., 0, 0], self.b[..., 0], self.loop[:, 0]
        if len(self.entries) == 2 and np.allclose(A[..., 1], A[..., ::-1, 0] * [-1, 1]):
            # The entry that comes first in the memory is the real part.
            parts = np.array([1, 1j])[np.argsort(self.entries)]
            return A[..., 0] @ parts / parts[0], self.b @ parts, self.loop @ parts
        return None, self.b[..., 0], self.loop[:, 0]


def scan_rounds(A: Floats, b: Floats) -> tuple[Floats, Floats]:
    """In each round, every step joins itself to the one that lies `gap` before it, all at once."""
    every_A = [A]
    every_b = [b]
    gap = 1
    while gap < len(b):
        b = np.concatenate((b[:gap], np.einsum("tij,tj->ti", A[gap:], b[:-gap]) + b[gap:]))
        A = np.concatenate((A[:gap], A[gap:] @ A[:-gap]))
        every_A.append(A)
        every_b.append(b)
        gap *= 2
    return np.array(every_A), np.array(every_b)


def piece_of(chain: ChainRecord, t: int) -> range:
    """A long text is scanned a piece at a time. This is the piece that has step t."""
    size = PIECE // 2 if chain.cell.in_pairs else PIECE  # a pair's numbers need twice the room
    end = chain.steps.index(t) // size * size + size
    return chain.steps[:end][-size:]


def parallel_scan(
    chain: ChainRecord, steps: range, unit: int, progress: Progress = no_progress
) -> ParallelScan:
    linear = LinearSteps(chain)
    t = np.array(steps)
    with np.errstate(all="ignore"):
        entries, A = _factors(linear, steps, unit, progress)
        b = linear.added(t, 0 * t).reshape(len(t), -1)[:, entries]
        start = linear.before[t[0], 0].ravel()[entries]
        b[0] += A[0] @ start
        every_A, every_b = scan_rounds(A, b)
    loop = linear.after[t, 0].reshape(len(t), -1)[:, entries]
    return ParallelScan(linear.part, steps, entries, every_A, every_b, loop, not start.any())


def _factors(
    linear: LinearSteps, steps: range, unit: int, progress: Progress
) -> tuple[Ints, Floats]:
    """The entries that the unit depends on, and each step's A among those."""
    size = int(np.prod(linear.shape))
    entries = np.arange(size).reshape(linear.shape[0], -1)[unit]
    while len(entries) <= _MOST_ENTRIES:
        A = []
        needed = np.zeros(size, bool)
        for done, t in enumerate(steps):
            for some in np.array_split(entries, 1 + (len(entries) - 1) * size // _VALUES_AT_ONCE):
                progress(done / len(steps))
                rows = linear.rows_of_A(some, t)
                needed |= (np.abs(rows) > 0).any(axis=0)
                A.append(rows[:, entries])
        needed[entries] = False
        if not needed.any():
            return entries, np.concatenate(A).reshape(len(steps), len(entries), len(entries))
        entries = np.concatenate((entries, np.flatnonzero(needed)))
    raise RnnvizError(
        "Each unit depends on more than {most} numbers of the state, which is too many to show "
        "the scan. Try fewer hidden units.",
        most=_MOST_ENTRIES,
    )
