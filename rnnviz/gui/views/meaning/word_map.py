"""The tokens' own weights as a map, with each one's nearest neighbours."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize

from rnnviz.analysis.maps import WordMap, word_map
from rnnviz.analysis.traits import Has
from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.fields import LineField
from rnnviz.gui.kit.formatting import fixed, html, percent, shown, tip
from rnnviz.gui.kit.widgets import column, describe, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.ranked_bars import Bar, RankedBars
from rnnviz.gui.views.meaning.map_chart import Group, Map, MapChart
from rnnviz.gui.views.meaning.parts import RoleChoice, sentences
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table

_LISTED = 30
_MARKED = 8


def _hint(found: WordMap, with_neighbours: bool) -> str:
    count = len(found.ids)
    if found.text.of_answers:
        which = tr("The {count:,} commonest tokens of the answers.", count=count)
    elif found.text.model.corpus.has_text:
        which = tr("The {count:,} commonest tokens.", count=count)
    else:
        which = tr("The first {count:,} tokens.", count=count)
    caution = tr(
        "This page holds {share} of their variance, so trust the list of neighbours, "
        "which uses all of it.",
        share=percent(float(found.projection.shares.sum())),
    )
    return sentences(which, caution) if with_neighbours else which


class WordMapView(MeasuredView):
    hint_is_key = True
    stays_on_rewind = True

    def build(self) -> None:
        self.map = Measurement[WordMap]()
        self.role = self.add_control(RoleChoice(self.inspection))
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
        self.chart = MapChart(self, self._describe)
        self.neighbours = RankedBars(tr("Nearest neighbours"))
        self.add_control(small_button(tr("Rescale"), self.chart.rescale, tr("Show every point.")))
        self.add_canvas(self.neighbours, place=False)
        for part in (self.search, self.neighbours):
            part.setFixedWidth(theme.px(250))
        self.body.addLayout(row(self.chart, column(self.search, self.neighbours)), 1)
        if self.figure:
            self.search.hide()
        if self.narrow:
            self.leave_out(self.neighbours)
        self.chart.chosen.connect(lambda index: self.search.setText(self._tokens[index]))
        self.neighbours.chosen.connect(lambda i: self.search.setText(self._near[i][0]))
        self._near: list[tuple[str, float]] = []
        self._tokens: list[str] = []

    def refresh(self, frame: Frame) -> None:
        model = frame.snapshot.model.with_chain(frame.model.chain)
        embedded = bool(model.architecture.vector_size)
        self.role.sync(model, directions=not embedded)  # the two directions share an embedding
        self.source.buttons["U"].setText(tr("Embedding") if embedded else tr("Input weights U"))
        # V has a row for each output, so it is about these tokens only if the chain writes them.
        has_V = Has.ONE_VOCABULARY in model.has or model.chain in model.architecture.decoder_chains
        self.source.setVisible(has_V)
        matrix = self.inspection.options.words_of if has_V else "U"
        earlier = self.map.result.points if self.map.result else None
        inputs = frame.snapshot.model
        self.measure(self.map, frame, inputs, lambda _: word_map(model, matrix, earlier), matrix)
        found = self.map.result
        hint = tr("Measuring…")
        if found is None:
            self.chart.show_map(None)
            self._tokens = []
        else:
            self._draw(frame, found)
            hint = _hint(found, with_neighbours=not self.narrow)
        self.set_heading(tr("Map of words"), hint)

    def table(self, frame: Frame) -> Table:
        cosines = dict(self._near)
        places = self.chart.map.places if self.chart.map else ()
        points = zip(self._tokens, places, strict=True)
        return Table(("token", "x", "y", "cosine"), [(t, *at, cosines.get(t)) for t, at in points])

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1000, 640)

    def _chosen(self, frame: Frame, found: WordMap) -> int:
        """The token that was searched for, or else the one at the selected step."""
        if word := self.inspection.options.word.strip():
            return found.text.token_id(word)
        steps = frame.chain_steps
        t = min(max(self.inspection.selected, steps[0]), steps[-1])
        return int(frame.passage.input_ids[t])

    def _draw(self, frame: Frame, found: WordMap) -> None:
        vocabulary = found.text.vocabulary
        near = []
        marked = []
        try:
            chosen = self._chosen(frame, found)
        except RnnvizError:
            self.neighbours.heading = tr("That is not in the vocabulary.")
        else:
            near = found.neighbours(chosen, _LISTED)
            name = shown(vocabulary.tokens[chosen])
            self.neighbours.heading = tr("nearest to “{token}”, by cosine", token=name)
            marked = [chosen, *(token for token, _ in near[:_MARKED])]
        self._near = [(vocabulary.tokens[token], cosine) for token, cosine in near]
        self.neighbours.bars = [Bar(shown(t), cosine, fixed(cosine)) for t, cosine in self._near]
        ids = np.r_[np.array(marked, int), found.ids]
        same = vocabulary.decode(marked[:1]) == self._tokens[:1]
        self._tokens = vocabulary.decode(ids)
        labels = [shown(token)[:14] for token in self._tokens]
        places = found.projection(found.directions[ids])
        others = Group(tr("other tokens"), "line", np.arange(len(found.ids)))
        name = tr("the chosen token and its neighbours")
        drawn = Map(found.projection, places, labels, len(marked), name, [others])
        if self.chart.map is None or not _alike(self.chart.map, drawn):
            self.chart.show_map(drawn, glide=same)
        self.chart.select(0)

    def _describe(self, index: int) -> str:
        return tip(html("{token}", token=shown(self._tokens[index])))


def _alike(one: Map, other: Map) -> bool:
    return one.labels == other.labels and np.array_equal(one.places, other.places)
