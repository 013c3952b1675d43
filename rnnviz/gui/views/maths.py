"""The equations of the selected step, with its numbers in them."""

import numpy as np
from PySide6.QtCore import QSize, Qt

from rnnviz.analysis.notation import Notation, top_state
from rnnviz.analysis.step import cell_values
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.kit.widgets import STRETCH, column, label, panel, scrolling
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.i18n import tr
from rnnviz.model.cells.diagram import sub
from rnnviz.model.cells.equations import constants, equations_of
from rnnviz.storage.tables import Table

_INDENT = "&nbsp;" * 4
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
        t, unit = self.inspection.selected, self.inspection.unit
        vectors = cell_values(frame.chain, t, slice(unit, unit + 1))
        values = {symbol: float(vector[0]) for symbol, vector in vectors.items()}
        hint = tr("unit {unit}, update {update:,}", unit=unit, update=frame.snapshot.update)
        self.set_heading(html(tr("The maths at t = {t}"), t=t), hint)
        lines = [*_state_lines(frame, t, values), *_output_lines(frame, t)]
        if frame.chain.held is not None and frame.chain.held[t, 0, unit]:
            lines.insert(0, tr("A what-if sets this unit, whatever the equations would give."))
        self.text.setText("".join(f"<p style='margin:5px 0'>{line}</p>" for line in lines))
        self._numbers = _named_numbers(frame, t, unit, values)
        self.text.setToolTip(tip(*(html("{n} = {v}", n=n, v=exact(v)) for n, v in self._numbers)))

    def table(self, frame: Frame) -> Table:
        return Table(("quantity", "value"), self._numbers)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(480, 340)


def _state_lines(frame: Frame, t: int, values: dict[str, float]) -> list[str]:
    """The equations of the state. A cell of several blocks has too many to show its gates' too."""
    cell, lines = frame.model.cell, []
    notation, numbers = Notation(cell, t, frame.model.settings.bias), constants(cell)

    def in_numbers(symbol: str) -> str:
        if symbol == "a":
            added = (fixed(values[name]) for name in ("Ux", "Ws", "b") if name in values)
            return " + ".join(added).replace("+ −", "− ")
        text = f"{numbers[symbol]:g}" if symbol not in values else fixed(values[symbol])
        return f"({text})" if text[0] in "−-" else text

    if below := frame.model.chain:
        lines.append(f"{sub('x', t)} = {sub('s', t)}<sup>({below - 1})</sup>")
    if not cell.equations and not cell.blocks:
        lines += [f"{sub('a', t)} = {notation.total}", f"{_INDENT}= {in_numbers('a')}"]
    for symbol in equations_of(cell) or cell.state[::-1]:
        term, result = equations_of(cell).get(symbol), f"= <b>{fixed(values[symbol])}</b>"
        if term is None:
            lines.append(f"{notation.equation(symbol)} {result}")
        elif symbol in cell.state or not cell.blocks:
            worked = f"= {term.text(in_numbers, times='·')} {result}"
            if len(term.symbols) > _ONE_LINE or "a" in term.symbols:
                lines += [notation.equation(symbol), _INDENT + worked]
            else:
                lines.append(f"{notation.equation(symbol)} {worked}")
    return lines


def _output_lines(frame: Frame, t: int) -> list[str]:
    trace = frame.trace
    if not trace.scored[t]:
        return [tr("This step has no output.")]
    guess, s, E, y = (sub(symbol, t) for symbol in "ôsEy")
    bias = " + b<sub>o</sub>" if frame.model.settings.bias else ""
    target = html("{token}", token=shown(frame.model.outputs.tokens[trace.target_ids[t]])[:24])
    # Below the top layer, the gradient has come down through the layers above.
    way = f" = ‖V<sup>T</sup>({guess} − {y})‖" * frame.model.at_top
    return [
        f"{guess} = softmax(V {top_state(frame.model, t)}{bias})",
        f"{E} = −ln {guess}[{target}] = −ln&nbsp;{number(trace.target_probability[t])}"
        f" =&nbsp;<b>{number(trace.loss[t])}</b>",
        f"‖∂{E}/∂{s}‖{way} =&nbsp;<b>{number(trace.grad_state[t, t])}</b>",
    ]


def _named_numbers(
    frame: Frame, t: int, unit: int, values: dict[str, float]
) -> list[tuple[str, float]]:
    trace, weights = frame.trace, frame.model.weights
    symbols = {
        "s_before": f"s_{t - 1}",
        "c_before": f"c_{t - 1}",
        "Ux": f"(U x_{t})",
        "Ws": f"(W s_{t - 1})",
        "b": "b_s",
        **{name: f"{name}_{t}" for name in trace.signals},
    }
    numbers = [(f"{s}[{unit}]", values[name]) for name, s in symbols.items() if name in values]
    if trace.scored[t]:
        y = trace.target_ids[t]
        with np.errstate(all="ignore"):
            logit = weights.V[y] @ frame.record.all_features[t, 0] + (
                0 if weights.b_o is None else weights.b_o[y]
            )
        numbers += [
            (f"z_{t}[y_{t}]", logit),
            (f"ô_{t}[y_{t}]", trace.target_probability[t]),
            (f"E_{t}", trace.loss[t]),
            (f"‖∂E_{t}/∂s_{t}‖", trace.grad_state[t, t]),
        ]
    return numbers
