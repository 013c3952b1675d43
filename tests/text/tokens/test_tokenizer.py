import subprocess
import sys
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.text.tokens import normalise, tokenizer
from rnnviz.text.tokens.tokenizer import KINDS, Tokenizer

WORD, CHAR, WHITESPACE = map(Tokenizer, KINDS)
PIECES = [*"aZ3 \n\r.,!?\"'-_。，”\u0301\u200d\ud800", "Mr.", "<s>", "<unk>", "女孩", "の", "कि"]
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=40).map("".join)

CASES = [
    ("He ran.", "he ran ."),
    ("He ran. She sat! Why?", "he ran . <s> she sat ! <s> why ?"),
    ("Mr. Brown paid 3.14, e.g. 1,000.", "mr. brown paid 3.14 , e.g. 1,000 ."),
    ("I don’t know.\u00a0“Go home.” He went.", 'i don\'t know . <s> " go home . " <s> he went .'),
    ('"Stop!" she said. "No!" He left.', '" stop ! " she said . <s> " no ! " <s> he left .'),
    ("'Yes,' he says. 'Go!' said h.g.wells", "' yes , ' he says . <s> ' go ! ' said h . g . wells"),
    ("Well... maybe--not", "well ... maybe -- not"),
    ("A title\n\nsome\nwrapped text", "a title <s> some wrapped text"),
    ("the <unk> ran <s> off", "the <unk> ran <s> off"),
    ("<s> he ran. <s>", "<s> he ran . <s>"),
    ("मैं किताब पढ़ता हूँ। वह", "मैं किताब पढ़ता हूँ । <s> वह"),
    ("مَرْحَبًا بِكُمْ؟ نعم", "مَرْحَبًا بِكُمْ ؟ <s> نعم"),
    ("สวัสดี ครับ", "สวัสดี ครับ"),
    ("私はコーヒーがすき。", "私 は コーヒー がすき 。"),
    ("我们喜欢Python。“你好！”他说。", '我们 喜欢 python 。 <s> " 你好 ！ " <s> 他 说 。'),
    ("我们喜\n欢北京", "我们 喜欢 北京"),
    ("go 👨\u200d💻🇬🇧👍🏽", "go 👨\u200d💻 🇬🇧 👍🏽"),
    ("\x1b[31mred\x1b[0m", "red"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_words_split_and_survive_joining(text, expected):
    tokens = WORD.split(text)
    assert tokens == unicodedata.normalize("NFC", expected).split()
    assert WORD.split(WORD.join(tokens)) == tokens


def test_initials_do_not_end_a_sentence():
    assert WORD.split("H. G. Wells") == ["h", ".", "g", ".", "wells"]


@pytest.mark.parametrize(
    "text",
    [
        "she said, \"go (now).\" he didn't; the boys' well-kept kite cost $5.",
        '他问："你去哪里？"她说："河边。"我们用python写字。',
    ],
)
def test_joining_spaces_naturally(text):
    assert WORD.join(WORD.split(text)) == text


def test_other_kinds():
    assert CHAR.split("Ae\u0301\r\n") == ["A", "é", "\n"]
    assert WHITESPACE.split(" A b.\n\n<unk> c\n") == ["A", "b.", "<s>", "<unk>", "c"]
    assert Tokenizer("word", keep_case=True, lines=True).split("Ann\nBo") == ["Ann", "<s>", "Bo"]
    with pytest.raises(RnnvizError, match="word, char or whitespace"):
        Tokenizer("byte")


@pytest.mark.parametrize(
    ("kind", "text", "token", "expected"),
    [
        (WORD, "", "the", "the"),
        (WORD, "The  old", "man", "The  old man"),
        (WORD, "plan b.", "the", "plan b. the"),
        (WORD, "he ran", ".", "he ran."),
        (WORD, "he ran.", "<s>", "he ran. <s>"),
        (WORD, 'he said, "', "go", 'he said, "go'),
        (WORD, 'he said, "go.', '"', 'he said, "go."'),
        (WORD, "小女孩", "来到", "小女孩来到"),
        (WHITESPACE, "a", ".", "a ."),
        (CHAR, "a", "\n", "a\n"),
    ],
)
def test_append(kind, text, token, expected):
    assert kind.append(text, token) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Tim", "The "),
        ('he said, "Go', 'he said, "'),
        ("a cafe\u0301", "a "),
        ("so,don’t", "so,"),
        ("我们喜欢", "我们"),
        ("ran. ", "ran"),
        ("", ""),
    ],
)
def test_without_last(text, expected):
    assert WORD.without_last(text) == expected


@given(TEXTS, st.sampled_from(KINDS), st.booleans())
def test_any_text_gives_clean_tokens(text, kind, lines):
    cutter = Tokenizer(kind, lines=lines)
    tokens = cutter.split(text)
    assert all(token.encode("utf-8") for token in tokens)
    assert kind == "char" or all(token.split() == [token] for token in tokens)
    assert cutter.split(cutter.append(text, "q"))[-1].endswith("q")
    assert kind == "char" or text.startswith(cutter.without_last(text))
    if kind != "word":
        assert cutter.split(cutter.join(tokens)) == tokens


@given(TEXTS, st.sampled_from(KINDS))
def test_accents_and_line_ends_do_not_matter(text, kind):
    text = text.replace("\r", "")
    saved = unicodedata.normalize("NFD", text).replace("\n", "\r\n")
    assert Tokenizer(kind).split(saved) == Tokenizer(kind).split(text)


@given(st.integers(12, 80))
def test_wrapping_does_not_matter(width):
    text = " ".join(text for text, _ in CASES[:6])
    assert WORD.split(textwrap.fill(text, width, break_on_hyphens=False)) == WORD.split(text)
    chinese = "小女孩说：“我们去河边吧。”老爷爷笑了，他们一起走。“好！”" * 4
    wrapped = "\n".join(chinese[i : i + width] for i in range(0, len(chinese), width))
    assert WORD.split(wrapped) == WORD.split(chinese)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("chunk", [301, 350, 417])
def test_chunking_leaves_no_seams(kind, chunk, monkeypatch):
    text = unicodedata.normalize("NFD", "\r\n".join(text for text, _ in CASES) * 20)
    whole = Tokenizer(kind).split(text)
    monkeypatch.setattr(normalise, "CHUNK", chunk)
    monkeypatch.setattr(tokenizer, "CHUNK", chunk)
    assert Tokenizer(kind).split(text) == whole


def test_the_default_corpus_imports_nothing_slow():
    script = (
        "import sys; from rnnviz.text.sources import *; load_corpus('stories', TextOptions());"
        "print({'rjieba', 'pooch', 'charset_normalizer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
