"""Reads JSON and JSON Lines: the strings of one field, or the records as a table."""

import json
import re
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.text.limits import MAX_JSON_DEPTH
from rnnviz.text.reading.columns import choose_column, column_amount
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.rows import SAMPLED_ROWS, InputTable, JsonCell
from rnnviz.text.tokens.normalise import canonical

_SAMPLED_STRINGS = 100_000
_MOST_FIELDS = 40  # an object with more keys is a collection, keyed by title or number
_SPACE = re.compile(r"(?:\s+|(?://|#|```).*)*+")  # comments and code fences too


class _Number(str):
    """A number's digits, which converting it could change."""

    __slots__ = ()


def json_strings(
    text: str, wanted: str | None, document: Document, progress: Progress, whole: bool = False
) -> Iterator[str]:
    """The strings of one field. A nested field's name is its keys joined by dots.

    With `whole`, a record's list of strings is one text with that many lines.
    """
    sampled: dict[str, list[str]] = defaultdict(list)
    sample = _strings(text, document.name, lambda _: progress(0))
    for field, string in islice(sample, _SAMPLED_STRINGS):
        sampled[field].append(string)
    sample.close()
    amounts = {field: column_amount(sampled.pop(field)) for field in list(sampled)}
    if not amounts:
        raise RnnvizError("The JSON in “{name}” holds no text.", name=document.name)
    fields = list(amounts)
    names = tuple(canonical(field[1:]) or "[]" for field in fields)
    chosen = choose_column(document.name, names, list(amounts.values()), wanted)
    if fields != [""]:
        document.take_columns(names, chosen, None)
    if inside := [name for name in names if name.startswith(names[chosen] + ".")]:
        document.notices.append(
            Message(
                "Warning: parts nested inside “{column}” were left out, such as “{part}”.",
                column=names[chosen],
                part=inside[0],
            )
        )
    for field, string in _strings(text, document.name, progress, whole):
        if field == fields[chosen]:
            yield string


def _strings(
    text: str, name: str, progress: Progress, whole: bool = False
) -> Generator[tuple[str, str], None, None]:
    share = 0.0
    seen = 0

    def breathe(value: object) -> object:
        # Running Python code lets other threads in while the parser is inside a large value.
        nonlocal seen
        seen += 1
        if seen % 1000 == 0:
            progress(share)
        return value

    # Numbers are of no use here, and Python refuses to convert very long ones.
    decoder = json.JSONDecoder(object_hook=breathe, parse_int=len, strict=False)
    with _explained(name):
        for value, end, depth in _values(text, decoder):
            share = end / len(text)
            for pair in _leaves(value, "", depth, whole):
                breathe(pair)
                yield pair


def json_table(text: str, name: str, progress: Progress) -> InputTable:
    """A row for each record, and a column for each field of the first ones, by its dotted name."""
    records = _records(text, name, progress)
    first = list(islice(records, SAMPLED_ROWS))
    fullest = max(first, key=len, default={})  # one that lacks a field must not set their order
    columns = list(dict.fromkeys(chain(fullest, *first)))
    rows = ([record.get(field, "") for field in columns] for record in chain(first, records))
    return InputTable.of(columns or ["text"], enumerate((cells or [""] for cells in rows), 1))


def _records(text: str, name: str, progress: Progress) -> Iterator[dict[str, str]]:
    decoder = json.JSONDecoder(parse_int=_Number, parse_float=_Number, strict=False)
    with _explained(name):
        for value, end, depth in _values(text, decoder):
            progress(end / len(text))
            records = [value]
            if isinstance(value, dict) and depth == 0:  # it may wrap the list of records
                lists = [item for item in value.values() if isinstance(item, list)]
                wrapped = [items for items in lists if items and isinstance(items[0], dict)]
                records = max(wrapped, key=len, default=records)
            for record in records:
                if isinstance(record, list):
                    record = {str(number): item for number, item in enumerate(record, 1)}
                elif not isinstance(record, dict):
                    record = {"text": record}
                yield dict(_fields(record, ""))


