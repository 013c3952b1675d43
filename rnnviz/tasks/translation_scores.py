"""Scores of whole translations. `references` has, for each source, all its right translations."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

from rnnviz.text.tokens.words import is_mostly_unspaced

References = Sequence[Sequence[str]]
_SAMPLED = 1000  # translations, to tell whether they are Chinese


def exact(translations: Sequence[str], references: References) -> float:
    return fmean(text in right for text, right in zip(translations, references, strict=True))


def bleu(translations: Sequence[str], references: References) -> float:
    from sacrebleu import BLEU

    sample = "\n".join(right[0] for right in references[:_SAMPLED])
    tokenizer = "zh" if is_mostly_unspaced(sample) else "13a"
    metric = BLEU(tokenize=tokenizer, force=True)  # or it warns of spaces before full stops
    return float(metric.corpus_score(translations, _streams(references)).score)


def chrf(translations: Sequence[str], references: References) -> float:
    from sacrebleu import CHRF

    return float(CHRF().corpus_score(translations, _streams(references)).score)


def _streams(references: References) -> References:
    """As sacrebleu takes them: the first translations, then the second ones or None, and so on."""
    return list(zip_longest(*references))
