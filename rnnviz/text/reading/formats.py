"""Tells which format a file is in, and hands it to that format's reader."""

import re
from pathlib import Path

from rnnviz.i18n import translatable
from rnnviz.progress import Progress, part_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading import prefixed, reader, tagged
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.records import json_table
from rnnviz.text.reading.rows import InputTable
from rnnviz.text.reading.separated import has_tab_columns, lines_of, separated_rows
from rnnviz.text.reading.tables import table_of
from rnnviz.text.reading.tagged import TaggedSentences
from rnnviz.text.reading.workbook import workbook_rows
from rnnviz.text.tokens.normalise import watched_chunks

_SEPARATOR = re.compile(r"[,;](?! )|[,;] \w+$|^\w+[,;] |\|")


def read_file(
    path: Path,
    options: TextOptions,
    form: AnswerForm | None,
    document: Document,
    progress: Progress,
    need_answers: bool,
) -> InputTable | TaggedSentences:
    suffix = reader.suffix_of(path)
    if suffix in reader.WORKBOOKS:
        document.format = "Excel"
        return table_of(workbook_rows(path, document, progress), options, document)
    text = reader.decoded(path, options, document, part_of(progress, 0, 0.1))
    return read_text(text, suffix, options, form, document, part_of(progress, 0.1, 1), need_answers)


def read_text(
    text: str,
    suffix: str,
    options: TextOptions,
    form: AnswerForm | None,
    document: Document,
    progress: Progress,
    need_answers: bool,
) -> InputTable | TaggedSentences:
    chunks = list(watched_chunks(text, part_of(progress, 0, 0.1)))
    progress = part_of(progress, 0.1, 1)
    head = "".join(chunks[:1])
    if len(chunks) > 1:  # without the line that the chunk ends in
        head = head.rpartition("\n")[0] or head
    lines = lines_of(chunks, progress)
    reader.require_no_web_page(head, suffix, document.name)
    if suffix in reader.JSON:
        document.format = "JSON"
        return json_table("".join(chunks), document.name, progress)
    if form is AnswerForm.TAGS and suffix != ".csv":
        if suffix == ".conllu" or tagged.is_conllu(head):
            document.format = "CoNLL-U"
            return tagged.conllu_sentences(lines, document.name)
        if tagged.is_word_tag(head):
            document.format = translatable("word/TAG")
            return tagged.word_tag_sentences(lines)
        # Texts to answer may have equal numbers of words by chance.
        may_be_tokens = need_answers or tagged.has_blocks(head)
        if may_be_tokens and tagged.has_a_token_a_line(head) and not _has_sentence_ids(head):
            document.format = translatable("a token on each line")
            return tagged.token_lines(lines, head, options)
    tabbed = 2 * head.count("\t") > head.count("\n")
    if form is AnswerForm.LABEL:
        if prefixed.is_fasttext(head):
            document.format = "fastText"
            return prefixed.fasttext_table(lines)
        plain = suffix not in reader.TABLES and not tabbed and not _has_separators(head)
        if plain and (options.label == "1" or prefixed.starts_with_labels(head)):
            document.format = prefixed.FIRST_WORD
            return prefixed.first_word_table(lines)
    if suffix in reader.TABLES or tabbed or _has_separators(head):
        document.format = translatable("a table")
        if tabbed and suffix not in reader.TABLES:
            rows = separated_rows(chunks, document.name, progress, "\t")
        else:
            rows = separated_rows(chunks, document.name, progress)
        return table_of(rows, options, document)
    document.format = translatable("a text on each line")
    numbered = enumerate(map(str.strip, lines), 1)
    return InputTable.of(("text",), ((number, [line]) for number, line in numbered if line))


def has_columns(head: str, suffix: str) -> bool:
    """Whether a file says by itself where its answers are."""
    if suffix in reader.TABLES + reader.JSON + reader.WORKBOOKS:
        return True
    return has_tab_columns(head) or prefixed.is_fasttext(head)


def _has_sentence_ids(head: str) -> bool:
    """Whether it is a table whose header starts with the column of the sentences."""
    return head.lower().startswith(("sentence", "sent_", "doc")) and "\n\n" not in head.strip()


def _has_separators(head: str) -> bool:
    """Whether nearly every line has a separator that is not the punctuation of prose."""
    lines = [line for line in head.split("\n") if line.strip()]
    return sum(bool(_SEPARATOR.search(line)) for line in lines) > 0.8 * len(lines)
