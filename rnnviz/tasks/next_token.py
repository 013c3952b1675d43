"""Predict each token of a text from those before it."""

from rnnviz.i18n import translatable
from rnnviz.tasks.batches import Batches, Sentences, Windows
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Task


class NextToken(Task):
    unused = ("lag", "label", "bidirectional", "attention")
    prefix_hint = translatable("Type here; Tab accepts a guess")
    corpus_summary = translatable(
        "{tokens:,} tokens, a vocabulary of\u00a0{size:,}, {unknown:.1%}\u00a0unknown"
    )

    def batches(self, settings: TaskSettings) -> Batches:
        kind = Windows if settings.state == "carry" else Sentences
        return kind(self.corpus.train, settings, self.corpus.vocabulary.boundary)


class WithoutText(NextToken):
    """An imported model that has nothing to train on, or to be scored on."""

    corpus_summary = translatable("No text; a vocabulary of\u00a0{size:,}")
