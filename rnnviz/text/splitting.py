"""Parts labelled examples into those for training and those that are held out."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace

from rnnviz.progress import Progress, part_of
from rnnviz.text import labelled
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.labelled import Cutter, Example, Pair, Split
from rnnviz.text.reading.document import Document, LeftOut
from rnnviz.text.sources import Source


@dataclass(frozen=True)
class Splitter:
    form: AnswerForm
    check: Callable[[list[Example], str], None]  # refuses examples that the task cannot learn from
    stratum: Callable[[tuple[str, ...]], Hashable]  # of an answer; a tenth of each is held out

    def split(
        self,
        document: Document,
        pairs: list[Pair],
        held_out: list[Pair],
        cutter: Cutter,
        options: TextOptions,
        progress: Progress,
        labels: Collection[str] = (),
    ) -> Split:
        """Cuts the examples into tokens, checks them, and decides which are held out."""
        examples = cutter.cut(pairs, document, part_of(progress, 0.3, 0.9))
        if self.form is AnswerForm.LABEL:
            labels = labels or labelled.labels_of(examples)
            examples = self.respelt(examples, labels)
        labelled.require_enough(examples, document.name)
        self.check(examples, document.name)

        waiting = part_of(progress, 0.9, 0.9)
        other = document
        if options.valid:
            document.leave_out(LeftOut.OTHER_PART, len(held_out))
            other, held_out = self.held_out_pairs(options.valid, options, waiting)
            if labelled.took_other_columns(other, document):
                same = replace(options, column=document.column, label=document.label)
                other, held_out = self.held_out_pairs(options.valid, same, waiting)

        train = examples
        valid: list[Example] = []
        if options.valid or held_out:
            valid = self.respelt(cutter.cut(held_out, other, waiting), labels)
            if self.form is not AnswerForm.TEXT:
                labelled.check_held_out_labels(valid, labelled.labels_of(train), other)
            valid = labelled.without_leaks(valid, train, other)
            other.notices.append(labelled.held_out_notice(len(valid), other.name))
        if not valid:
            train, valid = labelled.hold_out(examples, self.stratum, options.seed, document.name)

        self.name_classes([*train, *valid], document)
        if other is not document:
            document.notices += [*other.account(), *other.notices]
        return Split(document, examples, train, valid)

    def held_out_pairs(
        self, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, list[Pair]]:
        """All of a source, or the part that a folder holds out."""
        document, pairs, held_out = labelled.read_pairs(source, options, self.form, progress)
        if held_out:
            document.leave_out(LeftOut.OTHER_PART, len(pairs))
        return document, held_out or pairs

    def respelt(self, examples: list[Example], labels: Collection[str]) -> list[Example]:
        """With a label such as 1.0 spelt as it is in `labels`."""
        if self.form is not AnswerForm.LABEL:
            return examples
        return labelled.with_labels_spelt_as(examples, labels)

    def name_classes(self, examples: list[Example], document: Document) -> None:
        if document.format and self.form is not AnswerForm.TEXT:
            document.notices.insert(0, labelled.class_notice(examples))
