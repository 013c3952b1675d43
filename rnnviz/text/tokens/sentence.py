"""Picks a sentence of a corpus that is good to look at."""

from itertools import pairwise

import numpy as np

from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import Ids, Vocabulary

_SEARCHED_TOKENS = 20_000
_CANDIDATES = 300


def choose_sentence(ids: Ids, tokenizer: Tokenizer, vocabulary: Vocabulary) -> str:
    """A whole sentence or line of a handy length, with few unknowns and little punctuation."""
    shortest, longest = (25, 40) if tokenizer.kind == "char" else (10, 16)
    ids = ids[:_SEARCHED_TOKENS]
    edges = [*np.flatnonzero(ids == vocabulary.boundary), len(ids)]
    spans = [ids[start + 1 : end] for start, end in pairwise(edges) if end > start + 1]

    def misfit(span: Ids) -> float:
        if len(span) > longest:
            return 3
        return max(0, shortest - len(span)) / 2

    def faults(span: Ids) -> float:
        tokens = vocabulary.decode(span[:longest])
        marks = sum(not token[0].isalpha() and token != " " for token in tokens[:-1])
        unknown = int(np.count_nonzero(span[:longest] == vocabulary.unknown))
        total = misfit(span) + 4 * unknown + marks / 2
        if tokenizer.kind == "char" and not tokens[0].isupper():  # it starts in mid-sentence
            total += 1
        return total

    if not spans:
        return ""
    best = min(sorted(spans, key=misfit)[:_CANDIDATES], key=faults)
    text = tokenizer.join(vocabulary.decode(best[:longest]))
    if tokenizer.kind == "char" and len(best) > longest and " " in text[shortest:]:
        return text.rpartition(" ")[0]
    return text
