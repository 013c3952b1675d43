"""An imported model's tokens, and how text is cut into them."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.progress import no_progress
from rnnviz.storage.foreign.files import Found
from rnnviz.text.reading.decoding import decode
from rnnviz.text.reading.files import read_bytes
from rnnviz.text.tokens.tokenizer import Tokenizer
from rnnviz.text.tokens.vocabulary import ABSENT, UNKNOWN, Vocabulary
from rnnviz.text.tokens.words import is_mostly_unspaced

_UNKNOWNS = (UNKNOWN, "<UNK>", "[UNK]", "UNK", "UNKNOWN_TOKEN", "<oov>", "<OOV>")
_BOUNDARIES = ("<s>", "<bos>", "<sos>", "<start>", "SENTENCE_START", "<eos>", "</s>")
_ENDS = ("</s>", "<eos>", "<EOS>", "[EOS]", "<end>", "<END>", "SENTENCE_END")
_SPECIAL = {*_UNKNOWNS, *_BOUNDARIES, *_ENDS}


def input_tokens(
    found: Found, given: Any, kind: str | None, boundary: str | None
) -> tuple[Tokenizer, Vocabulary]:
    """What the model reads. Whatever is not given is taken from its metadata."""
    kind = kind or found.metadata.get("tokens")
    if isinstance(given, str | os.PathLike):
        listed = _read_vocabulary(Path(given).expanduser(), characters=kind == "char")
    elif given is not None:
        listed = _in_row_order(given)
    else:
        listed = found.described("vocabulary", list)
    tokens = _checked(listed)
    if kind is None:
        raise RnnvizError("Say what the model's tokens are: word, char or whitespace.")
    tokenizer = _tokenizer(kind, tokens, found.described("tokenizer", dict))
    vocabulary = _vocabulary(tokens, tokenizer, boundary or found.metadata.get("boundary"))
    return tokenizer, replace(vocabulary, end=_own_end(found, vocabulary))


def output_tokens(
    found: Found, inputs: Tokenizer, has_decoder: bool
) -> tuple[Tokenizer, Vocabulary]:
    """What an export answers with: labels, or the tokens that its decoder writes."""
    tokens = _checked(found.described("outputs", list))
    if not has_decoder:
        labels = Vocabulary(tokens, unknown=ABSENT, boundary=ABSENT)
        return Tokenizer("whitespace", keep_case=True, lines=True), labels
    options = found.described("output_tokenizer", dict) or _implied_options(tokens, inputs)
    tokenizer = _tokenizer(str(options.get("kind")), tokens, options)
    return tokenizer, _vocabulary(tokens, tokenizer, tokenizer.boundary)


def _implied_options(tokens: tuple[str, ...], inputs: Tokenizer) -> dict[str, Any]:
    """Version 0.1.0 did not record how a translation is cut, but its tokens show that."""
    if "\n" in tokens:  # the boundary between characters
        return {"kind": "char", "keep_case": inputs.keep_case, "lines": True}
    kind = "word" if inputs.kind == "char" else inputs.kind
    words = [token for token in tokens if token not in _SPECIAL]
    return {
        "kind": kind,
        "keep_case": inputs.keep_case or _has_capitals(words),
        "lines": True,
        "curly": kind == "word" and is_mostly_unspaced("".join(words)),
    }


def _checked(tokens: list[Any]) -> tuple[str, ...]:
    if not tokens:
        raise RnnvizError("Give the model's vocabulary: its tokens, in the order of its rows.")
    for row, token in enumerate(tokens):
        if not (isinstance(token, str) and token):
            raise RnnvizError(
                "Row {row:,} of the vocabulary holds no token. For a token that is a line break, "
                "write the vocabulary as a JSON list.",
                row=row,
            )
    token, count = Counter(tokens).most_common(1)[0]
    if count > 1:
        raise RnnvizError("The vocabulary has “{token}” more than once.", token=token[:40])
    return tuple(map(str, tokens))


def _tokenizer(kind: str, tokens: tuple[str, ...], options: Mapping[str, Any]) -> Tokenizer:
    return Tokenizer(
        kind,
        keep_case=bool(options.get("keep_case", _has_capitals(tokens))),
        lines=bool(options.get("lines")),
        records=bool(options.get("records")),
        curly=bool(options.get("curly")),
    )


def _has_capitals(tokens: Sequence[str]) -> bool:
    """Special tokens, such as [PAD], do not count."""
    words = (token for token in tokens if token not in _SPECIAL and token[0] not in "<[")
    return any(word != word.lower() for word in words)


def _vocabulary(tokens: tuple[str, ...], tokenizer: Tokenizer, boundary: str | None) -> Vocabulary:
    def row_of(*names: str) -> int:
        return next((tokens.index(name) for name in names if name in tokens), ABSENT)

    if boundary is None:
        start = row_of(tokenizer.boundary, *_BOUNDARIES)
        if start == ABSENT:
            raise RnnvizError(
                "Say which token is the boundary, which the model reads before any text. Its "
                "vocabulary has none of the usual ones: {names}.",
                names=", ".join(_BOUNDARIES),
            )
    else:
        start = row_of(boundary, boundary.replace("\\n", "\n"))
        if start == ABSENT:
            raise RnnvizError("“{token}” is not one token of the vocabulary.", token=boundary)
    return Vocabulary(tokens, row_of(*_UNKNOWNS), start)


def _own_end(found: Found, words: Vocabulary) -> int:
    """The row of a token that ends a text, if the boundary only starts one."""
    if words.tokens[words.boundary] in _ENDS:
        return ABSENT
    # Our own exports name theirs, as </s> may be an ordinary word of a text.
    names = [found.metadata.get("end", "")] if "tokenizer" in found.metadata else _ENDS
    return next((words.tokens.index(name) for name in names if name in words), ABSENT)


def _read_vocabulary(path: Path, characters: bool) -> list[Any]:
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
        return _in_row_order(found)
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"))
    tokens = []
    for line in lines:
        if token := line.strip(" \t"):
            tokens.append(token)
        elif characters:
            tokens.append(line[:1])
    return tokens


def _in_row_order(vocabulary: Any) -> list[Any]:
    if not isinstance(vocabulary, Mapping):
        return list(vocabulary)
    if all(isinstance(token, str) for token in vocabulary.values()):
        by_row = {str(row): token for row, token in vocabulary.items()}
    else:
        by_row = {str(row): token for token, row in vocabulary.items()}
    return [by_row.get(str(row)) for row in range(len(vocabulary))]
