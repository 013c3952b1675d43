"""Dropout, which only training uses."""

from dataclasses import dataclass

import numpy as np

from rnnviz.model.arrays import Floats


@dataclass(frozen=True)
class Dropout:
    rng: np.random.Generator
    output_rate: float = 0.0  # on s_t, on its way to V or to the next layer
    input_rate: float = 0.0  # on the first layer's U x_t

    def mask(self, rate: float, like: Floats) -> Floats | None:
        """0 for a unit that is dropped. The others are scaled up, so the mean stays the same."""
        if not rate:
            return None
        # Sixteen random bits a unit are plenty, and four times as fast to draw as floats.
        bits = self.rng.bit_generator.random_raw(-(-like.size // 4)).view(np.uint16)
        kept = bits[: like.size].reshape(like.shape) >= int(rate * 2**16)
        mask: Floats = kept.astype(like.dtype)
        mask *= 1 / (1 - rate)
        return mask
