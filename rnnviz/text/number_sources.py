"""From a name, a path or pasted text to columns of numbers."""

from pathlib import Path

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, part_of
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpora.signals import SERIES
from rnnviz.text.corpus import TextOptions
from rnnviz.text.numbers.table import NumberColumns
from rnnviz.text.numbers.written import LARGEST
from rnnviz.text.reading.document import Document
from rnnviz.text.sources import PastedText, Source, corpus_name, locate


def read_columns(
    source: Source, options: TextOptions, progress: Progress
) -> tuple[Document, NumberColumns, int]:
    """The report so far, the targets and then the inputs, and how many targets there are."""
    name = corpus_name(source)
    if name in SERIES and not (options.label or options.inputs):
        return Document(name), SERIES[name](), 1
    if name in BUILT_IN:
        raise RnnvizError("The corpus “{name}” does not suit that task.", name=name)

    from rnnviz.text.reading.series import read_series  # start-up need not wait for the readers

    text = None
    if isinstance(source, PastedText):
        path = Path(source.name)
        text = source.text
    else:
        path, fetched = locate(source, progress)
        progress = part_of(progress, fetched, 1)
        if path.is_dir():
            raise RnnvizError("“{name}” is a folder. A series is read from one file.", name=path)
    names = ("column", "label", "inputs", "time", "missing", "header", "decimal", "encoding")
    chosen = {name: getattr(options, name) for name in names}
    read = read_series(path, text=text, progress=progress, **chosen)
    document = read.document
    document.name = name or document.name
    if (np.abs(read.values) > LARGEST).any():
        raise RnnvizError(
            "“{name}” has numbers beyond ±{limit:g}.", name=document.name, limit=LARGEST
        )
    times = read.timeline.times if read.timeline else None
    table = NumberColumns(read.targets + read.inputs, read.values, times)
    document.notices = read.report()
    document.accounted_for = True
    if table.gaps:
        document.notices.append(
            Message("Each gap is filled with the value before it, and is never scored.")
        )
    if options.label:
        document.column = None
        document.label = ",".join(read.targets)
    return document, table, len(read.targets)


def holds_numbers(source: Source, encoding: str | None) -> bool:
    """Whether it is a table of numbers, judging by its first rows."""
    if corpus_name(source):
        return False

    from rnnviz.text.reading.series import is_series

    if isinstance(source, PastedText):
        return is_series(Path(source.name), text=source.text)
    path, _ = locate(source, lambda _: None)
    return path.is_file() and is_series(path, encoding)