def _fields(value: object, field: str) -> Iterator[tuple[str, str]]:
    """A list stays in its cell as JSON, unless it has only one item."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{field}.{key}")
    elif isinstance(value, str):
        yield field[1:], canonical(str(value))
    elif value is None or value == []:
        yield field[1:], ""
    else:
        cell = JsonCell(canonical(json.dumps(value, ensure_ascii=False)))
        cell.written = canonical(_as_written(value))
        yield field[1:], cell


def _as_written(value: object) -> str:
    if isinstance(value, _Number):
        return value
    if isinstance(value, dict):
        fields = (f"{_as_written(key)}: {_as_written(item)}" for key, item in value.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, list) and not all(type(item) is str for item in value):
        return "[" + ", ".join(map(_as_written, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise RnnvizError(
            "The JSON in “{name}” is nested deeper than the limit of {limit} levels.",
            name=name,
            limit=MAX_JSON_DEPTH,
        ) from None
    except json.JSONDecodeError as error:
        raise RnnvizError(
            "“{name}” is not valid JSON at line {line}, column {column}. Mend it there, or rename "
            "the file to .txt to read it as plain text.",
            name=name,
            line=error.lineno,
            column=error.colno,
        ) from error


def _values(text: str, decoder: json.JSONDecoder) -> Iterator[tuple[object, int, int]]:
    """Each top-level value, or each item of a top-level array, with its end and its depth."""

    def skip(position: int) -> int:
        space = _SPACE.match(text, position)
        return space.end() if space else position

    position = start = skip(0)
    while (position := skip(position)) < len(text):
        if text[position] != "[":
            first = position == start
            value, position = decoder.raw_decode(text, position)
            # Each line of JSON Lines counts as an item of an array.
            yield value, position, 0 if first and skip(position) == len(text) else 1
            position += text.startswith(",", position)
            continue
        position = skip(position + 1)
        while not text.startswith("]", position):
            value, position = decoder.raw_decode(text, position)
            yield value, position, 1
            position = skip(position)
            if text.startswith(",", position):
                position = skip(position + 1)
            elif not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting a comma", text, position)
        position += 1


def _leaves(value: object, field: str, depth: int, whole: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, list) and (text := _styled_text(value)):
        yield field, text
    elif whole and isinstance(value, list) and {type(line) for line in value} == {str}:
        yield field, "\n".join(filter(None, map(str.strip, value)))
    elif isinstance(value, list | dict):
        if depth >= MAX_JSON_DEPTH:
            raise RecursionError
        if isinstance(value, dict) and not _is_collection(value, depth):
            for key, item in value.items():
                yield from _leaves(item, f"{field}.{key}", depth + 1, whole)
        else:
            for item in value.values() if isinstance(value, dict) else value:
                yield from _leaves(item, field, depth + 1, whole)


def _styled_text(parts: list[object]) -> str | None:
    """Strings mixed with objects that have a `text` are one text, with some words styled."""
    runs = [part.get("text") if isinstance(part, dict) else part for part in parts]
    texts = [run for run in runs if isinstance(run, str)]
    mixed = {type(part) for part in parts} == {str, dict}
    return "".join(texts) if mixed and len(texts) == len(parts) else None


def _is_collection(value: dict[str, object], depth: int) -> bool:
    """Whether its keys name items of one kind, where a record's keys name fields."""
    items = list(islice(value.values(), _MOST_FIELDS + 1))
    if not items or all(key.isdigit() for key in islice(value, _MOST_FIELDS)):
        return True
    first = items[0]
    if isinstance(first, dict):
        alike = all(isinstance(item, dict) and item.keys() == first.keys() for item in items)
        return alike and len(items) > 2
    many = len(items) > _MOST_FIELDS
    return many and depth == 0 and all(isinstance(item, type(first)) for item in items)
