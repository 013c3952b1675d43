"""Every unit's values over stretches of a corpus, which is read as training reads it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rnnviz.analysis.chain_text import ChainText
from rnnviz.model.architecture import Architecture
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.cells.base import Named
from rnnviz.model.intervention import Held, Hold
from rnnviz.model.network import Record, read, unroll
from rnnviz.progress import Progress, no_progress

STRETCH = 256  # a text is always cut at the same places, so a token has one value in every view
_WARM_UP = 128  # tokens of running text that are read before each stretch
_MOST_PRODUCTS = 4e9  # bounds a sample's time
_MOST_VALUES = 6e6  # and its memory
_VALUES_AT_ONCE = 1 << 21
_ALIKE = 4  # contexts whose last so many tokens read are equal are listed once
_CANDIDATES = 2000
_GAP = -1  # in place of a position: an extra step that only sets the state to zero


@dataclass(frozen=True, eq=False)
class Scan:
    """Its arrays have a row for each position that was read."""

    text: ChainText
    positions: Ints  # in rising order
    chains: dict[int, Named]  # by chain, each signal just after it has read that token
    features: Floats | None  # what the head reads to guess there; None in an encoder

    @property
    def tokens(self) -> Ints:
        return self.text.ids[self.positions]

    def state(self) -> Floats:
        """All the chains' states side by side, without any part that is a matrix."""
        parts = self.text.model.cell.state
        chains = self.chains.values()
        return np.hstack([chain[part] for chain in chains for part in parts if part in chain])

    def example_starts(self, rows: range) -> Flags:
        """Which of those rows are the first of an example."""
        if not self.text.has_examples:
            return np.zeros(len(rows), bool)
        _, steps = self.text.locate(self.positions[rows])
        return np.equal(steps, 0)

    def around(self, row: int, reach: int) -> range:
        """The rows near one that follow each other in the text, and in the same example."""
        rows = np.arange(max(0, row - reach), min(len(self.positions), row + reach + 1))
        rows = rows[self.positions[rows] - self.positions[row] == rows - row]
        if self.text.has_examples:
            examples, _ = self.text.locate(self.positions[rows])
            rows = rows[examples == examples[row - rows[0]]]
        return range(rows[0], rows[-1] + 1)

    def last_read(self, row: int, count: int) -> Ints:
        """Up to `count` tokens that the inspected chain read last, in the order of the text."""
        position = self.positions[row]
        if self.text.role == "reverse":
            positions = np.arange(position, min(position + count, len(self.text)))
        else:
            positions = np.arange(max(0, position + 1 - count), position + 1)
        if self.text.has_examples:
            examples, steps = self.text.locate(positions)
            same = examples == examples[position - positions[0]]
            positions = positions[same & (steps >= 0)]
        return self.text.ids[positions]

    def highest(self, values: Floats, count: int, span: int = 1) -> list[int]:
        """The rows with the highest values, best first, and each context only once.

        A value may stand for the `span` rows that end at its own.
        """
        order = np.argsort(-values, kind="stable")[:_CANDIDATES]
        found: dict[bytes, int] = {}
        for row in order[np.isfinite(values[order])].tolist():
            read_last = row + 1 - span if self.text.role == "reverse" else row
            found.setdefault(self.last_read(read_last, _ALIKE).tobytes(), row)
            if len(found) == count:
                break
        return list(found.values())


class _Reading(NamedTuple):
    """One batch, and where in its record the wanted positions lie."""

    record: Record
    positions: Ints
    steps: Ints
    sequences: Ints


def stretch_count(text: ChainText) -> int:
    """The boundary that closes the last example is never read, so it begins no stretch."""
    length = len(text) - 1 if text.has_examples else len(text)
    return math.ceil(length / STRETCH)


