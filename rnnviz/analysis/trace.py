"""Everything that happens as the network reads one text, forward and back."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.analysis.display import coloured_tokens
from rnnviz.analysis.gradient_tables import GradientTables, gradient_tables
from rnnviz.analysis.model import Model
from rnnviz.i18n import tr
from rnnviz.model.arrays import Flags, Floats, Ints
from rnnviz.model.bptt import backpropagate
from rnnviz.model.cells.base import Named
from rnnviz.model.network import Record, read
from rnnviz.model.output import Readout, read_out
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.passage import Passage

_MOST_REREAD = 1 << 23  # values, for reading every beginning of a text afresh
_DARKEST = 10  # nats


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The tables are T×T, indexed [t, k], and never truncated.

    For numbers, the ids are empty and the probabilities NaN, and the last three fields are set.
    """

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
    grad_W: Floats | None  # the norm of step k's term of ∂E_t/∂W, if the cell has a W
    grad_U: Floats  # and of ∂E_t/∂U
    grad_cell: Floats | None  # ‖∂E_t/∂c_k‖, where c is all that the cell keeps besides s
    flow: dict[str, Floats]  # the root mean square of U x_t, of W s_{t-1}, and of s_t for V
    attention: Floats | None = None  # α, the decoder's steps × the encoder's
    x: Floats | None = None  # as the network reads it, (T, D)
    y: Floats | None = None  # scaled likewise, (T, C)
    prediction: Floats | None = None  # ô, (T, C)

    def __repr__(self) -> str:
        steps, units = self.state.shape
        unit = " nats" if self.x is None else ""
        return f"<Trace: {steps:,} steps × {units:,} units, E = {self.loss.sum():.4g}{unit}>"

    def _repr_html_(self) -> str:
        """A fixed scale, so that two traces can be compared by eye."""
        steps = zip(self.inputs, self.targets, self.scored, self.loss.tolist(), strict=True)
        tokens = (
            (y, min(1, loss / _DARKEST), f"t = {t}, E = {loss:.3f}")
            if scored
            else (x, 0, f"t = {t}")
            for t, (x, y, scored, loss) in enumerate(steps)
        )
        caption = tr("Darker is more surprising, up to {most} nats. E = {total:.3f} in all.")
        if self.x is not None:
            caption = tr("Darker is a larger loss, up to {most}. E = {total:.3f} in all.")
        return coloured_tokens(caption.format(most=_DARKEST, total=self.loss.sum()), tokens)


def read_passage(
    model: Model, passage: Passage, into: Weights | None = None
) -> tuple[Record, Readout]:
    """The forward pass, and what the head makes of each column of the time axis."""
    record = model.record_of(passage)
    features = record.all_features[:, 0]
    with np.errstate(all="ignore"):
        return record, read_out(model.weights, features, passage.y, passage.scored, into)


def at_features(record: Record, readout: Readout) -> Floats:
    """Where the walk back through a passage's record starts from, (T, 1, F)."""
    return readout.gradient[record.first_output :, None]


def text_gradient(model: Model, passage: Passage, truncate: int | None = None) -> Weights:
    """The gradient of E = Σ E_t, with the same named parts as the weights."""
    gradient = Weights.zeros(model.architecture, np.float64)
    record, readout = read_passage(model, passage, into=gradient)
    with np.errstate(all="ignore"):
        return backpropagate(record, at_features(record, readout), gradient, truncate)


def trace(model: Model, passage: Passage, progress: Progress = no_progress) -> Trace:
    """Of the inspected layer. A bidirectional one's two chains are joined."""
    _, rows = traces(model, passage, progress)
    row = model.row_of(model.chain)
    if not model.architecture.bidirectional:
        return rows[row]
    first = row - row % 2  # the inspected chain may be the reverse one
    forward, reverse = rows[first : first + 2]
    signals = {name: np.hstack((v, reverse.signals[name])) for name, v in forward.signals.items()}
    tables = {
        name: np.hypot(table, getattr(reverse, name))
        for name, table in vars(forward).items()
        if name.startswith("grad_") and table is not None
    }
    flow = {name: np.hypot(v, reverse.flow[name]) / np.sqrt(2) for name, v in forward.flow.items()}
    return replace(forward, state=signals["s"], signals=signals, flow=flow, **tables)


