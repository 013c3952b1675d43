"""Every unit's values over stretches of a corpus, with the state carried as in training."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.cells.base import Named
from rnnviz.model.intervention import Held, Hold
from rnnviz.model.network import unroll
from rnnviz.progress import Progress, no_progress

STRETCH = 256  # a text is always cut at the same places, so a token has one value in every view
_WARM_UP = 128  # tokens read before each stretch
_PRODUCTS, _VALUES = 4e9, 6e6  # bounds on a scan's time and memory
_VALUES_AT_ONCE = 1 << 21
_ALIKE = 4  # contexts that end in this many equal tokens are listed once
_CANDIDATES = 2000


@dataclass(frozen=True, eq=False)
class Scan:
    ids: Ints  # the whole text
    positions: Ints  # those that were read, in order
    layers: tuple[Named, ...]  # each signal just after reading each of them, (positions, H)

    def state(self, parts: tuple[str, ...]) -> Floats:
        """All the layers' states side by side."""
        return np.hstack([layer[part] for layer in self.layers for part in parts])

    def around(self, row: int, reach: int) -> range:
        """The rows near one that follow each other in the text."""
        rows = np.arange(max(0, row - reach), min(len(self.positions), row + reach + 1))
        rows = rows[self.positions[rows] - self.positions[row] == rows - row]
        return range(rows[0], rows[-1] + 1)

    def highest(self, values: Floats, count: int) -> list[int]:
        """The rows with the highest values, best first, and each context only once."""
        order = np.argsort(-values, kind="stable")[:_CANDIDATES]
        found: dict[bytes, int] = {}
        for row in order[np.isfinite(values[order])].tolist():
            end = self.positions[row] + 1
            found.setdefault(self.ids[max(0, end - _ALIKE) : end].tobytes(), row)
            if len(found) == count:
                break
        return list(found.values())


def spread(model: Model, ids: Ints, tokens: int) -> Ints:
    """Stretches from all over the text: about `tokens` in all, or fewer for a large model."""
    shape = model.architecture
    products = shape.layers * shape.stacked * shape.hidden
    affordable = min(tokens, _PRODUCTS / products, _VALUES / (shape.layers * shape.stacked))
    total = -(-len(ids) // STRETCH)
    count = int(np.clip(affordable / STRETCH, min(2, total), total))
    return np.arange(count) * total // count


def scan(model: Model, ids: Ints, stretches: Ints, progress: Progress = no_progress) -> Scan:
    warm_up = max(_WARM_UP, model.task.longest)
    resets = model.settings.state == "reset" or model.corpus.answers is not None
    steps = np.arange(-warm_up, STRETCH)[:, None]
    lanes = max(1, _VALUES_AT_ONCE // (len(steps) * model.architecture.stacked))
    pieces: list[list[Named]] = []
    for first in range(0, len(stretches), lanes):
        progress(first / len(stretches))
        at = stretches[first : first + lanes] * STRETCH + steps
        inputs = ids[at.clip(0, len(ids) - 1)]
        fresh = (at == 0) | ((inputs == model.vocabulary.boundary) & resets)
        clamps = model.hold()
        with np.errstate(all="ignore"):
            record = unroll(model.weights, inputs, hold=partial(_hold, fresh, clamps))
        wanted = ((steps >= 0) & (at < len(ids))).T
        pieces.append([])
        for n, layer in enumerate(record.chains):
            # As computed, and not the zeros that the next sentence starts from.
            signals = {name: layer.computed[name] for name in layer.signals}
            if clamps and (clamped := clamps(n, 0)):
                parts = signals.keys() & model.cell.state
                signals |= {p: np.where(clamped.units, clamped.values, signals[p]) for p in parts}
            by_lane = {name: values.swapaxes(0, 1) for name, values in signals.items()}
            pieces[-1].append({name: values[wanted] for name, values in by_lane.items()})
    positions = (stretches[:, None] * STRETCH + np.arange(STRETCH)).ravel()
    layers = tuple(
        {name: np.concatenate([piece[name] for piece in layer]) for name in layer[0]}
        for layer in zip(*pieces, strict=True)
    )
    return Scan(ids, positions[positions < len(ids)], layers)


def sample(model: Model, ids: Ints, tokens: int, progress: Progress = no_progress) -> Scan:
    return scan(model, ids, spread(model, ids, tokens), progress)


def _hold(fresh: Flags, clamps: Hold | None, chain: int, t: int) -> Held | None:
    """Zeroes the state ahead of each step that starts afresh."""
    clamped = clamps(chain, t) if clamps else None
    ending = fresh[(t + 1) % len(fresh), :, None]
    return Held(ending, 0.0).over(clamped) if ending.any() else clamped
