"""Reads texts with their answers, from a table, JSON records, tagged sentences or a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress, part_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading import files, reader, tables
from rnnviz.text.reading.columns import choose_column, column_amount
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.markup import without_escapes
from rnnviz.text.reading.records import json_records
from rnnviz.text.reading.tagged import conllu_sentences, is_conllu, tagged_lines
from rnnviz.text.tokens.normalise import CHUNK, canonical, watched_chunks

Pair = tuple[str | list[str], str | list[str]]  # a list is already cut into tokens
_LABEL_NAMES = ("label", "class", "sentiment", "category", "target", "tags", "标签", "类别")
_SAMPLED = 5000


def path_pairs(
    path: Path, options: TextOptions, form: AnswerForm, document: Document, progress: Progress
) -> Iterator[Pair]:
    if not path.is_dir():
        text = reader.decoded(path, options, document, part_of(progress, 0, 0.1))
        yield from text_pairs(text, reader.suffix_of(path), options, form, document, progress)
        return
    paths = [*reader.text_files(path, options, document.name, progress)[0]]
    for index, file in enumerate(paths):
        own = part_of(progress, index / len(paths), (index + 1) / len(paths))
        part = Document(files.display_name(file), notices=document.notices)
        text, suffix = canonical(reader.decoded(file, options, part, own)), reader.suffix_of(file)
        document.encoding, (top, *inside) = part.encoding, file.relative_to(path).parts
        if form is not AnswerForm.LABEL or (_has_columns(text, suffix) and not inside):
            yield from text_pairs(text, suffix, options, form, document, own)
        elif inside:  # a folder for each class, and a file for each text
            yield without_escapes(text, " "), canonical(top)
        else:  # a file for each class, and a line for each text
            label = part.name.removesuffix(".gz").rsplit(".", 1)[0]
            yield from ((line, label) for line in text.split("\n") if line.strip())


def text_pairs(
    text: str,
    suffix: str,
    options: TextOptions,
    form: AnswerForm,
    document: Document,
    progress: Progress,
) -> Iterator[Pair]:
    head, name = canonical(text[:CHUNK]), document.name
    if form is AnswerForm.TAGS and (suffix == ".conllu" or is_conllu(head)):
        return conllu_sentences(text, options.label or "upos", name, progress)
    if form is AnswerForm.TAGS and suffix not in (*reader.JSON, ".csv") and _one_token_a_line(head):
        return tagged_lines(text, options.label, name)
    chunks = list(watched_chunks(text, part_of(progress, 0.1, 0.2)))
    rest = part_of(progress, 0.2, 1)
    if suffix in reader.JSON:
        records = list(json_records("".join(chunks), name, rest))
        columns = tuple(dict.fromkeys(key for record in records[:_SAMPLED] for key in record))
        rows = [[record.get(column, "") for column in columns] for record in records]
    else:
        known = (n for n in (options.label, options.column) if n and not n.isdigit())
        separator = "\t" if suffix not in reader.TABLES and "\t" in head else None
        columns, _, body = tables.read_table(chunks, next(known, None), document, rest, separator)
        rows = [row + [""] * (len(columns) - len(row)) for row in body]
    if len(columns) < 2:
        raise RnnvizError(
            "“{name}” has no column of answers. This task needs a table or JSON Lines with the "
            "text and its label, tags or translation; a file or a folder for each class; or "
            "CoNLL-U.",
            name=name,
        )
    of_text, of_answer = _choose(
        columns, rows[:: -(-len(rows) // _SAMPLED) or 1], options, form, name
    )
    document.columns, document.column = columns, columns[of_text]
    document.label = columns[of_answer]
    pairs = ((without_escapes(row[of_text], " "), row[of_answer].strip()) for row in rows)
    return ((a.split(), b.split()) for a, b in pairs) if form is AnswerForm.TAGS else pairs


def likely_form(path: Path, options: TextOptions, progress: Progress) -> AnswerForm | None:
    """The answers that a file's columns, or a folder's files, seem to hold."""
    if not path.is_dir():
        document = Document(files.display_name(path))
        head = canonical(reader.decoded(path, options, document, progress)[:CHUNK])
        if is_conllu(head) or (_one_token_a_line(head) and head.count("\n\n") > 2):
            return AnswerForm.TAGS
        if not _has_columns(head, reader.suffix_of(path)):
            return None
    document = Document("")
    try:
        pairs = [*path_pairs(path, options, AnswerForm.LABEL, document, progress)]
    except RnnvizError:
        return None
    answers = [str(answer) for _, answer in pairs]
    if 2 <= len(set(answers)) <= min(100, len(answers) / 5):
        return AnswerForm.LABEL
    wordy = column_amount(answers[:_SAMPLED]) > len(answers[:_SAMPLED])
    return AnswerForm.TEXT if wordy and len(document.columns) in (2, 3) else None


def _has_columns(text: str, suffix: str) -> bool:
    return suffix in reader.TABLES + reader.JSON or tables.has_tab_columns(text[:CHUNK])


def _one_token_a_line(head: str) -> bool:
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    tabbed = [line.split("\t")[0] for line in lines if "\t" in line]
    if 2 * len(tabbed) > len(lines):
        return median(len(first.split()) for first in tabbed) == 1
    return bool(lines) and median(len(line.split()) for line in lines) in (2, 3, 4)


def _choose(
    columns: Sequence[str], rows: list[list[str]], options: TextOptions, form: AnswerForm, name: str
) -> tuple[int, int]:
    """The text's column and the answer's."""
    cells = [[row[index].strip() for row in rows] for index in range(len(columns))]
    amounts, kinds = [*map(column_amount, cells)], [len(set(column) - {""}) for column in cells]
    if form is AnswerForm.LABEL:  # a label has few values, but more than one
        fitness = [-(count if count > 1 else len(rows) + 1) for count in kinds]
    else:  # the first two columns of words are the text and its answer
        fitness = [
            -i - len(columns) * (amount < max(amounts) / 10) for i, amount in enumerate(amounts)
        ]
        amounts = list(fitness)
    named = [any(column.casefold().endswith(n) for n in _LABEL_NAMES) for column in columns]
    text = answer = None
    if options.label is not None:
        answer = choose_column(name, columns, fitness, options.label)
    if options.column is not None:
        text = choose_column(name, columns, amounts, options.column)
    others = [index for index in range(len(columns)) if index not in (text, answer)]
    if text is None:
        text = max(others, key=lambda index: (not named[index], amounts[index]))
        others.remove(text)
    if answer is None:
        answer = max(others, key=lambda index: (named[index], fitness[index]))
    if text == answer:
        raise RnnvizError(
            "The text and its label cannot be the same column, “{name}”.", name=columns[text]
        )
    return text, answer
