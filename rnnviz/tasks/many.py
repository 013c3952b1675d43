"""Reads many texts side by side, which is much quicker than one at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.heads import log_softmax
from rnnviz.model.intervention import Hold
from rnnviz.model.network import read, read_on
from rnnviz.model.output import logits
from rnnviz.model.weights import Weights

_TOKENS_AT_ONCE = 2048
_TEXTS_AT_ONCE = 48  # more are slower, as their record outgrows the processor's cache


class Translation(NamedTuple):
    ids: Ints  # without the boundary that ends it
    probability: float
    first_logits: Floats


def side_by_side(texts: Sequence[Ints]) -> Iterator[tuple[list[int], Batch]]:
    """Batches of texts of about one length, each with the indices of its texts."""
    rows: list[int] = []
    for row in sorted(range(len(texts)), key=lambda row: len(texts[row])):
        too_large = (len(rows) + 1) * len(texts[row]) > _TOKENS_AT_ONCE
        if rows and (too_large or len(rows) == _TEXTS_AT_ONCE):
            yield rows, _padded([texts[each] for each in rows])
            rows = []
        rows.append(row)
    if rows:
        yield rows, _padded([texts[each] for each in rows])


def _padded(texts: list[Ints]) -> Batch:
    lengths = np.array([len(text) for text in texts])
    inputs = np.zeros((lengths.max(), len(texts)), np.intp)
    for column, text in enumerate(texts):
        inputs[: len(text), column] = text
    return Batch(inputs, inputs, lengths=lengths)


@np.errstate(all="ignore")
def translate_greedily(
    weights: Weights,
    sources: Batch,
    limits: Ints,
    boundary: int,
    hold_from: Callable[[int], Hold | None],
) -> list[Translation]:
    """Writes the likeliest token at each step, until the boundary or each text's limit."""
    T, B = sources.inputs.shape
    first = np.full((1, B), boundary)
    batch = Batch(sources.inputs, first, lengths=sources.lengths, decoder_inputs=first)
    record = read(weights, batch, hold_from(0))
    first_logits = z = logits(weights, record.features[-1])

    written = np.zeros((limits.max(), B), np.intp)
    lengths = np.zeros(B, np.intp)
    log_probabilities = np.zeros(B)
    going = np.ones(B, bool)
    for step in range(len(written)):
        written[step] = z.argmax(axis=1)
        log_probabilities[going] += log_softmax(z[going]).max(axis=1)
        going &= written[step] != boundary
        lengths[going] += 1
        going &= lengths < limits
        if not going.any():
            break
        record = read_on(record, written[step][None], record.final_state(), hold_from(T + step + 1))
        z = logits(weights, record.features[-1])
    return [
        Translation(written[: lengths[b], b], float(np.exp(log_probabilities[b])), first_logits[b])
        for b in range(B)
    ]
