"""Everything that happens as the network reads one text, forward and back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.display import coloured_tokens
from rnnviz.analysis.language_model import LanguageModel
from rnnviz.analysis.passage import Passage
from rnnviz.analysis.wired import add_running_verdicts, wired_rows
from rnnviz.i18n import tr
from rnnviz.model.arrays import Flags, Floats, Ints, norms
from rnnviz.model.bptt import Link, chains
from rnnviz.model.cells.base import for_U, for_W
from rnnviz.model.head import Readout, read_out
from rnnviz.model.network import Record
from rnnviz.model.reading import WiredRecord, backpropagate
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress

_GROUP_VALUES = 1 << 15
_DARKEST = 10  # nats


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The tables are T×T, indexed [t, k], and never truncated."""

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
    attention: Floats | None = None  # α, the decoder's steps × the encoder's

    def __repr__(self) -> str:
        steps, units = self.state.shape
        return f"<Trace: {steps:,} steps × {units:,} units, E = {self.loss.sum():.4g} nats>"

    def _repr_html_(self) -> str:
        """A fixed scale, so that two traces can be compared by eye."""
        steps = zip(self.inputs, self.targets, self.scored, self.loss.tolist(), strict=True)
        tokens = (
            (y, min(1, loss / _DARKEST), f"t = {t}, E = {loss:.3f}")
            if scored
            else (x, 0, f"t = {t}")
            for t, (x, y, scored, loss) in enumerate(steps)
        )
        caption = tr(
            "Darker is more surprising, up to {most} nats. E = {total:.3f} in all.",
            most=_DARKEST,
            total=self.loss.sum(),
        )
        return coloured_tokens(caption, tokens)


def read_passage(
    model: LanguageModel, passage: Passage, into: Weights | None = None
) -> tuple[Record, Readout]:
    """The forward pass, and what the backward pass starts from."""
    record = model.record_of(passage)
    with np.errstate(all="ignore"):
        return record, read_out(model.weights, record.s, passage.target_ids, passage.scored, into)


def _grouped(links: Iterable[Link]) -> Iterator[list[Link]]:
    """Several lags at a time: for a short text, NumPy's calls cost more than their work."""
    group: list[Link] = []
    for link in links:
        group.append(link)
        if len(group) * group[0].delta[0].size > _GROUP_VALUES:
            yield group
            group = []
    if group:
        yield group


def trace(model: LanguageModel, passage: Passage, progress: Progress = no_progress) -> Trace:
    """Of the inspected layer. A bidirectional one's two chains are joined."""
    row = model.row_of(model.layer_number)
    first, *reverse = traces(model, passage, progress)[1][
        row : row + 1 + model.settings.bidirectional
    ]
    for other in reverse:
        signals = {name: np.hstack((v, other.signals[name])) for name, v in first.signals.items()}
        tables = {
            name: np.hypot(table, getattr(other, name))
            for name, table in vars(first).items()
            if name.startswith("grad_") and table is not None
        }
        first = replace(first, state=signals["s"], signals=signals, **tables)
    return first


def traces(
    model: LanguageModel, passage: Passage, progress: Progress
) -> tuple[Record, tuple[Trace, ...]]:
    """One for each row of the network, from the bottom."""
    record, losses = model.record_of(passage), np.flatnonzero(passage.scored)
    with np.errstate(all="ignore"):
        guessed = add_running_verdicts(model, passage, record)
        reading = read_out(model.weights, record.s, passage.target_ids, passage.scored)
        if isinstance(record, WiredRecord):
            signals, tables = wired_rows(model, record, losses, reading.grad_s, progress)
        else:
            signals = [layer.signals for layer in record.layers]
            tables = _tables(record, losses, reading.grad_s, progress)
    alpha = record.wiring.alpha if isinstance(record, WiredRecord) else None
    guesses = tuple(
        t * int(g) for t, g in zip(model.outputs.decode(reading.guess_ids), guessed, strict=True)
    )
    return record, tuple(
        Trace(
            inputs=passage.inputs,
            targets=passage.targets,
            input_ids=passage.input_ids,
            target_ids=passage.target_ids,
            scored=passage.scored,
            state=own["s"],
            signals=own,
            loss=reading.loss,
            target_probability=np.where(guessed, np.exp(-reading.surprise), np.nan),
            guesses=guesses,
            guess_ids=reading.guess_ids,
            guess_probability=np.where(guessed, reading.guess_probability, np.nan),
            grad_state=by_s,
            grad_W=by_W,
            grad_U=by_U,
            grad_cell=by_c[0] if by_c else None,
            attention=None if alpha is None else alpha[0],
        )
        for own, (by_W, by_U, by_s, *by_c) in zip(signals, tables, strict=True)
    )


def _tables(record: Record, losses: Ints, grad_s: Floats, progress: Progress) -> Floats:
    """For each layer, the t × k tables of W's terms, U's terms, and each part of the state."""
    cell, T, done = record.layers[0].cell, len(grad_s), 0
    tables = np.zeros((len(record.layers), 2 + len(cell.state), T, T))
    for group in _grouped(chains(record, losses, grad_s[losses])):
        progress(done / (losses + 1).sum())
        k = np.concatenate([link.rows for link in group])
        t = np.concatenate([link.rows + link.lag for link in group])
        done += len(k)
        for index, table in enumerate(tables):
            delta = np.concatenate([link.delta[index] for link in group])
            table[0, t, k] = by_W = norms(for_W(cell, delta))
            table[1, t, k] = norms(for_U(cell, delta)) if cell.apart else by_W
            table[2:, t, k] = norms(np.concatenate([link.grad[index] for link in group], axis=1))
    for layer, table in zip(record.layers, tables, strict=True):
        # Each term has rank one, so its norm is the product of two vectors' norms.
        table[0] *= norms(layer.before["s"])
        table[1] *= 1 if layer.x is None else norms(layer.x)
    return tables


def text_gradient(model: LanguageModel, passage: Passage, truncate: int | None = None) -> Weights:
    """The gradient of E = Σ E_t, with the same named parts as the weights."""
    gradient = Weights.zeros(model.stored.architecture, np.float64)
    record, reading = read_passage(model, passage, into=gradient)
    with np.errstate(all="ignore"):
        return backpropagate(record, reading.grad_s, truncate, gradient)
