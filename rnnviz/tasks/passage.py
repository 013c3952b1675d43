"""A text as steps on the time axis."""

from dataclasses import dataclass, replace

import numpy as np

from rnnviz.model.arrays import Flags, Floats, Ints, Sequences
from rnnviz.model.batch import Batch
from rnnviz.text.corpus import Corpus
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.numbers.scaling import Steps
from rnnviz.text.numbers.written import label_steps
from rnnviz.text.tokens.vocabulary import Vocabulary

_NO_IDS = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Passage:
    """Tokens are as written, even those whose id is the unknown one. Numbers have labels."""

    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    x: Sequences  # what the network reads: ids, (T,), or vectors, (T, D)
    y: Sequences  # ids, (T,), or vectors, (T, C)
    scored: Flags  # which steps have a loss
    start: Floats | None = None  # s_{-1}, (parts, 1, H); None for zero
    source: int = 0  # how many steps an encoder reads first; they have no targets
    own: bool = False  # whether the targets are the model's own answer, as none was given
    numbers: Steps | None = None  # how vectors were scaled, and what they were before that

    @classmethod
    def of_steps(cls, steps: Steps, start: Floats | None = None) -> "Passage":
        steps = steps[:MAX_INSPECTED_TOKENS]
        inputs = label_steps(steps.read)
        targets = label_steps(steps.wanted)
        return cls(inputs, targets, steps.x, steps.y, steps.scored, start, numbers=steps)

    @classmethod
    def of(cls, batch: Batch, corpus: Corpus) -> "Passage":
        """A batch's first sequence, without its padding, from the state that it started in."""
        scored = np.ones(len(batch.targets), bool) if batch.scored is None else batch.scored[:, 0]
        steps = min(int(np.flatnonzero(scored)[-1]) + 1, MAX_INSPECTED_TOKENS)
        scored = scored[:steps].copy()
        scored[-1] = True
        y = batch.targets[:steps, 0]
        targets = corpus.outputs.decode(y)
        if batch.decoder_inputs is None or batch.lengths is None:
            x = batch.inputs[:steps, 0]
            start = None if batch.start is None else batch.start[:, :1].astype(np.float64)
            return cls(tuple(corpus.vocabulary.decode(x)), tuple(targets), x, y, scored, start)
        x = batch.inputs[: batch.lengths[0], 0]
        decoder_inputs = batch.decoder_inputs[:steps, 0]
        return cls(
            (*corpus.vocabulary.decode(x), *corpus.outputs.decode(decoder_inputs)),
            (*[""] * len(x), *targets),
            np.r_[x, decoder_inputs],
            np.pad(y, (len(x), 0)),
            np.pad(scored, (len(x), 0)),
            source=len(x),
        )

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def input_ids(self) -> Ints:
        """Empty for numbers."""
        return self.x if self.numbers is None else _NO_IDS

    @property
    def target_ids(self) -> Ints:
        return self.y if self.numbers is None else _NO_IDS

    def arrays(self) -> dict[str, Sequences]:
        """x and y, by the names that files give them."""
        if self.numbers is None:
            return {"input_ids": self.x, "target_ids": self.y}
        return {"x": self.x, "y": self.y}

    def name_guesses(self, guesses: Sequences, outputs: Vocabulary) -> tuple[str, ...]:
        """The head's guess at each step, written as the targets are."""
        if self.numbers is None:
            return tuple(outputs.decode(guesses))
        return label_steps(self.numbers.in_own_units(guesses))

    @property
    def names(self) -> tuple[str, ...]:
        """A token for each step: its target, or its input where it has no loss."""
        steps = zip(self.inputs, self.targets, self.scored, strict=True)
        return tuple(y if scored else x for x, y, scored in steps)

    @property
    def scored_targets(self) -> tuple[str, ...]:
        return tuple(y for y, scored in zip(self.targets, self.scored, strict=True) if scored)

    def as_batch(self, copies: int = 1) -> Batch:
        """With that many copies side by side."""
        x = np.repeat(self.x[:, None], copies, axis=1)
        y = np.repeat(self.y[:, None], copies, axis=1)
        scored = np.repeat(self.scored[:, None], copies, axis=1)
        if n := self.source:
            return Batch(x[:n], y[n:], scored[n:], decoder_inputs=x[n:])
        return Batch(x, y, scored, None if self.start is None else np.repeat(self.start, copies, 1))

    def first_steps(self, steps: int) -> "Passage":
        """The last of them has a loss, so that a last-step output stays last."""
        return replace(
            self,
            inputs=self.inputs[:steps],
            targets=self.targets[:steps],
            x=self.x[:steps],
            y=self.y[:steps],
            numbers=None if self.numbers is None else self.numbers[:steps],
            scored=np.r_[self.scored[: steps - 1], True],
        )
