"""Sentences in which a word agrees with a subject 4 to 10 words back, past other nouns.

In English it is the verb. Chinese verbs do not agree, so there it is a pronoun.
"""

import random
from typing import NamedTuple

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


class Language(NamedTuple):
    opening: str
    nouns: tuple[tuple[str, str], ...]  # each in the singular and the plural
    agreeing: tuple[tuple[str, str], ...]
    phrase: str  # of three words besides its adjectives
    links: tuple[str, ...]
    adjectives: tuple[str, ...]
    states: tuple[str, ...]
    stop: str


ENGLISH = Language(
    "The",
    NOUNS,
    AGREEMENT_VERBS,
    "{link} the {noun}",
    ("near", "behind", "beside", "with", "opposite"),
    ("old", "young", "small", "tall", "brown", "clever"),
    ("happy", "hungry", "tired", "quiet", "calm", "busy"),
    ".",
)
CHINESE = Language(
    "今天",
    tuple((noun, noun + "们") for noun in ("孩子", "老师", "医生", "农夫", "客人")),
    (("他", "他们"),),
    "{link} {noun} ，",
    ("看望了", "送走了", "遇见了", "告别了", "帮助了"),
    ("善良的", "年轻的", "瘦小的", "高大的", "热情的", "聪明的"),
    ("很高兴", "很饿", "很累", "很满意", "很平静", "很忙"),
    " 。",
)
LANGUAGE_OF = {"agreement": ENGLISH, "agreement-zh": CHINESE}


def agreement_text(sentences: int = 6000, seed: int = 0, language: Language = ENGLISH) -> str:
    """One sentence a line. The subject is always the second word."""
    rng = random.Random(seed)
    return "\n".join(_sentence(rng, language) for _ in range(sentences))


def _sentence(rng: random.Random, language: Language) -> str:
    number = rng.randrange(2)
    between = min(rng.randint(3, 9), rng.randint(3, 9))  # near verbs give learning a foothold
    phrases = between // 3
    adjectives = [0] * phrases
    for _ in range(between % 3):
        adjectives[rng.randrange(phrases)] += 1
    words = [language.opening, rng.choice(language.nouns)[number]]
    for count in adjectives:
        distractor = rng.choice(rng.choice(language.nouns))
        link = rng.choice(language.links)
        noun = " ".join([*rng.sample(language.adjectives, count), distractor])
        words.append(language.phrase.format(link=link, noun=noun))
    words += [rng.choice(language.agreeing)[number], rng.choice(language.states)]
    return " ".join(words) + language.stop
