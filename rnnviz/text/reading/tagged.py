"""Sentences with a tag on each token: CoNLL-U, a token to a line or to a row, and word/TAG."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median_high, median_low

from rnnviz.errors import RnnvizError
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.columns import choose_columns, given_columns, is_usual_name, only_answer
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.rows import Cells, InputTable, TextRecord, numbered_columns

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_OPTIONAL_FIELDS = ("feats", "deps", "misc")  # where _ says that a word has none
_SENTENCE_ID = re.compile(r"(?i)sent|句|^(id|doc.*|1)$")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_UNSPACED_PHRASE = re.compile("[\u3040-\u9fff]{5}")
_WORD_TAG = re.compile(r".+/[^/\d]\S*")

Sentence = tuple[int, list[Cells]]  # its first line or row, and the cells of each token


@dataclass(frozen=True)
class TaggedSentences:
    columns: tuple[str, ...]
    sentences: Iterator[Sentence]
    word: int  # the usual column of the words
    tag: int | None  # and that of the tags

    def records(self, options: TextOptions, document: Document) -> Iterator[TextRecord]:
        word, tag = given_columns(self.columns, options, document.name)
        if word is None:
            word = self.tag if tag == self.word and self.tag is not None else self.word
        if tag is None:
            tag = self.word if word == self.tag else self.tag
        document.take_columns(self.columns, word, tag)
        width = len(self.columns)
        for number, tokens in self.sentences:
            padded = (cells + [""] * (width - len(cells)) for cells in tokens)
            columns = [list(column) for column in zip(*padded, strict=False)][:width]
            cells = [" ".join(column) for column in columns]
            yield TextRecord(number, cells, columns[word], None if tag is None else columns[tag])


def is_conllu(head: str) -> bool:
    return bool(re.search(r"^1(\t[^\t\n]+){9}$", head, re.MULTILINE))


def conllu_sentences(lines: Iterable[str], name: str) -> TaggedSentences:
    def sentences() -> Iterator[Sentence]:
        for number, block in _blocks(lines):
            words = []
            for offset, line in enumerate(block):
                if line.startswith("#"):
                    continue
                cells = line.split("\t") if "\t" in line else line.split()
                if len(cells) < 2 or not cells[0][:1].isdigit():
                    raise RnnvizError(
                        "“{name}” is not CoNLL-U: line {line:,} is neither a word nor a comment.",
                        name=name,
                        line=number + offset,
                    )
                if cells[0].isdigit():  # not a range such as 1-2, nor an empty node such as 8.1
                    words.append(_without_blanks(cells))
            if words:
                yield number, words

    return TaggedSentences(_FIELDS, sentences(), _FIELDS.index("form"), _FIELDS.index("upos"))


def _without_blanks(cells: Cells) -> Cells:
    """In most fields, _ says that the word was not annotated."""
    return [
        "" if cell == "_" and field not in ("form", "lemma", *_OPTIONAL_FIELDS) else cell
        for field, cell in zip(_FIELDS, cells, strict=False)
    ]


def has_a_token_a_line(head: str) -> bool:
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    tabbed = [line.split("\t") for line in lines if "\t" in line]
    if 2 * len(tabbed) > len(lines):
        return median_low(max(len(cell.split()) for cell in cells) for cells in tabbed) == 1
    widths = Counter(len(line.split()) for line in lines)
    return any(width > 1 and count > 0.7 * len(lines) for width, count in widths.items())


def has_blocks(head: str) -> bool:
    """Whether blank lines part it into groups, most of which have several lines."""
    sizes = [len(block) for _, block in _blocks(head.split("\n"))]
    return len(sizes) > 1 and median_high(sizes) > 1


def token_lines(lines: Iterable[str], head: str, options: TextOptions) -> TaggedSentences:
    """A blank line ends a sentence. The word is the first column that does not count the words."""
    sample = [line for line in head.split("\n") if line.strip()]
    tabbed = 2 * sum("\t" in line for line in sample) > len(sample)
    rows = [_token_cells(line, tabbed) for line in sample if not line.startswith("#")] or [[]]
    width = max(2, Counter(map(len, rows)).most_common(1)[0][0])
    counted = width > 2 and sum(cells[0].isdigit() for cells in rows) > 0.9 * len(rows)
    columns = numbered_columns(width)
    first = _token_cells(sample[0], tabbed)
    named = len(first) == width and sum(map(is_usual_name, first)) > 1
    has_header = options.header == "yes" or (options.header == "auto" and named)
    if has_header:
        columns = (*first, *columns[len(first) :])[:width]
    known_tags = {cells[-1] for cells in rows if cells}

    def is_token(cells: Cells, opens_sentence: bool) -> bool:
        if cells[0] == "-DOCSTART-" or (has_header and cells == first):
            return False
        if not cells[0].startswith("#"):
            return True
        if counted or len(cells) != width:
            return False
        # Comments stand above a sentence, and do not end in a tag.
        return not opens_sentence or cells[-1] in known_tags or cells[0] != "#"

    def sentences() -> Iterator[Sentence]:
        for number, block in _blocks(lines):
            tokens: list[Cells] = []
            for line in block:
                cells = _token_cells(line, tabbed)
                if len(cells) == width - 1 and line[0].isspace():  # the token is a space
                    cells.insert(0, " ")
                if is_token(cells, not tokens):
                    extra = len(cells) - width
                    if extra > 0 and not tabbed:  # the token has a space in it
                        cells[: extra + 1] = [" ".join(cells[: extra + 1])]
                    tokens.append(cells)
            if tokens:
                yield number, tokens

    return TaggedSentences(columns, sentences(), 1 if counted else 0, width - 1)


def _token_cells(line: str, tabbed: bool) -> Cells:
    if tabbed and "\t" in line:
        return [cell.strip() or " " for cell in line.rstrip().split("\t")]
    return line.split()


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The runs of lines between blank ones, each with the number of its first line."""
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if line.strip():
            block.append(line.rstrip("\n"))
        elif block:
            yield number - len(block), block
            block = []


