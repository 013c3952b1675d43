"""Sequences side by side, as the network reads them."""

from dataclasses import dataclass

from rnnviz.model.arrays import Flags, Floats, Ints, Sequences


@dataclass(frozen=True)
class Batch:
    """B sequences of T steps. With a decoder, `targets` and `scored` go with its steps."""

    inputs: Sequences  # x: token ids, (T, B), or vectors, (T, B, D)
    targets: Sequences  # y: ids, (T, B), or vectors, (T, B, C)
    scored: Flags | None = None  # which steps have a loss, (T, B); None for all
    start: Floats | None = None  # s_{-1} of every layer, (layers · P, B, H); None for zero
    lengths: Ints | None = None  # of each input, without the padding after it; None for T
    decoder_inputs: Ints | None = None  # the tokens that a decoder reads, (T′, B)
