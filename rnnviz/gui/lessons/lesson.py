"""What a lesson is made of. lesson_file.py reads it from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnnviz.gui.lessons.expressions import Condition
from rnnviz.gui.lessons.words import Words

Setup = Mapping[str, Any]
NEW_RUN = {"source", "text", "run"}  # the keys of a setup that start one


@dataclass(frozen=True)
class Verdict:
    when: Condition
    text: Words
    hint: Words = field(default_factory=Words)  # for a choice that turns out to be wrong


@dataclass(frozen=True)
class Question:
    """Asked before the action, and marked against the run."""

    text: Words
    choices: tuple[Verdict, ...]  # a choice is right if its condition holds
    number: Condition | None  # the right number, for a question without choices
    within: float | None  # how far off an answer may be; by default 5% of the right number
    hint: Words
    tries: int
    at_once: bool  # whether it is marked before the action, rather than after it

    @property
    def texts(self) -> list[Words]:
        of_choices = [words for choice in self.choices for words in (choice.text, choice.hint)]
        return [self.text, self.hint, *of_choices]

    @property
    def names(self) -> set[str]:
        parts = [*self.texts, *(choice.when for choice in self.choices), self.number]
        return {name for part in parts if part for name in part.names}

    def is_right(self, answer: float, facts: Mapping[str, Any]) -> bool:
        """`answer` is the number, or the index of the choice."""
        if self.number is None:
            return self.choices[int(answer)].when.holds(facts)
        truth = self.number.value(facts)
        if not isinstance(truth, int | float):
            return False
        tolerance = abs(truth) / 20 if self.within is None else self.within
        return abs(answer - truth) <= tolerance


@dataclass(frozen=True)
class Step:
    title: Words
    text: Words
    action: Words
    setup: Setup
    do: Setup  # what "Do it for me" does
    point: str | None
    until: Condition
    pause: bool  # whether training pauses once `until` holds
    verdicts: tuple[Verdict, ...]  # the first that holds is shown
    show: tuple[str, ...]  # the only panels to show; if empty, the whole page is shown
    ask: Question | None
    hide: tuple[str, ...]  # what is covered until the question is answered
    explain: Words  # asks for a sentence in the student's own words

    @property
    def trains(self) -> bool:
        return bool(self.setup.get("running") or self.do.get("running"))

    @property
    def texts(self) -> list[Words]:
        asked = self.ask.texts if self.ask else []
        verdicts = [verdict.text for verdict in self.verdicts]
        return [self.text, self.action, self.explain, *asked, *verdicts]

    @property
    def names(self) -> set[str]:
        """The facts that it needs from the start, which are found anew at every frame."""
        asked: set[str] = set()
        if self.ask:
            shown = {name for words in self.ask.texts for name in words.names}
            asked = self.ask.names if self.ask.at_once else shown
        return self.text.names | self.action.names | self.until.names | asked

    @property
    def verdict_names(self) -> set[str]:
        """The facts that can wait until it is complete."""
        found = {name for v in self.verdicts for name in v.when.names | v.text.names}
        return found | self.explain.names | (self.ask.names if self.ask else set())


@dataclass(frozen=True)
class Lesson:
    title: Words
    steps: tuple[Step, ...]
    restores: bool  # whether each step starts from the state that the steps before it lead to
    outside: tuple[Path, ...]  # the files that it would read outside its own folder
    downloads: tuple[str, ...]  # the catalogue's corpora that it names and this computer lacks
