"""Sequences side by side, as the network reads them."""

from dataclasses import dataclass

from rnnviz.model.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Batch:
    inputs: Ints  # x, (T, B)
    targets: Ints  # y, (T, B)
    scored: Flags | None = None  # which steps have a loss; None for all
    start: Floats | None = None  # s_{-1}, (layers · parts, B, H); None for zero
    lengths: Ints | None = None  # of each input, without the padding after it; None for T
    prompts: Ints | None = None  # a decoder's inputs; `targets` and `scored` then go with these
