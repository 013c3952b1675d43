"""Sentences whose verb agrees with a subject 4 to 10 words back, past other nouns."""

import random

AGREEMENT_VERBS: tuple[tuple[str, str], ...] = (
    ("is", "are"),
    ("was", "were"),
    ("looks", "look"),
    ("seems", "seem"),
    ("feels", "feel"),
    ("stays", "stay"),
)
_ANIMATE = "dog cat bird farmer king"  # few, so that a small network learns their number in seconds
NOUNS = tuple((noun, noun + "s") for noun in _ANIMATE.split())
_ADJECTIVES = ("old", "young", "small", "tall", "brown", "clever")
_PREPOSITIONS = ("near", "behind", "beside", "with", "opposite")
_STATES = ("happy", "hungry", "tired", "quiet", "calm", "busy")


def agreement_text(sentences: int = 6000, seed: int = 0) -> str:
    """One sentence a line. The subject is always the second word."""
    rng = random.Random(seed)
    return "\n".join(_sentence(rng) for _ in range(sentences))


def _sentence(rng: random.Random) -> str:
    number = rng.randrange(2)
    between = min(rng.randint(3, 9), rng.randint(3, 9))  # near verbs give learning a foothold
    phrases = between // 3
    adjectives = [0] * phrases
    for _ in range(between % 3):
        adjectives[rng.randrange(phrases)] += 1
    words = ["The", rng.choice(NOUNS)[number]]
    for count in adjectives:
        distractor = rng.choice(rng.choice(NOUNS))
        words += [rng.choice(_PREPOSITIONS), "the", *rng.sample(_ADJECTIVES, count), distractor]
    words += [rng.choice(AGREEMENT_VERBS)[number], rng.choice(_STATES)]
    return " ".join(words) + "."
