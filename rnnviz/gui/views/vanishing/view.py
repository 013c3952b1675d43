"""Why it vanishes: the gradient against distance, and the factors that shrink it."""

from functools import partial

from PySide6.QtCore import QSize

from rnnviz.analysis.flow import Flow, flow_over_training, gradient_flow
from rnnviz.analysis.spectrum import Spectrum, spectrum
from rnnviz.analysis.traits import Has
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.widgets import label, slider
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement, captioned
from rnnviz.gui.views.common.terms import training_limit
from rnnviz.gui.views.vanishing import words
from rnnviz.gui.views.vanishing.charts import (
    DepthChart,
    DistanceChart,
    FactorChart,
    SlopeChart,
    TrainingChart,
)
from rnnviz.gui.views.vanishing.circle import EigenvalueCircle
from rnnviz.i18n import tr
from rnnviz.model.cells.slopes import paths
from rnnviz.storage.tables import Table

_NOTCHES = 20  # of the slider, for each 1 of the factor
_LARGEST_FACTOR = 4
_SNAP = 2  # notches either side of 1, while dragging


class VanishingView(MeasuredView):
    hint_is_key = True

    def build(self) -> None:
        self.real = Measurement[Flow]()
        self.what_if = Measurement[Flow | None]()
        self.history = Measurement[dict[int, Flow]](rest=0)  # new moments grow ever rarer
        self.spectra = Measurement[tuple[Spectrum, ...]]()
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

        self.distance = DistanceChart(self.inspection, self.figure)
        self.training = TrainingChart(self.inspection, self.figure)
        self.depths = DepthChart(self.inspection, self.figure)
        self.factors = FactorChart(self.inspection, self.figure)
        self.slopes = SlopeChart(self.figure)
        self.circle = EigenvalueCircle(self.inspection)
        self.add_canvas(self.circle, place=False)
        self.captions = [
            *self.add_charts({self.distance: 11, self.training: 9, self.depths: 0}),
            *self.add_charts({self.factors: 10, self.slopes: 9, self.circle: 11}),
        ]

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
        self.measure(self.spectra, frame, real, partial(spectrum, real.stored, model.chain))
        history = partial(flow_over_training, moments, real.corpus, chain=model.chain)
        self.measure(self.history, frame, moments[-1].weights, history)
        self._present(frame)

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
        for then, earlier in self.training.flows.items():
            listed = earlier.by_distance.tolist()
            for d in self.training.distances:
                if d < len(listed):
                    rows.append(("gradient_in_training", then, 1.0, d, listed[d]))
        for block in self.circle.spectra:
            numbers = {
                "spectral_radius": [block.radius],
                "largest_singular_value": [block.largest_singular],
                "eigenvalue_real": block.eigenvalues.real.tolist(),
                "eigenvalue_imaginary": block.eigenvalues.imag.tolist(),
            }
            for name, listed in numbers.items():
                name = f"{name}_{block.block}".rstrip("_")
                rows += [(name, update, factor, i, value) for i, value in enumerate(listed)]
        if Has.W not in frame.model.has:
            rows = [(name, then, index, value) for name, then, _, index, value in rows]
            return Table(("quantity", "update", "index", "value"), rows)
        return Table(("quantity", "update", "w_scale", "index", "value"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 600)

    def _present(self, frame: Frame) -> None:
        flow = self.flow
        real = self.real.result
        model = frame.model
        history = self.history.result
        what_if = bool(model.intervention)
        flows = {**history, frame.snapshot.update: real} if history and real else {}
        spectra = tuple(block.scaled(model.w_scale) for block in self.spectra.result or ())
        reach = training_limit(frame) if words.truncation_cuts_by_distance(model) else None
        for chart in (self.distance, self.factors):
            chart.name_distance(words.distance_label(model))
        texts = (
            self.distance.show_flow(
                model, flow, real if flow is not real else None, reach, self.session.running
            ),
            self.training.show_flows(flows, what_if),
            self.depths.show_flow(flow, self.training.distances, what_if),
            self.factors.show_flow(flow, model.cell, what_if),
            self.slopes.show_flow(flow, model.cell),
            self.circle.show_spectra(spectra, what_if, bool(model.cell.flat_means)),
        )
        has_W = Has.W in model.has
        has_slopes = bool(model.cell.keep_gate) or paths(model.cell).unit_by_unit
        self.slider.setVisible(has_W)
        self.factor_label.setVisible(has_W)
        self.set_share(self.depths, self.captions[2], 8 if model.architecture.layers > 1 else 0)
        self.set_share(self.slopes, self.captions[4], 9 if has_slopes else 0)
        self.set_share(self.circle, self.captions[5], 11 if has_W else 0)
        for caption, (title, details) in zip(self.captions, texts, strict=True):
            caption.setText(captioned(title, details or tr("Measuring…")))
        hint = tr("Measuring…") if flow is None else words.hint(model, flow)
        self.set_heading(tr("Why it vanishes"), hint)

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
