"""Which task a corpus poses."""

from rnnviz.tasks.classify import Classify
from rnnviz.tasks.labelled import Labelled
from rnnviz.tasks.next_token import NextToken, WithoutText
from rnnviz.tasks.recall import Recall
from rnnviz.tasks.tag import Tag
from rnnviz.tasks.task import Task
from rnnviz.tasks.translate import Translate
from rnnviz.text.corpus import Corpus

_LABELLED: dict[str, type[Labelled]] = {"classify": Classify, "tag": Tag, "translate": Translate}


def task_of(corpus: Corpus) -> Task:
    if corpus.answers is not None:
        return _LABELLED[corpus.answers.task](corpus)
    if not corpus.has_text:
        return WithoutText(corpus)
    return NextToken(corpus) if corpus.lag is None else Recall(corpus)