def is_word_tag(head: str) -> bool:
    words = head.split()
    return sum(bool(_WORD_TAG.fullmatch(word)) for word in words) > 0.8 * len(words)


def word_tag_sentences(lines: Iterable[str]) -> TaggedSentences:
    """A sentence on each line. The tag follows a word's last slash."""

    def cells(token: str) -> Cells:
        return token.rsplit("/", 1)

    numbered = enumerate(map(str.split, lines), 1)
    sentences = ((number, [*map(cells, tokens)]) for number, tokens in numbered if tokens)
    return TaggedSentences(("word", "tag"), sentences, 0, 1)


def has_a_token_a_row(table: InputTable, need_answers: bool) -> bool:
    """Texts to answer may be single words, so they are joined only if sentences are marked."""

    def is_one_token(cell: str) -> bool:
        is_list = len(cell) > 2 and cell.startswith("[")
        return len(cell.split()) <= 1 and not is_list and not _UNSPACED_PHRASE.search(cell)

    indices = [i for i in range(len(table.columns)) if not _is_sentence_id(table, i)]
    single = sum(all(is_one_token(cells[i]) for i in indices) for cells in table.sample)
    marked = table.has_gaps or len(indices) < len(table.columns)
    return len(table.columns) > 1 and single > 0.8 * len(table.sample) and (marked or need_answers)


def token_rows(
    table: InputTable, options: TextOptions, name: str, need_answers: bool
) -> TaggedSentences:
    """A sentence ends at a blank row, or where the column of its id changes."""
    marker = next((i for i in range(len(table.columns)) if _is_sentence_id(table, i)), None)
    sample = table.sample
    if marker is not None:  # emptied, so that it is taken for neither words nor tags
        sample = [[*cells[:marker], "", *cells[marker + 1 :]] for cells in sample]
    word, tags = choose_columns(
        InputTable(table.columns, sample, table.rows), options, AnswerForm.TAGS, name
    )
    tag = only_answer(table, tags, name) if need_answers or len(tags) == 1 else None

    def sentences() -> Iterator[Sentence]:
        tokens: list[Cells] = []
        start = 0
        current = ""
        for number, cells in table.rows:
            sentence_id = current if marker is None else cells[marker] or current
            after_blank = number != start + len(tokens)
            if tokens and (sentence_id != current or (after_blank and marker is None)):
                yield start, tokens
                tokens = []
            if not tokens:
                start = number
            current = sentence_id
            fits = len(cells) == len(table.columns)
            tokens.append([cell.strip() for cell in cells] if fits else [cells[word]])
        if tokens:
            yield start, tokens

    return TaggedSentences(table.columns, sentences(), word, tag)


def _is_sentence_id(table: InputTable, column: int) -> bool:
    """Whether its value holds for a run of rows, or is given only on the first of them."""
    if not _SENTENCE_ID.search(table.columns[column]):
        return False
    values = table.values(column)
    changes = sum(bool(below) and below != above for above, below in pairwise(values))
    return changes < len(values) / 2 and all(re.search(r"\d", value) for value in values if value)


def tokens_in(cell: str) -> list[str]:
    """The items of a list as JSON, Python or NumPy writes it, or else the cell's words."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell.split()
    inside = cell[1:-1]
    if re.fullmatch(r"[-\d\s,]*", inside):
        return inside.replace(",", " ").split()
    if _QUOTED.sub("", inside).replace(",", "").strip():
        return cell.split()
    return [_unquoted(item) for item in _QUOTED.findall(inside)]


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    try:
        return str(ast.literal_eval(item.replace("\\/", "/")))
    except (SyntaxError, ValueError):
        return item[1:-1]
