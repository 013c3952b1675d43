"""The network: unrolled, folded, or one cell opened."""
