"""The equations of the selected step, with its numbers in them."""

import re

import numpy as np
from PySide6.QtCore import QSize

from rnnviz.analysis.notation import CONTEXT, Notation
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.track import Track
from rnnviz.gui.kit.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.kit.widgets import scrolling
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.network_parts import chain_name, decoder_reads
from rnnviz.gui.views.walk.worked_lines import WorkedLine, WorkedLines
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.model.cells.packing import input_names
from rnnviz.storage.tables import Table

_MOST_NUMBERS = 3  # of a vector
_LONGEST_TOKEN = 24
_DOUBLE_BRACKETS = re.compile(r"\((\([^()]*\))\)")  # as in σ((−1))


class MathsView(View):
    """Worked out on the spot for every frame, so that it never lags the network above it."""

    hint_is_key = True
    hint_below = True

    def build(self) -> None:
        self.text = WorkedLines()
        self.text.setAccessibleName(tr("The equation, with its numbers"))
        self.add_canvas(self.text, place=False)
        self.body.addWidget(self.text if self.figure else scrolling(self.text))
        self._numbers: list[tuple[str, float]] = []

    def refresh(self, frame: Frame) -> None:
        t = self.inspection.selected
        unit = self.inspection.unit
        track = Track.of(frame.model, frame.passage).at(t)
        notation = Notation(track, t)
        chain = frame.record.chains[track.index]
        own_step = track.own_step(t)
        vectors = cell_values(chain, own_step, slice(unit, unit + 1))
        values = {symbol: float(v[0]) for symbol, v in vectors.items() if v.ndim == 1}
        hint = tr("unit {unit}, update {update:,}", unit=unit, update=frame.snapshot.update)
        if name := chain_name(frame.model, track.index):
            hint = f"{name}, {hint}"
        self.set_heading(html(tr("The maths at t = {t}"), t=t), hint)
        lines = [
            *_input_lines(frame, notation),
            *_state_lines(notation, values),
            *_attention_lines(frame, notation, unit),
            *_output_lines(frame, notation),
        ]
        if chain.held is not None and chain.held[own_step, 0, unit]:
            warning = tr("A what-if sets this unit, whatever the equations would give.")
            lines.insert(0, WorkedLine(numbers=warning))
        self._numbers = _cell_numbers(notation, unit, values) + _output_numbers(frame, notation)
        exactly = [html("{n} = {v}", n=name, v=exact(value)) for name, value in self._numbers]
        self.text.show_lines(lines, tip(*exactly))

    def table(self, frame: Frame) -> Table:
        return Table(("quantity", "value"), self._numbers)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(720, 340)


def _input_lines(frame: Frame, notation: Notation) -> list[WorkedLine]:
    """Where x and the previous state come from, if that is not plain."""
    track = notation.track
    lines = []
    if track.chain.below:
        lines.append(WorkedLine(f"{sub('x', notation.t)} = {notation.below}"))
    elif reading := decoder_reads(frame, notation.t):
        lines.append(WorkedLine(numbers=reading))
    if track.previous(notation.t) == "start":
        last_states = " + ".join(notation.last_states().values())
        lines.append(WorkedLine(f"{notation.before()} = {last_states}"))
    return lines


def _state_lines(notation: Notation, values: dict[str, float]) -> list[WorkedLine]:
    """The equations of the gates and the state."""
    cell = notation.cell
    numbers = constants(cell)

    def in_numbers(symbol: str) -> str:
        if symbol == "a":
            added = (fixed(values[name]) for name in ("Ux", "Ws", "b") if name in values)
            return " + ".join(added).replace("+ −", "− ")
        text = fixed(values[symbol]) if symbol in values else f"{numbers[symbol]:g}"
        return f"({text})" if text[0] in "−-" else text

    lines = []
    if not cell.equations:
        worked = "" if cell.blocks else f"= {in_numbers('a')}"
        lines.append(WorkedLine(f"{sub('a', notation.t)} = {notation.total}", worked))
    for symbol in equations_of(cell) or cell.state[::-1]:
        if symbol not in values:  # a matrix, of which a unit has a whole row
            lines.append(WorkedLine(notation.equation(symbol)))
            continue
        term = equations_of(cell).get(symbol)
        result = f"= <b>{fixed(values[symbol])}</b>"
        if term is not None and term.unit_by_unit:
            worked = _DOUBLE_BRACKETS.sub(r"\1", term.text(in_numbers, times="·"))
            result = f"= {worked} {result}"
        lines.append(WorkedLine(notation.equation(symbol), result))
    return lines


