"""The equations of the selected step, with its numbers in them."""

import numpy as np
from PySide6.QtCore import QSize, Qt

from rnnviz.analysis.notation import CONTEXT, Notation
from rnnviz.analysis.step import cell_values
from rnnviz.analysis.track import Track
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.kit.widgets import STRETCH, column, label, panel, scrolling
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.network_parts import chain_name, decoder_reads
from rnnviz.i18n import tr
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.model.cells.packing import input_names
from rnnviz.storage.tables import Table

_INDENT = "&nbsp;" * 4
_LONGEST_TOKEN = 24
_ONE_LINE = 2  # an equation with more symbols than this has its numbers on a line of their own


class MathsView(View):
    """Worked out on the spot for every frame, so that it never lags the bars beside it."""

    hint_is_key = True
    hint_below = True

    def build(self) -> None:
        self.text = label(rich=True, wrap=True)
        self.text.setFont(theme.font(13))
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(scrolling(panel(column(self.text, STRETCH))))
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
            lines.insert(0, tr("A what-if sets this unit, whatever the equations would give."))
        self.text.setText("".join(f"<p style='margin:5px 0'>{line}</p>" for line in lines))
        self._numbers = _cell_numbers(notation, unit, values) + _output_numbers(frame, notation)
        self.text.setToolTip(tip(*(html("{n} = {v}", n=n, v=exact(v)) for n, v in self._numbers)))

    def table(self, frame: Frame) -> Table:
        return Table(("quantity", "value"), self._numbers)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(480, 340)


def _input_lines(frame: Frame, notation: Notation) -> list[str]:
    """Where x and the previous state come from, if that is not plain."""
    track = notation.track
    lines = []
    if track.chain.below:
        lines.append(f"{sub('x', notation.t)} = {notation.below}")
    elif reading := decoder_reads(frame, notation.t):
        lines.append(reading)
    if track.previous(notation.t) == "start":
        lines.append(f"{notation.before()} = {' + '.join(notation.last_states().values())}")
    return lines


def _state_lines(notation: Notation, values: dict[str, float]) -> list[str]:
    """The equations of the state. A cell of several blocks has too many to show its gates' too."""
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
        lines.append(f"{sub('a', notation.t)} = {notation.total}")
        if not cell.blocks:
            lines.append(f"{_INDENT}= {in_numbers('a')}")
    for symbol in equations_of(cell) or cell.state[::-1]:
        if symbol not in values:  # a matrix, of which a unit has a whole row
            lines.append(notation.equation(symbol))
            continue
        term = equations_of(cell).get(symbol)
        result = f"= <b>{fixed(values[symbol])}</b>"
        if term is None or not term.unit_by_unit:
            lines.append(f"{notation.equation(symbol)} {result}")
        elif symbol in cell.state or not cell.blocks:
            worked = f"= {term.text(in_numbers, times='·')} {result}"
            if len(term.symbols) > _ONE_LINE or "a" in term.symbols:
                lines += [notation.equation(symbol), _INDENT + worked]
            else:
                lines.append(f"{notation.equation(symbol)} {worked}")
    return lines


def _attention_lines(frame: Frame, notation: Notation, unit: int) -> list[str]:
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
        f"α({t},k) = {sub('softmax', 'k')}({notation.query} · {h})",
        f"{_INDENT}{largest} =&nbsp;<b>{number(alpha[k])}</b>",
        f"{sub(CONTEXT, t)} = {sub('Σ', 'k')} α({t},k) {h} =&nbsp;<b>{context}</b>",
    ]


def _output_lines(frame: Frame, notation: Notation) -> list[str]:
    t = notation.t
    trace = frame.trace
    if not trace.scored[t]:
        return [tr("This step has no output.")]
    guess = sub("ô", t)
    E = sub("E", t)
    token = frame.model.outputs.tokens[trace.target_ids[t]]
    target = html("{token}", token=shown(token)[:_LONGEST_TOKEN])
    k, size = _first_gradient(frame, notation)
    gradient = f"‖∂{E}/∂{sub('s', k)}‖"
    arrivals = Notation(notation.track, k).arrivals(t)
    if arrivals.keys() == {"head"}:
        gradient += f" = ‖{arrivals['head']}‖"
    return [
        f"{guess} = softmax(V {notation.features}{notation.plus_bias('o')})",
        f"{E} = −ln {guess}[{target}] = −ln&nbsp;{number(trace.target_probability[t])}"
        f" =&nbsp;<b>{number(trace.loss[t])}</b>",
        f"{gradient} =&nbsp;<b>{number(size)}</b>",
    ]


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
    y = trace.target_ids[t]
    with np.errstate(all="ignore"):
        logit = weights.V[y] @ frame.record.all_features[t, 0]
        if weights.b_o is not None:
            logit += weights.b_o[y]
    k, size = _first_gradient(frame, notation)
    return [
        *numbers,
        (f"z_{t}[y_{t}]", logit),
        (f"ô_{t}[y_{t}]", trace.target_probability[t]),
        (f"E_{t}", trace.loss[t]),
        (f"‖∂E_{t}/∂s_{k}‖", size),
    ]
