"""A source's records as the user wrote them, with or without answers, and with none dropped."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text.corpora.builtin import BUILT_IN
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.rows import TextRecord
from rnnviz.text.sources import PastedText, Source, corpus_name, locate

__all__ = ["Records", "TextRecord", "likely_form", "open_records", "read_records"]


@dataclass(frozen=True)
class Records:
    columns: tuple[str, ...]
    rows: list[TextRecord]
    held_out: list[TextRecord]  # those of the rows that are in a folder's dev or test part
    document: Document


def read_records(
    source: Source,
    options: TextOptions,
    form: AnswerForm | None,
    progress: Progress = no_progress,
    need_answers: bool = False,
) -> Records:
    """An answer is None if its cell is empty, or if the file does not settle its column."""
    document, records = open_records(source, options, form, progress, need_answers)
    rows = []
    held_out = []
    for record in records:
        rows.append(record)
        if document.in_held_out_part:
            held_out.append(record)
    return Records(document.columns or ("text", "label"), rows, held_out, document)


def open_records(
    source: Source,
    options: TextOptions,
    form: AnswerForm | None,
    progress: Progress,
    need_answers: bool = True,
) -> tuple[Document, Iterator[TextRecord]]:
    """The document is filled in as the records are taken."""
    name = corpus_name(source)
    if name in BUILT_IN:
        return Document(name), _built_in(name, options)

    # Start-up need not wait for the file readers.
    from rnnviz.text.reading import files, formats
    from rnnviz.text.reading.folders import Folder
    from rnnviz.text.reading.pairs import records_of

    if isinstance(source, PastedText):
        document = Document(source.name)
        suffix = ".jsonl" if source.text.lstrip().startswith(("{", "[")) else ""
        read = formats.read_text(
            source.text, suffix, options, form, document, progress, need_answers
        )
    else:
        path, fetched = locate(source, progress)
        progress = part_of(progress, fetched, 1)
        document = Document(name or files.display_name(path))
        if path.is_dir():
            return document, Folder(path, options, form, document, need_answers).records(progress)
        read = formats.read_file(path, options, form, document, progress, need_answers)
    return document, records_of(read, options, form, document, need_answers)


def _built_in(name: str, options: TextOptions) -> Iterator[TextRecord]:
    pairs = BUILT_IN[name].examples(options.items)
    if not pairs or BUILT_IN[name].defaults.get("task") != options.task:
        raise RnnvizError("The corpus “{name}” has no answers for that task.", name=name)
    return (TextRecord(number, list(pair), *pair) for number, pair in enumerate(pairs, 1))


def likely_form(path: Path, options: TextOptions, progress: Progress) -> AnswerForm | None:
    """The answers that a file's columns, or a folder's files, seem to hold."""
    from rnnviz.text.reading import formats, reader, tagged
    from rnnviz.text.reading.columns import column_amount
    from rnnviz.text.reading.rows import SAMPLED_ROWS, UnsettledError
    from rnnviz.text.tokens.normalise import CHUNK, canonical

    suffix = reader.suffix_of(path)
    if not path.is_dir() and suffix not in reader.WORKBOOKS:
        head = canonical(reader.decoded(path, options, Document(path.name), progress)[:CHUNK])
        in_blocks = tagged.has_a_token_a_line(head) and head.count("\n\n") > 2
        if in_blocks or tagged.is_conllu(head) or tagged.is_word_tag(head):
            return AnswerForm.TAGS
        if not formats.has_columns(head, suffix):
            return None
    try:
        document, records = open_records(path, options, AnswerForm.LABEL, progress)
        answers = [str(record.answer) for record in records]
    except UnsettledError as error:
        return AnswerForm.LABEL if error.setting == "label" else None
    except RnnvizError:
        return None
    if 2 <= len(set(answers)) <= min(100, len(answers) / 5):
        return AnswerForm.LABEL
    sample = answers[:SAMPLED_ROWS]
    wordy = column_amount(sample) > len(sample)
    return AnswerForm.TEXT if wordy and len(document.columns) in (2, 3) else None
