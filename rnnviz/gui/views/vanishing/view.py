"""Why it vanishes: the gradient against distance, and the factors that shrink it."""

from dataclasses import replace
from functools import partial

from rnnviz.analysis.flow import Flow, flow_over_training, gradient_flow
from rnnviz.analysis.keeping import fixed_factors, kept_shares
from rnnviz.analysis.model import Model
from rnnviz.analysis.spectrum import Spectrum, spectrum
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import STRETCH, label, panel, row, slider
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.chart import (
    Axis,
    Chart,
)
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.switch import Switch
from rnnviz.gui.views.common.terms import training_limit
from rnnviz.gui.views.vanishing import charts, linear_charts, words
from rnnviz.gui.views.vanishing.linear_charts import Factors
from rnnviz.i18n import tr, translatable
from rnnviz.model.arrays import Floats
from rnnviz.model.cells.linear import has_fixed_factor
from rnnviz.model.cells.slopes import paths
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table
from rnnviz.tasks.passage import Passage

_NOTCHES = 20  # of the slider, for each 1 of the factor
_LARGEST_FACTOR = 4
_SNAP = 2  # notches either side of 1, while dragging
_CHARTS = {  # each with its button's label and explanation
    "distance": (translatable("By distance"), translatable("Gradient against distance")),
    "factors": (
        translatable("Each step"),
        translatable("Each step back multiplies the gradient by this factor."),
    ),
    "product": (
        translatable("What is kept"),
        translatable("The product of the steps' factors, for each unit"),
    ),
    "slopes": (
        translatable("Slopes and gates"),
        translatable("How much of the gradient each unit lets through."),
    ),
    "eigenvalues": (
        translatable("Eigenvalues"),
        translatable("The eigenvalues of what multiplies the state, and the unit circle"),
    ),
    "depth": (translatable("By layer"), translatable("Gradient against depth")),
    "training": (
        translatable("As it learns"),
        translatable("The gradient at four distances, as training goes on."),
    ),
}
_OF_SIZES = ("distance", "product", "depth", "training")  # the charts that offer both scales


