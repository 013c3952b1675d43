"""The stages of a walk that join a decoder to its encoder: its starting state, and attention."""

from functools import cached_property

import numpy as np

from rnnviz.analysis.notation import CONTEXT, TRANSPOSED
from rnnviz.analysis.walk.blocks import (
    MOST_SHOWN,
    Block,
    Blocks,
    Equation,
    ShownIndices,
    added,
    axis,
    column,
    grid,
    transposed,
)
from rnnviz.model.attention import Attention, AttentionGradient
from rnnviz.model.cells.diagram import sub


class DecoderStages(Blocks):
    """The matrix h has a row for each of the encoder's states, and e is their scores."""

    def handover(self) -> list[Equation]:
        walk = self.walk
        decoder = walk.record.chains[self.shape.decoder_chains[walk.track.chain.layer]]
        found = []
        for part, start in walk.by_part(decoder.before[:, 0, 0]).items():
            summands: list[Equation] = []
            for index, name in self.notation.last_states(part).items():
                encoder = walk.record.chains[index]
                last = walk.by_part(encoder.after[:, encoder.steps[-1], 0])
                summands.append([self.unit(name, last[part])])
            found.append([*added(summands), "=", self.unit(sub(part, "start"), start)])
        return found

    def scores(self) -> list[Equation]:
        scores = column(sub("e", self.k), self._attention.scores[0, self._row], self._source)
        return [[self._h(), "·", self._query(), "=", scores, "softmax", self._alpha()]]

    def context(self) -> list[Equation]:
        context = self.unit(sub(CONTEXT, self.k), self._attention.context[0, self._row])
        return [[transposed(self._h()), "·", self._alpha(), "=", context]]

    def to_context(self) -> list[Equation]:
        V = self.walk.weights.V[:, self.shape.hidden :]
        own_part = grid(sub("V", CONTEXT), V, self.outputs, self.units)
        return [[transposed(own_part), "·", self.error_vector(), "=", self._at_context()]]

    def to_scores(self) -> list[Equation]:
        at_alpha = self._gradient.alpha
        name = f"{self.dE}/∂{sub('α', self.t)}"
        mean = self._attention.alpha[0, self._row] @ at_alpha
        centred = column(f"{name} − m", at_alpha - mean, self._source)
        return [
            [self._h(), "·", self._at_context(), "=", column(name, at_alpha, self._source)],
            [self._alpha(), "⊙", centred, "=", self._at_scores()],
        ]

    def to_encoder(self) -> list[Equation]:
        at_h = self._gradient.h_as_value + self._gradient.h_as_key
        as_value: Equation = [self._alpha(), "·", transposed(self._at_context())]
        as_key: Equation = [self._at_scores(), "·", transposed(self._query())]
        result = grid(f"{self.dE}/∂h", at_h, self._source, self.units)
        at_query = self.unit(f"h{TRANSPOSED} {self._at_scores().name}", self._gradient.s)
        return [
            [*as_value, "+", *as_key, "=", result],
            [transposed(self._h()), "·", self._at_scores(), "=", at_query],
        ]

    @property
    def _attention(self) -> Attention:
        assert self.walk.record.attention is not None
        return self.walk.record.attention

    @property
    def _gradient(self) -> AttentionGradient:
        assert self.walk.attention_gradient is not None
        return self.walk.attention_gradient

    @property
    def _row(self) -> int:
        """The decoder's own count of this step."""
        return self.k - self.walk.passage.source

    @cached_property
    def _source(self) -> ShownIndices:
        """The encoder's steps, those with the most attention first."""
        passage = self.walk.passage
        heaviest = np.argsort(-self._attention.alpha[0, self._row])[:MOST_SHOWN].tolist()
        return axis(passage.source, heaviest, lambda k: f"{k}:{passage.inputs[k]}")

    def _h(self) -> Block:
        return grid("h", self._attention.h[0], self._source, self.units)

    def _query(self) -> Block:
        return self.unit(self.notation.query, self._attention.s[0, self._row])

    def _alpha(self) -> Block:
        return column(sub("α", self.k), self._attention.alpha[0, self._row], self._source)

    def _at_context(self) -> Block:
        at_context = self.walk.readout.gradient[self.t, self.shape.hidden :]
        return self.unit(f"{self.dE}/∂{sub(CONTEXT, self.t)}", at_context)

    def _at_scores(self) -> Block:
        return column(f"{self.dE}/∂{sub('e', self.t)}", self._gradient.scores, self._source)
