"""Held-out states on their two principal axes, with the sentence as a path through them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor

from rnnviz.analysis.maps import StateMap, state_map
from rnnviz.analysis.model import Model
from rnnviz.analysis.properties import Property
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured
from rnnviz.gui.kit.formatting import html, percent, shown, tip
from rnnviz.gui.kit.widgets import label, small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.free_plot import FreePlot, Points
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.meaning.parts import PropertyChoice, label_axes, sentences, what_it_has_read
from rnnviz.i18n import tr
from rnnviz.model.arrays import Ints
from rnnviz.storage.tables import Table

_CONTEXT = 10
_LONGEST_LABEL = 14
_SHADES = 8


class StateMapView(MeasuredView):
    hint_is_key = True
    stays_on_rewind = True

    def build(self) -> None:
        self.map = Measurement[StateMap](rest=4)
        self.wanted = self.add_control(PropertyChoice(self.inspection))
        self.add_control(label(tr("Colour by"), "caption"))
        choices = {
            "token": (tr("Token"), tr("The token that was just read.")),
            "prediction": (tr("Prediction"), tr("What the model expects from there.")),
            "position": (tr("Position"), tr("How far into the sentence or line it is.")),
            "property": (tr("Property"), tr("Something that is true there, or not.")),
        }
        self.colour_by = self.add_switch("colour_by", choices)
        self.key = label(style="hint", wrap=True, rich=True)
        self.plot = FreePlot("", "", self.figure, self._describe)
        self.points = Points(self.plot)
        self.plot.pressed.connect(self._select)
        self.add_control(small_button(tr("Rescale"), self.points.fit, tr("Show every point.")))
        self.body.addWidget(self.key)
        self.body.addWidget(self.plot, 1)
        self.session.run_changed.connect(self.points.fit)
        self._drawn: tuple[object, ...] = ()
        self._first_step = 0  # the column of the time axis at which the path begins

    def refresh(self, frame: Frame) -> None:
        model = frame.model
        options = self.inspection.options
        old = self.map.result
        self.measure(self.map, frame, model, partial(state_map, model, old.points if old else None))
        self.wanted.setVisible(options.colour_by == "property")
        found = self.map.result
        hint = tr("Measuring…")
        if found is None:
            self.points.setVisible(False)
        else:
            drawn = (found, frame.passage, options.colour_by, options.looked_for)
            if drawn != self._drawn:
                self._drawn = drawn
                self._draw(frame, found)
            self.points.selected = self.inspection.selected - self._first_step if self.notes else -1
            self.points.update()
            hint = tr(
                "Each dot is the state just after one of {count:,} held-out tokens, and the line "
                "is the sentence. This page holds {share} of the states' variance.",
                count=len(found.points),
                share=percent(float(found.projection.shares.sum())),
            )
        self.set_heading(tr("Map of states"), sentences(hint, what_it_has_read(model)))

    def table(self, frame: Frame) -> Table:
        path = self.points.path
        points = zip(self.points.labels, self.points.places, strict=True)
        rows = [
            ("sentence" if i < path else "held-out", t, *at) for i, (t, at) in enumerate(points)
        ]
        return Table(("part", "token", "x", "y"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 640)

    def _draw(self, frame: Frame, found: StateMap) -> None:
        # The path is read with the map's own weights, which may be a little older than the frame.
        points = self.points
        steps = frame.chain_steps
        self._first_step = steps.start
        states = frame.trace.state[steps]
        if found.model is not frame.model:
            states = found.model.states_of(frame.passage)
        held_out = found.scan.text.vocabulary.decode(found.scan.tokens)
        tokens = (*frame.passage.inputs[steps.start : steps.stop], *held_out)
        points.labels = [shown(token)[:_LONGEST_LABEL] for token in tokens]
        points.path = len(states)
        points.joined = True
        colours, key = self._colours(found)
        points.colours = np.r_[np.zeros(len(states), np.uint32), colours]
        points.move_to(np.r_[found.projection(states), found.points], glide=not self.figure)
        points.setVisible(True)
        self.key.setText(key)
        label_axes(self.plot, found.projection)

    def _colours(self, found: StateMap) -> tuple[Ints, str]:
        model = found.model
        options = self.inspection.options
        grey = np.full(len(found.points), theme.colour("dropped").rgb(), np.uint32)
        if options.colour_by == "token":
            return _by_kind(found.scan.tokens, found.scan.text.vocabulary.tokens)
        if options.colour_by == "prediction":
            if found.guesses is None:
                return grey, tr("An encoder predicts nothing. Choose the decoder to see guesses.")
            colours, key = _by_kind(found.guesses, model.outputs.tokens)
            return colours, f"{_guess_name(model)}: {key}"
        wanted = Property("position") if options.colour_by == "position" else options.looked_for
        try:
            values = wanted.over(found.scan.text)[found.scan.positions]
        except RnnvizError as error:
            return grey, html("{text}", text=error)
        if wanted.yes_or_no:
            return _by_kind(values.astype(int), (tr("no"), tr("yes")))
        top = max(1.0, float(np.quantile(values, 0.95)))
        shades = np.round(values / top * _SHADES) / _SHADES
        ends = coloured(np.array([0, 0.5, 1]), SEQUENTIAL)
        names = "0", f"{top / 2:.0f}", f"≥{top:.0f}"
        return coloured(shades, SEQUENTIAL), f"{tr('position in the line')}: {_key(ends, names)}"

    def _describe(self, x: float, y: float) -> str:
        index = self.points.nearest(x, y)
        found = self.map.result
        if index is None or found is None:
            return ""
        if index < self.points.path:
            t = self._first_step + index
            return tip(html("t = {t}: {token}", t=t, token=self.points.labels[index]))
        row = index - self.points.path
        guess = ""
        if found.guesses is not None:
            token = shown(found.model.outputs.tokens[found.guesses[row]])
            guess = html("{name}: {token}", name=_guess_name(found.model), token=token)
        return tip(_context(found, row), guess)

    def _select(self, x: float, y: float) -> None:
        index = self.points.nearest(x, y)
        if index is not None and index < self.points.path:
            self.inspection.select(self._first_step + index)


def _guess_name(model: Model) -> str:
    shape = model.architecture
    if shape.one_verdict and shape.bidirectional:
        return tr("verdict on the whole text")
    if shape.one_verdict:
        return tr("verdict so far")
    if Has.FEEDBACK in model.has:
        return tr("guess at the next token")
    return tr("guess for this token")


def _context(found: StateMap, row: int) -> str:
    """A dot's token in bold, beside those that its chain read just before it."""
    text = found.scan.text
    tokens = text.vocabulary.decode(found.scan.last_read(row, _CONTEXT))
    backward = text.role == "reverse"
    token = shown(tokens.pop(0 if backward else -1))
    others = found.model.tokenizer.join(tokens).replace("\n", " ")
    if backward:
        return html("<b>{token}</b> {others} …", token=token, others=others)
    return html("… {others} <b>{token}</b>", token=token, others=others)


def _by_kind(kinds: Ints, names: Sequence[str]) -> tuple[Ints, str]:
    """The commonest few have colours, in the vocabulary's order so that these hold still."""
    palette = [QColor(colour).rgb() for colour in theme.colours.series[:7]]
    counts = np.bincount(kinds, minlength=len(names))
    common = np.sort(np.argsort(-counts, kind="stable")[: min(7, np.count_nonzero(counts))])
    table = np.full(len(names), theme.colour("dropped").rgb(), np.uint32)
    table[common] = palette[: len(common)]
    key = _key(table[common], [shown(names[kind])[:_LONGEST_LABEL] for kind in common])
    if np.count_nonzero(counts) > len(common):
        key += " &nbsp;" + _key(np.array([theme.colour("dropped").rgb()]), [tr("others")])
    return table[kinds], key


def _key(colours: Ints, names: Sequence[str]) -> str:
    return " &nbsp;".join(
        html("<font color='{colour}'>●</font>&nbsp;{name}", colour=QColor(int(c)).name(), name=name)
        for c, name in zip(colours, names, strict=True)
    )
