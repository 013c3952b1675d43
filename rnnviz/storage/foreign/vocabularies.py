"""Reads another program's vocabulary."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.progress import no_progress
from rnnviz.text.reading.decoding import decode
from rnnviz.text.reading.files import read_bytes


def read_vocabulary(path: Path, characters: bool) -> list[Any]:
    """A JSON list or object, or a token on each line. Only a character may be a space."""
    text = decode(read_bytes(path, no_progress), path.name).text.removeprefix("\ufeff")
    try:
        found = json.loads(text)
    except ValueError as error:
        if path.suffix.lower() == ".json":
            raise RnnvizError(
                "“{name}” is not valid JSON: {cause}", name=path.name, cause=error
            ) from error
        found = None
    if isinstance(found, dict | list):
        return in_row_order(found)
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"))
    tokens = []
    for line in lines:
        if token := line.strip(" \t"):
            tokens.append(token)
        elif characters:
            tokens.append(line[:1])
    return tokens


def in_row_order(vocabulary: Any) -> list[Any]:
    if not isinstance(vocabulary, Mapping):
        return list(vocabulary)
    if all(isinstance(token, str) for token in vocabulary.values()):
        by_row = {str(row): token for row, token in vocabulary.items()}
    else:
        by_row = {str(row): token for token, row in vocabulary.items()}
    return [by_row.get(str(row)) for row in range(len(vocabulary))]
