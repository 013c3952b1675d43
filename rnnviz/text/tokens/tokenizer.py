"""Text to tokens and back. A typed prefix and a corpus go through the same code."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise

from rnnviz.errors import RnnvizError
from rnnviz.text.tokens.normalise import (
    CHUNK,
    REPLACEMENT,
    canonical,
    canonical_chunks,
    plain_typography,
)
from rnnviz.text.tokens.records import LINE_BREAK, one_a_line
from rnnviz.text.tokens.spacing import QUOTES, gaps
from rnnviz.text.tokens.vocabulary import BOUNDARY, UNKNOWN
from rnnviz.text.tokens.words import WordCutter, is_unspaced

KINDS = ("word", "char", "whitespace")

# Places to cut a long text, best first. No token or sentence end depends on both sides of
# the first: the end of a word before a space, or a Chinese comma before a letter.
_CUTS = (
    re.compile(r"(?s).*(?:[^\W_](?<![^\x00-\u2e7f])(?=\s)|[，、](?=\w))"),
    re.compile(r"(?s).*[^\s.!?](?=\s)"),
    re.compile(r"(?s).*[\s。](?=\w)"),
)


@dataclass(frozen=True)
class Tokenizer:
    kind: str
    keep_case: bool = False
    lines: bool = False
    records: bool = False
    curly: bool = False  # whether “ and ” stay as they are, as Chinese needs

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise RnnvizError(
                "There are no “{kind}” tokens. Choose word, char or whitespace.", kind=self.kind
            )

    @property
    def boundary(self) -> str:
        return "\n" if self.kind == "char" else BOUNDARY

    def split(self, text: str) -> list[str]:
        """The tokens, with boundaries between sentences or lines but none added at the ends."""
        tokens = list(chain.from_iterable(self.stream(canonical_chunks([text]))))
        if self.kind == "char":
            return tokens
        pairs = pairwise(["", *tokens])
        tokens = [token for before, token in pairs if token != BOUNDARY or before != BOUNDARY]
        typed = self.plain(text).strip()
        if tokens[:1] == [BOUNDARY] and not typed.startswith(BOUNDARY):
            del tokens[0]
        if tokens[-1:] == [BOUNDARY] and not typed.endswith(BOUNDARY):
            del tokens[-1]
        return tokens

    def stream(self, chunks: Iterable[str]) -> Iterator[Sequence[str]]:
        """The tokens of canonical text, a chunk at a time. Boundaries may repeat."""
        if self.records:
            chunks = one_a_line(chunks, spaced=self.kind != "char")
        if self.kind == "char":
            yield from chunks
            return
        cut: Callable[[str], list[str]] = _cut_at_spaces
        if self.kind == "word":
            cut = WordCutter(self.keep_case, self.lines, self.records, self.curly)
        held = ""
        for chunk in chunks:
            if len(held) >= CHUNK // 2:
                end = self._safe_cut(held)
                yield cut(held[:end])
                held = held[end:]
            held += chunk
        yield cut(held)

    def join(self, tokens: Iterable[str]) -> str:
        """Naturally spaced text that splits into `tokens` again wherever that is possible."""
        tokens = list(tokens)
        if self.records:
            line = replace(self, records=False)
            breaks = {self.boundary: "\n\n", LINE_BREAK: "\n"}
            runs = groupby(tokens, breaks.get)
            return "".join(gap * len([*run]) if gap else line.join(run) for gap, run in runs)
        if self.kind == "char":
            return "".join(REPLACEMENT if token == UNKNOWN else token for token in tokens)
        spaces = gaps(tokens) if self.kind == "word" else iter([""] + [" "] * len(tokens))
        parts = []
        sentence: list[str] = []
        quoted = False
        for index, token in enumerate(tokens):
            if token == BOUNDARY:
                continue
            gap = next(spaces)
            if sentence and tokens[index - 1] == BOUNDARY:
                ending = "".join(sentence[-4:]).lstrip()
                if quoted != (ending.count('"') % 2 == 1):  # a quotation opened earlier
                    ending = '"' + ending
                gap = self._sentence_gap(ending, token)
                if "\n" in gap:
                    quoted = False
                sentence = []
            if token == '"':
                quoted = not quoted
            sentence.append(gap + token)
            parts.append(gap + token)
        if parts and tokens[0] == BOUNDARY:
            parts.insert(0, BOUNDARY + " ")
        if tokens[-1:] == [BOUNDARY]:
            parts.append(" " + BOUNDARY if parts else BOUNDARY)
        return "".join(parts)

    def append(self, text: str, token: str) -> str:
        """`text` with one more token. What was typed stays as it is."""
        if self.kind == "char":
            return text + self.join([token])
        if not text or text[-1].isspace():
            return text + token
        tokens = self.split(text)
        if self.kind == "whitespace" or BOUNDARY in (token, *tokens[-1:]):
            return f"{text} {token}"
        if tokens[-1:] == ["."] and token not in QUOTES:
            tokens.append(BOUNDARY)
        *_, gap = gaps([*tokens, token])
        return text + gap + token

    def without_last(self, text: str) -> str:
        """`text` up to where its last token starts."""
        if self.kind == "char":
            return canonical(text)[:-1]
        tokens = self.split(text)
        if not tokens:
            return text
        # Normalising changes lengths, so look for the shortest tail that holds the token.
        last = tokens[-1]
        text = text.rstrip()
        for start in range(len(text) - 1, -1, -1):
            if text[start].isspace() and self.plain(text[start:]).strip():
                return text[: start + 1]
            tail = self.plain(text[start:]).strip()
            if len(tail) >= len(last):
                return text[:start]
        return ""

    def plain(self, text: str) -> str:
        text = canonical(text)
        if self.kind == "word":
            return plain_typography(text if self.keep_case else text.lower(), self.curly)
        return text

    def _safe_cut(self, text: str) -> int:
        start = max(0, len(text) - CHUNK // 4)
        for pattern in _CUTS if self.kind == "word" else (re.compile(r"(?s).*\s"),):
            if match := pattern.match(text, start):
                return match.end()
        return len(text)

    def _sentence_gap(self, ending: str, token: str) -> str:
        """A space where punctuation already ends the sentence, and a new line otherwise."""
        if self.kind == "whitespace" or self.lines:
            return "\n"
        gap = "" if any(map(is_unspaced, ending[-2:])) else " "
        token += "x"  # so that an opening quote has something to open
        implied = [*self.split(ending), BOUNDARY, *self.split(token)]
        return gap if self.split(ending + gap + token) == implied else "\n\n"


def _cut_at_spaces(text: str) -> list[str]:
    return text.replace("\n", f" {BOUNDARY} ").split()
