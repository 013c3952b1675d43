"""Notices a run that is blowing up, and keeps weights to go back to."""

import math

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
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
    def __init__(self, weights: Weights, update: int) -> None:
        self.good = Weights.zeros(weights.architecture, weights.dense.dtype)
        self.good.assign(weights)
        self.good_update = update
        self.keep_next = False
        self._uniform_loss = math.log(weights.architecture.outputs)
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
        if loss > 3 * self._uniform_loss:
            self._strikes += 1
        elif self._strikes:
            self._strikes -= 1
        if self._strikes >= _PATIENCE:
            self._strikes = 0
            return Message(
                "the loss stayed above 3 ln C = {limit:.1f} and reached {loss:.3g}",
                limit=3 * self._uniform_loss,
                loss=loss,
            )
        due = self.keep_next or update >= self.good_update + _KEEP_EVERY
        if due and loss < 1.1 * self._uniform_loss:
            self.good.assign(weights)
            self.good_update = update
            self.keep_next = False
        return None