class VanishingView(MeasuredView):
    def build(self) -> None:
        self.real = Measurement[Flow]()
        self.what_if = Measurement[Flow | None]()
        self.history = Measurement[dict[int, Flow]](rest=0)  # new moments grow ever rarer
        self.spectra = Measurement[tuple[Spectrum, ...]]()
        self.kept = Measurement[Floats]()
        self.factors = Measurement[list[Factors]]()  # now, and at the first stored moment
        self._factor = 1.0

        self.factor_label = self.add_control(label(style="caption"))
        explanation = tr("Multiply W by this in every view. The run itself is not touched.")
        self.slider = slider(_LARGEST_FACTOR * _NOTCHES, tr("What-if factor on W"), explanation)
        self.slider.setFixedWidth(theme.px(170))
        self.slider.setPageStep(_NOTCHES // 4)
        self.add_control(self.slider).valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(self._show_factor)
        self.inspection.option_changed.connect(self._show_factor)
        self._show_factor()
        self.add_fit_button()

        choices = {name: (tr(text), tr(about)) for name, (text, about) in _CHARTS.items()}
        self.choice = Switch(self.inspection, "vanishing_chart", choices)
        scales = {
            "linear": (tr("Linear"), tr("Heights are in proportion to the sizes.")),
            "log": (tr("Log"), tr("Each tenfold fall takes the same height, so small sizes show.")),
        }
        self.scale = Switch(self.inspection, "vanishing_scale", scales)
        buttons = panel(row(self.choice, STRETCH, self.scale))
        self.fall = label(wrap=True)
        self.fall.setFont(theme.font(11) if self.figure else theme.font(13, bold=True))
        self.chart = ChartWidget(self)
        self.close_up = ChartWidget(self)
        self.body.setSpacing(4)
        self.body.addWidget(buttons)
        self.body.addWidget(self.fall)
        self.body.addLayout(row(self.chart, self.close_up), 1)
        buttons.setVisible(not self.figure)

    @property
    def flow(self) -> Flow | None:
        """Under the weights on show. While a what-if is on its way, the real one stands in."""
        return self.what_if.result or self.real.result

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        real = frame.snapshot.model
        moments = frame.snapshot.checkpoints
        altered = bool(model.intervention)
        if model.w_scale != self._factor:  # measure at once when the slider moves
            self._factor = model.w_scale
            self.what_if.due = 0.0
        in_layer = real.with_chain(model.chain)
        self.measure(self.real, frame, real, partial(gradient_flow, in_layer))
        self.measure(
            self.what_if,
            frame,
            (real, model.intervention) if altered else None,
            partial(gradient_flow, model) if altered else lambda _: None,
            altered,
        )
        offered = _offered(model)
        chosen = self.inspection.options.vanishing_chart
        if chosen not in offered:
            chosen = "distance"
        # A figure measures everything, as its table has the numbers of all the charts.
        if chosen == "eigenvalues" or self.figure:
            self.measure(self.spectra, frame, real, partial(spectrum, real.stored, model.chain))
            if has_fixed_factor(model.cell):
                first = Model(moments[0].weights, real.corpus, moments[0].settings)
                work = partial(_factors, [in_layer, first.with_chain(model.chain)], frame.passage)
                self.measure(self.factors, frame, real, work)
        if "product" in offered and (chosen == "product" or self.figure):
            self.measure(self.kept, frame, (real, model.intervention), partial(kept_shares, model))
        if chosen == "training" or self.figure:
            history = partial(flow_over_training, moments, real.corpus, chain=model.chain)
            self.measure(self.history, frame, moments[-1].weights, history)

        for name, button in self.choice.buttons.items():
            button.setVisible(name in offered)
            button.setChecked(name == chosen)
        self.scale.setVisible(chosen in _OF_SIZES)
        self.slider.setVisible(Has.W in model.has)
        self.factor_label.setVisible(Has.W in model.has)
        flow = self.flow
        waiting = Chart(Axis(""), Axis(""), [], note=tr("Measuring…"))
        chart = self._chart(chosen, frame) or waiting
        if chosen == "eigenvalues" and not self.notes:
            chart = replace(chart, note="")  # it only explains, and would crowd a small figure
        self.chart.show_chart(chart)
        factors = (
            self.factors.result if chosen == "eigenvalues" and Has.W not in model.has else None
        )
        self.close_up.setVisible(factors is not None and not self.narrow)
        if factors is not None:
            self.close_up.show_chart(linear_charts.close_up(chart, *factors))
        self.fall.setText(words.fall(model, flow) if flow and chosen == "distance" else "")
        self.fall.setVisible(bool(self.fall.text()))
        hint = words.hint(model, flow) if flow else ""
        if chosen == "distance" and chart.y.log:
            hint += " " + tr("A straight line is exponential decay or growth.")
        self.set_heading(tr("Why it vanishes"), hint)

    def table(self, frame: Frame) -> Table:
        rows: list[tuple[object, ...]] = []
        update = frame.snapshot.update
        factor = frame.model.w_scale
        if (flow := self.flow) is not None:
            curves = {
                "gradient": flow.by_distance,
                "gradient_s": None if flow.cell is None else flow.state,
                "gradient_c": flow.cell,
                "gradient_without_attention": flow.without_attention,
                "losses": flow.counts,
                "step_factor": flow.step_factor,
                "w_factor": flow.w_factor,
                "activation_factor": flow.activation_factor,
                "share_in_tenth": flow.slopes.shares if flow.slopes else None,
            }
            if len(flow.by_layer) > 1:
                curves |= {f"gradient_layer_{n}": row for n, row in enumerate(flow.by_layer)}
            for name, values in curves.items():
                listed = [] if values is None else values.tolist()
                rows += [(name, update, factor, i, value) for i, value in enumerate(listed)]
        flows = self._flows(frame)
        for then, earlier in flows.items():
            listed = earlier.by_distance.tolist()
            for d in charts.some_distances(flows[max(flows)]):
                if d < len(listed):
                    rows.append(("gradient_in_training", then, 1.0, d, listed[d]))
        for block in self._scaled_spectra(frame):
            numbers = {
                "spectral_radius": [block.radius],
                "largest_singular_value": [block.largest_singular],
                "eigenvalue_real": block.eigenvalues.real.tolist(),
                "eigenvalue_imaginary": block.eigenvalues.imag.tolist(),
            }
            for name, listed in numbers.items():
                name = f"{name}_{block.block}".rstrip("_")
                rows += [(name, update, factor, i, value) for i, value in enumerate(listed)]
        for name, values in self._linear_causes().items():
            rows += [(name, update, factor, i, value) for i, value in enumerate(values.tolist())]
        if Has.W not in frame.model.has:
            rows = [(name, then, index, value) for name, then, _, index, value in rows]
            return Table(("quantity", "update", "index", "value"), rows)
        return Table(("quantity", "update", "w_scale", "index", "value"), rows)

    def _chart(self, name: str, frame: Frame) -> Chart | None:
        """None while its numbers are being measured."""
        if (flow := self.flow) is None:
            return None
        model = frame.model
        what_if = bool(model.intervention)
        log = self.inspection.options.vanishing_scale == "log"
        if name == "factors":
            return charts.factor_chart(model, flow)
        if name == "slopes":
            return charts.slope_chart(flow.slopes, model.cell) if flow.slopes else None
        if name == "product":
            kept = self.kept.result
            return None if kept is None else linear_charts.product_chart(model, kept, log)
        if name == "eigenvalues" and Has.W not in model.has:
            if self.factors.result is None:
                return None
            now, first = self.factors.result
            return linear_charts.circle_chart(now, first, frame.snapshot.checkpoints[0].update)
        if name == "eigenvalues":
            spectra = self._scaled_spectra(frame)
            return charts.eigenvalue_chart(spectra, model.cell) if spectra else None
        if name == "depth":
            return charts.depth_chart(flow, what_if, log)
        if name == "training":
            flows = self._flows(frame)
            return charts.training_chart(flows, what_if, log) if flows else None
        real = None if flow is self.real.result else self.real.result
        reach = training_limit(frame) if words.truncation_cuts_by_distance(model) else None
        return charts.distance_chart(model, flow, real, reach, log)

    def _linear_causes(self) -> dict[str, Floats]:
        found = {}
        if (kept := self.kept.result) is not None:
            found = {f"kept_by_unit_{unit}": shares for unit, shares in enumerate(kept.T)}
        if self.factors.result is not None:
            now = self.factors.result[0]
            found |= {"eigenvalue_real": now.real, "eigenvalue_imaginary": now.imag}
        return found

    def _flows(self, frame: Frame) -> dict[int, Flow]:
        """At the stored updates, and at present."""
        if not (self.history.result and self.real.result):
            return {}
        return {**self.history.result, frame.snapshot.update: self.real.result}

    def _scaled_spectra(self, frame: Frame) -> tuple[Spectrum, ...]:
        return tuple(block.scaled(frame.model.w_scale) for block in self.spectra.result or ())

    def _slide(self, notch: int) -> None:
        if self.slider.isSliderDown() and abs(notch - _NOTCHES) <= _SNAP:
            notch = _NOTCHES
        self.inspection.set_option("w_scale", notch / _NOTCHES)

    def _show_factor(self) -> None:
        factor = self.inspection.options.w_scale
        self.factor_label.setText(tr("what if W × {factor:.2f}", factor=factor))
        if not self.slider.isSliderDown():
            self.slider.blockSignals(True)
            self.slider.setValue(round(min(factor, _LARGEST_FACTOR) * _NOTCHES))
            self.slider.blockSignals(False)


def _factors(models: list[Model], passage: Passage, progress: Progress) -> list[Factors]:
    return [fixed_factors(model.record_of(passage).chains[model.chain]) for model in models]


def _offered(model: Model) -> set[str]:
    """The charts that apply to this network."""
    names = {"distance", "factors", "training"}
    if model.cell.keep_gate or paths(model.cell).unit_by_unit:
        names.add("slopes")
    if Has.LINEAR in model.has:
        names.add("product")
    if Has.W in model.has or has_fixed_factor(model.cell):
        names.add("eigenvalues")
    if model.architecture.layers > 1:
        names.add("depth")
    return names
