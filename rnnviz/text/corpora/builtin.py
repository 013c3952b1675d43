"""The corpora that need no file and no network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rnnviz.errors import RnnvizError
from rnnviz.i18n import language, translatable
from rnnviz.locator import resource
from rnnviz.text.corpora.agreement import agreement_text


def default_source() -> str:
    return "stories-zh" if language() == "zh" else "stories"


@dataclass(frozen=True)
class BuiltIn:
    title: str
    description: str
    text: Callable[[], str] | None  # None for a task, which draws its own sequences
    sentence: str = ""
    defaults: Mapping[str, object] = field(default_factory=dict)


def _shipped(name: str) -> Callable[[], str]:
    return lambda: resource("corpora", name).read_text(encoding="utf-8")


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
        translatable("Simple stories in Chinese"),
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
        translatable("Subject and verb agreement"),
        translatable("Generated sentences whose verb must agree with a subject far before it."),
        agreement_text,
    ),
    "recall": BuiltIn(
        translatable("Recall task"),
        translatable("Remember one of eight symbols through a run of random distractors."),
        None,
        defaults={"tokens": "whitespace"},
    ),
}
