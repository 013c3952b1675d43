"""Opens a file or a folder as a document, whatever its format."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, translatable
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.text import limits
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading import files
from rnnviz.text.reading.columns import listed
from rnnviz.text.reading.decoding import UncertainEncoding, decode
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.gutenberg import without_boilerplate
from rnnviz.text.reading.markup import html_text, is_web_page, markdown_text, without_escapes
from rnnviz.text.reading.notebook import notebook_text
from rnnviz.text.reading.records import json_strings
from rnnviz.text.reading.separated import SEPARATORS, has_tab_columns, lines_of, separated_rows
from rnnviz.text.reading.tables import table_of, text_column
from rnnviz.text.reading.tagged import conllu_sentences
from rnnviz.text.reading.workbook import workbook_rows
from rnnviz.text.tokens.normalise import CHUNK, canonical, watched_chunks

TABLES = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson", ".ipynb")
WORKBOOKS = (".xlsx", ".xlsm")
_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml")
_NAMED_FILES = 5


def open_path(path: Path, options: TextOptions, progress: Progress) -> Document:
    document = Document(files.display_name(path))
    document.pieces = _pieces(path, options, document, progress)
    return document


def _pieces(
    path: Path, options: TextOptions, document: Document, progress: Progress
) -> Iterator[str]:
    if options.label is not None:
        raise RnnvizError(
            "A label column was given, but predicting the next token uses none. Choose another "
            "task (--task), or give no label column."
        )
    read = _folder_text if path.is_dir() else _file_text
    yield from read(path, options, document, progress)
    if options.column is not None and not document.columns:
        raise RnnvizError(
            "“{name}” has no columns, so “{column}” cannot be chosen.",
            name=document.name,
            column=options.column,
        )


def require_no_web_page(head: str, suffix: str, name: str) -> None:
    if suffix in TABLES + JSON and is_web_page(head):
        raise RnnvizError(
            "“{name}” is a web page, not a {suffix} file: perhaps the download gave the page "
            "about the file. Fetch the raw file, or rename this to .html to read its text.",
            name=name,
            suffix=suffix,
        )


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def decoded(path: Path, options: TextOptions, document: Document, progress: Progress) -> str:
    data = files.read_bytes(path, progress)
    text, document.encoding, notices = decode(data, document.name, options.encoding)
    document.size += len(data)
    document.notices += notices
    return text


def _file_text(
    path: Path, options: TextOptions, document: Document, progress: Progress
) -> Iterator[str]:
    suffix = suffix_of(path)
    if suffix in WORKBOOKS:
        document.format = "Excel"
        table = table_of(workbook_rows(path, document, progress), options, document)
        yield from _item_text(text_column(table, options.column, document), options, document)
        return
    text = decoded(path, options, document, part_of(progress, 0, 0.04))
    head = canonical(text[:CHUNK])
    if suffix == ".conllu":
        document.lines = True
        lines = lines_of(list(watched_chunks(text, no_progress)), progress)
        for record in conllu_sentences(lines, document.name).records(options, document):
            yield " ".join(record.text) + "\n"
        document.label = None
        return
    require_no_web_page(head, suffix, document.name)
    may_have_columns = options.layout == "auto" or options.column
    tabbed = suffix not in JSON + _MARKDOWN + _HTML and may_have_columns and has_tab_columns(head)
    structured = suffix in TABLES + JSON or tabbed
    chunks = watched_chunks(text, part_of(progress, 0.05, 0.15 if structured else 1))
    del text  # so that it is freed once its last chunk is taken
    rest = part_of(progress, 0.15, 1)
    if suffix == ".ipynb" and not options.column:
        yield notebook_text("".join(chunks), document.name, document.notices)
    elif suffix in JSON:
        items = json_strings(
            "".join(chunks), options.column, document, rest, options.layout == "records"
        )
        yield from _item_text(items, options, document)
    elif structured:
        document.format = translatable("a table")
        separators = SEPARATORS if suffix in TABLES else "\t"
        rows = separated_rows(list(chunks), document.name, rest, separators)
        items = text_column(table_of(rows, options, document), options.column, document)
        yield from _item_text(items, options, document)
    elif suffix in _HTML:
        document.notices.append(Message("Read the page's text, without its tags and scripts."))
        yield from without_boilerplate(
            html_text(chunks, notices=document.notices), document.notices
        )
    elif suffix in _MARKDOWN and options.tokens == "word":
        document.notices.append(Message("Markdown's marks and link addresses were left out."))
        yield from without_boilerplate(markdown_text(chunks, document.notices), document.notices)
    else:
        yield from without_boilerplate(chunks, document.notices)


def _item_text(items: Iterable[str], options: TextOptions, document: Document) -> Iterator[str]:
    """Cells or JSON strings as one text, with a boundary after each."""
    separator = _separator(options)
    inner = "\n" if options.layout == "records" else separator
    filled = filter(None, (without_escapes(item, inner).strip() for item in items))
    first = list(islice(filled, 200))
    if not any("\n" in item or "\r" in item for item in first):
        document.lines = True
    if options.column is None and len(document.columns) > 1 and not document.format:
        document.notices.append(
            Message(
                "Read the column “{column}”, which has the most text of the {count:,}.",
                column=document.column,
                count=len(document.columns),
            )
        )
    for item in chain(first, filled):
        yield item
        yield separator


def _separator(options: TextOptions) -> str:
    """In prose, only a blank line ends a paragraph."""
    return "\n\n" if options.tokens == "word" or options.layout in ("prose", "records") else "\n"


def _folder_text(
    folder: Path, options: TextOptions, document: Document, progress: Progress
) -> Iterator[str]:
    sizes, skipped = text_files(folder, options, document.name, progress)
    total = max(1, sum(sizes.values()))
    done = 0
    encodings: dict[str, None] = {}
    for path, size in sizes.items():
        part = Document(files.display_name(path))
        own = part_of(progress, done / total, (done + size) / total)
        last = "\n"
        try:
            for piece in filter(None, _file_text(path, options, part, own)):
                limits.check_size(document.name, document.size + part.size)
                last = piece[-1]
                yield piece
        except files.NotTextError:
            skipped.append(part.name)
        if last != "\n" or _separator(options) != "\n":
            yield _separator(options)
        done += size
        document.size += part.size
        document.notices += part.notices
        document.format = document.format or part.format
        document.used += part.used
        document.left_out += part.left_out
        document.header_guessed |= part.header_guessed
        if part.column is not None:
            document.take_columns(part.columns, part.columns.index(part.column), None)
        encodings[part.encoding] = None
    document.encoding = ", ".join(encodings)
    if skipped:
        document.notices.append(
            Message(
                "Files left out because they are not text ({count:,}): {names}.",
                count=len(skipped),
                names=listed(skipped, _NAMED_FILES),
            )
        )


def text_files(
    folder: Path, options: TextOptions, name: str, progress: Progress
) -> tuple[dict[Path, int], list[str]]:
    """The sizes of a folder's text files, in reading order, and the names of the others."""
    sizes: dict[Path, int] = {}
    skipped = []
    total = 0
    for path in sorted(_visible_files(folder, name, progress), key=_natural_order):
        progress(0)
        try:
            if suffix_of(path) not in WORKBOOKS:
                decode(files.read_head(path), files.display_name(path), options.encoding)
        except files.NotTextError:
            skipped.append(files.display_name(path))
            continue
        except UncertainEncoding:
            pass  # the whole file may settle it
        sizes[path] = path.stat().st_size
        total += sizes[path]
        limits.check_size(name, total)
    if not sizes:
        raise RnnvizError("The folder “{name}” holds no text files.", name=name)
    return sizes, skipped


def _visible_files(folder: Path, name: str, progress: Progress) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise files.unreadable(files.display_name(Path(error.filename)), error) from error

    paths: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        progress(0)
        folders[:] = [child for child in folders if not child.startswith((".", "__MACOSX"))]
        visible = (Path(parent, child) for child in names if not _is_hidden(child))
        paths += filter(os.path.isfile, visible)
        if len(paths) > limits.MAX_FOLDER_FILES:
            raise RnnvizError(
                "The folder “{name}” has more than the limit of {limit:,} files. Choose a "
                "smaller one.",
                name=name,
                limit=limits.MAX_FOLDER_FILES,
            )
    return paths


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("desktop.ini", "thumbs.db")


def _natural_order(path: Path) -> tuple[str, str]:
    """Chapter 2 comes before chapter 10, and the order is the same on every system."""
    name = path.as_posix()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name
