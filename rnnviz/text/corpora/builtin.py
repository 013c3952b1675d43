"""The corpora that need no file and no network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from rnnviz.errors import RnnvizError
from rnnviz.i18n import language, translatable
from rnnviz.locator import resource
from rnnviz.text.corpora import recall
from rnnviz.text.corpora.agreement import CHINESE, agreement_text
from rnnviz.text.corpora.drills import PAIRS, PARITY, Drill, reversals
from rnnviz.text.corpora.translations import dates


def default_source(name: str = "stories") -> str:
    """That corpus, or its Chinese twin in a Chinese window."""
    return f"{name}-zh" if language() == "zh" and f"{name}-zh" in BUILT_IN else name


@dataclass(frozen=True)
class BuiltIn:
    title: str
    description: str
    text: Callable[[], str] | None  # None if it has pairs, or draws its own sequences
    sentence: str = ""
    defaults: Mapping[str, object] = field(default_factory=dict)
    pairs: Callable[[], list[tuple[str, str]]] | None = None  # each text and its answer
    drill: Drill | None = None  # makes them instead, as long as the setting `items` says

    def examples(self, items: int) -> list[tuple[str, str]]:
        """Its texts with their answers, if it is not one running text."""
        if self.drill:
            return self.drill.table(items)
        return self.pairs() if self.pairs else []


def _shipped(name: str) -> Callable[[], str]:
    return lambda: resource("corpora", name).read_text(encoding="utf-8")


def _labelled(name: str) -> Callable[[], list[tuple[str, str]]]:
    return lambda: [line.partition("\t")[::2] for line in _shipped(name)().splitlines()]


def _python_docs() -> str:
    try:
        from pydoc_data.topics import topics
    except ImportError as error:
        raise RnnvizError(
            "This Python was installed without its documentation (pydoc_data). Choose another "
            "corpus."
        ) from error
    # Topics share whole sections, which would otherwise leak into the held-out part.
    paragraphs = dict.fromkeys(part for text in topics.values() for part in text.split("\n\n"))
    rules = ("***", "===", "---", "~~~")
    return "\n\n".join(
        paragraph.strip()
        for paragraph in paragraphs
        if paragraph.lstrip("\n")[:1].strip() and not any(rule in paragraph for rule in rules)
    )


BUILT_IN: dict[str, BuiltIn] = {
    "stories": BuiltIn(
        translatable("Simple stories"),
        translatable("Short model-written stories in plain English, quick to learn."),
        _shipped("stories.txt"),
        "The little girl went down to the river, and there she saw the old man.",
    ),
    "stories-zh": BuiltIn(
        translatable("Chinese stories"),
        translatable("Short model-written stories in plain Chinese, quick to learn."),
        _shipped("stories-zh.txt"),
        "有一天，小女孩来到河边，看见老爷爷坐在大树下。",
    ),
    "python-docs": BuiltIn(
        translatable("Python documentation"),
        translatable("Real technical prose: the language reference that comes with Python."),
        _python_docs,
    ),
    "agreement": BuiltIn(
        translatable("Verb agreement"),
        translatable("Generated sentences whose verb must agree with a subject far before it."),
        agreement_text,
    ),
    "agreement-zh": BuiltIn(
        translatable("Chinese pronouns"),
        translatable("The like in Chinese, where a pronoun must agree with the subject."),
        partial(agreement_text, language=CHINESE),
        defaults={"tokens": "whitespace", "layout": "lines"},
    ),
    recall.NAME: BuiltIn(
        translatable("Recall task"),
        translatable("Remember one of eight symbols through a run of random distractors."),
        None,
        defaults={"tokens": "whitespace"},
    ),
    "pairs": BuiltIn(
        translatable("Pairs, to look up"),
        translatable("Read keys with their values, and then give the value of each key."),
        None,
        "c Q m B t F ? m B t F c Q",
        {"tokens": "whitespace", "keep_case": True, "layout": "lines", "items": 8},
        drill=PAIRS,
    ),
    "parity": BuiltIn(
        translatable("Parity, to tag"),
        translatable("Say after each bit whether the ones so far are odd or even in number."),
        None,
        "1 0 1 1 0 0 1 0 → odd odd even odd odd odd even even",
        {"task": "tag", "tokens": "whitespace"},
        drill=PARITY,
    ),
    "reviews": BuiltIn(
        translatable("Reviews, to classify"),
        translatable("Short model-written and model-labelled reviews: positive or negative."),
        None,
        "The room was lovely, but the staff were rude and the food was cold. → negative",
        {"task": "classify"},
        _labelled("reviews.tsv"),
    ),
    "reviews-zh": BuiltIn(
        translatable("Chinese reviews"),
        translatable("The like in Chinese, also model-written and model-labelled."),
        None,
        "房间很漂亮，但是服务太差，菜也不好吃。 → 差评",
        {"task": "classify", "tokens": "char"},
        _labelled("reviews-zh.tsv"),
    ),
    "grammar": BuiltIn(
        translatable("Grammar, to tag"),
        translatable("Model-written and model-labelled sentences. Some tags need later words."),
        None,
        "Water the roses before dinner . → VERB DET NOUN PREP NOUN PUNCT",
        {"task": "tag"},
        _labelled("grammar.tsv"),
    ),
    "grammar-zh": BuiltIn(
        translatable("Chinese grammar"),
        translatable("Chinese sentences to tag, also model-written and model-labelled."),
        None,
        "妈妈 在 厨房 包 饺子 。 → 名词 介词 名词 动词 名词 标点",
        {"task": "tag", "tokens": "whitespace"},
        _labelled("grammar-zh.tsv"),
    ),
    "reverse": BuiltIn(
        translatable("Letters, to reverse"),
        translatable("Write 3 to 20 letters backward: a translation that strains the memory."),
        None,
        "recurrent → tnerrucer",
        {"task": "translate", "tokens": "char"},
        reversals,
    ),
    "dates": BuiltIn(
        translatable("Dates, to translate"),
        translatable("From dates as people write them to the form 1979-05-03."),
        None,
        "3 May 1979 → 1979-05-03",
        {"task": "translate", "tokens": "char"},
        dates,
    ),
    "waves": BuiltIn(
        translatable("Waves, to forecast"),
        translatable("A generated series of numbers: two sine waves and a little noise."),
        None,
        defaults={"task": "forecast"},
    ),
    "mackey-glass": BuiltIn(
        translatable("Chaos, to forecast"),
        translatable("The Mackey-Glass series, in which a small error grows with every step."),
        None,
        defaults={"task": "forecast"},
    ),
    "random-walk": BuiltIn(
        translatable("Random walk"),
        translatable("A price that moves by chance and drifts upward, which nothing can foresee."),
        None,
        defaults={"task": "forecast"},
    ),
    "flip-flop": BuiltIn(
        translatable("Flip-flop"),
        translatable("Three inputs get pulses of 1 or −1. Each output must hold its last pulse."),
        None,
        defaults={"task": "regress", "items": 40},
    ),
    "adding": BuiltIn(
        translatable("Adding problem"),
        translatable("Two numbers in a stream are marked. At its end, give their sum."),
        None,
        defaults={"task": "regress"},
    ),
}
