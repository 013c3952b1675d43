"""Writing a text token by token: after a prefix, or as a translation. And beam search."""

from dataclasses import dataclass

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.head import logits
from rnnviz.model.network import Network
from rnnviz.model.reading import WiredRecord, read
from rnnviz.progress import Progress, no_progress


class Writer:
    """Holds `z`, the logits of the next token, for each of several texts that are under way."""

    z: Floats

    def __init__(self, network: Network, ids: Ints, boundary: int) -> None:
        self._network, self._step, inputs = network, len(ids), ids[:, None]
        prompts = np.array([[boundary]]) if network.stored.architecture.decoder else None
        with np.errstate(all="ignore"):
            record = read(network.weights, Batch(inputs, inputs, prompts=prompts), network.hold(0))
        self._wiring = record.wiring if isinstance(record, WiredRecord) else None
        if self._wiring:
            self._stand(record.s[-1:], [one.steps.after for one in self._wiring.decoder])
        else:
            self._stand(record.s[-1:], [record.final_state()])

    def advance(self, parents: Ints, tokens: Ints) -> None:
        """Each new text is one of the old ones and a token."""
        states = [state[:, parents] for state in self._states]
        with np.errstate(all="ignore"):
            if self._wiring:
                passes, features, _ = self._wiring.decode(tokens[None], states)
                self._stand(features, [one.steps.after for one in passes])
            else:
                record = self._network.unroll(tokens[None], states[0], self._step)
                self._stand(record.s, [record.final_state()])
        self._step += 1

    def _stand(self, features: Floats, states: list[Floats]) -> None:
        with np.errstate(all="ignore"):
            self.z, self._states = logits(self._network.weights, features), states
        if not np.isfinite(self.z).all():
            raise RnnvizError("The state overflows on this text, so there is no prediction.")


@dataclass(frozen=True, eq=False)
class Hypothesis:
    ids: tuple[int, ...]
    score: float  # ln of the probability of all of them
    parent: "Hypothesis | None" = None
    ended: bool = False


def beam_search(
    writer: Writer,
    width: int,
    length: int,
    end: int | None,
    banned: int = -1,
    progress: Progress = no_progress,
) -> list[list[Hypothesis]]:
    """The beam after each token, best first. A text that has reached `end` keeps its place."""
    if not 1 <= width <= 1000:
        raise RnnvizError("The beam must be from 1 to 1,000 wide, not {value}.", value=width)
    beams = [[Hypothesis((), 0.0)]]
    while len(beams) <= length and (going := [h for h in beams[-1] if not h.ended]):
        progress(len(beams) / (length + 1))
        z = writer.z - writer.z.max(axis=1, keepdims=True)
        scores = z - np.log(np.exp(z).sum(axis=1, keepdims=True)) + [[h.score] for h in going]
        if banned >= 0:
            scores[:, banned] = -np.inf
        best = np.argpartition(-scores, min(width, scores.size) - 1, axis=None)[:width]
        found = [h for h in beams[-1] if h.ended]
        for lane, token in (divmod(place, z.shape[1]) for place in sorted(best.tolist())):
            if (score := float(scores[lane, token])) > -np.inf:
                found.append(
                    Hypothesis((*going[lane].ids, token), score, going[lane], token == end)
                )
        beams.append(sorted(found, key=lambda h: -h.score)[:width])
        if onward := [
            (going.index(h.parent), h.ids[-1]) for h in beams[-1] if h.parent and not h.ended
        ]:
            writer.advance(*np.array(onward).T)
    return beams
