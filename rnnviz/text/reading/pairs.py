"""From a table or tagged sentences to records: each text with its answer."""

from collections.abc import Iterator

from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.columns import choose_columns, is_number, only_answer
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.markup import without_escapes
from rnnviz.text.reading.rows import Entry, InputTable, TextRecord
from rnnviz.text.reading.tagged import TaggedSentences, has_a_token_a_row, token_rows, tokens_in

_GAPS = {"nan", "n/a", "#n/a", "<na>"}
_GAPS_AMONG_NUMBERS = {"na", "null"}  # among words, these may be real classes


def records_of(
    read: InputTable | TaggedSentences,
    options: TextOptions,
    form: AnswerForm | None,
    document: Document,
    need_answers: bool,
) -> Iterator[TextRecord]:
    """A record for every row. Without `need_answers`, a table may have no column of them."""
    if (
        isinstance(read, InputTable)
        and form is AnswerForm.TAGS
        and has_a_token_a_row(read, need_answers)
    ):
        read = token_rows(read, options, document.name, need_answers)
    if isinstance(read, TaggedSentences):
        yield from read.records(options, document)
        return
    if not read.sample:
        return
    text, candidates = choose_columns(read, options, form, document.name)
    answer = None
    if need_answers or len(candidates) == 1:
        answer = only_answer(read, candidates, document.name)
    document.take_columns(read.columns, text, answer)
    gaps = set()
    if answer is not None and form is AnswerForm.LABEL:
        gaps = _marks_of_a_gap(read.values(answer))
    for number, cells in read.rows:
        given: Entry | None = None
        if answer is not None and len(cells) == len(read.columns):
            cell = cells[answer].strip()
            given = cell if cell and cell.lower() not in gaps else None
        if form is AnswerForm.TAGS:
            tokens = tokens_in(cells[text])
            tags = tokens_in(given) if isinstance(given, str) else None
            is_cut = (
                need_answers or cells[text].startswith("[") or 1 < len(tokens) == len(tags or ())
            )
            yield TextRecord(
                number, cells, tokens if is_cut else without_escapes(cells[text], " "), tags
            )
        else:
            if isinstance(given, str):
                given = _as_text(given)
            yield TextRecord(number, cells, without_escapes(_as_text(cells[text]), " "), given)


def _marks_of_a_gap(labels: list[str]) -> set[str]:
    """What other programs write for a missing label, in lower case."""
    marks = _GAPS | _GAPS_AMONG_NUMBERS
    others = {label.lower() for label in labels} - marks - {"", "true", "false"}
    return marks if all(map(is_number, others)) else _GAPS


def _as_text(cell: str) -> str:
    """A list of words becomes one text."""
    return " ".join(tokens_in(cell)) if cell.startswith(('["', "['")) else cell
