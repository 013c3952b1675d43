"""From a name, a path or pasted text to columns of numbers."""

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress
from rnnviz.text.corpora.signals import SERIES
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.table import NumberColumns
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import Source, corpus_name


def read_columns(
    source: Source, options: TextOptions, progress: Progress
) -> tuple[Document, NumberColumns]:
    """The series, and then any further inputs."""
    if (name := corpus_name(source)) in SERIES:
        return Document(name), SERIES[name]()
    raise RnnvizError("The corpus “{name}” has no answers for that task.", name=name)


def read_labelled_columns(
    source: Source, options: TextOptions, progress: Progress
) -> tuple[Document, NumberColumns, int]:
    """The outputs and then the inputs, and how many outputs there are."""
    raise RnnvizError("The corpus “{name}” has no answers for that task.", name=corpus_name(source))
