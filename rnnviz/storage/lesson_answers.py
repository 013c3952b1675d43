"""The small file that a student hands in after a lesson. docs/teaching.md describes it."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.kinds import Kind

FORMAT = 1
_SIGNATURE = "rnnviz_answers"
_LARGEST_FILE = 1 << 20
_MOST_STEPS = 1000
RIGHT = ("first try", "second try")
MARKS = (*RIGHT, "wrong", "unanswered", "unmarked")
ANSWERS = Kind(Message("a lesson's answers"), lambda head: _SIGNATURE.encode() in head[:40])


@dataclass(frozen=True)
class Response:
    """What a student said in one step."""

    step: int  # from 1
    question: str = ""
    answers: tuple[str, ...] = ()  # one for each try
    truth: str = ""
    mark: str = ""  # one of MARKS, or empty if the step has no question
    prompt: str = ""
    own_words: str = ""


@dataclass(frozen=True)
class AnswerSheet:
    lesson: str  # its file's name, without the suffix
    student: str
    responses: tuple[Response, ...]

    def count(self, *marks: str) -> int:
        return sum(response.mark in marks for response in self.responses)

    @property
    def score(self) -> int:
        return self.count(*RIGHT)

    @property
    def out_of(self) -> int:
        return self.count(*MARKS)


def save_sheet(sheet: AnswerSheet, path: str | Path) -> None:
    text = json.dumps({_SIGNATURE: FORMAT} | asdict(sheet), ensure_ascii=False, indent=1)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def read_sheet(path: Path) -> AnswerSheet:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if not content:
        raise RnnvizError("The file is empty.")
    foreign = RnnvizError("It holds neither a lesson's answers nor gradients in an .npz file.")
    if _SIGNATURE.encode() not in content.replace(b"\0", b""):  # UTF-16 has a zero in each letter
        raise foreign
    if len(content) > _LARGEST_FILE:
        raise RnnvizError("It is too large for a lesson's answers: the limit is 1 MB.")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise RnnvizError("The answers are damaged or cut short: {cause}", cause=error) from error
    if not isinstance(data, dict) or _SIGNATURE not in data:
        raise foreign
    if _field(data, _SIGNATURE, int) > FORMAT:
        raise RnnvizError("It is in a newer format. Upgrade rnnviz to open it.")
    responses = tuple(map(_response, _field(data, "responses", list)))
    if len({response.step for response in responses}) < len(responses):
        raise _damaged("step")
    return AnswerSheet(_field(data, "lesson", str), _field(data, "student", str), responses)


def _response(table: Any) -> Response:
    step = _field(table, "step", int)
    answers = tuple(_field(table, "answers", list))
    texts = {f.name: _field(table, f.name, str) for f in fields(Response) if f.type is str}
    if not 1 <= step <= _MOST_STEPS:
        raise _damaged("step")
    if not all(isinstance(answer, str) for answer in answers):
        raise _damaged("answers")
    if texts["mark"] not in ("", *MARKS):
        raise _damaged("mark")
    return Response(step=step, answers=answers, **texts)


def _field(table: Any, name: str, kind: type) -> Any:
    if not isinstance(table, dict) or type(table.get(name)) is not kind:
        raise _damaged(name)
    return table[name]


def _damaged(name: str) -> RnnvizError:
    return RnnvizError("The answers are damaged: “{name}” is missing or wrong.", name=name)