def sample(text: ChainText, tokens: int, progress: Progress = no_progress) -> Scan:
    """Stretches from all over the text: about `tokens` in all, or fewer for a large model."""
    shape = text.model.architecture
    chains = len(shape.chains)
    by_time = _MOST_PRODUCTS / (chains * shape.step_cost)
    by_memory = _MOST_VALUES / (chains * shape.stacked)
    total = stretch_count(text)
    count = int(np.clip(min(tokens, by_time, by_memory) / STRETCH, min(2, total), total))
    return scan(text, np.arange(count) * total // count, progress)


def scan(text: ChainText, stretches: Ints, progress: Progress = no_progress) -> Scan:
    """Any stretches past the end of the text are left out."""
    stretches = stretches[stretches < stretch_count(text)]
    reader = _read_examples if text.has_examples else _read_running_text
    has_guesses = len(text.model.chains) - 1 in text.chains
    positions = []
    features = []
    signals: dict[int, list[Named]] = {index: [] for index in text.chains}
    with np.errstate(all="ignore"):
        for reading in reader(text, stretches, progress):
            positions.append(reading.positions)
            wanted = reading.steps, reading.sequences
            for index, pieces in signals.items():
                named = reading.record.chains[index].signals
                pieces.append({name: values[wanted] for name, values in named.items()})
            if has_guesses:
                features.append(_features(reading))
    order = np.argsort(np.concatenate(positions))
    chains = {index: _joined(pieces, order) for index, pieces in signals.items()}
    all_features = np.concatenate(features)[order] if has_guesses else None
    return Scan(text, np.concatenate(positions)[order], chains, all_features)


def _joined(pieces: list[Named], order: Ints) -> Named:
    return {name: np.concatenate([piece[name] for piece in pieces])[order] for name in pieces[0]}


def _features(reading: _Reading) -> Floats:
    record = reading.record
    shape = record.weights.architecture
    steps = reading.steps
    if shape.one_verdict and shape.bidirectional:  # it has no verdict before the text ends
        steps = record.lengths[reading.sequences] - 1
    return record.features[steps, reading.sequences]


def _sequences_at_once(shape: Architecture, steps: int) -> int:
    width = max(shape.stacked, shape.state_depth * shape.hidden)
    return max(1, _VALUES_AT_ONCE // (steps * width))


def _read_examples(text: ChainText, stretches: Ints, progress: Progress) -> Iterator[_Reading]:
    """Every example that reaches into a stretch is read whole, from a zero state."""
    model = text.model
    positions = (stretches[:, None] * STRETCH + np.arange(STRETCH)).ravel()
    positions = positions[positions < len(text)]
    examples, steps = text.locate(positions)
    needed = np.unique(examples)
    needed = needed[np.argsort(-text.most_steps(needed), kind="stable")]  # for little padding
    done = 0
    while done < len(needed):
        progress(done / len(needed))
        longest = int(text.most_steps(needed[done : done + 1])[0])
        group = np.sort(needed[done : done + _sequences_at_once(model.architecture, longest)])
        record = read(model.weights, text.batch(group), model.hold())
        wanted = np.isin(examples, group) & (steps >= 0)
        sequences = np.searchsorted(group, examples[wanted])
        yield _Reading(record, positions[wanted], steps[wanted], sequences)
        done += len(group)


def _read_running_text(text: ChainText, stretches: Ints, progress: Progress) -> Iterator[_Reading]:
    """Each stretch is one sequence, which begins with some of the text before it."""
    model = text.model
    walks = [_positions_to_read(text, stretch) for stretch in stretches.tolist()]
    longest = max(map(len, walks))
    at_once = _sequences_at_once(model.architecture, longest)
    for first in range(0, len(walks), at_once):
        progress(first / len(walks))
        group = walks[first : first + at_once]
        positions = np.full((longest, len(group)), _GAP)
        for sequence, walk in enumerate(group):
            positions[-len(walk) :, sequence] = walk
        hold = partial(_zero_in_gaps, positions == _GAP, model.hold())
        record = unroll(model.weights, text.ids[positions], hold=hold)
        steps, sequences = np.nonzero(positions >= stretches[first : first + at_once] * STRETCH)
        yield _Reading(record, positions[steps, sequences], steps, sequences)


def _positions_to_read(text: ChainText, stretch: int) -> Ints:
    """With a gap before each boundary, if training resets the state there."""
    start = stretch * STRETCH
    warm_up = max(_WARM_UP, text.model.task.longest)
    positions = np.arange(max(0, start - warm_up), min(start + STRETCH, len(text)))
    if text.model.settings.state != "reset":
        return positions
    boundaries = np.flatnonzero(text.ids[positions] == text.vocabulary.boundary)
    return np.insert(positions, boundaries, _GAP)


def _zero_in_gaps(gaps: Flags, clamps: Hold | None, chain: int, t: int) -> Held | None:
    clamped = clamps(chain, t) if clamps else None
    if not gaps[t].any():
        return clamped
    return Held(gaps[t, :, None], 0.0).over(clamped)
