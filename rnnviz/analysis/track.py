"""Where one chain lies on a passage's time axis, and which of its steps a loss depends on."""

from dataclasses import dataclass, replace

from rnnviz.analysis.model import Model
from rnnviz.model.architecture import Architecture, Chain
from rnnviz.tasks.passage import Passage
from rnnviz.text.tokens.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Track:
    """Steps are columns of the time axis, on which a decoder's follow the encoder's."""

    shape: Architecture
    passage: Passage
    index: int  # of the chain

    @classmethod
    def of(cls, model: Model, passage: Passage) -> "Track":
        """That of the inspected chain."""
        return cls(model.architecture, passage, model.chain)

    @property
    def chain(self) -> Chain:
        return self.shape.chains[self.index]

    @property
    def is_decoder(self) -> bool:
        return self.chain.role == "decoder"

    @property
    def is_reverse(self) -> bool:
        return self.chain.role == "reverse"

    @property
    def direction(self) -> int:
        return -1 if self.is_reverse else 1

    @property
    def columns(self) -> range:
        """Its steps, from left to right."""
        if self.is_decoder:
            return range(self.passage.source, len(self.passage))
        return range(self.passage.source or len(self.passage))

    @property
    def steps(self) -> range:
        """Its steps, in the order in which it takes them."""
        return self.columns[:: self.direction]

    @property
    def answers_as_it_goes(self) -> bool:
        """Whether the output at a step is ready as soon as the network has taken that step."""
        return self.shape.is_stack or self.is_decoder

    @property
    def above(self) -> list[int]:
        """The chains that read its states."""
        return [i for i, chain in enumerate(self.shape.chains) if self.index in chain.below]

    def feeds(self) -> list[int]:
        """This chain, and every chain that depends on its states, however indirectly."""
        found = [self.index]
        for index, chain in enumerate(self.shape.chains):
            if any(source in found for source in (*chain.below, *chain.starts_from)):
                found.append(index)
        return found

    def vocabulary(self, model: Model) -> Vocabulary:
        """That of the tokens under its steps. A decoder reads the tokens that it writes."""
        return model.outputs if self.is_decoder else model.vocabulary

    def with_chain(self, index: int) -> "Track":
        return replace(self, index=index)

    def at(self, step: int) -> "Track":
        """This one, or if it has no such step, the encoder or decoder of the same layer."""
        if step in self.columns:
            return self
        if self.is_decoder:
            return self.with_chain(self.chain.starts_from[0])
        return self.with_chain(self.shape.decoder_chains[self.chain.layer])

    def own_step(self, step: int) -> int:
        """The index of that step in the chain's own arrays."""
        return step - self.columns.start

    def previous(self, step: int) -> int | str:
        """The subscript of the state that a step starts from."""
        if self.is_decoder and step == self.columns.start:
            return "start"
        return step - self.direction

    def read_by_head(self, t: int) -> int | None:
        """The step whose state V reads for the output at t, if V reads this chain."""
        if self.index not in self.shape.head_chains:
            return None
        return self.steps[-1] if self.shape.one_verdict and self.is_reverse else t

    def steps_back(self, t: int) -> range:
        """The steps that E_t depends on, in the order in which its gradient meets them."""
        first = t if self.answers_as_it_goes else self.read_by_head(t)
        if first is None:  # an encoder, or a layer that is read in both directions
            first = self.steps[-1]
        return self.steps[self.steps.index(first) :: -1]
