"""Sentences with a tag on each token: CoNLL-U, or a token and its tag on each line."""

import io
import re
from collections.abc import Iterator

from rnnviz.errors import RnnvizError
from rnnviz.progress import Progress
from rnnviz.text.reading.columns import choose_column
from rnnviz.text.tokens.normalise import canonical

Tagged = tuple[list[str], list[str]]
_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel")


def is_conllu(head: str) -> bool:
    return bool(re.search(r"^1(\t[^\t\n]+){9}$", head, re.MULTILINE))


def conllu_sentences(text: str, wanted: str, name: str, progress: Progress) -> Iterator[Tagged]:
    import conllu
    from conllu.exceptions import ParseException

    field = _FIELDS[choose_column(name, _FIELDS, [0] * len(_FIELDS), wanted)]
    file = io.StringIO(text := canonical(text))
    try:
        for sentence in conllu.parse_incr(file):
            progress(file.tell() / len(text))
            words = [word for word in sentence if isinstance(word["id"], int)]  # not ranges
            tags = [str(word.get(field) or "") for word in words]
            yield [word["form"] for word in words], [tag * (tag != "_") for tag in tags]
    except (ParseException, KeyError) as error:
        raise RnnvizError("“{name}” is not CoNLL-U: {cause}", name=name, cause=error) from error


def tagged_lines(text: str, label: str | None, name: str) -> Iterator[Tagged]:
    """A blank line ends a sentence. The tag is the last column, unless `label` numbers another."""
    for block in re.split(r"\n\s*\n", canonical(text)):
        lines = [line for line in block.split("\n") if line.strip()]
        rows = [line.strip().split("\t" if "\t" in line else None) for line in lines]
        rows = [row for row in rows if row[0] != "-DOCSTART-" and not (row[0] == "#" and row[2:])]
        if rows:
            numbers = [str(n + 1) for n in range(max(2, *map(len, rows)))]
            at = choose_column(name, numbers, range(len(numbers)), label)
            yield [row[0] for row in rows], [row[at] if at < len(row) else "" for row in rows]
