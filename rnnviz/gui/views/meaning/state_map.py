"""Held-out states on their two principal axes, with the sentence as a path through them."""

import math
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
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.meaning.map_chart import Group, Map, MapChart
from rnnviz.gui.views.meaning.parts import PropertyChoice, sentences, what_it_has_read
from rnnviz.i18n import tr
from rnnviz.model.arrays import Floats, Ints
from rnnviz.storage.tables import Table

_CONTEXT = 10
_LONGEST_LABEL = 14
_SHADES = 6
_KINDS = 7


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
        self.chart = MapChart(self, self._describe)
        if self.short and not self.notes:
            self.leave_out(self.hint)
        self.chart.chosen.connect(self._select)
        self.add_control(small_button(tr("Rescale"), self.chart.rescale, tr("Show every point.")))
        self.body.addWidget(self.chart, 1)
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
            self.chart.show_map(None)
        else:
            drawn = (found, frame.passage, options.colour_by, options.looked_for)
            if drawn != self._drawn:
                self._drawn = drawn
                self._draw(frame, found)
            self.chart.select(self.inspection.selected - self._first_step if self.notes else -1)
            hint = tr(
                "Each dot is the state just after one of {count:,} held-out tokens, and the line "
                "is the sentence. This page holds {share} of the states' variance.",
                count=len(found.points),
                share=percent(float(found.projection.shares.sum())),
            )
        self.set_heading(tr("Map of states"), sentences(hint, what_it_has_read(model)))

    def table(self, frame: Frame) -> Table:
        rows = []
        if (drawn := self.chart.map) is not None:
            for index, (token, place) in enumerate(zip(drawn.labels, drawn.places, strict=True)):
                rows.append(("sentence" if index < drawn.large else "held-out", token, *place))
        return Table(("part", "token", "x", "y"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(900, 640)

    def _draw(self, frame: Frame, found: StateMap) -> None:
        # The path is read with the map's own weights, which may be a little older than the frame.
        steps = frame.chain_steps
        self._first_step = steps.start
        states = frame.trace.state[steps]
        if found.model is not frame.model:
            states = found.model.states_of(frame.passage)
        held_out = found.scan.text.vocabulary.decode(found.scan.tokens)
        tokens = (*frame.passage.inputs[steps.start : steps.stop], *held_out)
        labels = [shown(token)[:_LONGEST_LABEL] for token in tokens]
        places = np.concatenate((found.projection(states), found.points))
        groups, note = self._groups(found)
        name = tr("the sentence")
        drawn = Map(found.projection, places, labels, len(states), name, groups, True, note)
        self.chart.show_map(drawn, glide=True)

    def _groups(self, found: StateMap) -> tuple[list[Group], str]:
        """The dots by colour, and what the colours stand for."""
        model = found.model
        options = self.inspection.options
        grey = [Group("", "line", np.arange(len(found.points)))]
        if options.colour_by == "token":
            return _by_kind(found.scan.tokens, found.scan.text.vocabulary.tokens), ""
        if options.colour_by == "prediction":
            if found.guesses is None:
                return grey, tr("An encoder predicts nothing. Choose the decoder to see guesses.")
            return _by_kind(found.guesses, model.outputs.tokens), f"{_guess_name(model)}:"
        wanted = Property("position") if options.colour_by == "position" else options.looked_for
        try:
            values = wanted.over(found.scan.text)[found.scan.positions]
        except RnnvizError as error:
            return grey, str(error)
        if wanted.yes_or_no:
            return _by_kind(values.astype(int), (tr("no"), tr("yes"))), ""
        return _by_position(values), f"{tr('position in the line')}:"

    def _describe(self, index: int) -> str:
        drawn = self.chart.map
        found = self.map.result
        if drawn is None or found is None:
            return ""
        if index < drawn.large:
            t = self._first_step + index
            return tip(html("t = {t}: {token}", t=t, token=drawn.labels[index]))
        row = index - drawn.large
        guess = ""
        if found.guesses is not None:
            token = shown(found.model.outputs.tokens[found.guesses[row]])
            guess = html("{name}: {token}", name=_guess_name(found.model), token=token)
        return tip(_context(found, row), guess)

    def _select(self, index: int) -> None:
        if self.chart.map is not None and index < self.chart.map.large:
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


def _by_kind(kinds: Ints, names: Sequence[str]) -> list[Group]:
    """The commonest few have colours, in the vocabulary's order so that these hold still."""
    counts = np.bincount(kinds, minlength=len(names))
    how_many = min(_KINDS, np.count_nonzero(counts))
    common = np.sort(np.argsort(-counts, kind="stable")[:how_many])
    groups = [
        Group(shown(names[kind])[:_LONGEST_LABEL], colour, np.flatnonzero(kinds == kind))
        for kind, colour in zip(common, theme.colours.series, strict=False)
    ]
    others = np.flatnonzero(~np.isin(kinds, common))
    if len(others):
        groups.insert(0, Group(tr("others"), "line", others))
    return groups


def _by_position(positions: Floats) -> list[Group]:
    """Equal ranges of positions. The last range has no end."""
    width = max(1, math.ceil(np.quantile(positions, 0.95) / _SHADES))
    ranges = np.minimum(positions // width, _SHADES - 1)
    pixels = coloured(np.linspace(0.15, 1, _SHADES), SEQUENTIAL).tolist()
    groups = []
    for index, pixel in enumerate(pixels):
        first = index * width
        name = str(first) if width == 1 else f"{first}–{first + width - 1}"
        if index == _SHADES - 1:
            name = f"≥{first}"
        groups.append(Group(name, QColor(pixel).name(), np.flatnonzero(ranges == index)))
    return groups
