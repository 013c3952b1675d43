"""Chooses the columns of the text and of its answer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.rows import InputTable, UnsettledError

_LISTED = 30
_TAG = re.compile(r"<[^<>]{1,300}>")
_NUMBER = re.compile(r"[-+$€£(]?\d[\d.,:/ %)-]*(?:[eE][-+]?\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b.*")
_PART = re.compile(r"(?i)train(ing)?|test(ing)?|dev|val(id(ation)?)?")

_TEXT_NAMES = re.compile(
    r"text|sentence|review|comment|content|body|message|tweet|source|src|input|question|"
    r"word|token|form|char|文本|内容|评论|句子|原文|词语?|字"
)
_ANSWER_NAMES = {
    AnswerForm.LABEL: re.compile(
        r"label|class|target|sentiment|category|emotion|intent|polarity|y|标签|类别|分类|情感"
    ),
    AnswerForm.TAGS: re.compile(r"label|tag|ner|target|标签|标注"),
    AnswerForm.TEXT: re.compile(r"target|tgt|trg|translation|output|answer|译文|翻译"),
}
_OTHER_NAMES = re.compile(
    r"id|index|from|\w*name|title|item|value|date|time|english|french|german|spanish|chinese|"
    r"en|fr|zh|姓名|名字|名称|序号|英文|中文"
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_usual_name(cell: str) -> bool:
    """Whether it is a name that columns often have, or is built on one, like review_text."""
    if len(cell.split()) != 1 or cell.startswith("__"):
        return False
    patterns = (_TEXT_NAMES, _OTHER_NAMES, *_ANSWER_NAMES.values())
    return len(cell) > 1 and any(_is_named(cell, pattern) for pattern in patterns)


def is_answer_name(name: str, form: AnswerForm) -> bool:
    return _is_named(name, _ANSWER_NAMES[form])


def _is_named(column: str, names: re.Pattern[str]) -> bool:
    """By its last word, in the singular or the plural."""
    last = re.split(r"[_. ]", column.casefold())[-1]
    return bool(names.fullmatch(last) or names.fullmatch(last.removesuffix("s")))


def column_amount(cells: Iterable[str]) -> float:
    """How much text a column has. A value that comes again counts for a tenth."""
    return sum(_text_amount(cell) * (0.9 + 0.1 * n) for cell, n in Counter(cells).items())


def _text_amount(cell: str) -> float:
    """About how many letters a cell has. Addresses, identifiers and JSON count for little."""
    cell = _TAG.sub("", cell)
    start = cell[:200]
    letters = sum(map(str.isalpha, start)) * len(cell) / max(1, len(start))
    code = start.isascii() and " " not in start and any(c.isdigit() or c in "/@" for c in start)
    return letters / 20 if code or start.startswith(('{"', '[{"', "[{'")) else letters


def listed(names: Sequence[str], most: int = _LISTED) -> str:
    shown = ", ".join(names[:most])
    return f"{shown}, …" if len(names) > most else shown


def choose_column(
    name: str, columns: Sequence[str], amounts: Sequence[float], wanted: str | None
) -> int:
    """The index of `wanted`, given by name or by number from 1; else of the most text."""
    candidates = list(range(len(columns)))
    if wanted is not None:
        folded = wanted.strip().casefold()
        candidates = (
            [i for i in candidates if columns[i] == wanted]
            or [i for i in candidates if columns[i].casefold() == folded]
            or [i for i in candidates if columns[i].casefold().endswith("." + folded)]
            or [i for i in candidates if str(i + 1) == folded]
        )
    if not candidates:
        raise RnnvizError(
            "“{name}” has no column or field “{column}”. It has: {columns}.",
            name=name,
            column=wanted,
            columns=listed(columns),
        )
    return max(candidates, key=amounts.__getitem__)


def given_columns(
    columns: Sequence[str], options: TextOptions, name: str
) -> tuple[int | None, int | None]:
    """The columns of the text and of the answer, as far as the user named them."""
    text, answer = (
        None if wanted is None else choose_column(name, columns, [0] * len(columns), wanted)
        for wanted in (options.column, options.label)
    )
    if text is not None and text == answer:
        raise RnnvizError(
            "The text and its label cannot be the same column, “{name}”.", name=columns[text]
        )
    return text, answer


def choose_columns(
    table: InputTable, options: TextOptions, form: AnswerForm | None, name: str
) -> tuple[int, list[int]]:
    """The column of the text, and those that could be its answer."""
    text, answer = given_columns(table.columns, options, name)
    free = [index for index in range(len(table.columns)) if index not in (text, answer)]
    if text is None:
        if not free:
            raise no_answers(name)
        text = _text_column(table, free, form)
        free.remove(text)
    if answer is not None:
        return text, [answer]
    if form is None:
        return text, []
    named = [index for index in free if is_answer_name(table.columns[index], form)]
    if named:
        plainest = [index for index in named if table.columns[index].casefold() == "label"]
        return text, plainest or named
    free = [index for index in free if not _is_bookkeeping(table.values(index))]
    if len(free) > 1 and form is AnswerForm.LABEL:
        free = [index for index in free if _has_classes(table.values(index))] or free
    elif len(free) > 1:
        free = _wordy(table, free)
    return text, free


def only_answer(table: InputTable, candidates: list[int], name: str) -> int:
    if not candidates:
        raise no_answers(name)
    if len(candidates) > 1:
        question = Message(
            "Several columns of “{name}” could hold the answers: {columns}. Choose the label "
            "column (--label).",
            name=name,
            columns=listed([table.columns[index] for index in candidates]),
        )
        raise UnsettledError(question, "label", table.columns)
    return candidates[0]


def no_answers(name: str) -> RnnvizError:
    return RnnvizError(
        "“{name}” has no column of answers. This task needs a table or JSON Lines with the "
        "text and its label, tags or translation; a file or a folder for each class; or "
        "CoNLL-U.",
        name=name,
    )


def _text_column(table: InputTable, free: list[int], form: AnswerForm | None) -> int:
    if form is not None:
        free = [i for i in free if not is_answer_name(table.columns[i], form)] or free
    if form in (AnswerForm.TAGS, AnswerForm.TEXT):  # both sides are words, and the text comes first
        free = [i for i in free if not _is_bookkeeping(table.values(i))] or free
        named = [i for i in free if _is_named(table.columns[i], _TEXT_NAMES)]
        if not named and len(free) == 2:
            return free[0]
        return _wordy(table, named or free)[0]
    amounts = {index: column_amount(table.values(index)) for index in free}
    for index in free:
        if _is_named(table.columns[index], _TEXT_NAMES):
            amounts[index] *= 4
        elif _is_bookkeeping(table.values(index)):
            amounts[index] = -1
    return max(free, key=amounts.__getitem__)


def _wordy(table: InputTable, indices: list[int]) -> list[int]:
    amounts = {index: column_amount(table.values(index)) for index in indices}
    return [index for index in indices if amounts[index] >= max(amounts.values()) / 10]


def _is_bookkeeping(values: list[str]) -> bool:
    """Whether a column is empty, counts the rows, says train or test, or credits the authors."""
    values = [value for value in values if value]
    if all(_PART.fullmatch(value) or value.startswith("CC-BY") for value in values):
        return True
    start = values[0]
    if len(values) < 10 or start not in ("0", "1"):
        return False
    return values == [str(int(start) + step) for step in range(len(values))]


def _has_classes(values: list[str]) -> bool:
    values = [value for value in values if value]
    if _DATE.fullmatch(values[0]) or values[0].startswith(("{", "[{")):
        return False
    return len(set(values)) <= max(2, len(values) / 2)
