import random

import pytest

from rnnviz.text.sources import PastedText
from rnnviz.training.recipe import start_run
from tests.helpers import TEXT

rng = random.Random(0)
NAMES = "\n".join("".join(rng.choices("aeioulmnrst", k=6)) for _ in range(300))
LETTERS = [chr(0xAC00 + n) for n in range(2000)]
KOREAN = " ".join("".join(rng.choices(LETTERS, k=3)) for _ in range(8000))
MANY_WORDS = " ".join(f"w{rng.randrange(2000)}" for _ in range(30_000))


@pytest.mark.parametrize(
    ("text", "chosen", "expected"),
    [
        (TEXT, {}, ("word", 1000)),
        (TEXT, {"vocab": 4}, ("word", 4)),
        (NAMES, {}, ("char", 1000)),
        (NAMES, {"tokens": "word"}, ("word", 1000)),
        (KOREAN, {}, ("char", 4000)),
        (KOREAN, {"vocab": 50}, ("char", 50)),
        (MANY_WORDS, {}, ("word", 4000)),
    ],
    ids=range(7),
)
def test_what_was_not_chosen_suits_the_text_and_is_mentioned(text, chosen, expected):
    trainer, notices = start_run(PastedText(text), chosen | {"hidden": 2})
    assert (trainer.settings.tokens, trainer.settings.vocab) == expected
    assert trainer.corpus.tokenizer.kind == expected[0]
    said = " ".join(map(str, notices))
    assert ("Characters are" in said, "room for" in said) == ("char" in expected, 4000 in expected)
    assert chosen or trainer.corpus.report.unknown_rate < 0.01
