"""The equations of the selected step, with its numbers in them."""

from PySide6.QtCore import QSize, Qt

from rnnviz.analysis.step import StepNumbers, step_numbers
from rnnviz.gui import theme
from rnnviz.gui.formatting import exact, fixed, html, number, shown, tip
from rnnviz.gui.inspection import Frame
from rnnviz.gui.views.base import View
from rnnviz.gui.widgets import STRETCH, column, label, panel, scrolling
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_INDENT = "&nbsp;" * 4


class MathsView(View):
    """Worked out on the spot for every frame, so that it never lags the bars beside it."""

    def build(self) -> None:
        self.text = label(rich=True, wrap=True)
        self.text.setFont(theme.font(12))
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(scrolling(panel(column(self.text, STRETCH))))
        self._numbers: list[tuple[str, float]] = []

    def refresh(self, frame: Frame) -> None:
        t, unit = self.inspection.selected, self.inspection.unit
        self._show(frame, step_numbers(frame.model, frame.passage, frame.trace, t, unit))

    def table(self, frame: Frame) -> Table:
        return Table(("quantity", "value"), self._numbers)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(460, 280)

    def _show(self, frame: Frame, step: StepNumbers) -> None:
        hint = tr("unit {unit}, update {update:,}", unit=step.unit, update=frame.snapshot.update)
        self.set_heading(html(tr("The maths at t = {t}"), t=step.t), hint)
        lines = [*_state_lines(frame, step), *_output_lines(frame, step)]
        self.text.setText("".join(f"<p style='margin:1px 0'>{line}</p>" for line in lines))
        self._numbers = _named_numbers(frame, step)
        self.text.setToolTip(tip(*(html("{n} = {v}", n=n, v=exact(v)) for n, v in self._numbers)))


def _term(value: float) -> str:
    text = fixed(value)
    return f"({text})" if text.startswith("−") else text


def _state_lines(frame: Frame, step: StepNumbers) -> list[str]:
    cell, now = frame.model.settings.cell, step.values
    s, old = f"s<sub>{step.t}</sub>", f"<sub>{step.t - 1}</sub>".replace("-", "−")
    v = {name: _term(value) for name, value in now.items()}
    result = f"= <b>{fixed(now['s'])}</b>"
    if cell == "lstm":
        c = f"c<sub>{step.t}</sub>"
        return [
            f"{c} = f ⊙ c{old} + i ⊙ g",
            f"{_INDENT}= {v['f']}·{v['c_before']} + {v['i']}·{v['g']} = <b>{fixed(now['c'])}</b>",
            f"{s} = o ⊙ tanh {c} = {v['o']}·tanh {v['c']} {result}",
        ]
    if cell == "gru":
        return [
            f"{s} = (1 − z) ⊙ n + z ⊙ s{old}",
            f"{_INDENT}= (1 − {v['z']})·{v['n']} + {v['z']}·{v['s_before']} {result}",
        ]
    f = "tanh" if cell == "tanh" else "ReLU"
    added = [now[name] for name in ("Ux", "Ws", "b") if name in now]
    total = " + ".join(map(fixed, added)).replace("+ −", "− ")
    bias = " + b<sub>s</sub>" if "b" in now else ""
    return [
        f"{s} = {f}(U x<sub>{step.t}</sub> + W s{old}{bias})",
        f"{_INDENT}= {f}({total}) {result}",
    ]


def _output_lines(frame: Frame, step: StepNumbers) -> list[str]:
    trace, t = frame.trace, step.t
    if not trace.scored[t]:
        return [tr("This step has no output.")]
    sub = f"<sub>{t}</sub>"
    bias = " + b<sub>o</sub>" if frame.model.settings.bias else ""
    target = html("{token}", token=shown(frame.model.vocabulary.tokens[trace.target_ids[t]])[:24])
    return [
        f"ô{sub} = softmax(V s{sub}{bias})",
        f"E{sub} = −ln ô{sub}[{target}] = −ln&nbsp;{number(trace.target_probability[t])}"
        f" =&nbsp;<b>{number(trace.loss[t])}</b>",
        f"‖∂E{sub}/∂s{sub}‖ = ‖V<sup>T</sup>(ô{sub} − y{sub})‖"
        f" =&nbsp;<b>{number(trace.grad_state[t, t])}</b>",
    ]


def _named_numbers(frame: Frame, step: StepNumbers) -> list[tuple[str, float]]:
    t, j, trace = step.t, step.unit, frame.trace
    symbols = {
        "s_before": f"s_{t - 1}",
        "c_before": f"c_{t - 1}",
        "Ux": f"(U x_{t})",
        "Ws": f"(W s_{t - 1})",
        "b": "b_s",
        **{name: f"{name}_{t}" for name in trace.signals},
    }
    numbers = [(f"{s}[{j}]", step.values[n]) for n, s in symbols.items() if n in step.values]
    if trace.scored[t]:
        numbers += [
            (f"z_{t}[y_{t}]", step.target_logit),
            (f"ô_{t}[y_{t}]", trace.target_probability[t]),
            (f"E_{t}", trace.loss[t]),
            (f"‖∂E_{t}/∂s_{t}‖", trace.grad_state[t, t]),
        ]
    return numbers
