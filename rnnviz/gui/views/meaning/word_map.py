"""The tokens' own weights as a map, with each one's nearest neighbours."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize

from rnnviz.analysis.maps import WordMap, word_map
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import html, percent, shown, tip
from rnnviz.gui.kit.widgets import column, describe, row, small_button
from rnnviz.gui.session.inspection import Frame
from rnnviz.gui.views.common.free_plot import FreePlot, Points
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.meaning.parts import label_axes
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_LISTED, _MARKED = 30, 8


class WordMapView(MeasuredView):
    hint_is_key = True
    stays_on_rewind = True

    def build(self) -> None:
        self.map = Measurement[WordMap]()
        sources = {
            "V": (tr("Output weights V"), tr("Near: predicted in the same places.")),
            "U": (tr("Input weights U"), tr("Near: they change the state alike.")),
        }
        self.source = self.add_switch("words_of", sources)
        self.search = LineField()
        self.search.setPlaceholderText(tr("Find a token"))
        describe(self.search, tr("Find a token"))
        self.search.setText(self.inspection.options.word)
        self.search.textChanged.connect(partial(self.inspection.set_option, "word"))
        self.plot = FreePlot("", "", self.figure, self._describe)
        self.points, self.neighbours = Points(self.plot), RankedBars(tr("Nearest neighbours"))
        self.add_control(small_button(tr("Rescale"), self.points.fit, tr("Show every point.")))
        self.add_canvas(self.neighbours, place=False)
        for part in (self.search, self.neighbours):
            part.setFixedWidth(theme.px(250))
        self.body.addLayout(row(self.plot, column(self.search, self.neighbours)), 1)
        if self.figure:
            self.search.hide()
        self.plot.pressed.connect(self._choose_point)
        self.neighbours.chosen.connect(lambda i: self.search.setText(self._near[i][0]))
        self.session.run_changed.connect(self.points.fit)
        self._near: list[tuple[str, float]] = []
        self._tokens: list[str] = []

    def refresh(self, frame: Frame) -> None:
        model, old, options = frame.snapshot.model, self.map.result, self.inspection.options
        embedded = bool(model.architecture.vector_size)
        self.source.buttons["U"].setText(tr("Embedding") if embedded else tr("Input weights U"))
        labelled = model.corpus.answers is not None  # its V is not about these tokens
        self.source.setVisible(not labelled)
        matrix, earlier = "U" if labelled else options.words_of, old.points if old else None
        self.measure(self.map, frame, model, lambda _: word_map(model, matrix, earlier), matrix)
        found, hint = self.map.result, tr("Measuring…")
        self.points.setVisible(found is not None)
        if found is not None:
            self._draw(frame, found)
            which = (
                tr("The {count:,} commonest tokens.")
                if model.corpus.has_text
                else tr("The first {count:,} tokens.")
            )
            hint = (
                which.format(count=len(found.ids))
                + " "
                + tr(
                    "This page holds {share} of their variance, so trust the list of neighbours, "
                    "which uses all of it.",
                    share=percent(float(found.projection.shares.sum())),
                )
            )
        self.set_heading(tr("Map of words"), hint)

    def table(self, frame: Frame) -> Table:
        cosines, points = dict(self._near), zip(self._tokens, self.points.places, strict=True)
        return Table(("token", "x", "y", "cosine"), [(t, *at, cosines.get(t)) for t, at in points])

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 640)

    def _draw(self, frame: Frame, found: WordMap) -> None:
        model, word = frame.model, self.inspection.options.word.strip()
        try:
            chosen = (
                model.token_id(word)
                if word
                else int(
                    frame.passage.input_ids[: frame.passage.source or None].take(
                        self.inspection.selected, mode="clip"
                    )
                )
            )
            near = found.neighbours(chosen, _LISTED)
            name = shown(model.vocabulary.tokens[chosen])
            self.neighbours.heading = tr("nearest to “{token}”, by cosine", token=name)
            marked = [chosen, *(token for token, _ in near[:_MARKED])]
        except RnnvizError:
            self.neighbours.heading, near, marked = tr("That is not in the vocabulary."), [], []
        self._near = [(model.vocabulary.tokens[token], cosine) for token, cosine in near]
        self.neighbours.bars = [Bar(shown(t), cosine, f"{cosine:.2f}") for t, cosine in self._near]
        ids, points = np.r_[np.array(marked, int), found.ids], self.points
        same = model.vocabulary.decode(ids[: len(marked)][:1]) == self._tokens[:1]
        self._tokens = model.vocabulary.decode(ids)
        points.labels = [shown(token)[:14] for token in self._tokens]
        points.colours = np.full(len(ids), theme.colour("blue").rgb(), np.uint32)
        points.path, points.selected = len(marked), 0
        points.move_to(found.projection(found.directions[ids]), glide=same and not self.figure)
        label_axes(self.plot, found.projection)

    def _describe(self, x: float, y: float) -> str:
        index = self.points.nearest(x, y)
        return "" if index is None else tip(html("{token}", token=shown(self._tokens[index])))

    def _choose_point(self, x: float, y: float) -> None:
        if (index := self.points.nearest(x, y)) is not None:
            self.search.setText(self._tokens[index])
