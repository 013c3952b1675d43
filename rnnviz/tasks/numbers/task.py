"""What the tasks share whose inputs and outputs are numbers."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, tr, translatable
from rnnviz.model.arrays import Flags, Ints
from rnnviz.model.batch import Batch
from rnnviz.model.heads import SQUARED_ERROR
from rnnviz.model.weights import Weights
from rnnviz.progress import Progress, no_progress
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.measures import TaskScores
from rnnviz.tasks.numbers.batches import NumberBatch, SeriesWindows, Stretches
from rnnviz.tasks.numbers.reading import read_stretch, root_mean_square
from rnnviz.tasks.passage import Passage
from rnnviz.tasks.scores import QUICK_TOKENS, HeldOut, Marked
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.task import Guess, Network, Task
from rnnviz.text.corpus import PREVIEW_TOKENS, Corpus, TextOptions
from rnnviz.text.limits import require_short
from rnnviz.text.numbers.data import Numbers
from rnnviz.text.numbers.scaling import Scale
from rnnviz.text.numbers.table import NumberColumns, Values
from rnnviz.text.numbers.written import label_steps, split_steps
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.reading.timeline import Timeline
from rnnviz.text.sources import Source, report_on

_QUICK_STRETCH = 128
_FEWEST_TARGETS = 16  # to train on
_CHECK_EVERY = 7  # one training target in this many tells when to stop


class NumberTask(Task):
    ahead: ClassVar[bool]  # see `Numbers`
    usual_scaling: ClassVar[str]
    baseline_measure = "rmse"
    unused: ClassVar[tuple[str, ...]] = (
        "tokens", "vocab", "lag", "items", "keep_case", "layout", "outputs", "bidirectional",
        "attention", "embedding", "tie", "vectors", "tune_vectors", "input_boost",
    )  # fmt: skip
    target_name = translatable("target y<sub>t</sub>")

    @property
    def numbers(self) -> Numbers:
        assert self.corpus.numbers is not None
        return self.corpus.numbers

    # What each such task must say

    @classmethod
    @abstractmethod
    def read_table(
        cls, source: Source, options: TextOptions, progress: Progress
    ) -> tuple[Document, NumberColumns, int]:
        """The report so far, the columns with the outputs first, and how many outputs there are."""

    @abstractmethod
    def own_columns(self, options: TextOptions) -> TextOptions:
        """With this corpus's columns in place of any that were not chosen."""

    @abstractmethod
    def typed(self, tokens: Sequence[str], answer: Sequence[str] = ()) -> Numbers:
        """The numbers of a typed text."""

    @abstractmethod
    def simple_outputs(self) -> dict[str, Values]:
        """What each baseline gives at the held-out steps, in own units, by a name to translate."""

    # The data

    @classmethod
    def read(
        cls, source: Source, options: TextOptions, progress: Progress, unchosen: Collection[str]
    ) -> Corpus:
        document, table, outputs = cls.read_table(source, options, progress)
        corpus = cls._corpus(document, table, outputs, options)
        if options.valid:
            other = cls(corpus).with_held_out(options.valid, options)
            notices = (*corpus.report.notices, *other.report.notices)
            corpus = replace(other, report=replace(corpus.report, notices=notices))
        progress(1.0)
        return corpus

    def with_data(self, source: Source, options: TextOptions, progress: Progress) -> Corpus:
        document, table = self.read_alike(source, options, progress)
        return self._corpus(document, table, self.numbers.outputs, options, self.numbers.scale)

    @classmethod
    def _corpus(
        cls,
        document: Document,
        table: NumberColumns,
        outputs: int,
        options: TextOptions,
        scale: Scale | None = None,
    ) -> Corpus:
        split = len(table) if options.valid else len(table) * 4 // 5
        for name, known in zip(table.names, (~np.isnan(table.values[:split])).T, strict=True):
            if known.sum() <= _FEWEST_TARGETS:
                raise RnnvizError(
                    "“{name}” is too short to learn from: its column “{column}” has {count} "
                    "numbers to train on, and more than {least} are needed.",
                    name=document.name,
                    column=name,
                    count=int(known.sum()),
                    least=_FEWEST_TARGETS,
                )
        method = cls.usual_scaling if options.scaling == "auto" else options.scaling
        scale = scale or Scale.fitted(method, table[:split])
        numbers = Numbers(cls.name, table, split, scale, outputs, cls.ahead)
        if _trainable(numbers).sum() < _FEWEST_TARGETS:
            raise _no_targets(document.name)
        if not options.valid:
            _require_held_out(numbers, document.name)
        return cls.corpus_of(numbers, document)

    @classmethod
    def corpus_of(cls, numbers: Numbers, document: Document) -> Corpus:
        preview = label_steps(numbers.table.values[:PREVIEW_TOKENS])
        report = report_on(document, len(numbers.table), 0.0, preview)
        report = replace(report, picked={"task": cls.name, "scaling": numbers.scale.method})
        corpus = Corpus.of_numbers(document.name, numbers, report)
        return replace(corpus, sentence=cls(corpus).opening_text())

    def opening_text(self) -> str:
        """The first held-out steps, or else the last ones."""
        numbers = self.numbers
        scored = np.flatnonzero(numbers.steps.scored)
        trained = int(scored.searchsorted(numbers.first_held_out))
        first = scored[min(trained, len(scored) - self.shown_steps)]
        return self.text_of(Passage.of_steps(numbers.steps[first : first + self.shown_steps]))

    @property
    def shown_steps(self) -> int:
        """In the text that the views open on. Several numbers need a wider column than one."""
        return 16 if len(self.numbers.table.names) <= 2 else 10

    def read_alike(
        self, source: Source, options: TextOptions, progress: Progress = no_progress
    ) -> tuple[Document, NumberColumns]:
        """Another source, with the columns that this corpus has."""
        names = self.numbers.table.names
        try:
            document, table, outputs = self.read_table(source, self.own_columns(options), progress)
        except RnnvizError as error:
            if len(names) > 1 or options.column or isinstance(error, UnsettledError):
                raise
            # A source with only one series may call it anything. The report names it.
            try:
                document, table, outputs = self.read_table(source, options, progress)
            except RnnvizError:
                raise error from None
        if (len(table.names), outputs) != (len(names), self.numbers.outputs):
            raise RnnvizError(
                "The run needs one column for each of {wanted}, but “{name}” gave {found}.",
                wanted=", ".join(names),
                name=document.name,
                found=", ".join(table.names),
            )
        return document, table

    def read_inputs(self, source: Source, options: TextOptions) -> tuple[Document, NumberColumns]:
        """The same, for a source that need not have the targets."""
        return self.read_alike(source, options)

    def with_held_out(self, source: Source, options: TextOptions) -> Corpus:
        document, table = self.read_alike(source, options)
        other = self.scored_part(table, document)
        _require_held_out(other, document.name)
        return self.scored_on(other, document)

    def scored_on(self, other: Numbers, document: Document) -> Corpus:
        report = report_on(document, len(other.table), 0.0, ())
        return replace(self.corpus, numbers=replace(self.numbers, other=other), report=report)

    def scored_part(self, table: NumberColumns, document: Document) -> Numbers:
        """Of another source. Rows that the network was trained on are read, but never scored."""
        own = self.numbers
        trained = rows_in_common(own.table[: own.split], table) if self.corpus.has_text else 0
        if trained == len(table):
            raise RnnvizError(
                "The network was trained on every row of “{name}”, so a score on them would "
                "flatter it. Give later rows, or another series.",
                name=document.name,
            )
        if trained:
            document.notices.append(
                Message(
                    "Rows that were trained on, and so are not scored: {count:,}.", count=trained
                )
            )
        return self.unseen(table, max(trained, self.rows_to_start(table)))

    def rows_to_start(self, table: NumberColumns) -> int:
        """How many rows of another source are needed before the first that can be scored."""
        return 0

    def unseen(self, table: NumberColumns, split: int = 0) -> Numbers:
        """Other rows, to be scaled as this corpus's are."""
        return replace(self.numbers, table=table, split=split, generator="", length=0, other=None)

    def is_sound(self) -> bool:
        numbers = self.corpus.numbers
        if numbers is None or numbers.ahead != self.ahead or not numbers.input_names:
            return False
        held_out = numbers.held_out
        in_range = numbers.first_held_out > 0 and held_out.first_held_out >= 0
        scored = held_out.steps.scored[held_out.first_held_out :]
        return bool(in_range and scored.any() and self._trained().any())

    def has_same_held_out(self, other: Corpus) -> bool:
        """The loss is in scaled units, so the scaled targets must agree."""
        assert other.numbers is not None
        one, two = self.numbers.held_out, other.numbers.held_out
        return np.array_equal(one.steps.y[one.first_held_out :], two.steps.y[two.first_held_out :])

    def corpus_summary(self) -> str:
        numbers = self.numbers
        return tr(
            "{rows:,} rows of {columns}, {held_out:,}\u00a0held\u00a0out",
            rows=len(numbers.table),
            columns=", ".join(name[:30] for name in numbers.output_names),
            held_out=len(numbers.held_out.table) - numbers.held_out.split,
        )

    def corpus_details(self) -> dict[str, Any]:
        numbers = self.numbers
        table = numbers.table
        report = self.corpus.report
        first = last = None
        if table.times is not None:
            first, last = Timeline.of(table.times).iso(table.times[[0, -1]])
        return {
            "task": self.name,
            "rows": report.rows - sum(report.left_out.values()) or len(table),
            "steps": len(table),  # with those put in for absent dates
            "column": numbers.output_names[0],
            "inputs": numbers.input_names,
            "outputs": numbers.output_names,
            "missing": 0
            if numbers.generator
            else int(np.isnan(table.values[:, : numbers.outputs]).sum()),
            "first": first,
            "last": last,
            "held_out": len(self.held_out_steps()),
            "scaling": numbers.scale.method,
        }

    # The network and its training

    @classmethod
    def check_settings(cls, settings: TaskSettings) -> None:
        if settings.bidirectional:
            raise RnnvizError("A bidirectional network would read the future of a series.")
        if settings.tie or settings.embedding or settings.vectors:
            raise RnnvizError(
                "This task reads numbers, which are vectors already. Leave out the embedding, "
                "the tie and the pre-trained vectors."
            )

    def setting_notices(self, chosen: Collection[str]) -> list[Message]:
        return self.unused_notices(chosen)

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        numbers = self.numbers
        inputs = len(numbers.input_names)
        return {"vector_size": inputs, "answers": numbers.outputs, "head": SQUARED_ERROR}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        return {
            "hidden": 32,
            "window": 40,
            "batch": 32,
            "lr": 0.01,
            "clip": 1.0,
            "dropout": 0.0,
            "weight_decay": 0.0,
            "early_boost": 1.0,
            "input_boost": 1.0,
            "bias_boost": 1.0,
        }

    def batches(self, settings: TaskSettings) -> Batches:
        return SeriesWindows(self.numbers, self._trained(), settings)

    def _trained(self) -> Flags:
        return _trainable(self.numbers) & ~self._checked()

    def _checked(self) -> Flags:
        """One target at random in each run of a few, so that they follow no season."""
        steps = np.flatnonzero(_trainable(self.numbers))
        runs = np.arange(0, len(steps) - _CHECK_EVERY + 1, _CHECK_EVERY)
        checked = np.zeros(self.numbers.first_held_out, bool)
        checked[steps[runs + np.random.default_rng(0).integers(0, _CHECK_EVERY, len(runs))]] = True
        return checked

    def stopping_data(self) -> HeldOut | None:
        """The held-out rows are the future, so even the choice of weights must not see them."""
        numbers = self.numbers
        stretches = Stretches.over(numbers, 0, numbers.first_held_out, _QUICK_STRETCH)
        return replace(stretches, scored=self._checked()).sampled(QUICK_TOKENS)

    # Scores and baselines

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOut:
        numbers = self.numbers.held_out
        span = numbers.first_held_out, len(numbers.table)
        if quick:
            return Stretches.over(numbers, *span, _QUICK_STRETCH).sampled(QUICK_TOKENS)
        return Stretches.over(numbers, *span)

    def held_out_steps(self) -> Ints:
        """Those that have a target."""
        numbers = self.numbers.held_out
        first = numbers.first_held_out
        return first + np.flatnonzero(numbers.steps.scored[first:])

    def held_out_outputs(self, weights: Weights, progress: Progress = no_progress) -> Values:
        """The network's, at those steps, in their own units."""
        numbers = self.numbers.held_out
        first = numbers.first_held_out
        found = read_stretch(
            weights.in_float64(), numbers, first, len(numbers.table), progress=progress
        )
        return found.outputs[self.held_out_steps() - first]

    def real_gain(self, loss: float) -> float:
        return max(0.005 * loss, 1e-5)

    @cached_property
    def blind_loss(self) -> float:
        """That of an output which is always zero."""
        steps = self.numbers.steps[: min(self.numbers.first_held_out, QUICK_TOKENS)]
        return 0.5 * float(np.square(steps.y).sum() / max(1, steps.scored.sum())) or 0.5

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        steps = self.numbers.held_out.steps[self.held_out_steps()]
        losses = {}
        for name, outputs in self.simple_outputs().items():
            loss, _ = SQUARED_ERROR.loss_and_error((outputs - steps.offset) / steps.unit, steps.y)
            losses[name] = float(loss.mean())
        return losses

    def scores(self, weights: Weights, marked: Iterable[Marked], progress: Progress) -> TaskScores:
        return self.scores_of(self.held_out_outputs(weights, progress))

    def scores_of(self, outputs: Values) -> TaskScores:
        errors = outputs - self._held_out_targets()
        mae = float(np.abs(errors).mean())
        return TaskScores(rmse=root_mean_square(errors), mae=mae, held_out=len(errors))

    def final_baselines(self, settings: TaskSettings, progress: Progress) -> dict[str, float]:
        wanted = self._held_out_targets()
        return {name: root_mean_square(v - wanted) for name, v in self.simple_outputs().items()}

    def _held_out_targets(self) -> Values:
        return self.numbers.held_out.steps.wanted[self.held_out_steps()]

    # From typed text to a passage, and back

    def split(self, text: str) -> list[str]:
        return split_steps(text, len(self.numbers.input_names))

    def passage_of(self, batch: Batch) -> Passage:
        assert isinstance(batch, NumberBatch) and batch.first is not None
        assert batch.start is not None
        return Passage.of_steps(batch.first, batch.start[:, :1].astype(np.float64))

    def stretch(self, network: Network, first: int, end: int) -> Passage:
        """Those steps of the corpus, from the state that the steps before them lead to."""
        require_short(tokens=end - first)
        found = read_stretch(
            network.weights, self.numbers, first, first + 1, np.array([first]), network.hold()
        )
        return Passage.of_steps(self.numbers.steps[first:end], found.states)

    # Predictions

    def predict(self, network: Network, tokens: Sequence[str], top: int) -> Guess:
        steps = self.typed(tokens).steps
        z = network.outputs_of(Passage.of_steps(steps))
        return Guess(z[-1], values=steps.in_own_units(z))

    def predict_many(
        self, network: Network, texts: Sequence[Sequence[str]], top: int
    ) -> Iterator[tuple[int, Guess]]:
        return enumerate(self.predict(network, tokens, top) for tokens in texts)

    def question(
        self, network: Network, tokens: Sequence[str], answer: str
    ) -> tuple[Passage, Sequence[int]]:
        raise RnnvizError("This network gives numbers, so no answer has a probability.")


