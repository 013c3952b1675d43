"""Dot-product attention: α(t,k) = softmax_k(s_t · h_k), and the context Σ_k α(t,k) h_k.

s is the decoder's state at its T′ steps, and h the encoder's at its T steps. Here the sequence
comes first in every array, so that each formula is one matrix product.
"""

from typing import NamedTuple

import numpy as np

from rnnviz.model.arrays import Flags, Floats
from rnnviz.model.heads import softmax


class Attention(NamedTuple):
    s: Floats  # (B, T′, H)
    h: Floats  # (B, T, H)
    scores: Floats  # s_t · h_k, (B, T′, T)
    alpha: Floats  # (B, T′, T)
    context: Floats  # (B, T′, H)


class AttentionGradient(NamedTuple):
    """The gradient at each of an `Attention`'s arrays, in the same shapes."""

    s: Floats
    h_as_value: Floats  # h is used twice: it is averaged into the context,
    h_as_key: Floats  # and it is compared with s
    scores: Floats
    alpha: Floats


def attend(s: Floats, h: Floats, real: Flags) -> Attention:
    """`real`, (B, T), is false for padding, which gets no attention."""
    scores = np.where(real[:, None], s @ h.mT, -np.inf)
    alpha = softmax(scores)
    return Attention(s, h, scores, alpha, context=alpha @ h)


def attend_back(attention: Attention, at_context: Floats) -> AttentionGradient:
    alpha = attention.alpha
    at_alpha = at_context @ attention.h.mT
    average = (alpha * at_alpha).sum(axis=-1, keepdims=True)
    at_scores = alpha * (at_alpha - average)  # back through the softmax
    return AttentionGradient(
        s=at_scores @ attention.h,
        h_as_value=alpha.mT @ at_context,
        h_as_key=at_scores.mT @ attention.s,
        scores=at_scores,
        alpha=at_alpha,
    )
