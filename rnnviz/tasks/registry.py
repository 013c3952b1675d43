"""Which task a corpus poses."""

from rnnviz.tasks.next_token import NextToken
from rnnviz.tasks.recall import Recall
from rnnviz.tasks.task import Task
from rnnviz.text.corpus import Corpus


def task_of(corpus: Corpus) -> Task:
    return NextToken(corpus) if corpus.lag is None else Recall(corpus)
