"""Notices a run that is blowing up, and keeps weights to go back to."""

import math

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.model.weights import Weights

_KEEP_EVERY = 16
_PATIENCE = 10


class DivergedError(RnnvizError):
    """Training blew up. The trainer is back on its last good weights and can go on."""

    def __init__(self, update: int, cause: Message, good_update: int, clipping: bool) -> None:
        advice = Message(
            "Try a lower learning rate." if clipping else "Try a lower learning rate, or clipping."
        )
        super().__init__(
            "Training diverged at update {update:,}: {cause}. The weights are back to those of "
            "update {good:,}. {advice}",
            update=update,
            cause=cause,
            good=good_update,
            advice=advice,
        )


class DivergenceGuard:
    def __init__(self, weights: Weights, update: int, blind_loss: float) -> None:
        self.good = Weights.zeros(weights.architecture, weights.dense.dtype)
        self.good.assign(weights)
        self.good_update = update
        self.keep_next = False
        self._chooses = weights.architecture.head.chooses
        # A squared error differs far more from batch to batch than a cross-entropy does.
        self._usual_limit = blind_loss * (1.1 if self._chooses else 2)
        self._limit = blind_loss * (3 if self._chooses else 100)
        self._strikes = 0

    @property
    def alarmed(self) -> bool:
        return self._strikes > 0

    def trouble(self, weights: Weights, update: int, loss: float, norm: float) -> Message | None:
        """Says why training has diverged, if it has, from the latest batch's loss and gradient."""
        if not (math.isfinite(loss) and math.isfinite(norm)):
            self._strikes = 0
            return Message("the loss or its gradient overflowed")
        # A tanh network can diverge and stay finite.
        if loss > self._limit:
            self._strikes += 1
        elif self._strikes:
            self._strikes -= 1
        if self._strikes >= _PATIENCE:
            self._strikes = 0
            text = translatable("the loss stayed above {limit:.3g} and reached {loss:.3g}")
            if self._chooses:
                text = translatable(
                    "the loss stayed above 3 ln C = {limit:.1f} and reached {loss:.3g}"
                )
            return Message(text, limit=self._limit, loss=loss)
        due = self.keep_next or update >= self.good_update + _KEEP_EVERY
        if due and loss < self._usual_limit:
            self.good.assign(weights)
            self.good_update = update
            self.keep_next = False
        return None
