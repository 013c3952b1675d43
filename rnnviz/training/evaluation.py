"""Scores text that the model does not train on."""

from dataclasses import dataclass
from math import exp, isnan, nan

import numpy as np

from rnnviz.i18n import Message
from rnnviz.model.fast.head import Output
from rnnviz.model.fast.network import final_state, forward
from rnnviz.model.fast.scratch import Scratch
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.spans import ROWS_AT_ONCE, SIDE_BY_SIDE, Spans
from rnnviz.text.tokens.vocabulary import UNKNOWN_ID

MUCH_UNKNOWN = 0.1  # of the scored tokens: from here on, a score is never shown without it
_LOGITS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Score:
    tokens: int  # how many were scored
    loss: float  # nats a token
    accuracy: float  # how often the top guess was right, which <unk> never is

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)


def perplexity(loss: float) -> float:
    return float("inf") if loss > 700 else exp(loss)


def unknown_warning(share: float) -> list[Message]:
    warning = Message(
        "{share:.0%} of the scored tokens are unknown. They all count as one token, <unk>, so the "
        "loss looks better than it is. Try a larger vocabulary, or character tokens.",
        share=share,
    )
    return [warning] if share >= MUCH_UNKNOWN else []


def evaluate(weights: Weights, spans: Spans, progress: Progress = no_progress) -> Score:
    scratch = Scratch(weights.dense.dtype)
    rows_at_once = max(64, _LOGITS_AT_ONCE // weights.architecture.vocab)
    # Small enough pieces that even a large model can be cancelled promptly.
    steps_at_once = min(ROWS_AT_ONCE, max(SIDE_BY_SIDE, (1 << 28) // weights.layers[0].W.size))
    total, right, count, read = 0.0, 0, 0, 0
    with np.errstate(all="ignore"):
        for group in spans.groups(steps_at_once):
            state = None
            for batch in group:
                layers = forward(weights, batch.inputs, state, scratch)
                state = final_state(layers)
                s, y = layers[-1].after[0], batch.targets.reshape(-1)
                if batch.scored is not None:
                    s, y = s[batch.scored.reshape(-1)], y[batch.scored.reshape(-1)]
                for at in range(0, len(y), rows_at_once):
                    progress(min(1.0, read / spans.tokens))
                    part = slice(at, at + rows_at_once)
                    output = Output(weights, s[part], y[part], scratch)
                    total += float(output.losses.sum(dtype=np.float64))
                    guesses = output.exps.argmax(axis=1)
                    right += int(((guesses == y[part]) & (guesses != UNKNOWN_ID)).sum())
                count += len(y)
                read += batch.inputs.size
    return Score(count, total / count, nan if isnan(total) else right / count)