def _attention_lines(frame: Frame, notation: Notation, unit: int) -> list[WorkedLine]:
    """The weight of the state that gets the most attention, and the context."""
    attention = frame.record.attention
    if attention is None or not notation.track.is_decoder:
        return []
    t = notation.t
    row = notation.track.own_step(t)
    alpha = attention.alpha[0, row]
    k = int(alpha.argmax())
    largest = html(
        tr("largest for “{token}”: α({t},{k})"),
        token=shown(frame.passage.inputs[k])[:_LONGEST_TOKEN],
        t=t,
        k=k,
    )
    h = sub("h", "k")
    context = fixed(attention.context[0, row, unit])
    return [
        WorkedLine(
            f"α({t},k) = {sub('softmax', 'k')}({notation.query} · {h})",
            f"&nbsp; {largest} = <b>{number(alpha[k])}</b>",
        ),
        WorkedLine(f"{sub(CONTEXT, t)} = {sub('Σ', 'k')} α({t},k) {h}", f"= <b>{context}</b>"),
    ]


def _output_lines(frame: Frame, notation: Notation) -> list[WorkedLine]:
    t = notation.t
    trace = frame.trace
    if not trace.scored[t]:
        return [WorkedLine(numbers=tr("This step has no output."))]
    guess = sub("ô", t)
    E = sub("E", t)
    k, size = _first_gradient(frame, notation)
    gradient = f"‖∂{E}/∂{sub('s', k)}‖"
    arrivals = Notation(notation.track, k).arrivals(t)
    if arrivals.keys() == {"head"}:
        gradient += f" = ‖{arrivals['head']}‖"
    last = WorkedLine(gradient, f"= <b>{number(size)}</b>")
    if trace.prediction is not None:
        output = _in_brackets(trace.prediction[t])
        y = _in_brackets(frame.passage.y[t])
        return [
            WorkedLine(f"{guess} = V {notation.features}{notation.plus_bias('o')}"),
            WorkedLine(
                f"{E} = ½‖{guess} − {sub('y', t)}‖²",
                f"= ½‖{output} − {y}‖² = <b>{number(trace.loss[t])}</b>",
            ),
            last,
        ]
    token = frame.model.outputs.tokens[trace.target_ids[t]]
    target = html("{token}", token=shown(token)[:_LONGEST_TOKEN])
    return [
        WorkedLine(f"{guess} = softmax(V {notation.features}{notation.plus_bias('o')})"),
        WorkedLine(
            f"{E} = −ln {guess}[{sub('y', t)}]",
            f"= −ln {guess}[{target}] = −ln {number(trace.target_probability[t])}"
            f" = <b>{number(trace.loss[t])}</b>",
        ),
        last,
    ]


def _in_brackets(values: Floats) -> str:
    more = ", …" if len(values) > _MOST_NUMBERS else ""
    return f"({', '.join(map(number, values[:_MOST_NUMBERS]))}{more})"


def _first_gradient(frame: Frame, notation: Notation) -> tuple[int, float]:
    """The step k of this chain that is nearest to the loss, and ‖∂E_t/∂s_k‖."""
    track = notation.track
    k = track.read_by_head(notation.t)
    if k is None:
        k = notation.t
    return k, frame.traces[frame.model.row_of(track.index)].grad_state[notation.t, k]


def _cell_numbers(
    notation: Notation, unit: int, values: dict[str, float]
) -> list[tuple[str, float]]:
    t = notation.t
    cell = notation.cell
    previous = notation.track.previous(t)
    symbols = {f"{part}_before": f"{part}_{previous}" for part in cell.state}
    symbols |= {"Ux": f"(U x_{t})", "Ws": f"(W s_{previous})", "b": "b_s"}
    symbols |= {name: name for name in notation.track.shape.own_parameters}
    for name in values:
        if name not in symbols and name not in input_names(cell):
            symbols[name] = f"{name}_{t}"
    return [(f"{s}[{unit}]", values[name]) for name, s in symbols.items() if name in values]


def _output_numbers(frame: Frame, notation: Notation) -> list[tuple[str, float]]:
    t = notation.t
    trace = frame.trace
    weights = frame.model.weights
    if not trace.scored[t]:
        return []
    numbers = []
    if trace.attention is not None:
        alpha = trace.attention[notation.track.own_step(t)]
        numbers += [(f"α({t},{k})", weight) for k, weight in enumerate(alpha.tolist())]
    if trace.prediction is None:
        y = trace.target_ids[t]
        with np.errstate(all="ignore"):
            logit = weights.V[y] @ frame.record.all_features[t, 0]
            if weights.b_o is not None:
                logit += weights.b_o[y]
        numbers += [(f"z_{t}[y_{t}]", logit), (f"ô_{t}[y_{t}]", trace.target_probability[t])]
    else:
        for symbol, values in (("ô", trace.prediction[t]), ("y", frame.passage.y[t])):
            numbers += [(f"{symbol}_{t}[{i}]", value) for i, value in enumerate(values)]
    k, size = _first_gradient(frame, notation)
    return [
        *numbers,
        (f"E_{t}", trace.loss[t]),
        (f"‖∂E_{t}/∂s_{k}‖", size),
    ]
