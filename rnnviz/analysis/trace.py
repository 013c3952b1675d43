"""Everything that happens as the network reads one text, forward and back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rnnviz.analysis.language_model import LanguageModel, Passage
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.bptt import Link, chains, one_chain, summed_deltas
from rnnviz.model.cell import Cell
from rnnviz.model.network import spread_deltas
from rnnviz.model.output import Readout, read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress

_GROUP_VALUES = 1 << 15


@dataclass(frozen=True, eq=False)
class Trace:
    """The tables are T×T, indexed [t, k], zero where k > t, and never truncated."""

    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    input_ids: Ints
    target_ids: Ints
    scored: Flags  # which steps have a loss; the others' losses and table rows are zero
    state: Floats  # s_t, (T, H)
    signals: dict[str, Floats]  # s, and a gated cell's c and gates, each (T, H)
    loss: Floats  # E_t
    target_probability: Floats  # ô_t[y_t]
    guesses: tuple[str, ...]  # the likeliest token at each step
    guess_ids: Ints
    guess_probability: Floats
    grad_state: Floats  # ‖∂E_t/∂s_k‖
    grad_W: Floats  # the norm of step k's term of ∂E_t/∂W
    grad_U: Floats  # and of ∂E_t/∂U
    grad_cell: Floats | None  # ‖∂E_t/∂c_k‖, for an LSTM


def read_passage(
    model: LanguageModel, passage: Passage, into: Weights | None = None
) -> tuple[Cell, Readout]:
    """The forward pass, and what the backward pass starts from."""
    cell = model.read(passage.input_ids, passage.start)
    with np.errstate(all="ignore"):
        targets, scored = passage.target_ids, passage.scored
        return cell, read_out(model.weights, cell.after[0], targets, scored, into)


def input_norms(weights: Weights, ids: Ints) -> Floats:
    """‖x_k‖."""
    if weights.architecture.vector_size:
        return norms(weights.table[ids].astype(np.float64))
    return np.ones(len(ids))


def _grouped(links: Iterable[Link]) -> Iterator[list[Link]]:
    """Several lags at a time: for a short text, NumPy's calls cost more than their work."""
    group: list[Link] = []
    for link in links:
        group.append(link)
        if len(group) * group[0].delta.size > _GROUP_VALUES:
            yield group
            group = []
    if group:
        yield group


def trace(model: LanguageModel, passage: Passage, progress: Progress = no_progress) -> Trace:
    (cell, reading), T = read_passage(model, passage), len(passage)
    tables = np.zeros((2 + cell.parts, T, T))  # δ for W, δ for U, then each part of the state
    alone = passage.scored.sum() == 1  # then one chain is all there is
    with np.errstate(all="ignore"):
        links = (
            one_chain(cell, T - 1, reading.grad_s[-1:]) if alone else chains(cell, reading.grad_s)
        )
        for group in _grouped(links):
            progress(1 - (1 - group[0].lag / T) ** (1 if alone else 2))  # fewer chains go further
            # Row k of a link belongs to the loss at k + lag; one chain alone has just the last.
            k = np.concatenate(
                [np.arange(T - lag - len(delta), T - lag) for lag, _, delta in group]
            )
            t = k + np.repeat([link.lag for link in group], [len(link.delta) for link in group])
            delta = np.concatenate([link.delta for link in group])
            tables[0, t, k] = for_w = norms(cell.recurrent_delta(delta))
            tables[1, t, k] = norms(cell.input_delta(delta)) if cell.inner_bias else for_w
            tables[2:, t, k] = norms(np.concatenate([link.grad for link in group], axis=1))
        # Each term has rank one, so its norm is the product of two vectors' norms.
        tables[0] *= norms(cell.before[0])
        tables[1] *= input_norms(model.weights, passage.input_ids)
    return Trace(
        inputs=passage.inputs,
        targets=passage.targets,
        input_ids=passage.input_ids,
        target_ids=passage.target_ids,
        scored=passage.scored,
        state=cell.after[0],
        signals=cell.signals(),
        loss=reading.loss,
        target_probability=np.exp(-reading.surprise),
        guesses=tuple(model.vocabulary.decode(reading.guess_ids)),
        guess_ids=reading.guess_ids,
        guess_probability=reading.guess_probability,
        grad_state=tables[2],
        grad_W=tables[0],
        grad_U=tables[1],
        grad_cell=tables[3] if cell.parts == 2 else None,
    )


def text_gradient(model: LanguageModel, passage: Passage, truncate: int | None = None) -> Weights:
    """The gradient of E = Σ E_t, with the same named parts as the weights."""
    weights = model.weights
    into = Weights(weights.architecture, weights.table[:0], np.zeros_like(weights.dense))
    cell, reading = read_passage(model, passage, into)
    with np.errstate(all="ignore"):
        deltas = summed_deltas(cell, reading.grad_s, truncate)
        return spread_deltas(weights, cell, passage.input_ids[:, None], deltas, into).whole()
