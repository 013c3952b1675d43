"""Opens a file or a folder as a document, whatever its format."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, part_of
from rnnviz.text import files, limits
from rnnviz.text.corpus import TextOptions
from rnnviz.text.decoding import decode, named_encoding, refuse_binary
from rnnviz.text.document import Document
from rnnviz.text.encoding import detect, unicode_form
from rnnviz.text.gutenberg import without_boilerplate
from rnnviz.text.markdown import without_markup
from rnnviz.text.normalise import canonical_chunks
from rnnviz.text.records import json_strings
from rnnviz.text.tables import table_cells

_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_MARKDOWN = (".md", ".markdown")
_NAMED_FILES = 5


def open_path(path: Path, options: TextOptions, progress: Progress) -> Document:
    document = Document(files.display_name(path))
    read = _folder_text if path.is_dir() else _file_text
    document.pieces = read(path, options, document, progress)
    return document


def _file_text(
    path: Path, options: TextOptions, document: Document, progress: Progress
) -> Iterator[str]:
    name = document.name
    blocks = files.read_blocks(path, part_of(progress, 0, 0.03))
    document.size = sum(map(len, blocks))
    given = named_encoding(options.encoding, blocks[0]) if options.encoding else None
    refuse_binary(blocks[0], name, unicode_form(blocks[0]) or _if_wide(given, blocks[0]))
    document.encoding = given or detect(blocks, part_of(progress, 0.03, 0.05))
    if not given and not document.encoding.startswith("utf"):
        document.notices.append(
            Message(
                "Read as {encoding}. If the text looks wrong, choose another encoding.",
                encoding=document.encoding,
            )
        )
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    decoded = 0.15 if suffix in _TABLES + _JSON else 1
    pieces = decode(
        blocks, document.encoding, name, document.notices, part_of(progress, 0.05, decoded)
    )
    chunks = canonical_chunks(pieces)
    rest = part_of(progress, decoded, 1)
    if suffix in _TABLES:
        items = table_cells(list(chunks), options.column, document, rest)
        yield from _item_text(items, options, document)
    elif suffix in _JSON:
        items = json_strings("".join(chunks), options.column, document, rest)
        yield from _item_text(items, options, document)
    else:
        chunks = without_boilerplate(chunks, document.notices)
        if suffix in _MARKDOWN and options.tokens == "word":
            document.notices.append(Message("Markdown's marks and link addresses were left out."))
            chunks = without_markup(canonical_chunks(chunks))
        yield from chunks


def _if_wide(encoding: str | None, head: bytes) -> str | None:
    """A chosen UTF-16 excuses zero bytes, but it must not turn any data into characters."""
    if encoding and head[:4096].decode(encoding, "replace").count("\ufffd") <= 4:
        return encoding
    return None


def _item_text(items: Iterable[str], options: TextOptions, document: Document) -> Iterator[str]:
    """Cells or JSON strings as one text, with a boundary after each."""
    filled = filter(None, map(str.strip, items))
    first = list(islice(filled, 200))
    document.lines = not any("\n" in item or "\r" in item for item in first)
    for item in chain(first, filled):
        yield item
        yield _separator(options)


def _separator(options: TextOptions) -> str:
    return "\n\n" if options.tokens == "word" else "\n"


def _folder_text(
    folder: Path, options: TextOptions, document: Document, progress: Progress
) -> Iterator[str]:
    sizes, skipped = _text_files(folder, options, document.name, progress)
    total, done = max(1, sum(sizes.values())), 0
    encodings: dict[str, None] = {}
    for path, size in sizes.items():
        part = open_path(path, options, part_of(progress, done / total, (done + size) / total))
        last = "\n"
        try:
            for piece in filter(None, part.pieces):
                limits.check_size(document.name, document.size + part.size)
                last = piece[-1]
                yield piece
        except files.NotTextError:
            if part.size > files.BLOCK:
                raise  # some of it has been taken already
            skipped.append(part.name)
        if last != "\n" or options.tokens == "word":
            yield _separator(options)
        done += size
        document.size += part.size
        document.notices += part.notices
        if part.columns and not document.columns:
            document.columns, document.column = part.columns, part.column
        encodings[part.encoding] = None
    document.encoding = ", ".join(encodings)
    if skipped:
        document.notices.append(
            Message(
                "Files left out because they are not text ({count:,}): {names}.",
                count=len(skipped),
                names=", ".join(skipped[:_NAMED_FILES]) + ", …" * (len(skipped) > _NAMED_FILES),
            )
        )


def _text_files(
    folder: Path, options: TextOptions, name: str, progress: Progress
) -> tuple[dict[Path, int], list[str]]:
    """The sizes of a folder's text files, in reading order, and the names of the others."""
    sizes: dict[Path, int] = {}
    skipped = []
    total = 0
    for path in sorted(_visible_files(folder, name, progress), key=_natural_order):
        progress(0)
        try:
            head = files.read_head(path)
            refuse_binary(head, name, unicode_form(head) or options.encoding)
        except files.NotTextError:
            skipped.append(files.display_name(path))
            continue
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
        visible = (Path(parent, child) for child in names if not child.startswith("."))
        paths += filter(os.path.isfile, visible)
        if len(paths) > limits.MAX_FOLDER_FILES:
            raise RnnvizError(
                "The folder “{name}” has more than the limit of {limit:,} files. Choose a "
                "smaller one.",
                name=name,
                limit=limits.MAX_FOLDER_FILES,
            )
    return paths


def _natural_order(path: Path) -> tuple[str, str]:
    """Chapter 2 comes before chapter 10, and the order is the same on every system."""
    name = path.as_posix()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name