def traces(model: Model, passage: Passage, progress: Progress) -> tuple[Record, tuple[Trace, ...]]:
    """One for each row of the network, from the bottom."""
    record = model.record_of(passage)
    with np.errstate(all="ignore"):
        features, guessed = _features_for_guesses(model, passage, record)
        readout = read_out(model.weights, features, passage.y, passage.scored)
        losses = np.flatnonzero(passage.scored)
        tables = gradient_tables(model, record, losses, readout.gradient[losses], progress)
        flows = _flows_by_row(model, record)
    words = passage.name_guesses(readout.guesses, model.outputs)
    of_tokens = passage.numbers is None
    guesses = tuple(word if there else "" for word, there in zip(words, guessed, strict=True))

    def of_row(signals: Named, table: GradientTables, flow: Named) -> Trace:
        return Trace(
            inputs=passage.inputs,
            targets=passage.targets,
            input_ids=passage.input_ids,
            target_ids=passage.target_ids,
            scored=passage.scored,
            state=signals["s"],
            signals=signals,
            loss=readout.loss,
            target_probability=np.where(guessed & of_tokens, np.exp(-readout.surprise), np.nan),
            guesses=guesses,
            guess_ids=readout.guesses if of_tokens else passage.target_ids,
            guess_probability=np.where(guessed, readout.guess_probability, np.nan),
            grad_state=table.state,
            grad_W=table.W,
            grad_U=table.U,
            grad_cell=table.cell,
            flow=flow,
            attention=None if record.attention is None else record.attention.alpha[0],
            x=None if of_tokens else passage.x,
            y=None if of_tokens else passage.y,
            prediction=None if of_tokens else readout.guesses,
        )

    return record, tuple(map(of_row, _signals_by_row(model, record), tables, flows))


def _signals_by_row(model: Model, record: Record) -> list[Named]:
    """Zero where a row has no chain, as under a decoder's steps in a reverse row."""
    shape = (len(record.all_features), model.architecture.hidden)
    names = record.chains[0].signals
    rows: list[Named] = [{name: np.zeros(shape) for name in names} for _ in range(model.row_count)]
    for index, chain in enumerate(record.chains):
        for name, values in chain.signals.items():
            rows[model.row_of(index)][name][record.columns(index)] = values[:, 0]
    return rows


def _flows_by_row(model: Model, record: Record) -> list[Named]:
    """A cell without a W carries its previous state over as it is."""
    steps = len(record.all_features)
    rows: list[Named] = [{name: np.zeros(steps) for name in "UWV"} for _ in range(model.row_count)]
    for index, chain in enumerate(record.chains):
        carried = chain.before[0, :, 0]
        if chain.weights.W is not None:
            carried = carried @ chain.weights.W.T
        vectors = {"U": chain.x.times_U(chain.weights.U)[:, 0], "W": carried, "V": chain.s[:, 0]}
        for name, values in vectors.items():
            mean_square = np.einsum("ti,ti->t", values, values) / values.shape[1]
            rows[model.row_of(index)][name][record.columns(index)] = np.sqrt(mean_square)
    return rows


def _features_for_guesses(model: Model, passage: Passage, record: Record) -> tuple[Floats, Flags]:
    """What the head would read at each step, and which steps have a guess."""
    shape = model.architecture
    steps = np.arange(len(passage))
    if not (shape.one_verdict and shape.bidirectional):
        return record.all_features[:, 0], steps >= record.first_output
    # The reverse chain has read ahead, so a verdict so far needs each beginning read afresh.
    if len(steps) ** 2 * shape.stacked * len(shape.chains) > _MOST_REREAD:
        return record.features[:, 0], passage.scored
    beginnings = replace(passage.as_batch(len(steps)), lengths=steps + 1)
    features = read(model.weights, beginnings, model.hold(0)).features
    return features[steps, steps], np.ones(len(steps), bool)
