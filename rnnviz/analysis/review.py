"""A model's mistakes on labelled examples, in the words and rows of the user's file."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import best_answers
from rnnviz.analysis.traits import Has
from rnnviz.analysis.user_files import records_for
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress, no_progress, part_of
from rnnviz.tasks.labelled import with_answers
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.scores import QUICK_TOKENS
from rnnviz.text.corpus import TextOptions
from rnnviz.text.labelled import Entry, Example, check_held_out_labels
from rnnviz.text.reading.document import LeftOut
from rnnviz.text.sources import Source


class Case(NamedTuple):
    row: int | None  # in the user's file, if that is known
    text: Entry  # as it was written
    example: Example


@dataclass(frozen=True, eq=False)
class Cases:
    cases: Sequence[Case]
    notices: Sequence[Message] = ()
    column: str | None = None
    label: str | None = None


class Mistake(NamedTuple):
    case: Case
    part: int  # which of a tagger's tags; 0 for any other answer
    truth: str
    guess: str
    probability: float  # that the model gave its guess

    @property
    def text(self) -> str:
        text = self.case.text
        return text if isinstance(text, str) else " ".join(text)

    @property
    def words(self) -> Sequence[str]:
        """One for each token: as written, if the text is cut at its spaces."""
        text = self.case.text
        words = text.split() if isinstance(text, str) else text
        tokens, _ = self.case.example
        return words if len(words) == len(tokens) else tokens


@dataclass(frozen=True, eq=False)
class Review:
    mistakes: list[Mistake]  # in the order of the cases
    pair_counts: Counter[tuple[str, str]]  # of every (truth, guess)
    scores: TaskScores
    by_word: bool  # whether each word has an answer of its own

    @property
    def accuracy(self) -> float:
        return 1 - len(self.mistakes) / self.pair_counts.total()


def file_cases(
    model: Model, source: Source, given: TextOptions, progress: Progress = no_progress
) -> Cases:
    task = with_answers(model.task)
    records = records_for(model, source, given, part_of(progress, 0, 0.3), labelled=True)
    document = records.document
    rows = records.held_out or records.rows
    document.leave_out(LeftOut.OTHER_PART, len(records.rows) - len(rows))
    cases = []
    for index, record in enumerate(rows):
        progress(0.3 + 0.7 * index / len(rows))
        if record.answer is not None and (example := task.cut_example(record.text, record.answer)):
            cases.append(Case(record.number, record.text, example))
    if not cases:
        raise RnnvizError("“{name}” holds no text with an answer.", name=document.name)
    respelt = task.with_own_spelling([case.example for case in cases])
    cases = [case._replace(example=example) for case, example in zip(cases, respelt, strict=True)]
    if Has.LABELS in model.has:
        check_held_out_labels(respelt, model.outputs.tokens, document)
    notices = [*document.omissions(), *document.notices]
    if skipped := len(rows) - len(cases):
        notices.append(
            Message("Rows without a text and its answer, left out: {count:,}.", count=skipped)
        )
    return Cases(cases, notices, document.column, document.label)


def held_out_cases(model: Model, source: Source | None, progress: Progress = no_progress) -> Cases:
    """With their rows and words from `source`, as far as it still holds them."""
    examples = with_answers(model.task).held_out_tokens()
    originals: dict[Example, deque[Case]] = defaultdict(deque)
    if path := _on_disk(source):
        wanted = set(examples)
        try:
            in_file = file_cases(model, path, model.settings.text_options(), progress).cases
        except RnnvizError:  # it has been moved or changed since training began
            in_file = []
        for case in in_file:
            if case.example in wanted:
                originals[case.example].append(case)
    cases = []
    for example in examples:
        if originals.get(example):
            cases.append(originals[example].popleft())
        else:
            cases.append(Case(None, model.tokenizer.join(example[0]), example))
    return Cases(cases)


def _on_disk(source: Source | None) -> Path | None:
    """Only a file or a folder can be read again. A pipe would wait, and a corpus might download."""
    if not isinstance(source, str | Path):
        return None
    path = Path(source)
    return path if path.is_file() or path.is_dir() else None


def quick_sample(cases: Sequence[Case]) -> Sequence[Case]:
    """An even sample that is quick enough to review again and again during training."""
    tokens = sum(len(case.example[0]) + 1 for case in cases)
    return cases[:: math.ceil(tokens / QUICK_TOKENS)]


def review(model: Model, cases: Sequence[Case], progress: Progress = no_progress) -> Review:
    task = with_answers(model.task)
    examples = [case.example for case in cases]
    answers = best_answers(model, [tokens for tokens, _ in examples], progress)
    mistakes = []
    pairs = []
    for case, answer, right in zip(cases, answers, task.right_answers(examples), strict=True):
        truths = answer.parts if answer.parts in right else right[0]
        pairs.append((truths, answer.parts))
        for part, (truth, guess) in enumerate(zip(truths, answer.parts, strict=True)):
            if guess != truth:
                mistakes.append(Mistake(case, part, truth, guess, answer.probabilities[part]))
    counts = Counter(pair for both in pairs for pair in zip(*both, strict=True))
    scores = task.class_scores(pairs) if Has.LABELS in model.has else TaskScores()
    return Review(mistakes, counts, scores, any(len(answer.parts) > 1 for answer in answers))
