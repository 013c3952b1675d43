"""Dot-product attention: α(t,k) = softmax_k(s_t · h_k), and the context Σ_k α(t,k) h_k."""

import numpy as np

from rnnviz.model.arrays import Flags, Floats
from rnnviz.model.head import softmax


def attend(s: Floats, h: Floats, real: Flags) -> tuple[Floats, Floats]:
    """α, (B, T′, T), and the contexts. `s` is (B, T′, H), `h` is (B, T, H), `real` is (B, T)."""
    alpha = softmax(np.where(real[:, None], s @ h.mT, -np.inf))
    return alpha, alpha @ h


def attend_back(s: Floats, h: Floats, alpha: Floats, grad: Floats) -> tuple[Floats, Floats]:
    """The gradients at s and at h, given that at the contexts."""
    by_alpha = grad @ h.mT
    by_score = alpha * (by_alpha - (alpha * by_alpha).sum(axis=-1, keepdims=True))
    return by_score @ h, alpha.mT @ grad + by_score.mT @ s  # h is both the value and the key
