"""A student's answers to one question, and what the card says about them."""

import html
from dataclasses import dataclass, field

from rnnviz.gui.kit.formatting import number, paragraphs
from rnnviz.gui.lessons.expressions import Facts
from rnnviz.gui.lessons.lesson import Question
from rnnviz.gui.lessons.words import Illustrator, Words
from rnnviz.i18n import tr
from rnnviz.storage.lesson_answers import RIGHT, Response


@dataclass
class Attempt:
    question: Question
    answers: list[float] = field(default_factory=list)  # numbers, or the indices of choices
    facts: Facts | None = None  # what the answers are marked against, once that is known
    given_up: bool = False

    @property
    def right(self) -> bool:
        if self.facts is None or not self.answers:
            return False
        return self.question.is_right(self.answers[-1], self.facts)

    @property
    def open(self) -> bool:
        """Whether an answer is awaited."""
        if self.given_up or self.right or len(self.answers) >= self.question.tries:
            return False
        return not self.answers or self.facts is not None

    @property
    def hides(self) -> bool:
        """Whether the step's `hide` applies. After a guess, the action must be seen."""
        return self.open and (self.question.at_once or not self.answers)

    def said(self, answer: float) -> Words:
        choices = self.question.choices
        return choices[int(answer)].text if choices else Words({"en": f"{answer:g}"})

    def as_html(self, live: Facts, illustrator: Illustrator) -> str:
        """The question and the answers so far; then a hint, or the right answer."""
        facts = self.facts or live
        parts = [self.question.text.as_html(facts, illustrator)]
        for answer in self.answers:
            lead = tr("You said: {answer}", answer="")
            parts.append(self.said(answer).as_html(facts, illustrator, lead))
        if self.facts is not None and not self.open:
            lead = tr("The run says: {answer}", answer="")
            if self.answers:
                lead = f"{tr('✓ Right.') if self.right else tr('✗ Not so.')} {lead}"
            truth = self._truth(facts).as_html(facts, illustrator, lead)
            parts.append(f"<div style='font-weight:bold'>{truth}</div>")
        elif self.open and self.answers:
            parts.append(paragraphs(f"**{html.escape(tr('✗ Not so. Try once more.'))}**"))
            parts.append(self._hint().as_html(facts, illustrator))
        return "".join(parts)

    @property
    def mark(self) -> str:
        """One of storage.lesson_answers.MARKS."""
        if not self.answers:
            return "unanswered"
        if self.facts is None:
            return "unmarked"  # the step was never completed
        return RIGHT[len(self.answers) - 1] if self.right else "wrong"

    def response(self, step: int, live: Facts) -> Response:
        facts = self.facts or live
        return Response(
            step,
            self.question.text.as_text(facts),
            tuple(self.said(answer).as_text(facts) for answer in self.answers),
            "" if self.facts is None else self._truth(facts).as_text(facts),
            self.mark,
        )

    def _hint(self) -> Words:
        question = self.question
        own = question.choices[int(self.answers[-1])].hint if question.choices else Words()
        return own if str(own) else question.hint

    def _truth(self, facts: Facts) -> Words:
        question = self.question
        if question.choices and self.right:
            return self.said(self.answers[-1])
        truth = question.number.value(facts) if question.number else None
        if isinstance(truth, int | float):
            return Words({"en": number(truth) if isinstance(truth, float) else str(truth)})
        right = (choice.text for choice in question.choices if choice.when.holds(facts))
        return next(right, Words({"en": tr("none of these")}))