def with_numbers(task: Task) -> NumberTask:
    """The same task, if its data is numbers."""
    if not isinstance(task, NumberTask):
        raise RnnvizError("This network reads tokens, and not numbers.")
    return task


def rows_in_common(trained: NumberColumns, table: NumberColumns) -> int:
    """How many of a table's first rows to pass over, so that none of `trained` is left."""
    # A match of a few rows could be chance, in a series that repeats itself or stays flat.
    size = min(64, len(trained), len(table))
    ours, theirs = (np.nan_to_num(one.values + 0.0).tobytes() for one in (trained, table))
    width = len(ours) // len(trained)
    for place, rest in (
        (ours.find(theirs[: size * width]), None),
        (theirs.find(ours[: size * width]), True),
    ):
        if place < 0 or place % width:
            continue
        one, other = (ours, theirs[place:]) if rest else (ours[place:], theirs)
        common = min(len(one), len(other))
        if one[:common] == other[:common]:
            return (common + (place if rest else 0)) // width
    return 0


def _trainable(numbers: Numbers) -> Flags:
    return numbers.steps.scored[: numbers.first_held_out]


def _require_held_out(numbers: Numbers, name: str) -> None:
    if not numbers.steps.scored[numbers.first_held_out :].any():
        raise RnnvizError("The rows of “{name}” that are held out have no targets.", name=name)


def _no_targets(name: str) -> RnnvizError:
    return RnnvizError("Too few rows of “{name}” have all their targets.", name=name)
